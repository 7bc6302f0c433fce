"""The simulator's audit, and the instructions that were set aside."""

from collections.abc import Iterator
from dataclasses import replace

from lostconv_assets.report import glossary
from lostconv_assets.report.blocks import Answer, Block, Cell, Column, Empty, Note, Page, Section, Table
from lostconv_assets.report.columns import MODEL, TASK, count, figure, setting, words
from lostconv_assets.report.links import to_result
from lostconv_assets.report.pages.judge import Judges
from lostconv_assets.report.source import Source, results_of
from lostconv_assets.report.wording import counted, joined, listed, provenance
from lostconv_assets.store.tables import Row

LEDE = (
    "A weak simulated user, a weak labeller or judge, or a broken instruction moves scores without raising "
    "any error."
)
USER_RATES = {
    "Repeated": "repeated_rate",
    "Skipped": "skipped_rate",
    "Leaked": "leaked_rate",
    "Distorted": "distorted_rate",
    "Unchecked": "unchecked_rate",
    "Fell back": "user_fallback_rate",
}
HARMFUL = ("Leaked", "Distorted")
SHADED_RATES = (0.1, 0.25, 0.5)
INSTRUCTIONS = """
    select instruction_set, task, instruction_id, instruction_hash, is_valid, problems, doubts
    from instructions where not is_valid or len(doubts) > 0
    order by instruction_set, task, position"""


def pages(source: Source) -> Iterator[Page]:
    audits = source.by_result("simulator_audit")
    rows = [
        row | {"name": result["name"], "user_model": result["user_model"], "results": [result]}
        for result in source.results
        for row in audits.get(result["result_id"], [])
        if row["is_latest_grading"]
    ]
    judges, audited = Judges(source), [row for row in rows if row["n_audited_turns"]]
    sections = [
        Section(
            "audit",
            "The simulated user",
            "Rules check each turn that a model writes for the user: does it repeat a shard, give none, "
            "leak a hidden one, or change a fact?",
            [glossary.measures("Shard"), _users(audited)],
        ),
        judges.section(),
        Section(
            "labels",
            "Labels and answers",
            "Rules or a model label each reply, to find those that attempt an answer. Only those are scored.",
            [_labels([row for row in rows if row["n_attempts"]])],
        ),
        Section(
            "set-aside",
            "Instructions set aside",
            "An instruction that fails a check is never run.",
            [*_instructions(source)],
        ),
    ]
    answers = [*_coverage(source.results), *_slips(audited), *judges.answers()]
    yield Page("quality.html", "Can the figures be trusted?", LEDE, sections, answers)


def _coverage(results: list[Row]) -> Iterator[Answer]:
    current = [row for row in results if not row["is_superseded"]]
    if unscored := [row for row in current if row["n_failed"] or row["n_unfinished"]]:
        names = joined([*dict.fromkeys(row["name"] for row in unscored)])
        detail = (
            "They failed or are unfinished, and are in no figure. Running the same command again "
            "tries them again."
        )
        yield Answer(f"Some conversations of {names} have no score.", detail, "unsure")
    elif current:
        yield Answer("No conversation has failed, and none is unfinished.")


def _slips(audited: list[Row]) -> Iterator[Answer]:
    if not audited:
        return
    rates = ((row, name, row[USER_RATES[name]] or 0) for row in audited for name in HARMFUL)
    row, name, rate = max(rates, key=lambda each: each[2])
    if not rate:
        is_partial = any(row["unchecked_rate"] for row in audited)
        detail = "Some turns differ from their shard in ways that the rules cannot judge." * is_partial
        yield Answer("The rules found no turn in which the simulated user leaked or changed a fact.", detail)
        return
    claim = f"At worst, the rules find a {name.lower()} fact in {rate:.1%} of the simulated user's turns."
    detail = f"That was with {row['name']}, on {row['task']} in {row['setting'].upper()}."
    yield Answer(claim, detail, "unsure" if rate >= SHADED_RATES[0] else "none", "#audit", "See the audit")


def _users(rows: list[Row]) -> Block:
    if not rows:
        return Empty.until_run(
            "No model has played the user. A scripted user gives each shard word for word, so it needs no "
            "audit.",
            "--helper HELPER",
        )
    return Table(
        "simulated-user-audit",
        "Slips of the simulated user",
        "Shares of the audited turns in completed conversations, shaded from 10%, 25% and 50%. An unchecked "
        "turn differs from its shard in a way that the rules cannot judge, as in another language. "
        "It fell back where its turn was replaced by the shard's own words. "
        f"{provenance(results_of(rows))}",
        [
            MODEL,
            TASK,
            setting(to_result),
            words("User", "user_model"),
            *(_rate(name, key) for name, key in USER_RATES.items()),
            count("Turns", "n_audited_turns"),
        ],
        rows,
    )


def _rate(heading: str, key: str) -> Column:
    def show(row: Row) -> Cell:
        depth = sum((row[key] or 0) >= step for step in SHADED_RATES)
        return replace(figure(heading, key, ".1%").show(row), shade=f"drop-{depth}" if depth else None)

    return Column(heading, show)


def _labels(rows: list[Row]) -> Block:
    if not rows:
        return Empty.until_run("No reply has been labelled as an attempt.")
    return Table(
        "labels",
        "Unusable labels, and attempts with no answer",
        "Where a model's label is unusable, rules stand in. An attempt with no answer scores 0. "
        f"{provenance(results_of(rows))}",
        [
            MODEL,
            TASK,
            setting(to_result),
            figure("Unusable", "label_fallback_rate", ".1%", group="Labels by a model"),
            count("n", "n_model_labels", group="Labels by a model"),
            figure("No answer", "no_answer_rate", ".1%", group="Attempts"),
            count("n", "n_attempts", group="Attempts"),
        ],
        rows,
        is_folded=len(rows) > 12,
    )


def _instructions(source: Source) -> Iterator[Block]:
    ((n_stored,),) = source.warehouse.execute("select count(*) from instructions").fetchall()
    flagged = source.rows(INSTRUCTIONS)
    place = [words("Set", "instruction_set"), TASK, words("Instruction", "instruction_id")]

    def caption(rows: list[Row], fate: str) -> str:
        tasks = listed(row["task"] or "unknown" for row in rows)
        return f"{len(rows):,} of {counted(n_stored, 'instruction')} {fate}. Tasks: {tasks}."

    if aside := [row for row in flagged if not row["is_valid"]]:
        yield Table(
            "set-aside",
            "Set aside",
            caption(aside, "failed a check, and had no runs"),
            [*place, words("Why", "problems")],
            aside,
        )
    elif n_stored:
        yield Note(f"None was set aside, of {counted(n_stored, 'instruction')}.")
    else:
        yield Empty.until_run("No instruction is stored.", "--instructions FILE")
    if doubted := [row for row in flagged if row["is_valid"]]:
        columns = [*place, words("Doubt", "doubts")]
        yield Table(
            "doubted",
            "Run, but in doubt",
            caption(doubted, "passed the checks, with a doubt"),
            columns,
            doubted,
            is_folded=True,
        )
