"""One asset for each table in sql/, all published in one step."""

from collections.abc import Iterator

import dagster as dg
from duckdb import DuckDBPyConnection

from lostconv_assets.defs import audit
from lostconv_assets.defs.previews import shown_of
from lostconv_assets.defs.resources import Launcher, Warehouse
from lostconv_assets.defs.steps import Event, checked, explaining_failure, materialized
from lostconv_assets.store.models import SqlModel, sql_models
from lostconv_assets.store.own_models import OTHER_ASSETS, OwnModel, OwnSql
from lostconv_assets.store.warehouse import publish
from lostconv_assets.tasks.registry import all_sources

NIGHTLY_TABLE = "nightly_verdicts"
"""It belongs to the step of `nights`: here, all the tables would be skipped whenever no night is run."""
ASSET_BY_PARQUET_TABLE = {
    "instructions": "validated_shards",
    "extracted_answers": "extracted_answers",
    "scores": "scores",
    "llm_calls": "scores",
    "launches": "scores",
    "findings": "scores",
    NIGHTLY_TABLE: "nights",
}
COLUMN_TYPES = """
    select table_name, list([column_name, data_type] order by column_index) from duckdb_columns()
    where database_name = current_database() and schema_name = 'main' group by table_name"""


def spec(model: SqlModel) -> dg.AssetSpec:
    upstream = {ASSET_BY_PARQUET_TABLE.get(name, "transcripts") for name in model.parquet_inputs}
    return dg.AssetSpec(
        model.name,
        deps=sorted(upstream | set(model.table_inputs)) or ["scores"],
        description=model.description,
        group_name="warehouse",
        kinds={"duckdb"},
        skippable=True,
        metadata=_layout(model),
    )


def tables(own: OwnSql) -> dg.AssetsDefinition:
    """Ours, and those of the user's own SQL files."""
    ours = [spec(model) for model in sql_models() if model.name != NIGHTLY_TABLE]
    theirs = _own_specs(own)
    checks = [_is_built(each.key) for each in theirs]

    @dg.multi_asset(name="warehouse", specs=[*ours, *theirs], check_specs=checks, can_subset=True)
    def publish_tables(
        context: dg.AssetExecutionContext, launcher: dg.ResourceParam[Launcher], lostconv_warehouse: Warehouse
    ) -> Iterator[Event]:
        with explaining_failure(context):
            yield from published(context, launcher, lostconv_warehouse)

    return publish_tables


def _own_specs(own: OwnSql) -> list[dg.AssetSpec]:
    taken = {*OTHER_ASSETS, *(model.name for model in sql_models()), *(each.name for each in all_sources())}
    specs = [
        dg.AssetSpec(each.name, deps=each.table_inputs, description=each.description, metadata=_layout(each))
        for each in own.models
    ]
    specs += [dg.AssetSpec(name, description="Its file is broken; see its check.") for name in own.broken]
    return [
        each.replace_attributes(group_name="your_tables", kinds={"duckdb"}, skippable=True)
        for each in specs
        if each.key.to_user_string() not in taken
    ]


def _is_built(table: dg.AssetKey) -> dg.AssetCheckSpec:
    return dg.AssetCheckSpec("is_built", asset=table, description="Its SQL ran at the last publish.")


def _layout(model: SqlModel | OwnModel) -> dict[str, object]:
    # Only DuckDB knows the types. Each materialization adds them.
    columns = [dg.TableColumn(name, "", comment) for name, comment in model.columns.items()]
    return {"dagster/column_schema": dg.TableSchema(columns), "unique_key": ", ".join(model.key)}


def published(context: dg.AssetExecutionContext, launcher: Launcher, warehouse: Warehouse) -> Iterator[Event]:
    """A publish renews every table, so each is reported with its checks, whether or not it was selected."""
    home, watcher = launcher.home, launcher.watcher
    publication = publish(home, config=launcher.config)
    for warning in publication.warnings:
        watcher.warn(warning)
    if not publication.is_live:
        watcher.warn(
            f"Another process has {home.warehouse} open for writing, so the fresh results wait in "
            f"{publication.path}. lostconv reads them there; the next run after it closes updates the file."
        )
    with warehouse.get_connection() as connection:
        schemas = _schemas(connection)
        shown = {name: shown_of(connection, name) for name in publication.row_counts}
        audited = list(audit.results(context, connection))
    for name in publication.row_counts:
        metadata = {
            "dagster/row_count": publication.row_counts[name],
            "dagster/column_schema": schemas[name],
            "file": dg.MetadataValue.path(publication.path),
        }
        yield materialized(context, name, metadata | shown[name])
    for name in sorted({*publication.row_counts, *publication.broken} - {each.name for each in sql_models()}):
        causes = [publication.broken[name]] if name in publication.broken else []
        yield checked(context, _is_built(dg.AssetKey(name)), causes, dg.AssetCheckSeverity.ERROR)
    yield from audited


def _schemas(connection: DuckDBPyConnection) -> dict[str, dg.TableSchema]:
    return {
        table: dg.TableSchema([dg.TableColumn(*column) for column in columns])
        for table, columns in connection.execute(COLUMN_TYPES).fetchall()
    }
