"""The paper's 15 models, as a reference."""

from collections.abc import Iterator
from dataclasses import replace

from lostconv_assets.report.blocks import Cell, Column, Table
from lostconv_assets.report.columns import MODEL, figure, retention
from lostconv_assets.report.names import grouped
from lostconv_assets.report.source import HEADLINE_SETTINGS
from lostconv_assets.report.wording import listed, provenance
from lostconv_assets.store.tables import Row

COLUMNS = [
    MODEL,
    Column(
        "From", lambda row: Cell("the paper" if row["origin"] == "paper" else "this report"), is_text=True
    ),
    *(figure(name.upper(), f"{name}_performance", group="Performance") for name in HEADLINE_SETTINGS),
    *(replace(retention(name), group="% of FULL kept on the mean task") for name in HEADLINE_SETTINGS[1:]),
]


def beside_the_paper(name: str, compared: list[Row], results: list[Row], board: list[Row]) -> Iterator[Table]:
    """One table, unless the models differ in which tasks count towards the paper's retention."""
    ours: dict[tuple[object, ...], list[Row]] = {}
    theirs: dict[tuple[object, ...], list[Row]] = {}
    for rows in grouped(compared, "evaluation_id"):
        papers = [row | {"name": row["model"]} for row in rows if row["origin"] == "paper"]
        key = tuple(row["sharded_retention"] for row in papers)
        theirs[key] = sorted(papers, key=lambda row: -(row["sharded_performance"] or 0))
        ours.setdefault(key, []).extend(row for row in rows if row["origin"] != "paper")
    for key, rows in ours.items():
        whose = f": {listed(row['name'] for row in rows)}" if len(ours) > 1 else ""
        caption = (
            "A reference, not a ranking: the two parts were measured differently. Both are means over the "
            "tasks that they share. The share of FULL kept averages each task's own share, as in the "
            "paper, so it "
            "is not the ratio of the scores beside it. In Table 1 of Laban et al., arXiv 2505.06120: "
            f"{theirs[key][0]['note']}. "
            f"In this report: {provenance(results, [row | {'tasks': rows[0]['tasks']} for row in board])}"
        )
        title = f"Beside the paper's 15 models{whose}"
        yield Table(
            f"paper-comparison-{name}", title, caption, COLUMNS, [*rows, *theirs[key]], is_folded=True
        )
