"""Gives each column of a user's file its role: by `--column`, else by its name."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import count, takewhile
from pathlib import Path
from string import ascii_lowercase

from lostconv_assets.errors import InputError
from lostconv_assets.sharding.raw.tables import Wanted, column_name

Roles = dict[str, list[str]]
"""The names of each role's columns. A role is a task's field, or one of `OTHER_ROLES`."""

OTHER_ROLES = ("context", "choices", "distractors", "id", "task", "ignore")
JOINED_ROLES = ("question", "context", "choices", "distractors", "ignore")
"""Those that may have several columns."""

# In each list, the first name that a file has is taken.
QUESTION = (
    *("question", "problem", "prompt", "instruction", "query"),
    *("question_text", "question_stem", "stem", "input"),
)
CHOICES = ("choices", "options", "answer_choices", "answer_options", "endings")
OTHER_ANSWERS = (
    *("correct_answer", "final_answer", "reference_answer", "expected_answer", "gold_answer", "answers"),
    *("answerkey", "answer_key", "answer_index", "answer_idx", "correct_option", "correct"),
    *("ground_truth", "gold", "target", "expected_output", "expected", "output", "label", "solution"),
)
REFERENCES = ("answer", "reference", "pattern", "rubric", "document_en")

# Of these, all that a file has are taken.
CONTEXT = ("context", "contexts", "passage", "paragraph", "article", "story", "body", "premise", "input")
OPTION = re.compile(
    r"(?P<series>(?:option|opt|op|choice|alternative|answer|ending)_?|(?=[a-z]))(?P<label>[a-z]|\d\d?)"
)
DISTRACTOR = re.compile(r"(?:distractor|(?:incorrect|wrong)_answer)_?\d+|distractors")


def parse_roles(written: Sequence[str], fields: Collection[str]) -> Roles:
    """From the values of `--column`."""
    roles: Roles = defaultdict(list)
    known = list(dict.fromkeys([*fields, *OTHER_ROLES]))
    for each in written:
        role, _, name = map(column_name, each.partition("="))
        role = {"task_id": "id", "reference": "answer", "options": "choices"}.get(role, role)
        if not name or role not in known:
            raise InputError(f"--column takes ROLE=NAME, not {each!r}. The roles are {', '.join(known)}.")
        if roles[role] and role not in JOINED_ROLES:
            raise InputError(f"--column names two columns for `{role}`, which takes one.")
        roles[role].append(name)
    return dict(roles)


def header_names(asked: Roles) -> Wanted:
    """What tells a table's header from a title above it."""
    question = asked.get("question") or asked.get("document_de") or (*QUESTION, "document_de")
    return [question, [*REFERENCES, *OTHER_ANSWERS, "task", *asked.get("answer", [])]]


def assign_roles(path: Path, headings: Mapping[str, str], asked: Roles, fields: Collection[str]) -> Roles:
    """A column that is named after a task's field is that field, whatever else its name could mean."""
    named = [name for names in asked.values() for name in names]
    listed = f"Its columns are {', '.join(headings.values())}."
    if absent := [name for name in named if name not in headings]:
        raise InputError(f"{path} has no column `{absent[0]}`. {listed}")
    free = [name for name in headings if name not in named]
    roles = {role: list(names) for role, names in asked.items() if role != "ignore"}

    def take(role: str, names: Sequence[str], most: int | None = None) -> None:
        if role not in roles or role == "context":
            for name in [name for name in names if name in free][:most]:
                roles.setdefault(role, []).append(name)
                free.remove(name)

    take("id", ["task_id", "id"])
    take("answer", ["answer", "reference"])
    for field in ("task", *fields):
        take(field, [field])
    take("question", QUESTION, 1)
    if roles.keys().isdisjoint(REFERENCES):
        take("answer", OTHER_ANSWERS, 1)
    if "question" in roles:
        take("context", [name for name in free if name in CONTEXT])
        take("choices", CHOICES, 1)
        take("choices", _option_series(free))
        take("distractors", list(filter(DISTRACTOR.fullmatch, free)))
    elif "document_de" not in roles:
        raise InputError(f"{path} has no column for the question. {listed} Add --column question=NAME.")
    return roles


def option_label(name: str) -> str | None:
    """The `b` of `option_b`, or the `2` of `choice2`."""
    return found["label"] if (found := OPTION.fullmatch(name)) else None


def _option_series(names: Sequence[str]) -> list[str]:
    """The longest run such as `a`, `b`, `c` or `option_1`, `option_2`, in the order of its labels."""
    series: dict[str, dict[str, str]] = defaultdict(dict)
    for found in filter(None, map(OPTION.fullmatch, names)):
        series[found["series"]][found["label"]] = found[0]
    runs: list[list[str]] = [[]]
    for by_label in series.values():
        for labels in (ascii_lowercase, map(str, count(0)), map(str, count(1))):
            runs.append([by_label[label] for label in takewhile(by_label.__contains__, labels)])
    longest = max(runs, key=len)
    return longest if len(longest) > 1 else []
