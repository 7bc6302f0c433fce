"""The jobs, and the definitions that hold them."""

import dagster as dg

from lostconv_assets.config.file import load_config
from lostconv_assets.defs import audit, nightly, report, schedules, sharding, validation, warehouse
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
    select = dg.AssetSelection.assets
    # Dagster shows all that a failed run planned as failed. So a job plans only what every run needs, and
    # reports the benchmarks, and the checks that may have nothing to measure, as it comes to them.
    evaluation = select(validation.ASSET, play_and_grade, tables).without_checks() | dg.AssetSelection.checks(
        run_is_complete, validation.GUARD.key
    )
    jobs = {
        JOB_NAME: (
            evaluation,
            "Evaluates one model: checks the instructions, plays and scores the conversations, and publishes "
            "the tables. Only what is missing is paid for.",
        ),
        SHARDING_JOB_NAME: (
            select(sharding.GENERATED, sharding.VERIFIED),
            "Cuts single-turn questions into shards, and verifies them if a model is named for that.",
        ),
        NIGHTLY_JOB_NAME: (
            select(nightly.nights),
            "Compares a sample of each model that is due with its baseline, and publishes the verdicts.",
        ),
        "build_report": (
            select(report.report),
            "Writes the report of all that is stored. No model is called.",
        ),
    }
    return dg.Definitions(
        assets=[
            instruction_sets,
            prepare_instructions,
            play_and_grade,
            nightly.nights,
            tables,
            report.report,
        ],
        asset_checks=[run_is_complete, audit.checks],
        jobs=[
            # In one process, since starting one for each step takes longer than most steps do.
            dg.define_asset_job(name, selection, description=text, executor_def=dg.in_process_executor)
            for name, (selection, text) in jobs.items()
        ],
        schedules=[schedules.nightly_schedule()],
        sensors=[register_configured_models, schedules.watch_model_lists],
        resources=resources(launcher),
    )
