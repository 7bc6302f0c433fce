"""The static report, as an asset with a job of its own."""

import dagster as dg

from lostconv_assets.defs.resources import Launcher
from lostconv_assets.store.models import sql_models


@dg.asset(deps=[model.name for model in sql_models()], group_name="report", kinds={"html"})
def report(launcher: dg.ResourceParam[Launcher]) -> dg.MaterializeResult[None]:
    """Charts, tables and transcripts that open from disk, in LOSTCONV_HOME/report."""
    # Imported here, since every run loads the definitions and matplotlib is slow to load.
    from lostconv_assets.report.site import build_report

    built = build_report(launcher.home)
    for warning in built.warnings:
        dg.get_dagster_logger().warning(warning)
    return dg.MaterializeResult(
        metadata={
            "path": dg.MetadataValue.path(built.index),
            "n_conversations": built.n_conversations,
            "n_transcripts": built.n_transcripts,
        }
    )


job = dg.define_asset_job(
    "build_report",
    selection=[report],
    description="Write the report of all that is stored. No model is called.",
)
