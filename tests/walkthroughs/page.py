"""Reads a walk-through as a list of steps, and writes new outputs into it.

| In the page | Means |
|---|---|
| A block after a line that ends "as `NAME`:" | A file to save |
| An `sh` block | Commands for the one shell. They must exit with 0 |
| A `python` block | A cell for the one notebook |
| A `text` block | What the last commands or cell printed |

Comments on the lines right above a block say more:

| Comment | Means |
|---|---|
| `<!-- not run: REASON -->` | The block is skipped |
| `<!-- exit: 1 -->` | The commands must exit with this code |
| `<!-- from: TEXT -->` | The output is shown from the first line that holds this text |
| `<!-- until: TEXT -->` | It is shown up to the next line that holds this text, and without that line |
"""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

BLOCK = re.compile(r"^(?P<notes>(?:<!-- .* -->\n)*)```(?P<language>\w+)\n(?P<text>(?s:.*?))^```$", re.M)
LEFT_OUT = "..."
WIDTH = 120


@dataclass(frozen=True)
class Block:
    section: str
    language: str
    text: str
    file_name: str | None
    notes: dict[str, str]
    span: tuple[int, int]
    """Where its text is in the page."""

    def excerpt(self, printed: str) -> str:
        """The part of an output that this block shows, with long sentences folded as a terminal would."""
        lines = [line.rstrip() for line in printed.strip("\n").splitlines()]
        start = _first_holding(self.notes["from"], lines, 0) if "from" in self.notes else 0
        end = _first_holding(self.notes["until"], lines, start + 1) if "until" in self.notes else len(lines)
        shown = "\n".join(map(_folded, lines[start:end])).strip("\n")
        return "\n".join([LEFT_OUT] * (start > 0) + [shown] + [LEFT_OUT] * (end < len(lines))) + "\n"


def read_blocks(path: Path) -> list[Block]:
    page, blocks = path.read_text(encoding="utf-8"), []
    for found in BLOCK.finditer(page):
        above = BLOCK.sub("", page[: found.start()])
        saved = re.search(r"\bas\s`([^`]+)`:\s*\Z", page[: found.start()])
        notes = dict(re.findall(r"<!-- ([a-z ]+): (.*) -->", found["notes"]))
        assert set(notes) <= {"not run", "exit", "from", "until"}, f"{path.name} has the comments {notes}"
        section = re.findall(r"^#+ (.*)", above, re.M)[-1]
        blocks.append(
            Block(section, found["language"], found["text"], saved and saved[1], notes, found.span("text"))
        )
    return blocks


def write_outputs(path: Path, outputs: list[tuple[Block, str]]) -> None:
    page = path.read_text(encoding="utf-8")
    for block, text in reversed(outputs):
        start, end = block.span
        assert page[start:end] == block.text, f"{path.name} was edited while it was followed"
        page = page[:start] + text + page[end:]
    path.write_text(page, encoding="utf-8")


def _first_holding(text: str, lines: list[str], start: int) -> int:
    places = [place for place in range(start, len(lines)) if text in lines[place]]
    assert places, f"No line holds {text!r}:\n" + "\n".join(lines)
    return places[0]


def _folded(line: str) -> str:
    is_in_a_table = re.search(r"\S  +\S|[─│┆]", line)
    if is_in_a_table or len(line) <= WIDTH:
        return line
    return textwrap.fill(line, WIDTH, break_long_words=False, break_on_hyphens=False)
