"""The three assets that are partitioned by model.

They are one step, which holds the model's lock and its budget. If it leaves work undone it publishes what
there is and fails, so that a re-execution or a backfill goes on from there.
"""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import dagster as dg

from lostconv_assets.config.options import RunOptions
from lostconv_assets.defs import completeness, warehouse
from lostconv_assets.defs.metadata import columns_of, verbatim
from lostconv_assets.defs.partitions import models
from lostconv_assets.defs.resources import LaunchConfig, Launcher, Warehouse, given_ledger
from lostconv_assets.defs.steps import (
    Event,
    Shortfall,
    checked,
    explaining_failure,
    heeding_termination,
    is_selected,
    mark_cancelled,
)
from lostconv_assets.errors import InputError, Interrupted
from lostconv_assets.regression.sides import is_check
from lostconv_assets.runner.batches.open_runs import OPEN_RUN_TAG, going_on, require_open
from lostconv_assets.runner.launch_records import Kind, last_runs, recorded
from lostconv_assets.runner.model_run import ModelRun
from lostconv_assets.runner.outcome import MOST_CUT_OFF, Outcome, read_outcome
from lostconv_assets.runner.stored_counts import count_stored
from lostconv_assets.runner.summaries import describe_run, sample_transcript
from lostconv_assets.store.tables import EXTRACTED_ANSWERS, SCORES, TRANSCRIPTS, Table

NIGHT_TAG, NIGHT_RUN_TAG = "lostconv/night", "lostconv/night_run"
FEW_CUT_OFF = dg.AssetCheckSpec(
    "few_replies_are_cut_off",
    asset="extracted_answers",
    description=f"At most {MOST_CUT_OFF:.0%} of this run's replies reach the token limit.",
)


def _spec(table: Table, dep: str, description: str) -> dg.AssetSpec:
    return dg.AssetSpec(
        table.name,
        deps=[dep],
        description=description,
        partitions_def=models,
        group_name="conversations",
        kinds={"parquet"},
        metadata=columns_of(table),
        skippable=True,
    )


SPECS = [
    _spec(
        TRANSCRIPTS,
        "validated_shards",
        "Conversations between a simulated user and the model under test, with one partition for each model. "
        "This is where money is spent, and only on what is not stored yet. The row count is of all the "
        "model's conversations that have a turn.",
    ),
    _spec(
        EXTRACTED_ANSWERS,
        "transcripts",
        "What each reply is, such as a question or an attempt to answer, and the answer in each attempt. "
        "A labelling model may be paid here; the model under test is not. The row count is of all the "
        "model's labelled replies.",
    ),
    _spec(
        SCORES,
        "extracted_answers",
        "The score of each conversation, from 0 to 100. Materialized alone, it grades what the model's last "
        "launch asked for, and never calls the model under test. The row count is of all the model's "
        "conversations that have a score.",
    ),
]


@dg.multi_asset(specs=SPECS, check_specs=[FEW_CUT_OFF], can_subset=True)
def play_and_grade(
    context: dg.AssetExecutionContext,
    launch: LaunchConfig,
    launcher: dg.ResourceParam[Launcher],
    lostconv_warehouse: Warehouse,
) -> Iterator[Event]:
    with explaining_failure(context):
        run = launcher.model_run or _model_run(context, launch.options(), launcher)
        if not context.selected_asset_keys:
            yield from _cut_off(context, read_outcome(run.plan))
            return
        outcome = _work(context, run)
        yield from _assets(context, run, outcome)
        yield from _cut_off(context, outcome)
        if is_stopped := isinstance(run.pool.stopped, Interrupted):
            mark_cancelled(context)
        if not run.is_complete:
            if NIGHT_TAG not in context.run.tags:  # a night publishes once, at its end
                yield from warehouse.published(context, launcher, lostconv_warehouse)
                yield completeness.evaluation(lostconv_warehouse, context.run)
            causes = outcome.warnings or [
                "Stopped by hand." if is_stopped else "No conversation has a score."
            ]
            raise Shortfall("\n".join(causes))


