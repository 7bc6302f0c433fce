"""Launches the Dagster jobs for the commands that have already checked their runs."""

from contextlib import suppress

import dagster as dg
from dagster._core.errors import DagsterAssetCheckFailedError

from lostconv_assets.defs.execution import execute_job
from lostconv_assets.defs.jobs import SHARDING_JOB_NAME, build_definitions, evaluation_job
from lostconv_assets.errors import LostconvError
from lostconv_assets.runner.model_run import ModelRun
from lostconv_assets.sharding.shard_run import ShardRun


def execute(model_run: ModelRun, instance: dg.DagsterInstance) -> None:
    """Returns once results are published, whether or not every conversation has a score."""
    launch = model_run.launch
    resources = {"launch": {"config": launch.options.model_dump(exclude_none=True)}}
    try:
        execute_job(evaluation_job(model_run), instance, resources, model_run.assistant.model.name)
    except DagsterAssetCheckFailedError:
        # Otherwise it is `run_is_complete`, and the caller reports the shortfall with the results.
        if launch.obstacle:
            raise LostconvError(launch.obstacle) from None


def execute_sharding(run: ShardRun, instance: dg.DagsterInstance) -> None:
    job = build_definitions(shard_run=run).resolve_job_def(SHARDING_JOB_NAME)
    config = run.run_options.model_dump(exclude_none=True) | run.asked.model_dump(exclude_none=True)
    with suppress(DagsterAssetCheckFailedError):  # the caller reports what is undecided
        execute_job(job, instance, {"shard_run": {"config": config}})
