"""Who loses most, what the last night found, and the scores behind that."""

from collections.abc import Iterator

from lostconv_assets.instructions.sets import ABOUT_FIRST_LOOK, FIRST_LOOK
from lostconv_assets.report.blocks import Answer, Block, Empty, Findings, Note, Page, Section
from lostconv_assets.report.headlines import finding, is_measured, who_loses_most
from lostconv_assets.report.loss import Loss, shown_change
from lostconv_assets.report.names import grouped, named
from lostconv_assets.report.nights import last_night, read_nights
from lostconv_assets.report.pages import causes, snapshots
from lostconv_assets.report.pages.comparison import Comparison
from lostconv_assets.report.source import Source
from lostconv_assets.report.wording import counted, joined, points, set_name
from lostconv_assets.store.tables import Row

LEDE = (
    "Each request is put to a model in two ways: whole, in one message, and a piece at a time, as people "
    "do in a chat. The facts are the same both times."
)
TABLES = ("leaderboard_tasks", "score_ranges", "paper_comparison")
MOST_GROUPS_NAMED = 3
MOST_OTHERS_NAMED = 5


def pages(source: Source) -> Iterator[Page]:
    leading, later = _groups(source.leaderboard)
    tables = {name: source.by_subject(name) for name in TABLES} | {"pass_k": source.by_result("pass_k")}
    groups = [*leading, *later]
    comparisons = [
        Comparison(source, rows, tables, place, len(groups)) for place, rows in enumerate(groups, 1)
    ]
    on_top = comparisons[: len(leading)]
    summary = [*(each.findings() for each in on_top), *_unmeasured(comparisons), *_notes(source, len(groups))]
    sections = [each.section(with_findings=each not in on_top) for each in comparisons]
    nights = [*last_night(read_nights(source), "nightly.html")]
    regressions = [each for each in nights if each.tone == "loss"]
    yield Page(
        "index.html",
        "How much is lost over several turns?",
        LEDE,
        [Section("summary", "", "", summary), *sections],
        answers=[*regressions, *_losers(on_top, comparisons), *nights[len(regressions) :]],
    )


def _groups(board: list[Row]) -> tuple[list[list[Row]], list[list[Row]]]:
    """Those for the top of the page, each of which measures the loss of a further model; and the others."""
    leading, later, summed_up = [], [], set[tuple[str, str | None]]()
    plain = [row for row in board if row["remedy"] is None]
    for rows in sorted(map(_ranked, grouped(plain, "comparison_id")), key=_weight, reverse=True):
        if new := {_model(row) for row in rows if is_measured(row)} - summed_up:
            summed_up |= new
            leading.append(rows)
        else:
            later.append(rows)
    # A stable sort: groups in which nothing is lost make way for the others.
    return sorted(leading, key=lambda rows: not any(map(_loses, rows))), later


def _losers(leading: list[Comparison], groups: list[Comparison]) -> Iterator[Answer]:
    """For the first group, and for further ones that rank several models."""
    ranking = [each for each in leading if each is leading[0] or len(each.measured) > 1]
    if sum(len(each.measured) for each in groups) == 1:
        return  # its finding, just below, says it all
    for each in ranking[:MOST_GROUPS_NAMED]:
        where = f" in group {each.place} ({set_name(each.rows[0])})" if len(groups) > 1 else ""
        yield who_loses_most(each.measured, where)
    elsewhere = [
        f"{row['name']} ({points(shown_change(row))} in group {each.place})"
        for each in groups
        if each not in ranking[:MOST_GROUPS_NAMED]
        for row in each.measured
        if Loss(row).tone == "loss" and not row["persona"]
    ]
    if elsewhere:
        detail = (
            f"{joined(elsewhere, MOST_OTHERS_NAMED)}. A loss cannot be ranked against one in another group."
        )
        yield Answer("There are clear losses in other groups too.", detail, "loss")
    if groups and not leading:
        yield Answer(
            "The loss over several turns is not known yet.",
            "It takes scores in both FULL and SHARDED, not all of them 0.",
        )


def _unmeasured(comparisons: list[Comparison]) -> Iterator[Block]:
    """The models that have no measured loss in any group. They are folded away if others have one."""
    measured = {_model(row) for each in comparisons for row in each.measured}
    found = [
        finding(row, f"#{each.anchor}")
        for each in comparisons
        for row in each.rows
        if _model(row) not in measured
    ]
    if found:
        yield Findings(f"{counted(len(found), 'evaluation')} with no measured loss", found, bool(measured))


def _notes(source: Source, n_groups: int) -> Iterator[Block]:
    if not n_groups:
        yield Empty.until_run("No model has been run in FULL, CONCAT or SHARDED.")
    if n_groups > 1:
        yield Note(
            f"There are {n_groups} groups, which differ in instructions, prompts, user or grading. "
            "Compare models only within one."
        )
    if any(row["instruction_set"] == FIRST_LOOK for row in source.leaderboard):
        yield Note(ABOUT_FIRST_LOOK)
    with_tools = source.by_result("tool_use")
    for each in source.subjects:
        if any(row["result_id"] in with_tools for row in each["results"]):
            link = f"{causes.file_of(each)}#acting-early"
            yield Note("Where tools were offered: how often a model acts too early.", link)
            break
    if snapshots.series_of(source):
        yield Note("How the loss moves from one snapshot to the next.", "snapshots.html")
    if any(row["persona"] for row in source.leaderboard):
        yield Note("Each persona beside the plain user.", "experiments.html#personas")
    if len(source.leaderboard) < len(source.subjects):
        yield Note("There are results in other settings too.", "experiments.html#all")


def _loses(row: Row) -> bool:
    return is_measured(row) and shown_change(row) < 0


def _model(row: Row) -> tuple[str, str | None]:
    return row["model"], row["snapshot"]


def _ranked(rows: list[Row]) -> list[Row]:
    def rank(row: Row) -> list[float]:
        scores = [row[f"{setting}_performance"] for setting in ("sharded", "full", "concat")]
        return [1 if score is None else -score for score in scores]

    return sorted(named(rows, "subject_id"), key=rank)


def _weight(rows: list[Row]) -> tuple[bool, bool, int]:
    measured = [*filter(is_measured, rows)]
    return bool(measured), not rows[0]["persona"], sum(row["n_instructions"] for row in measured or rows)
