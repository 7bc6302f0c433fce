"""Premature attempts, answer bloat, lost middle turns and verbosity."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from lostconv_assets.report import charts, signs
from lostconv_assets.report.blocks import Block, Cell, Column, Empty, Note, Section, Table
from lostconv_assets.report.columns import count, words
from lostconv_assets.report.names import grouped
from lostconv_assets.report.pages.analysed import Analysed, Cause, pivoted, unlabelled
from lostconv_assets.report.wording import MISSING, joined, number
from lostconv_assets.store.tables import Row

PROGRESS = [f"{20 * n}\N{EN DASH}{20 * n + 20}%" for n in range(5)]
LENGTHS = ["Shortest", "Short", "Median", "Long", "Longest"]
MOST_ATTEMPTS = 8
NAMES = {
    "premature": "answering too early",
    "bloat": "answers that swell",
    "middle": "forgetting the middle turns",
    "verbosity": "saying too much",
}
ANSWERED_AT_EVERY_TURN = ("data2text", "summary", "translation")
SHORT_ANSWER_TASKS = ("math", "exact")
SHORT_ANSWER_CHARS = 20
"""An answer that stays within this is a number, a letter or a name, whose length says nothing."""

Measured = tuple[list[Block], signs.Sign | None]


def causes(analysed: Analysed) -> Iterator[Cause]:
    for anchor, title, in_the_paper, measure in (
        (
            "premature",
            "Does it answer too early?",
            "a model that answers before it has the facts guesses, and then keeps to its guess",
            _premature,
        ),
        (
            "bloat",
            "Do its answers swell?",
            "each attempt is built on the last, and outgrows the answer given in one turn",
            _bloat,
        ),
        (
            "middle",
            "Does it forget the middle turns?",
            "a summary cites the first and the latest turn, and neglects those between",
            _middle,
        ),
        ("verbosity", "Does it say too much?", "an instruction's wordier runs score less", _verbosity),
    ):
        blocks, sign = measure(analysed)
        yield Cause(NAMES[anchor], Section(anchor, title, f"In the paper, {in_the_paper}.", blocks), sign)


def _premature(analysed: Analysed) -> Measured:
    everything, notes = _meaningful(
        analysed.rows("premature_attempts"),
        lambda rows: rows[0]["task"] not in ANSWERED_AT_EVERY_TURN,
        "every turn asks for an answer, so none comes too early",
    )
    rows = [row for row in everything if not row["n_unlabelled"]]
    if not rows:
        return unlabelled(everything) or notes or [Empty.until_run("No conversation to place.")], None
    lead = "Mean score by the share of the shards that had been given at the first answer attempt."
    columns = [
        _part(name, fifth, "performance", ".1f", "n_conversations") for fifth, name in enumerate(PROGRESS, 1)
    ]
    table = analysed.table(
        "premature_attempts",
        "Score by the time of the first attempt",
        f"{lead} n counts conversations.",
        # Beside the scores, a bare count would be read as one.
        [*columns, Column("No attempt", lambda row: Cell(f"n={row['n_without_attempt']:,}"))],
        rows,
        by="fifth",
    )
    x_label = "Shards given at the first attempt"
    blocks = _beside_fifths(analysed, table, lead, PROGRESS, x_label)
    return blocks + notes + unlabelled(everything), analysed.sign(rows, signs.premature)


def _bloat(analysed: Analysed) -> Measured:
    everything, notes = _meaningful(
        analysed.rows("answer_bloat"),
        _has_long_answers,
        "an answer is a number or a few words, whose length says nothing",
    )
    rows = [row for row in everything if row["answer_chars"] is not None]
    if not rows:
        return unlabelled(everything) or notes or [Empty.until_run("No reply holds an answer.")], None
    numbers = range(1, min(MOST_ATTEMPTS, max(row["attempt_number"] for row in rows)) + 1)
    lead = f"Mean characters of the extracted answer, by attempt, up to attempt {numbers[-1]}."
    columns = [_part(str(n), n, "answer_chars", ",.0f", "n_answers", "Attempt") for n in numbers]
    table = analysed.table(
        "answer_bloat",
        "Length of an answer by attempt",
        f"{lead} n counts answers.",
        columns,
        rows,
        "attempt_number",
    )
    drawn = [
        row for row in _in_main_setting(analysed, rows, "answer_chars") if row["attempt_number"] in numbers
    ]
    tasks = {row["task"] for row in drawn}
    single = [row for row in rows if row["setting"] in ("full", "concat") and row["task"] in tasks]
    levels = _by_task(single, lambda row: row["setting"].upper(), "answer_chars")
    series = _by_task(drawn, lambda row: str(row["attempt_number"]), "answer_chars")

    def draw() -> str:
        x_label = f"Attempt, in {analysed.main_setting.upper()}"
        return charts.panels([*map(str, numbers)], series, levels, x_label, "Characters in the answer")

    lead += " The level lines are answers given in one turn." if single else ""
    in_full = {row["task"]: row["answer_chars"] for row in single if row["setting"] == "full"}
    sign = analysed.sign(rows, lambda same, _: signs.bloat(same, in_full.get(same[0]["task"])))
    return analysed.beside_chart(table, lead, [*drawn, *single], draw) + notes + unlabelled(everything), sign


def _has_long_answers(rows: list[Row]) -> bool:
    lengths = [row["answer_chars"] for row in rows if row["answer_chars"] is not None]
    return rows[0]["task"] not in SHORT_ANSWER_TASKS and (not lengths or max(lengths) > SHORT_ANSWER_CHARS)


def _meaningful(
    rows: list[Row], applies: Callable[[list[Row]], bool], why_not: str
) -> tuple[list[Row], list[Block]]:
    """The rows of the tasks that an analysis applies to, and a note that names the other tasks."""
    left_out = [same[0]["task"] for same in grouped(rows, "task") if not applies(same)]
    notes: list[Block] = (
        [Note(f"Left out for {joined(left_out, len(left_out))}: {why_not}.")] if left_out else []
    )
    return [row for row in rows if row["task"] not in left_out], notes


def _middle(analysed: Analysed) -> Measured:
    rows = analysed.rows("lost_middle_turns")
    if not rows:
        return [Empty.until_run("No summary over several turns cites a document.", "--task summary")], None
    lead = (
        "Of the citations in the summaries at a turn, the percentage that point to documents first shown "
        "at each turn."
    )
    shown_turns = sorted({row["shown_turn"] for row in rows} - {None})
    by_turn = pivoted(rows, "shown_turn", "result_id", "turn")
    columns = [
        words("Turn", "turn"),
        *(
            _part(str(n or "Not yet"), n, "citation_percent", ".0f", "n_citations", "Shown at turn")
            for n in [*shown_turns, None]
        ),
    ]
    table = analysed.table(
        "lost_middle_turns", "Which turns a summary cites", f"{lead} n counts citations.", columns, rows
    )
    drawn = sorted(
        _in_main_setting(analysed, rows, "citation_percent"),
        key=lambda row: (row["shown_turn"] is None, row["shown_turn"], row["turn"]),
    )
    cells = {
        (str(row["turn"]), str(row["shown_turn"] or "not yet")): row["citation_percent"] for row in drawn
    }
    turns = [str(turn) for turn in sorted({row["turn"] for row in drawn})]

    def draw() -> str:
        return charts.grids(
            turns, {"": cells}, "Turn that first showed the cited document", "Turn of the summary"
        )

    sign = analysed.sign(drawn, lambda same, _: signs.middle(same))
    return analysed.beside_chart(replace(table, rows=by_turn), lead, drawn, draw), sign


def _verbosity(analysed: Analysed) -> Measured:
    rows = analysed.rows("verbosity")
    if not rows:
        return [Empty.until_run("This needs five completed runs of an instruction.", "--runs 10")], None
    lead = (
        "An instruction's runs are ranked by the length of their replies and cut into fifths; this is "
        "each fifth's mean score."
    )
    columns = [_part(name, fifth, "performance", ".1f") for fifth, name in enumerate(LENGTHS, 1)]
    table = analysed.table(
        "verbosity",
        "Score by length of reply",
        lead,
        [*columns, count("Instructions", "n_instructions")],
        rows,
        "fifth",
    )
    blocks = _beside_fifths(analysed, table, lead, LENGTHS, "Length of the replies")
    return blocks, analysed.sign(rows, signs.verbosity)


def _beside_fifths(
    analysed: Analysed, table: Table, lead: str, names: list[str], x_label: str
) -> list[Block]:
    """The table, and a line for each task through the mean score of each fifth."""
    drawn = _in_main_setting(analysed, table.data, "performance")
    series = _by_task(drawn, lambda row: names[row["fifth"] - 1], "performance")
    if all(len(marks) < 2 for marks in series.values()):  # lone dots show no trend
        return [table]
    x_label += f", in {analysed.main_setting.upper()}"
    return analysed.beside_chart(table, lead, drawn, lambda: charts.lines(names, series, x_label))


def _part(heading: str, part: object, key: str, style: str, n_key: str = "", group: str = "") -> Column:
    def show(row: Row) -> Cell:
        found = row["parts"].get(part)
        if found is None or found[key] is None:
            return Cell(MISSING)
        return Cell(number(found[key], style), f"n={found[n_key]:,}" if n_key else "")

    return Column(heading, show, group=group)


def _in_main_setting(analysed: Analysed, rows: Sequence[Row], key: str) -> list[Row]:
    return [row for row in rows if row["setting"] == analysed.main_setting and row[key] is not None]


def _by_task(rows: Sequence[Row], place: Callable[[Row], str], key: str) -> charts.Series:
    return {
        same[0]["task"]: {place(row): charts.Mark(row[key]) for row in same} for same in grouped(rows, "task")
    }
