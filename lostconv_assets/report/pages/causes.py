"""The paper's four causes, and four more habits, on a page for each model."""

from collections.abc import Iterator
from dataclasses import replace

from lostconv_assets.report import glossary
from lostconv_assets.report.blocks import Answer, Empty, Note, Page, Section
from lostconv_assets.report.pages import criteria, four_causes, habits, tool_use
from lostconv_assets.report.pages.analysed import Analysed, Cause
from lostconv_assets.report.signs import WEAKEST
from lostconv_assets.report.source import Source
from lostconv_assets.report.wording import joined
from lostconv_assets.store.tables import Row

TITLE = "Why does it get lost?"
LEDE = (
    "The causes come in the order of their evidence: how far each sets this model's conversations apart from "
    "FULL, where it gets the whole request at once. The figures show what goes with a low score, not what "
    "brings it about. They have no intervals, so read the counts beside them."
)
BY_RESULT = (
    *("premature_attempts", "answer_bloat", "lost_middle_turns", "verbosity"),
    *("asking_before_answering", "assumptions", "reliance_on_attempts", "reply_lengths"),
)
READS_TEXT = (
    "The analyses of the paper's four causes, and of more habits, read answers that are written as text."
)
MOST_CHARTED = 24
"""Drawing is what takes time. Later models get the tables alone."""


def pages(source: Source) -> Iterator[Page]:
    tables = tool_use.tables(source)
    with_tools = tables["tool_use"].keys()
    subjects = [
        each
        for each in source.subjects
        if any(_is_dialogue(row) or row["result_id"] in with_tools for row in each["results"])
    ]
    if not subjects:
        empty = Empty.until_run("No conversation of several turns is completed.", "--runs 10")
        yield Page("causes.html", TITLE, LEDE, [Section("causes", "", "", [empty])])
        return
    tables |= {name: source.by_result(name) for name in (*BY_RESULT, *criteria.TABLES)}
    drops = source.by_subject("drop_split")
    by_task = source.by_subject("leaderboard_tasks")
    files = [*map(file_of, subjects)]
    choices = [(file, each["name"]) for file, each in zip(files, subjects, strict=True)]
    for place, (file, subject) in enumerate(zip(files, subjects, strict=True)):
        paired = by_task.get(subject["subject_id"], [])
        full_scores = _full_scores(subject["results"]) | _full_scores(paired)
        analysed = Analysed(subject, tables, place < MOST_CHARTED, full_scores)
        causes = sorted(_causes(analysed), key=_evidence, reverse=True)
        sections = [*_sections(analysed, causes, drops.get(subject["subject_id"], []))]
        answers = [_answer(subject["name"], causes, _loses_nothing(paired, analysed.main_setting))]
        yield Page(file, TITLE, LEDE, sections, answers, tab="causes.html", choices=choices, is_tab=not place)


def file_of(subject: Row) -> str:
    return f"causes-{subject['subject_id'][:8]}.html"


def _full_scores(rows: list[Row]) -> dict[str, float]:
    scored = (row for row in rows if row["setting"] == "full" and row["performance"] is not None)
    return {row["task"]: row["performance"] for row in scored}


def _causes(analysed: Analysed) -> Iterator[Cause]:
    if analysed.rows("tool_use"):
        yield tool_use.cause(analysed)
    yield from criteria.causes(analysed)
    if _has_text(analysed):
        yield from four_causes.causes(analysed)


def _has_text(analysed: Analysed) -> bool:
    with_tools = {row["result_id"] for row in analysed.rows("tool_use")}
    return any(
        _is_dialogue(row) and row["result_id"] not in with_tools for row in analysed.subject["results"]
    )


def _evidence(cause: Cause) -> tuple[int, float]:
    """Those that are not measured come last."""
    return cause.sign.rank if cause.sign else (-1, 0)


def _loses_nothing(by_task: list[Row], setting: str) -> bool:
    changes = [row["change"] for row in by_task if row["setting"] == setting and row["change"] is not None]
    return bool(changes) and min(changes) >= 0


def _answer(name: str, causes: list[Cause], loses_nothing: bool) -> Answer:
    """`causes` come in the order of their evidence."""
    if loses_nothing:
        return Answer(f"{name} scores no lower in SHARDED than in FULL, so there is no loss to explain.")
    signs = {cause.name: cause.sign for cause in causes if cause.sign}
    unweighed = [cause for cause, sign in signs.items() if sign.strength is None]
    rest = f"The figures cannot weigh {joined(unweighed, len(unweighed))}." if unweighed else ""
    for cause, sign in signs.items():
        if sign.strength is None:
            return Answer(f"No cause can be singled out for {name}.", f"It {sign.sentence} {rest}", "unsure")
        if sign.strength >= WEAKEST:
            claim = f"For {name}, the cause with the most evidence is {cause}."
            return Answer(claim, f"It {sign.sentence} {rest}".strip(), "loss")
    if signs:
        return Answer(f"None of the measured causes sets {name} far apart from FULL.")
    return Answer(f"No cause is measured for {name} yet.", "Each section says what it lacks.")


def _sections(analysed: Analysed, causes: list[Cause], drops: list[Row]) -> Iterator[Section]:
    name, settings = analysed.subject["name"], [row["setting"] for row in analysed.subject["results"]]
    terms = glossary.settings(["full", analysed.main_setting]) | glossary.measures("Attempt")
    yield Section("terms", "", "", [terms | glossary.remedies([analysed.subject["remedy"]])])
    for cause in causes:
        if cause.sign:
            blocks = [*cause.section.blocks, glossary.settings(settings)]
            yield replace(cause.section, blocks=blocks, conclusion=f"{name} {cause.sign.sentence}")
    yield habits.drop(analysed, drops)
    for cause in causes:
        if not cause.sign:
            conclusion = f"This is not measured for {name} in {analysed.main_setting.upper()}."
            yield replace(cause.section, conclusion=conclusion)
    if not _has_text(analysed):
        note = Note(f"{READS_TEXT} Here the answers are tool calls, so there is nothing for them to read.")
        yield Section("text", "The paper's four causes", "", [note])
        return
    yield habits.habits(analysed)
    if analysed.rows("tool_use"):
        yield Section("text", "", "", [Note(f"{READS_TEXT} They leave out those with tool calls.")])


def _is_dialogue(result: Row) -> bool:
    return bool(result["user_mode"] != "none" and result["n_completed"])
