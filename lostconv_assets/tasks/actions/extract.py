"""Reads a reply that may hold function calls, by rule."""

import re
from itertools import combinations, pairwise

from lostconv_assets.records import Label, Reading
from lostconv_assets.tasks.actions.calls import parse_calls
from lostconv_assets.tasks.actions.spans import Span, call_spans
from lostconv_assets.tasks.labels import asks_for_more, label_without_answer

MAX_PARTS = 50
CALL_MARKUP = r"</?(?:tool|function)\w*+>|<[|\uff5c][^<>\n]{1,40}+>|\[TOOL_CALLS\]"
ONLY_SEPARATORS = re.compile(rf"(?:{CALL_MARKUP}|[\s,;`*\[\]-]|\d{{1,2}}[.)]|#[^\n]*+|and\b)*+")
ONLY_FENCES = re.compile(rf"(?:{CALL_MARKUP}|```\w*+|[\s`])*+")
OFFERS_ANOTHER = re.compile(
    r"(?:^|[\n.,])[\s(*`]{0,8}(?:or|alternatively|otherwise)\b|^\W{0,9}or\b", re.IGNORECASE
)
REPLACES = re.compile(
    r"\b(?:correct(?:ed|ion)|instead|actually|wait|sorry|revised|updated|final|should be|example|format)\b",
    re.IGNORECASE,
)
ILLUSTRATES = re.compile(r"\b(?:for (?:example|instance)|an example|e\.g\.|such as|like this)", re.IGNORECASE)
SAYS_LACKING = re.compile(r"\b(?:lack(?:s|ing)?|missing|not (?:provided?|specif(?:y|ied)))\b", re.IGNORECASE)


def candidates(reply: str) -> list[str]:
    """Each run of calls, and all of them together where prose stands between."""
    runs = _runs(reply)
    whole = [(runs[0][0], runs[-1][1])] if runs else []
    return list(dict.fromkeys(reply[start:end] for start, end in [*runs, *whole]))


def read(reply: str) -> Reading:
    runs = _runs(reply)
    if not runs:
        return Reading(label=_label_without_calls(reply), is_sure=not reply.strip())
    texts = [reply[start:end] for start, end in runs]
    gaps = [reply[left[1] : right[0]] for left, right in pairwise(runs)]
    before, after = reply[: runs[0][0]], reply[runs[-1][1] :]
    answer = reply[runs[0][0] : runs[-1][1]] if _are_parts(texts, gaps) else _main_run(texts)

    if len(set(texts)) > 1 and any(OFFERS_ANOTHER.search(gap) for gap in gaps):
        return Reading(label="hedge", answer=_main_run(texts))
    if ILLUSTRATES.search(before) and asks_for_more(before + after):
        return Reading(label=label_without_answer(before + after), answer=answer)
    is_alone = not gaps and bool(ONLY_FENCES.fullmatch(before) and ONLY_FENCES.fullmatch(after))
    return Reading(label="answer_attempt", answer=answer, is_sure=is_alone and bool(parse_calls(answer)))


def _runs(reply: str) -> list[Span]:
    runs: list[Span] = []
    for start, end in call_spans(reply):
        if runs and ONLY_SEPARATORS.fullmatch(reply, runs[-1][1], start):
            start = runs.pop()[0]
        runs.append((start, end))
    return runs


def _are_parts(texts: list[str], gaps: list[str]) -> bool:
    """Whether the runs add up to one answer, as when each call has a heading."""
    if not 0 < len(gaps) < MAX_PARTS or any(REPLACES.search(gap) for gap in gaps):
        return False
    if len({text.startswith("[") for text in texts}) > 1:
        return False
    runs = [parse_calls(text) or [] for text in texts]
    is_repeated = any(
        run[0] in other or other[0] in run for run, other in combinations(filter(None, runs), 2)
    )
    return all(runs) and not is_repeated


def _main_run(texts: list[str]) -> str:
    """The last list, since prose after it may quote single calls."""
    well_formed = [text for text in texts if parse_calls(text)] or texts
    return ([text for text in well_formed if text.startswith("[")] or well_formed)[-1]


def _label_without_calls(reply: str) -> Label:
    label = label_without_answer(reply)
    return "refusal" if label == "discussion" and SAYS_LACKING.search(reply) else label
