"""The job of `lostconv run --workers`. Cancelling its run cancels those of all its models."""

from collections.abc import Iterator, Sequence

import dagster as dg

from lostconv_assets.defs.launches import explaining_errors, run_config
from lostconv_assets.defs.steps import Shortfall, explaining_failure, heeding_termination
from lostconv_assets.defs.workers.dispatch import Dispatch
from lostconv_assets.errors import Interrupted, LostconvError
from lostconv_assets.runner.interrupts import CUT_SHORT, handling_signals
from lostconv_assets.runner.model_run import ModelRun
from lostconv_assets.runner.outcome import read_outcome


@dg.op
def follow_workers(context: dg.OpExecutionContext, dispatch: dg.ResourceParam[Dispatch]) -> None:
    def on_signal() -> None:
        if dispatch.interruption:
            raise Interrupted(CUT_SHORT)
        dispatch.interrupt(Interrupted("Stopped by hand. Run again to go on."))

    with (
        explaining_failure(context),
        heeding_termination(context.instance, [context.run.run_id], dispatch.interrupt),
        handling_signals(on_signal),
    ):
        dispatch.carry_out()
        if dispatch.interruption:
            raise dispatch.interruption
        if failed := [
            each.model_run.assistant.model.name for each in dispatch.sent if not each.has_succeeded
        ]:
            raise Shortfall(f"The runs of {', '.join(failed)} did not succeed.")


@dg.job
def evaluate_on_workers() -> None:
    follow_workers()


def execute_on_workers(
    model_runs: Sequence[ModelRun], n_workers: int, instance: dg.DagsterInstance
) -> Iterator[ModelRun]:
    """Those whose results are published. Then it raises if any run failed that they would not show to."""
    launch, dispatch = model_runs[0].launch, Dispatch(model_runs, n_workers, instance)
    if not dispatch.launcher.celery.control.ping(timeout=5, limit=1):
        launch.watcher.warn("No worker answers yet. The launch waits for `lostconv worker`.")
    launch.watcher.say(f"Running {len(model_runs)} models on up to {n_workers} workers.")
    try:
        with explaining_errors(launch.home):
            evaluate_on_workers.execute_in_process(run_config({}), instance, resources={"dispatch": dispatch})
    except Interrupted as error:
        if error is not dispatch.interruption:
            raise
    faults = []
    for sent in sorted(dispatch.sent, key=lambda each: model_runs.index(each.model_run)):
        run = sent.model_run
        if sent.is_published:
            run.outcome = read_outcome(run.plan)
            yield run
        if not sent.has_succeeded and (run.is_complete or not sent.is_published):
            cause = sent.failure or "It was cancelled."
            faults.append(f"{run.assistant.model.name}: {cause} See run {sent.run_id} in the UI.")
    if dispatch.interruption:
        raise dispatch.interruption
    if faults:
        raise LostconvError("\n".join(faults))
