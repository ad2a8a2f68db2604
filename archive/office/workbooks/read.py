"""Reads a workbook's cells as Excel shows them. Only cells with content are kept.

openpyxl's reader makes an object of every cell in a merged range, turns numbers into dates
before their format is known, and misreads escaped text. So the XML is read here.
"""

import zipfile
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from xml.etree.ElementTree import Element, ParseError

from openpyxl.utils import coordinate_to_tuple, get_column_letter, range_boundaries
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_ISO8601, to_excel

from archive.errors import ArchiveError
from archive.office.workbooks.dates import show_date
from archive.office.workbooks.escapes import unescape
from archive.office.workbooks.format_codes import section_for, sections_of, show_text
from archive.office.workbooks.numbers import show_number, stored_number
from archive.office.workbooks.package import Package, Worksheet, local, text_of

Cells = dict[int, dict[int, str]]
"""Text that is not empty, by row number from 1 and then by column index from 0, both ascending."""
LAST_ROW, LAST_COLUMN = 2**20, 2**14
# zipfile raises RuntimeError for a member with a password or an unknown compression.
BAD_ZIP = zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError
BAD_XML = ParseError, LookupError, ValueError, ArithmeticError


def read_xlsx(data: bytes) -> dict[str, Cells]:
    """Read each visible sheet by its title.

    A merged cell stands in its first column, in each of its rows that has other content.
    """
    with _opened(data) as book:
        return {sheet.title: _cells(book, sheet) for sheet in book.sheets if not sheet.is_hidden}


def hidden_sheets(data: bytes) -> list[str]:
    """Return the titles of the sheets with content that `read_xlsx` passes over."""
    with _opened(data) as book:
        return [
            sheet.title
            for sheet in book.sheets
            if sheet.is_hidden
            and any("".join(row.itertext()).strip() for row in book.stream(sheet.part, "row"))
        ]


@contextmanager
def _opened(data: bytes) -> Iterator[Package]:
    try:
        yield Package(data)
    except (*BAD_ZIP, *BAD_XML):
        raise ArchiveError(
            "damaged-file",
            "This is not a whole .xlsx workbook. Save it again as one, with no password.",
        ) from None


def _cells(book: Package, sheet: Worksheet) -> Cells:
    cells = Cells()
    merged = []
    number = 0
    for element in book.stream(sheet.part, "row", "mergeCell"):
        if local(element.tag) == "mergeCell":
            merged.append(element.attrib["ref"])
            continue
        # A row or a cell that does not say where it is follows the one before.
        number = int(element.get("r", number + 1))
        column = 0
        for cell in element.iterfind("{*}c"):
            place = cell.get("r")
            number, column = coordinate_to_tuple(place) if place else (number, column + 1)
            try:
                if len(cell) and (text := _shown(book, cell)):
                    cells.setdefault(number, {})[column - 1] = text
            except ArchiveError as error:
                raise ArchiveError(
                    "bad-cell",
                    "Sheet {title}, cell {letter}{number}: {error}. Mend it in a "
                    "spreadsheet program, and save the file there.",
                    title=sheet.title,
                    letter=get_column_letter(column),
                    number=number,
                    error=error,
                ) from None
    _merge(cells, merged)
    return {number: dict(sorted(row.items())) for number, row in sorted(cells.items()) if row}


def _shown(book: Package, cell: Element) -> str:
    children = {local(child.tag): child for child in cell}
    kind = cell.get("t", "n")
    code = book.format_codes[int(cell.get("s", 0))]
    value = (children["v"].text or "") if "v" in children else ""
    if "is" in children:
        return show_text(text_of(children["is"]), code)
    if kind in ("str", "inlineStr") and "v" in children:
        return show_text(unescape(value), code)
    if not (value := value.strip()):
        if "f" in children:
            raise ArchiveError("formula-without-value", "this formula has no value")
        return ""
    if kind == "s":
        return show_text(book.strings[int(value)], code)
    if kind == "b":
        return "TRUE" if value in ("1", "true") else "FALSE"
    if kind == "d":
        epoch = MAC_EPOCH if book.from_1904 else WINDOWS_EPOCH
        value = repr(to_excel(from_ISO8601(value), epoch))  # type: ignore[no-untyped-call]
        code = code if sections_of(code)[0].is_date else "yyyy-mm-dd hh:mm:ss"
    if kind == "e" or not (number := stored_number(value)).is_finite():
        raise ArchiveError("cell-shows-error", "it shows the error {value}", value=str(value)[:20])
    return _formatted(number, code, book.from_1904)


def _formatted(number: Decimal, code: str, from_1904: bool) -> str:
    section, shown = section_for(number, code)
    if not section.is_date:
        return show_number(shown, section)
    try:
        return show_date(number, section, from_1904)
    except OverflowError:
        raise ArchiveError(
            "not-a-date", "{number:f} has the format of a date, but is none", number=number
        ) from None


def _merge(cells: Cells, ranges: list[str]) -> None:
    numbers = sorted(cells)
    tall = []
    for merged in ranges:
        left, top, right, bottom = range_boundaries(merged)  # A:A has no rows, and 1:1 no columns
        columns = range((left or 1) - 1, right or LAST_COLUMN)
        top = top or 1
        rows = numbers[bisect_left(numbers, top) : bisect_right(numbers, bottom or LAST_ROW)]
        for number in rows:  # a covered cell may keep an old value, which Excel does not show
            row = cells[number]
            for column in [*min(row, columns, key=len)]:
                if column in columns and (number, column) != (top, columns[0]):
                    row.pop(column, None)
        if text := cells.get(top, {}).get(columns[0]):
            tall.append((rows[1:], columns[0], text))
    with_content = {number for number, row in cells.items() if any(map(str.strip, row.values()))}
    for rows, column, text in tall:
        for number in with_content.intersection(rows):
            cells[number][column] = text
