"""The paper's four causes, and four more habits, on a page for each model."""

from collections.abc import Iterator

from lostconv_assets.report.blocks import Empty, Page, Section
from lostconv_assets.report.pages import four_causes, habits
from lostconv_assets.report.pages.analysed import Analysed
from lostconv_assets.report.source import Source

TITLE = "Why does it get lost?"
LEDE = (
    "The paper names four causes. These figures describe what goes with a low score; they have no intervals, "
    "so read the counts beside them."
)
BY_RESULT = (
    *("premature_attempts", "answer_bloat", "lost_middle_turns", "verbosity"),
    *("asking_before_answering", "assumptions", "reliance_on_attempts", "reply_lengths"),
)
MOST_CHARTED = 24
"""Drawing is what takes time. Later models get the tables alone."""


def pages(source: Source) -> Iterator[Page]:
    subjects = [
        each
        for each in source.subjects
        if any(row["user_mode"] != "none" and row["n_completed"] for row in each["results"])
    ]
    if not subjects:
        empty = Empty.until_run("No conversation of several turns is completed.", "--runs 10")
        yield Page("causes.html", TITLE, LEDE, [Section("causes", "", "", [empty])])
        return
    tables = {name: source.by_result(name) for name in BY_RESULT}
    drops = source.by_subject("drop_split")
    files = [f"causes-{each['subject_id'][:8]}.html" for each in subjects]
    choices = [(file, each["name"]) for file, each in zip(files, subjects, strict=True)]
    for place, (file, subject) in enumerate(zip(files, subjects, strict=True)):
        analysed = Analysed(subject, tables, is_charted=place < MOST_CHARTED)
        sections = [
            *four_causes.sections(analysed),
            *habits.sections(analysed, drops.get(subject["subject_id"], [])),
        ]
        yield Page(file, TITLE, LEDE, sections, tab="causes.html", choices=choices, is_tab=not place)
