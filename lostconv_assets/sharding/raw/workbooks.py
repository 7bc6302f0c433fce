"""Reads the cells of an Excel workbook, as text."""

import io
import warnings
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING

from lostconv_assets.errors import InputError
from lostconv_assets.reading import MAX_BYTES, read_bytes
from lostconv_assets.sharding.raw.workbook_cells import cell_text

if TYPE_CHECKING:
    from openpyxl import Workbook


def is_workbook(path: Path) -> bool:
    return path.suffix.casefold() in (".xlsx", ".xlsm")


def read_worksheets(path: Path) -> dict[str, list[list[str]]]:
    """The rows of each visible worksheet, by its title."""
    values, formulas = open_workbook(path, data_only=True), open_workbook(path, data_only=False)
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


def open_workbook(path: Path, data_only: bool) -> "Workbook":
    from openpyxl import load_workbook

    content = io.BytesIO(read_bytes(path))
    try:
        if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES >> 20} MiB once unpacked")
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which are not read
            has_macros = path.suffix.casefold() == ".xlsm"
            return load_workbook(content, data_only=data_only, rich_text=True, keep_vba=has_macros)
    except Exception as error:  # openpyxl has no one error for a damaged file
        raise InputError(
            f"{path} cannot be read as a workbook ({error}). Save it again as .xlsx, with no password."
        ) from None
