"""The table of pass^k, with a column for each k."""

from collections.abc import Sequence

from lostconv_assets.report.blocks import Block, Cell, Column, Table
from lostconv_assets.report.columns import MODEL, SIZE, TASK, figure, setting
from lostconv_assets.report.links import to_result
from lostconv_assets.report.pages.analysed import pivoted
from lostconv_assets.report.wording import provenance
from lostconv_assets.store.tables import Row

SHOWN_KS = (1, 2, 3, 4, 5, 10, 20, 50, 100)
"""With the largest k, these get a column. CSV and Parquet hold every k."""


def pass_k_tables(name: str, rows: Sequence[Row], results: Sequence[Row]) -> list[Block]:
    """One table of these rows of `pass_k`, or none if single runs leave it only performance to repeat."""
    ks = {row["k"] for row in rows}
    if len(ks) < 2:
        return []
    shown = sorted(ks.intersection(SHOWN_KS) | {max(ks)})
    used = {row["result_id"] for row in rows}
    caption = (
        "pass^k is the chance, from 0 to 100, that k runs of an instruction all pass. Tasks with partial "
        "credit have none. A row rests on its own n instructions at every k, and stops at the fewest runs "
        "that one of them has. " + provenance([row for row in results if row["result_id"] in used])
    )
    columns = [MODEL, TASK, setting(to_result), *map(_at, shown), SIZE]
    title = "How often k runs all pass (pass^k)"
    return [Table(name, title, caption, columns, pivoted(rows, "k", "result_id"), data=rows, is_folded=True)]


def _at(k: int) -> Column:
    column = figure(f"pass^{k}", "pass_k")

    def show(row: Row) -> Cell:
        return column.show(row["parts"].get(k, {}))

    return Column(column.heading, show)
