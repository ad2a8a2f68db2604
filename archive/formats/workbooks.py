"""Tables in Excel's .xlsx format."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from openpyxl import Workbook, load_workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from archive import limits
from archive.errors import ArchiveError

LONGEST_CELL = 32_767


def read_xlsx(data: bytes) -> dict[str, list[list[str]]]:
    """Each visible sheet's cells as text. A merged cell's value stands in all of its rows."""
    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        limits.check_file_size(sum(member.file_size for member in members))
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            values, formulas = (load_workbook(io.BytesIO(data), data_only=d) for d in (True, False))
    except ArchiveError:
        raise
    except Exception:  # openpyxl passes on whatever zip and XML raise
        raise ArchiveError("This is not a whole .xlsx workbook. Save it again as one.") from None
    tables = {}
    for sheet in (s for s in values.worksheets if s.sheet_state == "visible"):
        table = []
        for row in sheet.iter_rows():
            for cell in row:
                written = formulas[sheet.title][cell.coordinate].data_type
                if cell.data_type == "e" or (written, cell.data_type, cell.value) == (
                    "f",
                    "n",
                    None,
                ):
                    raise ArchiveError(
                        f"Sheet {sheet.title}, cell {cell.coordinate}: this formula has no value. "
                        "Mend it in a spreadsheet program, and save the file there."
                    )
            table.append([_text(cell) for cell in row])
        for merged in sheet.merged_cells.ranges:
            column = merged.min_col - 1
            for row_number in range(merged.min_row, min(merged.max_row, len(table))):
                table[row_number][column] = table[merged.min_row - 1][column]
        tables[sheet.title] = table
    return tables


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):  # Excel makes 2006-05 the first of May, and hides the day
        shows_day = "d" in re.sub(r"\[.*?\]", "", cell.number_format).lower()
        return value.date().isoformat()[: 10 if shows_day or value.day > 1 else 7]
    if isinstance(value, float):
        return f"{value:.15g}"
    text = "" if value is None else str(value)
    return re.sub("_x(00[01][0-9A-F])_", lambda match: chr(int(match[1], 16)), text)


def write_xlsx(tables: Mapping[str, Sequence[Iterable[object]]]) -> bytes:
    """The first row of each table is its header. No cell becomes a formula."""
    book, out = Workbook(write_only=True), io.BytesIO()
    for title, rows in tables.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "B2"
        for column, _ in enumerate(rows[0], 1):
            sheet.column_dimensions[get_column_letter(column)].width = 20
        for number, row in enumerate(rows):
            sheet.append([_cell(sheet, value, is_heading=number == 0) for value in row])
    book.save(out)
    return out.getvalue()


def _cell(sheet: Any, value: Any, is_heading: bool) -> Any:
    if not isinstance(value, str):
        return value
    if len(value) > LONGEST_CELL:
        raise ArchiveError(f"A text is over Excel's {LONGEST_CELL:,} characters. Export as .csv.")
    escaped = re.sub("[\x00-\x08\x0b-\x1f]", lambda match: f"_x{ord(match[0]):04X}_", value)
    cell = WriteOnlyCell(sheet, escaped or None)
    cell.number_format = "@"
    if escaped:
        cell.data_type = "s"
    if is_heading:
        cell.font = Font(bold=True)
    return cell
