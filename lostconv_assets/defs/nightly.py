"""The night as an asset. It launches the job of `lostconv run` for each model in turn, on one budget.

The nights package is imported only where it is used, since a plain run has no need of SciPy.
"""

import datetime
from collections.abc import Iterator
from typing import Any

import dagster as dg
from pydantic import Field

from lostconv_assets.defs import conversations, validation, warehouse
from lostconv_assets.defs.metadata import verbatim
from lostconv_assets.defs.partitions import register
from lostconv_assets.defs.resources import Launcher, Warehouse
from lostconv_assets.defs.steps import Event, Shortfall, checked, explaining_failure, is_selected
from lostconv_assets.errors import InputError, LostconvError
from lostconv_assets.runner.model_run import ModelRun
from lostconv_assets.store.models import sql_models

ASSET, JOB_NAME = "nights", "nightly"
UP_TO_SCORES = [dg.AssetKey(validation.ASSET), *conversations.play_and_grade.keys]
NO_REGRESSION = dg.AssetCheckSpec(
    "no_model_has_regressed",
    asset=ASSET,
    description="No model is below its pinned baseline. A regression stands until the model gets another "
    "verdict, so a night that is cancelled does not clear it.",
)
ALL_JUDGED = dg.AssetCheckSpec(
    "every_model_has_a_verdict",
    asset=ASSET,
    description="In the last night, no fault, budget or cancelling kept a model from its verdict.",
)
SPECS = [
    dg.AssetSpec(
        ASSET,
        group_name="nightly",
        description="A nightly check for regressions. It plays a sample of conversations with each model "
        "that [nightly] in lostconv.toml names, and compares it with the pinned baseline. Materializing it "
        "spends the night's budget; a run for one model's partition leaves it out. The run fails if a model "
        "has regressed. The row count is of that night's verdicts.",
        skippable=True,
    ),
    *(warehouse.spec(model) for model in sql_models() if model.name == warehouse.NIGHTLY_TABLE),
]


class NightConfig(dg.Config):
    date: str | None = Field(None, description="The night to run, as YYYY-MM-DD. Default: today.")

    def day(self) -> datetime.date | None:
        try:
            return datetime.date.fromisoformat(self.date) if self.date is not None else None
        except ValueError:
            raise InputError("date: must be a date such as 2026-03-31") from None


@dg.multi_asset(name=ASSET, specs=SPECS, check_specs=[NO_REGRESSION, ALL_JUDGED], can_subset=True)
def nights(
    context: dg.AssetExecutionContext,
    config: NightConfig,
    launcher: dg.ResourceParam[Launcher],
    lostconv_warehouse: Warehouse,
) -> Iterator[Event]:
    with explaining_failure(context):
        is_run = is_selected(context, ASSET) and not context.has_partition_key
        if is_selected(context, ASSET) and not is_run:
            context.log.info(f"A run for one model leaves out `{ASSET}`. Materialize that on its own.")
        failure = None
        try:
            if is_run:
                yield from _run_night(context, config, launcher)
        except LostconvError as error:  # the verdicts so far are published all the same
            failure = error
        if is_run or is_selected(context, warehouse.NIGHTLY_TABLE):
            yield from warehouse.published(context, launcher, lostconv_warehouse)
        yield from _checks(context, launcher)
        if failure:
            raise failure


def _run_night(context: dg.AssetExecutionContext, config: NightConfig, launcher: Launcher) -> Iterator[Event]:
    from lostconv_assets.defs.launches import execute
    from lostconv_assets.regression.nights.night import Night

    night = launcher.night or Night(launcher.home, launcher.config, launcher.watcher, config.day())
    tags = {conversations.NIGHT_TAG: str(night.date), conversations.NIGHT_RUN_TAG: context.run.run_id}

    def evaluate(run: ModelRun) -> None:
        register(context.instance, [run.assistant.model.name])
        execute(run, context.instance, UP_TO_SCORES, tags)

    night.run(evaluate)
    for check in night.checks:
        (context.log.error if check.is_alarming else context.log.info)(check.summary)
    metadata: dict[str, Any] = {
        "night": str(night.date),
        "dagster/row_count": len(night.checks),
        "verdicts": verbatim("\n".join(check.summary for check in night.checks) or "No model is due."),
        "calls": night.n_calls,
        "night_cost_usd": float(sum(check.cost_usd for check in night.checks)),
    }
    if any(check.verdict == "no verdict" for check in night.checks):
        yield dg.AssetObservation(ASSET, "Not finished.", metadata=metadata)
    else:
        yield dg.MaterializeResult(asset_key=ASSET, metadata=metadata)
    if alarms := [
        *(c.summary for c in night.checks if c.is_alarming),
        *filter(None, [night.webhook_failure]),
    ]:
        raise Shortfall("\n".join(alarms))


def _checks(context: dg.AssetExecutionContext, launcher: Launcher) -> Iterator[Event]:
    """From the stored records. With none that could pass a check, it is skipped."""
    from lostconv_assets.regression.nights.history import History

    if not (history := History(launcher.home)).checks:
        return
    last_night = history.of_night(history.checks[-1].night)
    moving = launcher.config.nightly.moving
    if standing := history.last_verdicts({*moving, *(check.model for check in last_night)}):
        regressed = [check.summary for check in standing if check.verdict == "regressed"]
        yield checked(context, NO_REGRESSION, regressed, dg.AssetCheckSeverity.ERROR)
    yield checked(context, ALL_JUDGED, [each.summary for each in last_night if each.verdict == "no verdict"])
