"""The jobs, and the definitions that hold them."""

import dagster as dg

from lostconv_assets.defs import (
    audit,
    conversations,
    instructions,
    nightly,
    report,
    schedules,
    sharding,
    warehouse,
)
from lostconv_assets.defs.partitions import register_configured_models
from lostconv_assets.defs.resources import RESOURCES, Launcher

JOB_NAME = "evaluate_model"
SHARDING_JOB_NAME = "shard_instructions"
NIGHTLY_JOB_NAME = nightly.JOB_NAME


def build_definitions(launcher: Launcher | None = None) -> dg.Definitions:
    """For the UI, unless they are for the one launch of a `launcher`."""
    at_night = dg.AssetSelection.assets(nightly.nights)
    lineage = dg.AssetSelection.all() - dg.AssetSelection.assets(sharding.verified_shards, report.report)
    sharding_job = dg.define_asset_job(
        SHARDING_JOB_NAME,
        selection=dg.AssetSelection.assets(*sharding.assets),
        description="Write shards, and verify them if a model is named.",
    )
    job = dg.define_asset_job(
        JOB_NAME,
        # `nights` is idle here, and only keeps the UI from warning of a missing parent.
        selection=lineage - at_night if launcher else lineage,
        description="The whole lineage for one model. Only what is missing is paid for.",
    )
    nightly_job = dg.define_asset_job(
        NIGHTLY_JOB_NAME,
        selection=at_night | dg.AssetSelection.assets(warehouse.tables).without_checks(),
        description="Sample each model that is due, then publish once.",
    )
    return dg.Definitions(
        assets=[
            *instructions.assets,
            *sharding.assets,
            *conversations.assets,
            nightly.nights,
            warehouse.tables,
            report.report,
        ],
        asset_checks=[warehouse.run_is_complete, audit.checks, sharding.no_instruction_is_undecided],
        jobs=[job, sharding_job, nightly_job, report.job],
        schedules=[schedules.nightly_schedule()],
        sensors=[register_configured_models, schedules.watch_model_lists],
        resources=RESOURCES | ({"launcher": launcher} if launcher else {}),
        # One process, so that the steps of a run share its budget, its lock and its event loop.
        executor=dg.in_process_executor,
    )
