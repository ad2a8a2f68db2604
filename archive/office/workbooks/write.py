"""Writes tables as a workbook, in which text stays text."""

import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from archive.errors import ArchiveError
from archive.messages import Phrase
from archive.office.workbooks.escapes import escape

LONGEST_CELL = 32_767  # UTF-16 units. openpyxl cuts a longer text without a word.


def write_xlsx(tables: Mapping[str, Sequence[Iterable[object]]]) -> bytes:
    """Write a workbook with a sheet for each table.

    The first row of each table is its header. No cell becomes a formula.
    """
    # Any refusal comes before openpyxl has opened its temporary files.
    escaped = {
        title: [
            _escaped(row, Phrase("Sheet {title}, row {number}", title=title, number=number))
            for number, row in enumerate(rows, 1)
        ]
        for title, rows in tables.items()
    }
    book = Workbook(write_only=True)
    out = io.BytesIO()
    for title, rows in escaped.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "B2"
        for column, _ in enumerate(rows[0], 1):
            sheet.column_dimensions[get_column_letter(column)].width = 20
        for number, row in enumerate(rows):
            sheet.append([_cell(sheet, value, is_heading=number == 0) for value in row])
    book.save(out)
    return out.getvalue()


def _escaped(row: Iterable[object], place: Phrase) -> list[object]:
    values = [escape(value) if isinstance(value, str) else value for value in row]
    for column, value in enumerate(values, 1):
        if isinstance(value, str) and len(value.encode("utf-16-le")) > 2 * LONGEST_CELL:
            raise ArchiveError(
                "cell-too-long",
                "{place}, column {letter}: the text is over Excel's {longest_cell:,} "
                "characters. Export as .csv.",
                place=place,
                letter=get_column_letter(column),
                longest_cell=LONGEST_CELL,
            )
    return values


def _cell(sheet: Any, value: Any, is_heading: bool) -> Any:
    if not isinstance(value, str):
        return value
    cell = WriteOnlyCell(sheet, value or None)
    cell.number_format = "@"
    if value:
        cell.data_type = "s"
    if is_heading:
        cell.font = Font(bold=True)
    return cell
