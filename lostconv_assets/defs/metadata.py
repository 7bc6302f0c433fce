"""Metadata for the UI, in which users' and models' text stays text."""

import re

import dagster as dg
import polars as pl

from lostconv_assets.store.tables import Table


def verbatim(text: str) -> dg.MarkdownMetadataValue:
    longest = max((len(run) for run in re.findall(r"`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return dg.MetadataValue.md(f"{fence}text\n{text}\n{fence}")


def columns_of(table: Table) -> dict[str, dg.TableSchema]:
    return {"dagster/column_schema": _schema(pl.Schema(table.schema))}


def preview(frame: pl.DataFrame) -> dg.TableMetadataValue:
    shown = frame.with_columns(
        (pl.selectors.float() & pl.selectors.ends_with("_usd")).round(4),
        (pl.selectors.float() - pl.selectors.ends_with("_usd", "temperature")).round(1),
        pl.selectors.temporal().dt.to_string(),
    )
    return dg.MetadataValue.table([dg.TableRecord(row) for row in shown.to_dicts()], _schema(frame.schema))


def _schema(schema: pl.Schema) -> dg.TableSchema:
    return dg.TableSchema([dg.TableColumn(name, str(kind.base_type())) for name, kind in schema.items()])
