"""Launches the jobs in this process, in the instance that the UI shows."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import dagster as dg
from sqlalchemy.exc import OperationalError

from lostconv_assets.defs import blame
from lostconv_assets.defs.dagster_private import as_launched_from_the_ui
from lostconv_assets.defs.jobs import JOB_NAME, SHARDING_JOB_NAME, build_definitions
from lostconv_assets.defs.resources import Launcher
from lostconv_assets.defs.steps import Shortfall
from lostconv_assets.errors import Interrupted, LostconvError
from lostconv_assets.home import Home
from lostconv_assets.runner.launch import Launch
from lostconv_assets.runner.model_run import ModelRun
from lostconv_assets.sharding.shard_run import ShardRun

if TYPE_CHECKING:
    from lostconv_assets.blame.blame_run import BlameRun


def execute(
    run: ModelRun,
    instance: dg.DagsterInstance,
    only: Sequence[dg.AssetKey] | None = None,
    tags: Mapping[str, str] | None = None,
) -> None:
    """Returns once results are published, whether or not every conversation has a score."""
    launch, model = run.launch, run.assistant.model.name
    config = evaluation_config(launch)
    launcher = Launcher(launch.home, launch.watcher, model_run=run)
    execute_job(JOB_NAME, launcher, instance, config, partition_key=model, asset_selection=only, tags=tags)


def evaluation_config(launch: Launch) -> dict[str, Any]:
    return {"launch": {"config": launch.options.model_dump(exclude_none=True)}}


def run_config(resources: Mapping[str, Any]) -> dict[str, Any]:
    return {"resources": resources, "loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def execute_sharding(run: ShardRun, instance: dg.DagsterInstance) -> None:
    launcher = Launcher(run.launch.home, run.launch.watcher, shard_run=run)
    config = run.launch.spec.options.model_dump(exclude_none=True) | run.asked.model_dump(exclude_none=True)
    execute_job(SHARDING_JOB_NAME, launcher, instance, {"shard_run": {"config": config}})


def execute_blame(run: "BlameRun", instance: dg.DagsterInstance) -> None:
    launcher = Launcher(run.launch.home, run.launch.watcher, blame_run=run)
    config = run.asked.model_dump(exclude_none=True)
    execute_job(blame.JOB_NAME, launcher, instance, {"blame_run": {"config": config}})


def execute_job(
    name: str,
    launcher: Launcher,
    instance: dg.DagsterInstance,
    config: Mapping[str, Any],
    tags: Mapping[str, str] | None = None,
    **selection: Any,
) -> None:
    """`config` is that of the resources. The run records it, so the UI can launch the same again.

    Threads must take turns at it. Each run sets up logging anew, which takes the logging module's lock and
    then every handler's; a thread that stores an event takes them in the other order, and both hang.
    """
    with explaining_errors(launcher.home), as_launched_from_the_ui(instance, name):
        job = build_definitions(launcher).resolve_job_def(name)
        job.execute_in_process(run_config(config), instance, tags=tags, **selection)


@contextmanager
def explaining_errors(home: Home) -> Iterator[None]:
    """Turns what a job raises back into our own errors."""
    try:
        yield
    except dg.Failure as failure:
        if not isinstance(failure.__cause__, Shortfall):  # which the caller reports with the results
            raise (failure.__cause__ or failure) from None
    except dg.DagsterExecutionInterruptedError:
        raise Interrupted("Stopped by hand. Run again to go on.") from None
    except OperationalError as error:
        is_full = shutil.disk_usage(home.root).free < 2**20
        raise LostconvError(
            f"Dagster could not write its run history ({'the disk is full' if is_full else error.orig}). "
            "Saved replies are kept; run again to go on."
        ) from None
