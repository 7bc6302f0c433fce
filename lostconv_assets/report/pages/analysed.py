"""One model's rows in the analyses' tables."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from lostconv_assets.report.blocks import Block, Chart, Column, Empty, Note, Pair, Section, Table
from lostconv_assets.report.columns import TASK, setting
from lostconv_assets.report.links import to_result
from lostconv_assets.report.names import grouped
from lostconv_assets.report.signs import Sign, strongest
from lostconv_assets.report.wording import file_name, provenance
from lostconv_assets.store.tables import Row

UNLABELLED = Empty.until_run(
    "Some replies have no label, so figures that need labels are missing.", "--labels all"
)


@dataclass(frozen=True)
class Cause:
    name: str
    section: Section
    sign: Sign | None
    """None if it is not measured."""


@dataclass(frozen=True)
class Analysed:
    subject: Row
    tables: dict[str, dict[str, list[Row]]]
    is_charted: bool
    full_scores: Mapping[str, float] = field(default_factory=dict)
    """Performance in FULL, by task."""

    @property
    def main_setting(self) -> str:
        """The one that is charted. The tables have all."""
        settings = [row["setting"] for row in self.subject["results"] if row["user_mode"] != "none"]
        return str("sharded" if "sharded" in settings or not settings else settings[0])

    def rows(self, table: str) -> list[Row]:
        found = self.tables[table]
        return [row for result in self.subject["results"] for row in found.get(result["result_id"], [])]

    def sign(
        self, rows: Sequence[Row], read: Callable[[list[Row], float | None], Sign | None]
    ) -> Sign | None:
        """The clearest in the main setting. `read` is given one task's rows, and its score in FULL."""
        main = [row for row in rows if row["setting"] == self.main_setting]
        return strongest(main, lambda same: read(same, self.full_scores.get(same[0]["task"])))

    def caption(self, lead: str, rows: Sequence[Row]) -> str:
        used = {row["result_id"] for row in rows}
        results = [row for row in self.subject["results"] if row["result_id"] in used]
        return f"{lead} Model: {self.subject['name']}. {provenance(results)}"

    def name(self, stem: str) -> str:
        return file_name(stem, self.subject["name"])

    def table(
        self, stem: str, title: str, lead: str, columns: Sequence[Column], rows: Sequence[Row], by: str = ""
    ) -> Table:
        """With `by`, the rows of a task and setting become one, whose `parts` are keyed by that column."""
        shown = pivoted(rows, by, "result_id") if by else rows
        all_columns = [TASK, setting(to_result), *columns]
        return Table(self.name(stem), title, self.caption(lead, rows), all_columns, shown, data=rows)

    def beside_chart(
        self, table: Table, lead: str, rows: Sequence[Row], draw: Callable[[], str]
    ) -> list[Block]:
        if not rows:
            return [table]
        if not self.is_charted:
            return [table, Note("With this many models, only the best measured get charts.")]
        return [Pair([Chart(table.name, table.title, self.caption(lead, rows), draw()), table])]


def pivoted(rows: Sequence[Row], by: str, *keys: str) -> list[Row]:
    """One row for those that share `keys`, with them as its `parts`, keyed by the column `by`."""
    return [same[0] | {"parts": {row[by]: row for row in same}} for same in grouped(rows, *keys)]


def unlabelled(rows: Sequence[Row]) -> list[Block]:
    return [UNLABELLED] if any(row.get("n_unlabelled") for row in rows) else []
