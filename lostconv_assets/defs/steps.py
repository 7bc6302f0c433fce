"""What our steps have in common: how they report an asset or a check, fail, and are cancelled."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import dagster as dg

from lostconv_assets.defs.metadata import verbatim
from lostconv_assets.defs.resources import for_the_launchpad
from lostconv_assets.errors import Interrupted, LostconvError

AnyContext = dg.AssetExecutionContext | dg.AssetCheckExecutionContext
StepContext = AnyContext | dg.OpExecutionContext
Event = (
    dg.MaterializeResult[None]
    | dg.AssetCheckResult
    | dg.AssetMaterialization
    | dg.AssetObservation
    | dg.AssetCheckEvaluation
)
POLL_SECONDS = 1
MOST_LISTED = 200
STOPPING = (dg.DagsterRunStatus.CANCELING, dg.DagsterRunStatus.CANCELED)


class Shortfall(LostconvError):
    """The step left work undone, or found a regression. What there is has been published."""


def is_selected(context: dg.AssetExecutionContext, *names: str) -> bool:
    return any(dg.AssetKey(name) in context.selected_asset_keys for name in names)


def materialized(context: dg.AssetExecutionContext, name: str, metadata: Mapping[str, Any]) -> Event:
    """Also for an asset outside the step's selection, which it had to make on its way."""
    if is_selected(context, name):
        return dg.MaterializeResult(asset_key=name, metadata=metadata)
    return dg.AssetMaterialization(name, metadata=metadata)


def checked(
    context: AnyContext,
    check: dg.AssetCheckSpec,
    findings: Sequence[str],
    severity: dg.AssetCheckSeverity = dg.AssetCheckSeverity.WARN,
    /,
    **metadata: Any,
) -> dg.AssetCheckResult | dg.AssetCheckEvaluation:
    """A check's result, also outside the step's selection. It passes if there are no findings."""
    metadata["n_findings"] = len(findings)
    if findings:
        metadata["findings"] = verbatim(for_the_launchpad("\n".join(findings[:MOST_LISTED])))
    result: dict[str, Any] = {"passed": not findings, "severity": severity, "metadata": metadata}
    is_planned = check.key in context.selected_asset_check_keys
    kind = dg.AssetCheckResult if is_planned else dg.AssetCheckEvaluation
    return kind(asset_key=check.asset_key, check_name=check.name, **result)


@contextmanager
def explaining_failure(context: StepContext) -> Iterator[None]:
    """The run page gets the cause in words. A run that is stopped by hand ends as cancelled."""
    try:
        yield
    except (KeyboardInterrupt, dg.DagsterExecutionInterruptedError):
        mark_cancelled(context)
        raise
    except (LostconvError, OSError) as error:
        if isinstance(error, Interrupted):
            mark_cancelled(context)
        raise dg.Failure(for_the_launchpad(str(error)), allow_retries=False) from error


def mark_cancelled(context: StepContext) -> None:
    run = context.instance.get_run_by_id(context.run.run_id)
    if run and run.status not in STOPPING:
        context.instance.report_run_canceling(run, "Stopped by hand.")


@contextmanager
def heeding_termination(
    instance: dg.DagsterInstance, run_ids: Sequence[str], stop: Callable[[Interrupted], None]
) -> Iterator[None]:
    """The UI can signal only a process that it started. For any other, its request shows in the status."""
    has_ended = threading.Event()

    def watch() -> None:
        while not has_ended.wait(POLL_SECONDS):
            if instance.get_runs_count(dg.RunsFilter(run_ids=run_ids, statuses=STOPPING)):
                stop(Interrupted("Stopped by hand."))
                return

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        has_ended.set()
        watcher.join()
