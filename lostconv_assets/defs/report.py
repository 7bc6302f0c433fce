"""The static report, as an asset."""

import dagster as dg

from lostconv_assets.defs.pages import page_url
from lostconv_assets.defs.resources import Launcher
from lostconv_assets.defs.steps import explaining_failure
from lostconv_assets.store.models import sql_models


@dg.asset(deps=[model.name for model in sql_models()], group_name="report", kinds={"html"})
def report(
    context: dg.AssetExecutionContext, launcher: dg.ResourceParam[Launcher]
) -> dg.MaterializeResult[None]:
    """Charts, tables and transcripts of all that is stored, as web pages. Click `open` to read them."""
    # Imported here, since every run loads the definitions and matplotlib is slow to load.
    from lostconv_assets.report.site import build_report

    with explaining_failure(context):
        built = build_report(launcher.home, config=launcher.config)
    for warning in built.warnings:
        launcher.watcher.warn(warning)
    return dg.MaterializeResult(
        metadata={
            "open": dg.MetadataValue.url(page_url(launcher.home, built.index)),
            "path": dg.MetadataValue.path(built.index),
            "n_conversations": built.n_conversations,
            "n_transcripts": built.n_transcripts,
        }
    )
