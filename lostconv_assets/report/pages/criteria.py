"""Which of the requirements that a judge checks are lost, by the turn at which they were given."""

from collections.abc import Iterator

from lostconv_assets.report import signs
from lostconv_assets.report.blocks import Block, Cell, Column, Note, Section
from lostconv_assets.report.columns import count, figure, linked_words, words
from lostconv_assets.report.links import to_instruction
from lostconv_assets.report.names import grouped
from lostconv_assets.report.pages.analysed import Analysed, Cause
from lostconv_assets.store.tables import Row

TABLES = ("lost_criteria", "lost_criteria_by_turn")
MOST_LISTED = 20

GIVEN = Column("Given at turn", lambda row: Cell(str(row["given_turn"] or "unknown")))
LOST = [
    figure("Here", "lost_percent", ".0f", "%", group="Lost"),
    figure("In FULL", "full_lost_percent", ".0f", "%", group="Lost"),
]
BY_TURN = [
    GIVEN,
    *LOST,
    figure("Points more", "added_loss", "+.0f"),
    count("Criteria", "n_criteria"),
    count("Verdicts", "n_verdicts"),
]
BY_CRITERION = [
    linked_words("Instruction", "instruction_id", to_instruction),
    words("Criterion", "criterion"),
    GIVEN,
    *LOST,
    count("Here", "n_judged", "Verdicts"),
    count("In FULL", "n_full_judged", "Verdicts"),
]


def causes(analysed: Analysed) -> Iterator[Cause]:
    if rows := analysed.rows("lost_criteria_by_turn"):
        trust = Note("How far the judge can be trusted.", "quality.html#judge")
        section = Section(
            "lost-criteria",
            "Which requirement is lost?",
            "A requirement, or criterion, is lost if the judge does not find it met in the last attempt.",
            [*_by_turn(analysed, grouped(rows, "result_id")), *_most_lost(analysed), trust],
        )
        yield Cause(
            "lost requirements", section, analysed.sign(rows, lambda same, _: signs.lost_criteria(same))
        )


def _by_turn(analysed: Analysed, results: list[list[Row]]) -> Iterator[Block]:
    rows = [
        row for same in results for row in sorted(same, key=lambda row: row["given_turn"] or float("inf"))
    ]
    lead = (
        "FULL gives the same criteria all at once, so it shows how hard they are in themselves. The turn is "
        "unknown where a criterion fits no one shard, or the conversation ended before it was given."
    )
    yield analysed.table("lost_criteria_by_turn", "By the turn at which it was given", lead, BY_TURN, rows)
    if n_unjudged := sum(same[0]["n_unjudged"] for same in results):
        yield Note(
            f"Completed conversations with no verdict, which these figures leave out: {n_unjudged:,}. "
            "The judge is not asked where there is no attempt, no rubric, or a wrong tool call."
        )


def _most_lost(analysed: Analysed) -> Iterator[Block]:
    lost = [row for row in analysed.rows("lost_criteria") if row["n_lost"]]
    rows = [row for same in grouped(lost, "result_id") for row in sorted(same, key=_rank)[:MOST_LISTED]]
    if rows:
        lead = (
            f"In each setting, up to {MOST_LISTED} that are lost most often beyond what FULL loses. "
            "The table lost_criteria has all."
        )
        yield analysed.table("lost_criteria", "The requirements that are lost most", lead, BY_CRITERION, rows)


def _rank(row: Row) -> tuple[float, int, str, int]:
    beyond_full = row["n_lost"] - row["n_judged"] * (row["full_lost_percent"] or 0) / 100
    return -beyond_full, -row["n_lost"], row["instruction_id"] or "", row["position"]
