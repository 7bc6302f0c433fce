"""Ties the commands that go on with one batch run to its ledger, so that they share one budget."""

from collections.abc import Iterable
from datetime import UTC, datetime

from lostconv_assets.config.options import RunOptions
from lostconv_assets.errors import InputError
from lostconv_assets.hashing import content_hash
from lostconv_assets.runner.batches.records import OpenRun, WaveNotes, open_runs
from lostconv_assets.runner.launch import Launch
from lostconv_assets.runner.plan import Plan
from lostconv_assets.runner.planner import make_plan

FREE_TO_CHANGE = {
    *("delivery", "helper_delivery", "no_wait", "budget", "concurrency", "retry_unreadable"),
    *("api_base", "api_key_env"),
}
"""The options that say how the work is done, and not which."""
OPEN_RUN_TAG = "lostconv/open_run"
"""On a launch of the sensor's: the key of the run that it goes on with."""
CHANGED = "lostconv.toml, the instructions or the prompts have changed since it began."


def going_on(launch: Launch, models: Iterable[str]) -> Launch:
    """The launch itself, or the same on the ledger of the open run that it goes on with."""
    earlier = [run for model in models for run in open_runs(launch.home, _key(model, launch.options))]
    if not (last := max(earlier, key=lambda run: run.started_at, default=None)):
        return launch
    launch.watcher.say(
        f"Going on with the batch run of {last.started_at:%Y-%m-%d %H:%M} UTC. What it has spent counts "
        "against the budget."
    )
    return Launch(launch.spec.model_copy(update={"ledger": last.ledger}), launch.watcher)


def open_run(launch: Launch, model: str, has_batches: bool) -> OpenRun | None:
    """Record the run, if it has batches or goes on with one that had. The caller holds the model's lock."""
    home, key = launch.home, _key(model, launch.options)
    earlier = open_runs(home, key)
    if not (earlier or has_batches):
        return None
    plan, notes = make_plan(launch, model), earlier[-1].notes if earlier else WaveNotes()
    if earlier and earlier[-1].pause:  # as in any new run, what has failed is tried again
        notes = WaveNotes(answering=notes.answering)
    run = OpenRun(
        key=key,
        folder=plan.model_folder,
        ledger=launch.spec.ledger,
        model=model,
        options=launch.options,
        plan_id=_plan_id(plan),
        evaluation_ids=[each.evaluation_id for each in plan.evaluations],
        started_at=earlier[-1].started_at if earlier else datetime.now(UTC),
        notes=notes,
    )
    run.write(run.file(home))
    for path in {each.file(home) for each in earlier} - {run.file(home)}:
        path.unlink(missing_ok=True)
    return run


def require_open(launch: Launch, plan: Plan, key: str) -> None:
    """For a launch that nobody typed: it may only finish what was asked for, within that budget."""
    run = next((each for each in open_runs(launch.home, key) if not each.pause), None)
    if run is None:
        raise InputError("The batch run that this was to go on with has ended meanwhile. Nothing was spent.")
    if (run.ledger, run.plan_id) != (launch.spec.ledger, _plan_id(plan)):
        run.model_copy(update={"pause": CHANGED}).write(run.file(launch.home))
        raise InputError(
            f"The batch run of {run.model} is left as it is: {CHANGED} Go on with `lostconv run`."
        )


def _key(model: str, options: RunOptions) -> str:
    return content_hash([model, options.model_dump(exclude=FREE_TO_CHANGE, exclude_none=True)])


def _plan_id(plan: Plan) -> str:
    """Hashes all that decides what is paid for, and to whom."""
    return content_hash(
        [
            [[each.speaker_id, each.model.api_base, each.model.delivery] for each in plan.speakers],
            [each.condition_id for each in plan.conditions],
            [each.instruction.instruction_hash for chosen in plan.instructions.values() for each in chosen],
            plan.runs,
        ]
    )
