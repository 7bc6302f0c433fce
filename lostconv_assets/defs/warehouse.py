"""One asset for each table in sql/, all published in one step."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
from dagster_duckdb import DuckDBResource
from duckdb import DuckDBPyConnection

from lostconv_assets.config.file import load_config
from lostconv_assets.defs.resources import Launcher
from lostconv_assets.runner.model_run import ModelRun
from lostconv_assets.store.connections import open_warehouse
from lostconv_assets.store.models import SqlModel, sql_models
from lostconv_assets.store.rows import fetch_rows
from lostconv_assets.store.warehouse import publish

PREVIEWS = {
    "metrics": """
        select model, snapshot, instruction_set, task, setting, user_mode, n_instructions, runs_max,
            performance, aptitude, unreliability, n_failed, n_unfinished, cost_usd
        from metrics order by all limit 200""",
    "leaderboard": """
        select comparison_id, model, snapshot, full_performance, concat_performance, sharded_performance,
            sharded_retention
        from leaderboard order by comparison_id, sharded_performance desc limit 200""",
}
ASSET_BY_PARQUET_TABLE = {
    "instructions": "validated_shards",
    "extracted_answers": "extracted_answers",
    "scores": "scores",
    "llm_calls": "scores",
    "nightly_verdicts": "nights",
}


def _spec(model: SqlModel) -> dg.AssetSpec:
    upstream = {ASSET_BY_PARQUET_TABLE.get(name, "transcripts") for name in model.parquet_inputs}
    columns = [dg.TableColumn(name, description=comment) for name, comment in model.columns.items()]
    return dg.AssetSpec(
        model.name,
        deps=sorted(upstream | set(model.table_inputs)) or ["scores"],
        description=model.description,
        group_name="warehouse",
        kinds={"duckdb"},
        skippable=True,
        metadata={"dagster/column_schema": dg.TableSchema(columns), "unique_key": ", ".join(model.key)},
    )


@contextmanager
def _connect(path: Path, config: dict[str, Any]) -> Iterator[DuckDBPyConnection]:
    # Only the private draft is opened this way, so the resource never meets a lock to wait on.
    with DuckDBResource(database=str(path), connection_config=config).get_connection() as connection:
        try:
            yield connection
        finally:
            connection.close()  # the resource leaves it open if the block raises


@dg.multi_asset(name="warehouse", specs=[_spec(model) for model in sql_models()], can_subset=True)
def tables(
    context: dg.AssetExecutionContext, launcher: dg.ResourceParam[Launcher]
) -> Iterator[dg.MaterializeResult[None]]:
    home, watcher = launcher.home, launcher.watcher
    source = launcher.model_run.launch if launcher.model_run else launcher.night
    publication = publish(home, _connect, source.config if source else load_config())
    for warning in publication.warnings:
        watcher.warn(warning)
    if not publication.is_live:
        watcher.warn(
            f"Another process has {home.warehouse} open for writing, so the fresh results wait in "
            f"{publication.path}. lostconv reads them there; the next run after it closes updates the file."
        )
    with open_warehouse(home) as warehouse:
        previews = {name: {"results": _preview(warehouse, sql)} for name, sql in PREVIEWS.items()}
    for model in sql_models():
        if dg.AssetKey(model.name) in context.selected_asset_keys:
            metadata: dict[str, Any] = {
                "dagster/row_count": publication.row_counts[model.name],
                "file": dg.MetadataValue.path(publication.path),
            }
            yield dg.MaterializeResult(asset_key=model.name, metadata=metadata | previews.get(model.name, {}))


def _preview(warehouse: DuckDBPyConnection, sql: str) -> dg.TableMetadataValue:
    rows = fetch_rows(warehouse, sql)
    records = [dg.TableRecord({name: _rounded(name, value) for name, value in row.items()}) for row in rows]
    columns = [dg.TableColumn(name) for name in warehouse.sql(sql).columns]
    return dg.MetadataValue.table(records, dg.TableSchema(columns))


def _rounded(column: str, value: Any) -> Any:
    return round(value, 4 if column.endswith("_usd") else 1) if isinstance(value, float) else value


# On the last asset, and blocking: the results are published first, and the run still shows as failed.
@dg.asset_check(asset="warehouse_info", blocking=True)
def run_is_complete(model_run: dg.ResourceParam[ModelRun | None]) -> dg.AssetCheckResult:
    """No conversation of this run is failed or unfinished, or waits for a label or the judge."""
    shortfall = model_run.outcome.shortfall if model_run and model_run.outcome else None
    return dg.AssetCheckResult(passed=shortfall is None, description=shortfall)
