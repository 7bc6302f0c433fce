"""The Dagster job whose steps are the lanes, and its launch."""

import uuid
from collections.abc import Sequence
from pathlib import Path

import dagster as dg
from dagster_postgres import PostgresRunStorage

from lostconv_assets.defs.workers.executor import watching_executor
from lostconv_assets.defs.workers.lane import Lane, work
from lostconv_assets.defs.workers.split import shared_helpers, split
from lostconv_assets.defs.workers.worker import make_worker_app
from lostconv_assets.errors import InputError, Interrupted, LostconvError
from lostconv_assets.runner.model_run import ModelRun


@dg.op(config_schema=str)
def evaluate_lane(context: dg.OpExecutionContext) -> dict[str, str]:
    return work(Lane.model_validate_json(context.op_config))


def build_job(n_lanes: int) -> dg.JobDefinition:
    @dg.job(executor_def=watching_executor)
    def evaluate_on_workers() -> None:
        for number in range(n_lanes):
            evaluate_lane.alias(f"lane_{number}")()

    return evaluate_on_workers


def execute_on_workers(
    model_runs: Sequence[ModelRun], n_workers: int, instance: dg.DagsterInstance
) -> dict[str, str]:
    """Returns what each model's worker has to say."""
    launch = model_runs[0].launch
    if not isinstance(instance.run_storage, PostgresRunStorage):
        raise InputError(
            f"Workers need Dagster's storage in Postgres. Add it to {launch.home.dagster / 'dagster.yaml'}."
        )
    with make_worker_app() as app:
        if not app.control.ping(timeout=5, limit=1):
            launch.watcher.warn("No worker answers yet. The launch waits for `lostconv worker`.")
    marker = launch.home.locks / f"launch-{uuid.uuid4().hex}"
    lanes = _lanes(model_runs, n_workers, marker)
    configs = {f"lane_{number}": {"config": lane.model_dump_json()} for number, lane in enumerate(lanes)}
    launch.watcher.say(
        f"Running {len(model_runs)} models on {len(lanes)} workers. The UI shows their progress."
    )
    marker.parent.mkdir(parents=True, exist_ok=True)
    marker.touch()
    try:
        with dg.execute_job(
            dg.build_reconstructable_job(__name__, "build_job", (len(lanes),)),
            instance,
            {"ops": configs, "loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
        ) as result:
            if not result.success:
                raise _failure(result)
            return {model: note for name in configs for model, note in result.output_for_node(name).items()}
    finally:
        marker.unlink()


def _failure(result: dg.JobExecutionResult) -> LostconvError:
    errors = [getattr(event.event_specific_data, "error", None) for event in result.all_events]
    cause = next((error.message.strip() for error in errors if error), "cancelled")
    if dg.DagsterExecutionInterruptedError.__name__ in cause:
        return Interrupted("Stopped by hand. The workers save the calls in flight; run again to go on.")
    return LostconvError(f"The workers did not finish ({cause}). See run {result.run_id} in the UI.")


def _lanes(model_runs: Sequence[ModelRun], n_workers: int, marker: Path) -> list[Lane]:
    launch, lanes = model_runs[0].launch, split(model_runs, n_workers)
    return [
        Lane(
            models=models,
            options=launch.options,
            home=launch.home,
            ledger=launch.spec.ledger,
            config_path=launch.config.path,
            folder=launch.config.folder,
            marker=marker,
            shared_models=shared_helpers(model_runs),
            n_lanes=len(lanes),
        )
        for models in lanes
    ]