def _model_run(context: dg.AssetExecutionContext, options: RunOptions, launcher: Launcher) -> ModelRun:
    if not context.has_partition_key:
        raise InputError("No model is chosen. Each partition is a model: choose one, and launch again.")
    model = context.partition_key
    if night := context.run.tags.get(NIGHT_TAG):
        raise InputError(f"This was a sample of the night of {night}. Run that night again to go on with it.")
    if not is_selected(context, TRANSCRIPTS.name):
        if last := last_runs(launcher.home).get(model):
            options = options.over(last.options)
        elif options == RunOptions():
            raise InputError(
                f"No launch of {model} is on record. Materialize `transcripts` too, or give the options that "
                "it was run with in the launchpad."
            )
    launch = launcher.launch(options, context.run)
    return ModelRun(launch if given_ledger(context.run) else going_on(launch, [model]), model)


def _work(context: dg.AssetExecutionContext, run: ModelRun) -> Outcome:
    if run.launch.obstacle:
        raise InputError(run.launch.obstacle)
    tags, plays = context.run.tags, is_selected(context, TRANSCRIPTS.name)
    kind: Kind = "night" if NIGHT_TAG in tags else "run" if plays else "grading"
    kind = "check" if kind == "run" and is_check(run.assistant.snapshot) else kind
    run_ids = [context.run.run_id, *filter(None, [tags.get(NIGHT_RUN_TAG)])]
    with (
        closing(run),
        recorded(run, kind, context.run.run_id),
        heeding_termination(context.instance, run_ids, run.interrupt),
    ):
        if key := tags.get(OPEN_RUN_TAG):
            run.hold()
            require_open(run.launch, run.plan, key)
        if plays:
            run.simulate()
        if is_selected(context, EXTRACTED_ANSWERS.name):
            run.extract()
        run.outcome = run.score() if is_selected(context, SCORES.name) else read_outcome(run.plan)
    context.log.info(describe_run(run))
    return run.outcome


def _assets(context: dg.AssetExecutionContext, run: ModelRun, outcome: Outcome) -> Iterator[Event]:
    """An asset whose work is not done gets an observation, which shows its counts and leaves it failed."""
    stored, statuses = count_stored(run.launch.home, run.assistant.model.name), outcome.statuses
    is_played = bool(statuses["completed"]) and not (statuses["failed"] or statuses["unfinished"])
    spent = {"run_calls": run.spending.n_calls, "run_cost_usd": run.spending.known_cost_usd}
    states: dict[str, tuple[bool, dict[str, Any]]] = {
        TRANSCRIPTS.name: (
            is_played,
            {
                "dagster/row_count": stored.n_begun,
                "run_planned": run.plan.n_conversations,
                "run_played": run.tally.n_played,
                "run_reused": run.tally.n_reused,
                **spent,
                "sample": verbatim(sample_transcript(run.plan)),
            },
        ),
        EXTRACTED_ANSWERS.name: (
            is_played and not outcome.n_unlabelled,
            {"dagster/row_count": sum(stored.labels.values()), "labels": stored.labels},
        ),
        SCORES.name: (
            is_played and not outcome.shortfall,
            {"dagster/row_count": stored.statuses["completed"], **stored.statuses, **spent},
        ),
    }
    for name, (is_done, metadata) in states.items():
        if is_selected(context, name) and is_done:
            yield dg.MaterializeResult(asset_key=name, metadata=metadata)
        elif is_selected(context, name):
            yield dg.AssetObservation(name, "Not finished.", metadata, context.partition_key)


def _cut_off(context: dg.AssetExecutionContext, outcome: Outcome) -> Iterator[Event]:
    if outcome.n_replies:
        findings = [outcome.cut_off_warning] if outcome.cut_off_warning else []
        yield checked(
            context, FEW_CUT_OFF, findings, n_cut_off=outcome.n_cut_off, n_replies=outcome.n_replies
        )
