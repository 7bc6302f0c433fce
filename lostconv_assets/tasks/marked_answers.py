"""Finds the answers that a reply marks as such: in a box, in `<answer>` tags, or in a JSON field."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Literal

BOX_OR_BRACE = re.compile(
    r"(?P<box>\\(?:boxed|fbox|framebox)\s*+\{)|\\boxed[ ]++(?P<bare>[^\s${}]++)|\\[\\{}]|[{}]"
)
TAG_NAME = r"(?:final[_ -]?)?answer"
# A stop sequence can take the closing tag, but an opening tag in mid-sentence is then only a mention.
TAGGED = re.compile(
    rf"<{TAG_NAME}>(?P<closed>(?:(?!</?{TAG_NAME}>).)*+)</{TAG_NAME}>"
    rf"|(?:^|(?<=[.:>]))[ \t]*+<{TAG_NAME}>(?P<open>(?:(?!</?{TAG_NAME}>).)*+)\Z",
    re.IGNORECASE | re.DOTALL | re.MULTILINE,
)
STRING = r"""(?:"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+')"""
# Models break JSON with raw newlines, LaTeX and stray quotes, so only the field itself is parsed.
JSON_FIELD = re.compile(
    rf"""(?:[{{,]\s*+|^[ \t]*+)(?P<field>(?P<quote>["']){TAG_NAME}(?P=quote)\s*+:\s*+
    (?: (?P<string>{STRING})
      | \[(?P<items>(?:{STRING}|[^\[\]"'])*+)\]
      | (?P<bare>(?:[^\s,{{}}\[\]"']|,(?=\d)|[ ])++)(?=\s*+[,}}])
    ))""",
    re.IGNORECASE | re.DOTALL | re.MULTILINE | re.VERBOSE,
)
# `\frac` and `\times` are LaTeX whose backslash the model did not double.
ESCAPE = re.compile(r"""\\(?:(["'\\/])|u(?![dD][89a-fA-F])([0-9a-fA-F]{4})|([nrt])(?![a-z]))""")
CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}


@dataclass(frozen=True)
class MarkedAnswer:
    kind: Literal["box", "tag", "json"]
    text: str
    """What the mark holds. A JSON string is unescaped, and a list loses its brackets and quotes."""
    start: int
    end: int
    """`reply[start:end]` is the whole mark: the box, the pair of tags, or the field's key and value."""


def marked_answers(reply: str) -> list[MarkedAnswer]:
    """Those that hold anything, by where they start. A mark inside another comes after it."""
    found = [*_boxes(reply), *_tagged(reply), *_json_fields(reply)]
    return sorted((answer for answer in found if answer.text), key=lambda answer: answer.start)


def _boxes(reply: str) -> Iterator[MarkedAnswer]:
    if "box" not in reply:
        return
    opened: list[re.Match[str]] = []
    for piece in BOX_OR_BRACE.finditer(reply):
        if piece["bare"]:
            yield MarkedAnswer("box", piece["bare"].rstrip(".,"), *piece.span())
        elif piece["box"] or piece[0] == "{":
            opened.append(piece)
        elif piece[0] == "}" and opened and (opening := opened.pop())["box"]:
            yield MarkedAnswer(
                "box", reply[opening.end() : piece.start()].strip(), opening.start(), piece.end()
            )


def _tagged(reply: str) -> Iterator[MarkedAnswer]:
    if "<" not in reply:
        return
    for found in TAGGED.finditer(reply):
        text = found["closed"] or found["open"] or ""
        yield MarkedAnswer("tag", text.strip(), reply.index("<", found.start()), found.end())


def _json_fields(reply: str) -> Iterator[MarkedAnswer]:
    if "{" not in reply:
        return
    for found in _outermost(list(JSON_FIELD.finditer(reply, reply.index("{")))):
        if found["bare"]:
            text = "" if found["bare"].strip() in ("null", "None") else found["bare"]
        else:
            text = re.sub(STRING, _unescaped, found["string"] or found["items"], flags=re.DOTALL)
        yield MarkedAnswer("json", text.strip(), *found.span("field"))


def _outermost(fields: list[re.Match[str]]) -> list[re.Match[str]]:
    """A field within another object, as in a list of steps, is not the reply's answer."""
    starts = [found.start("field") for found in fields]
    pieces = (
        found.string[start:end] for found, (start, end) in zip(fields, pairwise([0, *starts]), strict=True)
    )
    depths = list(accumulate(piece.count("{") - piece.count("}") for piece in pieces))
    least = min(depths, default=0)
    return [found for found, depth in zip(fields, depths, strict=True) if depth == least]


def _unescaped(string: re.Match[str]) -> str:
    return ESCAPE.sub(
        lambda escape: escape[1] or (chr(int(escape[2], 16)) if escape[2] else CONTROLS[escape[3]]),
        string[0][1:-1],
    )
