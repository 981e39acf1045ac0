"""Spreadsheet cells as the text that was typed into them."""

import io
import re
import warnings
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import openpyxl
from openpyxl.worksheet.worksheet import Worksheet

from acceptance.corpus.readers.files import TypedCell, Unreadable
from acceptance.corpus.readers.office import open_office_file

MAX_CELLS = 2_000_000


def read_sheets(data: bytes) -> dict[str, list[list[str]]]:
    """The visible sheets, with each formula's saved result."""
    # openpyxl warns about styles and extensions, which do not touch the values.
    with open_office_file(data, ".xlsx"), warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(data), data_only=True, keep_links=False)
    return {sheet.title: _grid(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"}


def _grid(sheet: Worksheet) -> list[list[str]]:
    if sheet.max_row * sheet.max_column > MAX_CELLS:
        raise Unreadable(
            f"has a sheet, {sheet.title!r}, that spans more than the limit of {MAX_CELLS:,} cells. Delete its unused "
            "rows and columns, or save it as CSV."
        )
    grid = [[_text(cell.value, cell.number_format) for cell in row] for row in sheet.iter_rows()]
    for merged in sheet.merged_cells.ranges:  # one document's name often spans the rows of its questions
        for row in grid[merged.min_row : merged.max_row]:
            row[merged.min_col - 1] = grid[merged.min_row - 1][merged.min_col - 1]
    return grid


def _text(value: object, number_format: str) -> str:
    style = re.sub(r'"[^"]*"|\[[^]]*]|\\.', "", number_format).lower()
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case int() | float():
            number = Decimal(f"{value:.15g}" if isinstance(value, float) else value)  # a spreadsheet's precision
            if "%" in style:
                return TypedCell(f"{number.scaleb(2):f}%")
            return TypedCell(f"{number:f}".zfill(len(style) if set(style) == {"0"} else 0))
        case datetime() if value.time() != time():
            return TypedCell(f"{value:%Y-%m-%d %H:%M}")
        case date():
            if "d" not in style:
                return TypedCell(f"{value:%B %Y}")
            return TypedCell(f"{value:%Y-%m-%d}" if "y" in style else f"{value.day} {value:%B}")
        case time():
            return TypedCell(f"{value:%H:%M:%S}".removesuffix(":00") if "s" in style else f"{value:%H:%M}")
        case timedelta():
            hours, minutes = divmod(round(value.total_seconds() / 60), 60)
            return TypedCell(f"{hours}:{minutes:02}")
        case _:
            return str(value)
