"""Each night's verdict against the baseline."""

import re
from collections.abc import Iterator
from datetime import timedelta

from lostconv_assets.hashing import content_hash
from lostconv_assets.regression.sentences import describe_level
from lostconv_assets.report import charts, glossary, palette
from lostconv_assets.report.blocks import Block, Cell, Chart, Column, Empty, Page, Section, Table, Terms
from lostconv_assets.report.columns import count, dollars, figure, words
from lostconv_assets.report.links import to_figure
from lostconv_assets.report.loss import has_enough_instructions
from lostconv_assets.report.names import grouped
from lostconv_assets.report.nights import begun, last_night, read_nights
from lostconv_assets.report.pages import regression
from lostconv_assets.report.source import Source, results_of
from lostconv_assets.report.wording import MISSING, NO_INTERVAL, file_name, interval, provenance, too_few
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
WORDED_INTERVAL = re.compile(r" \([\d.]+% interval [^)]*\)")
SHADES = {"regressed": "drop-3", "improved": "gain"}


def pages(source: Source) -> Iterator[Page]:
    rows = read_nights(source)
    sections = [
        Section(
            f"nightly-{content_hash(nights[0]['model'])[:8]}",
            nights[0]["model"],
            # A night may finish an earlier sample as well as draw its own.
            " ".join(_summary(row) for row in nights if row["night"] == nights[0]["night"]),
            [*_history(nights)],
        )
        for nights in grouped(rows, "model")
    ]
    empty = Empty(
        "No night has run. Pin a baseline, and name the models to watch in lostconv.toml.",
        "lostconv baseline MODEL && lostconv nightly",
    )
    sections = sections or [Section("nightly", "", "", [empty])]
    yield Page("nightly.html", "Has a model got worse?", LEDE, sections, [*last_night(rows)])
    yield from (regression.page(source, row) for row in rows if row.get("link"))


def _summary(row: Row) -> str:
    """As the webhook has it, unless that gives an interval on too few instructions."""
    if row["change"] is None or has_enough_instructions(row):
        return str(row["summary"] or "")
    return f"{WORDED_INTERVAL.sub('', row['summary'])} {NO_INTERVAL}"


def _history(nights: list[Row]) -> Iterator[Block]:
    model = nights[0]["model"]
    yield glossary.measures("Baseline") | Terms(
        {name.capitalize(): text for name, text in glossary.VERDICTS.items()}
    )
    # A change means something else under each baseline.
    for same in grouped(nights, *BASELINE):
        if judged := [
            row
            for row in same
            if row["kind"] == "moving" and row["verdict"] in COLOURS and row["change"] is not None
        ]:
            first, last = min(map(begun, judged)), max(map(begun, judged))
            days = [str(first + timedelta(days)) for days in range((last - first).days + 1)]
            series = {
                each[0]["verdict"]: {str(begun(row)): charts.mark(row, "change") for row in each}
                for each in grouped(judged, "verdict")
            }
            yield Chart(
                file_name("nightly", model, "against", same[0]["baseline"]),
                f"{model}, against the baseline {same[0]['baseline']}",
                f"{too_few(judged)}Each sample's change with its interval, at the night on which it began. "
                f"One with no verdict is left blank. {_basis(judged)}",
                charts.history(days, series, COLOURS),
            )
    yield Table(
        file_name("nightly", model),
        f"The nights of {model}",
        "Scores are on the instructions drawn that night, so the baseline's varies too. An interval is "
        "wider than 95%, since a night looks at its sample several times. A verdict stays as it was given, "
        f"even if its conversations are regraded later. {_basis(nights)}",
        [
            Column("Night", _night, True),
            Column("Verdict", _verdict, True),
            words("Against", "baseline"),
            figure("Baseline", "baseline_performance", group="Performance"),
            figure("Sample", "sample_performance", link=_to_sample, group="Performance"),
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


def _verdict(row: Row) -> Cell:
    aside = row["reason"] or ("see what newly fails" if row.get("link") else "")
    return Cell(row["verdict"], aside, row.get("link"), shade=SHADES.get(row["verdict"]))


def _to_sample(row: Row) -> str | None:
    return to_figure(row, "sample_performance", row["results"])


def _night(row: Row) -> Cell:
    return Cell(str(row["night"]), "" if begun(row) == row["night"] else f"begun on {begun(row)}")


def _level(row: Row) -> Cell:
    return Cell(describe_level(row["confidence"]) if interval(row, "change") else MISSING)


def _basis(nights: list[Row]) -> str:
    results = results_of(nights)
    return provenance(results) if results else "No conversation was played."
