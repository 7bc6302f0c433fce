"""`lostconv query`: runs the user's SQL on the warehouse, read-only."""

import csv
import json
import math
import sys
from collections.abc import Iterator, Sequence
from datetime import date, time
from decimal import Decimal
from itertools import chain
from typing import Any

from rich import box
from rich.table import Table

from lostconv_assets.api.queries import connected_for
from lostconv_assets.cli.terminal import err, out
from lostconv_assets.home import Home
from lostconv_assets.report.spreadsheet import inert
from lostconv_assets.store.connections import waiting_copy
from lostconv_assets.text import plain

Rows = Iterator[Sequence[Any]]


def query(sql: str, output_format: str) -> int:
    home = Home.from_environment()
    write = {"table": _write_table, "json": _write_json, "csv": _write_csv}[output_format]
    with connected_for(sql, home) as warehouse:
        if waiting_copy(home).exists():
            err.print(plain(f"Reading {waiting_copy(home)}: the warehouse was held during the last run."))
        result = warehouse.execute(sql)
        pages = chain([result.fetchmany(2048)], iter(lambda: result.fetchmany(2048), []))
        write([column[0] for column in result.description], chain.from_iterable(pages))
    return 0


def _write_table(names: list[str], rows: Rows) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for name in names:
        table.add_column(plain(name), overflow="fold")
    for row in rows:
        table.add_row(*(plain(_text(value)) for value in row))
    out.print(table)


def _write_json(names: list[str], rows: Rows) -> None:
    keys = _distinct(names)
    sys.stdout.write("[")
    for number, row in enumerate(rows):
        record = json.dumps(dict(zip(keys, map(_jsonable, row), strict=True)), allow_nan=False)
        sys.stdout.write(f",\n {record}" if number else record)
    sys.stdout.write("]\n")


def _write_csv(names: list[str], rows: Rows) -> None:
    writer = csv.writer(sys.stdout)
    shown = plain if sys.stdout.isatty() else str
    for row in chain([names], rows):
        writer.writerow(shown(inert(_text(value))) for value in row)


def _text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool | list | tuple | dict):
        return json.dumps(_jsonable(value), ensure_ascii=False)
    return str(value if isinstance(value, float | Decimal) else _jsonable(value))


def _jsonable(value: Any) -> Any:
    match value:
        case None | bool() | int() | str():
            return value
        case float():
            return value if math.isfinite(value) else None
        case Decimal():
            return int(value) if value == value.to_integral_value() else float(value)
        case date() | time():
            return value.isoformat()
        case bytes():
            return value.hex()
        case list() | tuple():
            return [_jsonable(item) for item in value]
        case dict():
            return {_text(key): _jsonable(item) for key, item in value.items()}
    return str(value)


def _distinct(names: list[str]) -> list[str]:
    """An object would keep only the last of two columns with one name."""
    keys: list[str] = []
    for name in names:
        key, number = name, 0
        while key in keys or (number and key in names):
            number += 1
            key = f"{name}_{number}"
        keys.append(key)
    return keys
