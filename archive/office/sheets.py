"""Tables as people save them: any usual separator, with titles, empty rows and any letter case."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from archive.engine.readers.text import decode
from archive.errors import ArchiveError
from archive.messages import Phrase, listed
from archive.office.open_quotes import check_quotes
from archive.office.tables_in_sheets import (
    HEADER_WITHIN,
    Grid,
    NoHeaderError,
    find_table,
    heading_key,
    letter,
    stray_value,
)

SEPARATORS = ",;\t|"
HEAD = 100_000  # characters to find the separator in: less than csv allows in one open quotation

Columns = Mapping[str, Sequence[str]]
"""Each column's own name, with the other headings that mean it."""


@dataclass(frozen=True)
class SheetRow:
    number: int
    """As a spreadsheet shows it."""
    cells: Mapping[str, str]
    """By the columns' own names. Empty cells are there too."""


@dataclass(frozen=True)
class Sheet:
    headings: Mapping[str, Phrase]
    """For each column that was found, where it is and what the file calls it."""
    rows: tuple[SheetRow, ...]
    ignored: tuple[str, ...]
    """The headings that mean nothing to us."""


def csv_grid(data: bytes, is_known: Callable[[str], object], encoding: str = "utf-8") -> Grid:
    """Read the cells of a CSV file, with the separator that gives the most known headings."""
    text = decode(data, encoding, plain_line_ends=False)
    if "\n" not in text:  # otherwise, a bare carriage return in quotes is part of its cell
        text = text.replace("\r", "\n")

    def rows(part: str, separator: str) -> Iterator[list[str]]:
        lines = io.StringIO(part, newline="")
        return csv.reader(lines, delimiter=separator, skipinitialspace=True)

    def recognised(separator: str) -> tuple[int, int]:
        first = islice(filter(any, rows(text[:HEAD], separator)), HEADER_WITHIN)
        return max(
            ((sum(bool(is_known(c)) for c in row), len(row)) for row in first), default=(0, 0)
        )

    try:
        separator = max(SEPARATORS, key=recognised)
        check_quotes(text, separator)
        return {
            number: {i: _unguarded(cell.strip()) for i, cell in enumerate(row) if cell}
            for number, row in enumerate(rows(text, separator), 1)
        }
    except csv.Error as error:
        raise ArchiveError("not-csv", "This is not a table in CSV: {error}.", error=error) from None


def read_csv(data: bytes, columns: Columns, encoding: str = "utf-8") -> Sheet:
    meanings = {heading_key(h): name for name, others in columns.items() for h in (name, *others)}

    def meaning(heading: str) -> str | None:
        return meanings.get(heading_key(heading))

    try:
        table = find_table(csv_grid(data, meaning, encoding), meaning)
    except NoHeaderError as error:
        known = Phrase("The columns are: {columns}.", columns=listed(columns))
        raise error.saying(error.message.followed_by(known)) from None
    places = dict[str, int]()
    headings = dict[str, Phrase]()
    for index, heading in table.headings.items():
        if name := meaning(heading):
            label = Phrase("column {letter} ({heading})", letter=letter(index), heading=heading)
            if name in places:
                raise ArchiveError(
                    "heading-comes-twice",
                    "Row {number}: {column} means the same as {earlier}.",
                    number=table.header_row,
                    column=label,
                    earlier=headings[name],
                )
            places[name] = index
            headings[name] = label
    rows = []
    for number, row in table.rows.items():
        if stray := [i for i in row if i not in table.headings and i > min(places.values())]:
            raise stray_value(number, stray[0])
        if any(index in row for index in places.values()):
            rows.append(
                SheetRow(number, {name: row.get(index, "") for name, index in places.items()})
            )
    return Sheet(headings, tuple(rows), tuple(h for h in table.headings.values() if not meaning(h)))


def _unguarded(cell: str) -> str:
    return cell[1:] if re.match(r"'+[=+\-@]", cell) else cell


def write_csv(rows: Iterable[Sequence[object]]) -> bytes:
    """Write rows as CSV in which no cell is a formula.

    It has a byte-order mark, so that Excel reads Chinese.
    """
    out = io.StringIO()
    csv.writer(out).writerows(
        ["'" + c if isinstance(c, str) and re.match(r"'*[=+\-@]", c) else c for c in row]
        for row in rows
    )
    return out.getvalue().encode("utf-8-sig")
