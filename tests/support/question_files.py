"""Short ways to save a file of questions, and to read it as `lostconv shard` does."""

import json
from pathlib import Path

from openpyxl import Workbook

from lostconv_assets.sharding.raw.file_options import FileOptions
from lostconv_assets.sharding.raw.own_file import read_own_file

CASES = Path(__file__).parents[1] / "sharding" / "cases"


def saved(content):
    """Text is a table, and anything else a list of JSON records."""
    if isinstance(content, Path):
        return content
    path = Path("mine.csv" if isinstance(content, str) else "mine.json")
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path


def workbook(rows, change=lambda sheet: None):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save("mine.xlsx")
    return Path("mine.xlsx")


def records(content, *columns, **options):
    instructions, _ = read_own_file(saved(content), FileOptions(columns, **options))
    return [each.record for each in instructions]


def preview(content, *columns, **options):
    return read_own_file(saved(content), FileOptions(columns, **options))[1]
