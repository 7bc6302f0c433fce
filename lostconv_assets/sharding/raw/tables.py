"""Reads the rows of a table, as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from lostconv_assets.errors import InputError

DELIMITERS = ",;\t|"
MOST_LINES_ABOVE_HEADER = 30


class NoHeader(InputError):
    pass


@dataclass(frozen=True)
class Table:
    delimiter: str
    headings: dict[str, str]
    """As written, by column name."""
    rows: dict[int, dict[str, str]]
    """By the line that each starts on."""
    lines_with_unnamed_cells: list[int]


def column_name(written: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", written.casefold()))


def read_table(path: Path, text: str, key_columns: Collection[str]) -> Table:
    """The header is the first row that has one of `key_columns` and another cell."""
    lines = io.StringIO(text.rstrip("\x1a")).readlines()
    start, delimiter = _find_header(path, lines, key_columns)
    (header_line, header), *body = _cells(path, lines, start, delimiter)
    names = list(map(column_name, header))
    while not names[-1]:
        names.pop()
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"{path}, line {header_line}: two columns are named `{repeated[0]}`.")
    rows, unnamed = {}, []
    for line, cells in body:
        if any(cells[len(names) :]):
            raise InputError(
                f"{path}, line {line}: the row has more cells than the header's {len(names)}. "
                f"Name every column, and put a cell that holds {delimiter!r} in double quotes."
            )
        if (
            any(cells) and list(map(column_name, cells[: len(names)])) != names
        ):  # joined files repeat the header
            rows[line] = {name: cell for name, cell in zip(names, cells, strict=False) if name}
            if any(cell and not name for name, cell in zip(names, cells, strict=False)):
                unnamed.append(line)
    headings = {name: written for name, written in zip(names, header, strict=False) if name}
    return Table(delimiter, headings, rows, unnamed)


def _find_header(path: Path, lines: list[str], key_columns: Collection[str]) -> tuple[int, str]:
    for start, line in enumerate(islice(lines, MOST_LINES_ABOVE_HEADER + 1)):
        for delimiter in DELIMITERS:
            names = set(map(column_name, line.split(delimiter))) - {""}
            if len(names) > 1 and not names.isdisjoint(key_columns):
                return start, delimiter
    first = next((line.strip() for line in lines if line.strip()), "")
    raise NoHeader(
        f"{path} has no header row with the column {' or '.join(f'`{key}`' for key in key_columns)} "
        f"and another for the reference. It starts with {first[:80]!r}."
    )


def _cells(path: Path, lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    # Unless strict, an unclosed quote swallows the rows after it.
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: the row cannot be read ({error}). A cell that starts with a double "
            "quote must end with one, and double each one inside it. For very long cells, use JSON Lines."
        ) from None
