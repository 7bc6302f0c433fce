"""The options of a multiple-choice question: how files write them, and how the assistant sees them."""

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from string import ascii_uppercase
from typing import Any

from lostconv_assets.sharding.raw.rows import BadRow
from lostconv_assets.tasks.exact.options import options_in

Options = dict[str, str]
"""The options in order, by the label that the file gives each: a letter, unless it has its own."""

LEAD_IN = "Choose one option, and answer with its letter:"
LABEL = re.compile(r"(?<!\S)\(?([A-Za-z])(?: ?\)|[.:](?=\s))")
QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
QUOTED_LIST = re.compile(rf"\[(?:\s*+(?:{QUOTED.pattern})\s*+,?)*+\]")
"""A list of texts as pandas saves it in a cell, with commas or without."""


def read_options(value: Any) -> Options:
    """From one column: a list, a mapping from label to text, or a cell that spells out either."""
    if isinstance(value, str):
        value = _parse_cell(value)
    if isinstance(value, list) and all(isinstance(item, dict) and "text" in item for item in value):
        value = {key: [item.get(key) for item in value] for key in ("text", "label")}
    if isinstance(value, dict) and isinstance(texts := value.get("text"), list):
        labels = value.get("label")
        is_labelled = isinstance(labels, list) and len(set(map(str, labels))) == len(texts)
        value = dict(zip(value["label"], texts, strict=True)) if is_labelled else texts
    if isinstance(value, list):
        return lettered(_without_labels(list(map(as_text, value))))
    if not isinstance(value, dict):
        raise BadRow(f"its options are {value!r:.60}, not a list")
    return checked({str(label): as_text(text) for label, text in value.items()})


def lettered(texts: Sequence[str]) -> Options:
    if len(texts) > len(ascii_uppercase):
        raise BadRow(f"it has {len(texts)} options, and letters reach to {len(ascii_uppercase)}")
    return checked(dict(zip(ascii_uppercase, texts, strict=False)))


def checked(options: Options) -> Options:
    """Without the blanks at the end, where a question has fewer options than the file has columns."""
    while options and not next(reversed(options.values())):
        options.popitem()
    if blank := [label for label, text in options.items() if not text]:
        raise BadRow(f"its option {blank[0].upper()} is empty")
    if not 2 <= len(options) <= len(ascii_uppercase):
        raise BadRow(
            "it needs 2 to 26 options. In one cell, write them as a JSON list or one on each line. "
            "If the column holds no options, add --column ignore=NAME"
        )
    return options


def as_text(value: object) -> str:
    if isinstance(value, dict | list):
        raise BadRow(f"{value!r:.60} is neither text nor a number, so it cannot be or name an option")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()


def options_block(texts: Sequence[str]) -> str:
    return "\n".join([LEAD_IN, *(f"{letter}) {text}" for letter, text in lettered(texts).items())])


def options_within(text: str) -> list[str]:
    """Those that a text lists as A) ... B) ... Empty unless there are two or more."""
    texts = [each.rstrip("|").strip() for each in options_in(text).values()]
    return texts if all(texts) else []


def holds_options(text: str, options: Sequence[str]) -> bool:
    """Whether each option stands close behind its letter."""
    flat = " ".join(text.split())
    return all(
        re.search(rf"\b{letter}\b.{{0,12}}?{re.escape(' '.join(option.split()).rstrip('.'))}", flat, re.I)
        for letter, option in zip(ascii_uppercase, options, strict=False)
    )


def lists_options(question: str, options: Sequence[str]) -> bool:
    return bool(options_within(question)) and holds_options(question, options)


def _parse_cell(cell: str) -> object:
    if cell.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
        if QUOTED_LIST.fullmatch(cell):
            with suppress(ValueError, SyntaxError):
                return [ast.literal_eval(item) for item in QUOTED.findall(cell)]
        raise BadRow(f"its options, {cell!r:.60}, are not a list in JSON")
    if "\n" in cell:
        return [line for line in cell.splitlines() if line.strip()]
    return (LABEL.match(cell) and options_within(cell)) or cell.split("|" if "|" in cell else ";")


def _without_labels(texts: list[str]) -> list[str]:
    labels = [LABEL.match(text) for text in texts]
    if [label and label[1].upper() for label in labels] != list(ascii_uppercase[: len(texts)]):
        return texts
    return [LABEL.sub("", text, 1).strip() for text in texts]
