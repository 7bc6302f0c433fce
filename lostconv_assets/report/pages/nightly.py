"""Each night's verdict against the baseline."""

from collections.abc import Iterator
from datetime import date, timedelta

from lostconv_assets.hashing import content_hash
from lostconv_assets.regression.sentences import describe_level
from lostconv_assets.regression.sides import SAMPLE_PREFIX
from lostconv_assets.report import charts, palette
from lostconv_assets.report.blocks import Block, Cell, Chart, Column, Empty, Page, Section, Table
from lostconv_assets.report.columns import count, dollars, figure, to_results, words
from lostconv_assets.report.names import grouped
from lostconv_assets.report.source import SUBJECT_KEY, Source, key_of, results_of
from lostconv_assets.report.wording import MISSING, provenance
from lostconv_assets.store.tables import Row

LEDE = (
    "Each night a sample of conversations is held against a pinned baseline. The change is in points of "
    "SHARDED performance; a model has regressed only where the whole interval is below 0."
)
COLOURS = {
    "no change": palette.INK,
    "regressed": palette.VERMILLION,
    "improved": palette.BLUE,
    "undecided": "#98a1a9",
}
BASELINE = ("baseline_evaluation_id", "instruction_set")
SHADES = {"regressed": "drop-3", "improved": "gain"}


def pages(source: Source) -> Iterator[Page]:
    rows = source.rows(
        "select * replace (started_at at time zone 'UTC' as started_at) from nightly_verdicts "
        "order by night desc, model, snapshot desc"
    )
    for row in rows:
        sample = source.evaluations.get(key_of(row, SUBJECT_KEY))
        row["results"] = results_of([sample], "sharded") if sample else []
    sections = [
        Section(
            f"nightly-{content_hash(nights[0]['model'])[:8]}",
            nights[0]["model"],
            # A night may finish an earlier sample as well as draw its own.
            " ".join(row["summary"] or "" for row in nights if row["night"] == nights[0]["night"]),
            [*_history(nights)],
        )
        for nights in grouped(rows, "model")
    ]
    empty = Empty(
        "No night has run. Pin a baseline, and name the models to watch in lostconv.toml.",
        "lostconv baseline MODEL && lostconv nightly",
    )
    yield Page(
        "nightly.html", "Has a model got worse?", LEDE, sections or [Section("nightly", "", "", [empty])]
    )


def _history(nights: list[Row]) -> Iterator[Block]:
    model = nights[0]["model"]
    # A change means something else under each baseline.
    for same in grouped(nights, *BASELINE):
        if judged := [
            row
            for row in same
            if row["kind"] == "moving" and row["verdict"] in COLOURS and row["change"] is not None
        ]:
            first, last = min(map(_begun, judged)), max(map(_begun, judged))
            days = [str(first + timedelta(days)) for days in range((last - first).days + 1)]
            series = {
                each[0]["verdict"]: {str(_begun(row)): charts.mark(row, "change") for row in each}
                for each in grouped(judged, "verdict")
            }
            yield Chart(
                f"nightly-{content_hash([model, *key_of(same[0], BASELINE)])[:8]}",
                f"{model}, against the baseline {same[0]['baseline']}",
                "Each sample's change with its interval, at the night on which it began. One with no verdict "
                f"is left blank. {_basis(judged)}",
                charts.history(days, series, COLOURS),
            )
    yield Table(
        f"nightly-{content_hash(model)[:8]}",
        f"The nights of {model}",
        "Scores are on the instructions drawn that night, so the baseline's varies too. An interval is "
        f"wider than 95%, since a night looks at its sample several times. {_basis(nights)}",
        [
            Column("Night", _night, True),
            Column(
                "Verdict",
                lambda row: Cell(row["verdict"], row["reason"] or "", shade=SHADES.get(row["verdict"])),
                True,
            ),
            words("Against", "baseline"),
            figure("Baseline", "baseline_performance", group="Performance"),
            figure("Sample", "sample_performance", link=to_results, group="Performance"),
            figure("Change", "change", "+.1f"),
            Column("Level", _level),
            count("Instructions", "n_instructions"),
            count("Scored", "n_conversations", group="Conversations"),
            count("Not scored", "n_unscored", group="Conversations"),
            Column(
                "Version",
                lambda row: Cell(row["served_model"] or "", "new" if row["is_new_version"] else ""),
                True,
            ),
            dollars("USD", "cost_usd"),
        ],
        nights,
    )


def _begun(row: Row) -> date:
    """The date in a sample's snapshot. A list that could not be read has none."""
    day = row["snapshot"].removeprefix(SAMPLE_PREFIX) if row["snapshot"] else str(row["night"])
    return date.fromisoformat(day[: len("YYYY-MM-DD")])


def _night(row: Row) -> Cell:
    return Cell(str(row["night"]), "" if _begun(row) == row["night"] else f"begun on {_begun(row)}")


def _level(row: Row) -> Cell:
    return Cell(MISSING if row["confidence"] is None else describe_level(row["confidence"]))


def _basis(nights: list[Row]) -> str:
    results = results_of(nights)
    return provenance(results) if results else "No conversation was played."
