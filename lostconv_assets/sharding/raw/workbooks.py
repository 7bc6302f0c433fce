"""Reads and writes the cells of an Excel workbook, as text."""

import io
import warnings
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from lostconv_assets.errors import InputError
from lostconv_assets.home import replacing
from lostconv_assets.reading import MAX_BYTES, read_bytes
from lostconv_assets.sharding.raw.workbook_cells import cell_text

if TYPE_CHECKING:
    from openpyxl import Workbook

LONGEST_CELL = 32_767
TEXT_FORMAT = "@"


def is_workbook(path: Path) -> bool:
    return path.suffix.casefold() in (".xlsx", ".xlsm")


def read_worksheets(path: Path) -> dict[str, list[list[str]]]:
    """The rows of each visible worksheet, by its title."""
    values, formulas = _open(path, data_only=True), _open(path, data_only=False)
    sheets = {}
    for sheet in values.worksheets:
        if sheet.sheet_state == "visible":
            pairs = zip(sheet.iter_rows(), formulas[sheet.title].iter_rows(), strict=True)
            rows = [list(map(cell_text, cells, typed)) for cells, typed in pairs]
            # A passage merged down its column belongs to each of the rows beside it.
            for merged in sheet.merged_cells.ranges:
                for row in rows[merged.min_row : merged.max_row]:
                    row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
            sheets[sheet.title] = rows
    return sheets


def write_worksheet(path: Path, title: str, rows: Iterable[Sequence[str]]) -> None:
    """Every cell is text. The workbook's other worksheets are kept, and so are the columns' widths."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if path.exists() and path.stat().st_size:
        book = _open(path, data_only=False)
    else:
        book = Workbook()
        book.remove(book.worksheets[0])
    sheet = book[title] if title in book.sheetnames else book.create_sheet(title)
    for merged in list(sheet.merged_cells.ranges):
        sheet.unmerge_cells(merged.coord)
    sheet.delete_rows(1, sheet.max_row)
    for number, texts in enumerate(rows, 1):
        for column, text in enumerate(texts, 1):
            escaped = ILLEGAL_CHARACTERS_RE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
            if len(escaped) > LONGEST_CELL:
                raise InputError(f"{path}, row {number}: a cell is too long for Excel. Use a .csv sheet.")
            cell = sheet.cell(number, column, escaped)
            cell.data_type, cell.number_format = "s", TEXT_FORMAT
    with replacing(path) as draft:
        book.save(draft)


def _open(path: Path, data_only: bool) -> "Workbook":
    from openpyxl import load_workbook

    content = io.BytesIO(read_bytes(path))
    try:
        if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES >> 20} MiB once unpacked")
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which are not read
            return load_workbook(content, data_only=data_only, rich_text=True)
    except Exception as error:  # openpyxl has no one error for a damaged file
        raise InputError(
            f"{path} cannot be read as a workbook ({error}). Save it again as .xlsx, with no password."
        ) from None
