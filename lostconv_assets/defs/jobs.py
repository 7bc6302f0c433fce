"""The jobs, and the definitions that hold them."""

from typing import Any

import dagster as dg

from lostconv_assets.config.file import load_config
from lostconv_assets.defs import (
    audit,
    blame,
    completeness,
    nightly,
    report,
    schedules,
    sharding,
    validation,
    warehouse,
)
from lostconv_assets.defs.completeness import run_is_complete
from lostconv_assets.defs.conversations import play_and_grade
from lostconv_assets.defs.instructions import instruction_sets, prepare_instructions
from lostconv_assets.defs.partitions import register_configured_models
from lostconv_assets.defs.resources import Launcher, resources
from lostconv_assets.errors import InputError
from lostconv_assets.store.own_models import OwnSql, own_sql

JOB_NAME = "evaluate_model"
SHARDING_JOB_NAME = "shard_instructions"
NIGHTLY_JOB_NAME = nightly.JOB_NAME


def build_definitions(launcher: Launcher | None = None) -> dg.Definitions:
    """For the UI, unless they are for the one launch of a `launcher`."""
    try:
        own = own_sql(launcher.config if launcher else load_config())
    except InputError:  # the code location must still load; a run names the fault
        own = OwnSql()
    tables = warehouse.tables(own)
    steps = [prepare_instructions, play_and_grade, nightly.nights, tables, blame.blame_replays, report.report]
    lineage = dg.Definitions(
        assets=[instruction_sets, *steps],
        asset_checks=[run_is_complete, audit.checks],
        resources=resources(launcher),
    )
    jobs = [
        _evaluation_job(lineage, tables),
        _job(
            SHARDING_JOB_NAME,
            dg.AssetSelection.assets(sharding.GENERATED, sharding.VERIFIED),
            "Cuts single-turn questions into shards, and verifies them if a model is named for that.",
        ),
        _job(
            NIGHTLY_JOB_NAME,
            dg.AssetSelection.assets(nightly.nights),
            "Compares a sample of each model that is due with its baseline, and publishes the verdicts.",
        ),
        _job(
            blame.JOB_NAME,
            dg.AssetSelection.assets(blame.blame_replays),
            "Plays an evaluation's lost conversations again, and publishes the cause of each.",
        ),
        _job(
            "build_report",
            dg.AssetSelection.assets(report.report),
            "Writes the report of all that is stored. No model is called.",
        ),
    ]
    automation = dg.Definitions(
        jobs=jobs,
        schedules=[schedules.nightly_schedule()],
        sensors=[register_configured_models, schedules.watch_model_lists, schedules.go_on_with_batches],
    )
    return dg.Definitions.merge(lineage, automation)


def _evaluation_job(lineage: dg.Definitions, tables: dg.AssetsDefinition) -> dg.JobDefinition:
    """It plans only what every run needs, since Dagster shows all that a failed run planned as failed.

    The benchmarks, and the checks that may have nothing to measure, are reported as the run comes to them.
    """
    planned = {dg.AssetKey(validation.ASSET), *play_and_grade.keys, *tables.keys}
    # As a subset of a job that has `nights`, it still accepts the saved run configs that name that step.
    wider = _job(
        JOB_NAME,
        dg.AssetSelection.assets(*planned, nightly.ASSET),
        "Evaluates one model: checks the instructions, plays and scores the conversations, and publishes the "
        "tables. Only what is missing is paid for.",
    )
    resolved = dg.Definitions.merge(lineage, dg.Definitions(jobs=[wider])).resolve_job_def(JOB_NAME)
    return resolved.get_subset(
        asset_selection=planned, asset_check_selection={completeness.KEY, validation.GUARD.key}
    )


def _job(name: str, selection: dg.AssetSelection, description: str) -> Any:
    # In one process, since starting one for each step takes longer than most steps do.
    return dg.define_asset_job(name, selection, description=description, executor_def=dg.in_process_executor)
