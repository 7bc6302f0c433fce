"""A model's snapshots in their order, such as the checkpoints of a training run."""

from collections.abc import Iterator

from lostconv_assets.report import charts, glossary
from lostconv_assets.report.blocks import (
    Answer,
    Block,
    Chart,
    Column,
    Empty,
    Note,
    Page,
    Pair,
    Section,
    Table,
)
from lostconv_assets.report.columns import SIZE, UNSCORED, figure, words
from lostconv_assets.report.links import to_figure
from lostconv_assets.report.loss import shown_change
from lostconv_assets.report.names import grouped, named
from lostconv_assets.report.pages.scores import CHANGE
from lostconv_assets.report.snapshot_order import in_order
from lostconv_assets.report.source import HEADLINE_SETTINGS, Source, results_behind, results_of
from lostconv_assets.report.wording import counted, file_name, joined, number, provenance, set_name, too_few
from lostconv_assets.store.tables import Row

LEDE = (
    "A snapshot is a named version of a model, such as a training checkpoint. Snapshots share a chart only "
    "if they were measured alike: on the same instructions, with the same sampling, prompts, user "
    "and grading."
)
ALIKE = ("model", "remedy", "comparison_id", "temperature", "max_tokens", "setup")
FIRST_RUNS = "select condition_id, min(epoch(created_at)) as seconds from conversations group by all"


def series_of(source: Source) -> list[list[Row]]:
    """Leaderboard rows of one model that differ only in their snapshot. None is a nightly sample."""
    rows = [row for row in source.leaderboard if row["snapshot"] and row["n_instructions"]]
    return [same for same in grouped(rows, *ALIKE) if len({row["snapshot"] for row in same}) > 1]


def pages(source: Source) -> Iterator[Page]:
    all_series = series_of(source)
    first_runs = {row["condition_id"]: row["seconds"] or 0 for row in source.rows(FIRST_RUNS)}
    leads = [
        rows[0] | {"snapshot": None, "traits": _shared_traits(rows), "id": rows[0]["subject_id"]}
        for rows in all_series
    ]
    sections, answers = [], []
    for lead, unordered in zip(named(leads, "id"), all_series, strict=True):
        rows, anchor = _ordered(unordered, first_runs), f"snapshots-{lead['id'][:8]}"
        sections.append(Section(anchor, lead["name"], "", [*_blocks(lead["name"], rows)]))
        answers.append(_trend(lead["name"], rows))
    charted = {row["subject_id"] for rows in all_series for row in rows}
    blocks = [*_left_out([row for row in source.leaderboard if row["snapshot"]], charted)]
    if not all_series:
        blocks.append(
            Empty.until_run("No model has two snapshots that were measured alike.", "--snapshot NAME")
        )
    sections.append(Section("snapshots", "", "", blocks))
    yield Page("snapshots.html", "Does training close the gap?", LEDE, sections, answers)


def _shared_traits(rows: list[Row]) -> tuple[str, ...]:
    return tuple(trait for trait in rows[0]["traits"] if all(trait in row["traits"] for row in rows))


def _ordered(rows: list[Row], first_runs: dict[str, float]) -> list[Row]:
    by_time = sorted(rows, key=lambda row: min(first_runs.get(r["condition_id"], 0) for r in row["results"]))
    order = in_order([row["snapshot"] for row in by_time])
    snapshots = [row["snapshot"] for row in rows]
    return [
        # One snapshot's name can have been given to two model ids.
        row | {"name": row["snapshot"] if snapshots.count(row["snapshot"]) == 1 else row["name"]}
        for row in sorted(by_time, key=lambda row: order.index(row["snapshot"]))
    ]


def _trend(model: str, rows: list[Row]) -> Answer:
    scored = [row for row in rows if row["sharded_performance"] is not None]
    if len(scored) < 2:
        return Answer(f"{model} has a SHARDED score for fewer than two of its snapshots.")
    first, last, best = (
        scored[0],
        scored[-1],
        max(reversed(scored), key=lambda row: row["sharded_performance"]),
    )
    claim = (
        f"Over several turns, {model} scores {first['sharded_performance']:.1f} at {first['name']}, and "
        f"{last['sharded_performance']:.1f} at {last['name']}."
    )
    details = []
    if first["sharded_change"] is not None and last["sharded_change"] is not None:
        before, after = (number(shown_change(row), "+.1f") for row in (first, last))
        details.append(f"SHARDED minus FULL goes from {before} to {after} points.")
    if best is not last:
        details.append(f"The highest score is {best['sharded_performance']:.1f}, at {best['name']}.")
    details.append("The command lostconv compare says whether two snapshots differ by more than chance.")
    return Answer(claim, " ".join(details))


def _blocks(model: str, rows: list[Row]) -> Iterator[Block]:
    series = {
        setting.upper(): marks
        for setting in HEADLINE_SETTINGS
        if (
            marks := {
                row["name"]: charts.mark(row, f"{setting}_performance")
                for row in rows
                if row[f"{setting}_performance"] is not None
            }
        )
    }
    settings = [name.lower() for name in series]
    name, title = file_name("snapshots", model, set_name(rows[0])), f"{model}, by snapshot"
    caption = (
        f"The mean over tasks with its 95% interval, on {counted(rows[0]['n_instructions'], 'instruction')}. "
        "Names that differ only in their numbers are ordered by those, and others by when they were first "
        f"run. {provenance(results_of(rows, *settings), rows)}"
    )
    yield glossary.settings(settings)
    chart = Chart(
        name, title, too_few(rows) + caption, charts.lines([r["name"] for r in rows], series, "Snapshot")
    )
    columns = [words("Snapshot", "name"), *map(_score, settings), CHANGE, SIZE, UNSCORED]
    yield Pair([chart, Table(name, title, caption, columns, rows)])


def _score(setting: str) -> Column:
    def link(row: Row) -> str | None:
        scored = [each for each in HEADLINE_SETTINGS if row[f"{each}_performance"] is not None]
        return to_figure(
            row, key, results_behind(row | {"setting": setting}, row), results_of([row], *scored)
        )

    key = f"{setting}_performance"
    return figure(setting.upper(), key, link=link, group="Performance")


def _left_out(rows: list[Row], charted: set[str]) -> Iterator[Block]:
    several = (same for same in grouped(rows, "model") if len({row["snapshot"] for row in same}) > 1)
    if names := [row["name"] for same in several for row in same if row["subject_id"] not in charted]:
        yield Note(f"Not charted, since no other snapshot was measured in the same way: {joined(names, 10)}.")
