"""Finds where a reply writes calls, without yet asking whether they parse."""

import re
from collections.abc import Iterator

from lostconv_assets.tasks.actions.json_calls import START, is_flat, is_meant_as_calls

_NAME = r"(?<![\w.])[A-Za-z_][\w.]*+"
_GAP = r"(?:\s|#[^\n]{0,200}\n){0,400}+"
# Prose has "symbol(s)" and "f(x)", so a call outside a list must name an argument or open its line.
OPENING = re.compile(
    rf"\[{_GAP}[{{'\"]{{0,2}}{_NAME}\(|{_NAME}\((?=\s{{0,400}}+\w++ ?=(?!=))|^[ \t]*+{_NAME}\((?!e?s\))",
    re.MULTILINE,
)
TOKEN = re.compile(
    r"""(?<![\w\\])(?:"(?:[^"\\\n]|\\.){0,5000}+"|'(?:[^'\\\n]|\\.){0,5000}+')|#[^\n]*+|```|[()\[\]{}]"""
)

Span = tuple[int, int]


def call_spans(text: str) -> list[Span]:
    """Each list of calls, and each call outside a list. An unclosed one runs to the next fence or the end."""
    spans: list[Span] = []
    position = 0
    found = sorted([*_python_spans(text), *_json_spans(text, may_be_flat=False)])
    # Any record with a name looks like a flat call, so those count only where no call has another form.
    if all(is_flat(text[start:end]) for start, end in found):
        found = list(_json_spans(text, may_be_flat=True))
    for start, end in found:
        if start >= position:  # not within another call's arguments
            spans.append((start, start + len(text[start:end].rstrip())))
            position = end
    return spans


def _python_spans(text: str) -> Iterator[Span]:
    position = 0
    while opening := OPENING.search(text, position):
        start = opening.end() - len(opening[0].lstrip())
        position = _end(text, start)
        yield start, position


def _json_spans(text: str, may_be_flat: bool) -> Iterator[Span]:
    position = 0
    while opening := START.search(text, position):
        position = _end(text, opening.end() if opening.lastindex else opening.start())
        if is_meant_as_calls(text[opening.start() : position], may_be_flat):
            yield opening.start(), position


def _end(text: str, start: int) -> int:
    depth = 0
    for token in TOKEN.finditer(text, start):
        if token[0] == "```":
            return token.start()
        if token[0] in "([{":
            depth += 1
        elif token[0] in ")]}":
            depth -= 1
            if depth == 0:
                return token.end()
    return len(text)
