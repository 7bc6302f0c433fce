"""A table as files. CSV and Parquet hold the warehouse's rows; Markdown and LaTeX, what the page shows."""

import csv
import json
import re
from collections.abc import Callable
from pathlib import Path

import polars as pl

from lostconv_assets.records import FORMAT_VERSION
from lostconv_assets.report.blocks import Cell, Table
from lostconv_assets.report.palette import SHADES
from lostconv_assets.report.spreadsheet import inert
from lostconv_assets.store.tables import Row

# What the report adds to rows for its own use.
INTERNAL = {
    *("results", "subject", "result_id", "subject_id", "partition_id", "link"),
    *("variant", "traits", "setup", "system_prompt"),
}
MARKDOWN_MARKS = re.compile(r"[\\`*_\[\]|#~$!@]|:(?=//)|(?<=www)\.")
MARKDOWN_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    # After a row's \\, these would be read as its options.
    | {mark: f"{{{mark}}}" for mark in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\N{EN DASH}": "--",
        "\N{MINUS SIGN}": "$-$",
        "\N{MULTIPLICATION SIGN}": r"$\times$",
    }
)


def one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f\ufffe\uffff]+", " ", text).strip()


def write_csv(table: Table, path: Path) -> None:
    """The caption is a last column, filled in the first row: a line of its own would break most readers."""
    rows = _data(table)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*rows[0], "caption"])
        for number, row in enumerate(rows):
            values = [*row.values(), None if number else _caption(table)]
            writer.writerow(inert(_plain(value)) for value in values)


def write_parquet(table: Table, path: Path) -> None:
    notes = {"caption": _caption(table), "format_version": str(FORMAT_VERSION)}
    frame = pl.DataFrame(_data(table), infer_schema_length=None)
    frame.cast({pl.Null: pl.String}).write_parquet(path, metadata=notes)


def write_markdown(table: Table, path: Path) -> None:
    headings = [_markdown(f"{column.group} {column.heading}") for column in table.columns]
    rules = [":--" if column.is_text else "--:" for column in table.columns]
    body = [[_markdown(_with_aside(cell)) for cell in row] for row in table.cells]
    lines = [f"| {' | '.join(row)} |" for row in (headings, rules, *body)]
    caption = f"**{_markdown(table.title)}.** {_markdown(table.full_caption)}"
    path.write_text("\n".join([caption, "", *lines, ""]), encoding="utf-8")


def write_latex(table: Table, path: Path) -> None:
    head = [[_latex(column.heading) for column in table.columns]]
    rules, start = "", 1
    for name, width in table.groups:
        rules += rf"\cmidrule(lr){{{start}-{start + width - 1}}}" if name else ""
        start += width
    groups = [rf"\multicolumn{{{width}}}{{c}}{{{_latex(name)}}}" for name, width in table.groups]
    lines = [
        r"% Needs \usepackage{booktabs, colortbl, graphicx, xcolor}",
        r"\begin{table}[t]",
        r"\centering",
        rf"\caption{{{_latex(_caption(table))}}}",
        rf"\label{{tab:{table.name}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join('l' if column.is_text else 'r' for column in table.columns)}}}",
        r"\toprule",
        *([_latex_row(groups), rules] if groups else []),
        *map(_latex_row, head),
        r"\midrule",
        *(_latex_row([_latex_cell(cell) for cell in row]) for row in table.cells),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
        "",
    ]
    path.write_text("\n".join(lines), encoding="utf-8")


FORMATS: dict[str, tuple[str, Callable[[Table, Path], None]]] = {
    "csv": ("CSV", write_csv),
    "parquet": ("Parquet", write_parquet),
    "md": ("Markdown", write_markdown),
    "tex": ("LaTeX", write_latex),
}


def _caption(table: Table) -> str:
    return f"{table.title}. {table.full_caption}"


def _data(table: Table) -> list[Row]:
    rows = table.data or table.rows
    keys = [key for key in dict.fromkeys(key for row in rows for key in row) if key not in INTERNAL]
    keys.sort(key=lambda key: key != "name")
    return [{key: row.get(key) for key in keys} for row in rows]


def _plain(value: object) -> str:
    if isinstance(value, bool | list):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)


def _with_aside(cell: Cell) -> str:
    return f"{cell.text} ({cell.aside})" if cell.aside else cell.text


def _markdown(text: str) -> str:
    return MARKDOWN_MARKS.sub(r"\\\g<0>", one_line(text)).translate(MARKDOWN_ENTITIES)


def _latex(text: str) -> str:
    return one_line(text).translate(LATEX)


def _latex_cell(cell: Cell) -> str:
    colour = rf"\cellcolor[HTML]{{{SHADES[cell.shade]}}}" if cell.shade else ""
    aside = rf" {{\scriptsize ({_latex(cell.aside)})}}" if cell.aside else ""
    return f"{colour}{_latex(cell.text)}{aside}"


def _latex_row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"
