"""How the result tables write their figures."""

import sys
from collections.abc import Sequence

from rich import box
from rich.console import Console, ConsoleOptions, RenderResult
from rich.table import Table

from lostconv_assets.cli.terminal import out
from lostconv_assets.report.loss import TOO_FEW, has_enough_instructions, shown_limits
from lostconv_assets.store.tables import Row

METRIC_HEADINGS = ("N x runs", "Perf.", "95%", "Apt.", "Unrel.", "Pass^k", "k", "Failed", "Unfin.")


class FittingTable(Table):
    """A table that gives up its margins and padding before it wraps or cuts a cell."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        unbounded = options.update_width(sys.maxsize)
        if console.measure(self, options=unbounded).maximum > options.max_width:
            self.padding, self.show_edge = (0, 0, 0, 0), False
        margin = [] if self.show_edge else [""]  # the edge was also the blank line above and below
        return [*margin, *super().__rich_console__(console, options), *margin]


def new_table(names: tuple[str, ...], figures: tuple[str, ...]) -> Table:
    table = FittingTable(*names, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for heading in figures:
        table.add_column(heading, justify="right", overflow="fold")
    return table


def metric_cells(row: Row) -> list[str]:
    figures = [figure(row["performance"]), interval(row, "performance")]
    figures += [figure(row["aptitude"]), figure(row["unreliability"])]
    figures += [figure(row["pass_k"]), figure(row["k"], "d")]
    return [size(row), *figures, str(row["n_failed"]), str(row["n_unfinished"])]


def figure(value: float | None, form: str = ".1f") -> str:
    return "-" if value is None else format(value, form)


def interval(row: Row, column: str) -> str:
    limits = shown_limits(row, column)
    return "{:.0f}-{:.0f}".format(*limits) if limits else "-"


def with_interval(row: Row, column: str, form: str = "+z.1f", unit: str = "") -> str:
    if row[column] is None:
        return "-"
    limits = shown_limits(row, column)
    return f"{row[column]:{form}}{unit}" + (" ({:z.0f} to {:z.0f})".format(*limits) if limits else "")


def print_table(table: Table, rows: Sequence[Row]) -> None:
    """With the reason why some of `rows` show no interval."""
    out.print(table)
    if not all(has_enough_instructions(row) for row in rows if row["n_instructions"]):
        out.print(f"{TOO_FEW}, so a row with fewer shows none.")


def size(row: Row) -> str:
    runs = "-".join(dict.fromkeys(str(row[bound] or 0) for bound in ("runs_min", "runs_max")))
    return f"{row['n_instructions']} x {runs}"


def setting_name(row: Row) -> str:
    name = " + ".join(filter(None, [row["setting"].upper(), row["remedy"]]))
    return f"{name} ({row['persona']})" if row.get("persona") else name
