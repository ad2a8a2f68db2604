"""Tables as people save them: any usual separator, with titles, empty rows and any letter case."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from archive.errors import ArchiveError
from archive.formats.text import decode

SEPARATORS = ",;\t|"
HEADER_WITHIN = 30  # rows

Columns = Mapping[str, Sequence[str]]
"""Each column's own name, with the other headings that mean it."""


class NoHeaderError(ArchiveError):
    pass


@dataclass(frozen=True)
class Row:
    number: int
    """As a spreadsheet shows it."""
    cells: Mapping[str, str]
    """By the columns' own names. Empty cells are there too."""


@dataclass(frozen=True)
class Sheet:
    headings: Mapping[str, str]
    """For each column that was found, where it is and what the file calls it."""
    rows: tuple[Row, ...]
    ignored: tuple[str, ...]
    """The headings that mean nothing to us."""


def _key(heading: str) -> str:
    return re.sub(
        r"[\W_]+", "", unicodedata.normalize("NFKC", heading).replace("%", "percent").casefold()
    )


def _letter(index: int) -> str:
    return (_letter(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def read_csv(data: bytes, columns: Columns, encoding: str = "utf-8") -> Sheet:
    text = decode(data, encoding)
    known = {_key(heading) for name, others in columns.items() for heading in (name, *others)}

    def recognised(separator: str) -> int:
        rows = islice(csv.reader(io.StringIO(text), delimiter=separator), HEADER_WITHIN)
        return max((len(known & set(map(_key, row))) for row in rows), default=0)

    try:
        separator = max(SEPARATORS, key=recognised)
        table = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        return sheet_of([[_unguarded(cell.strip()) for cell in row] for row in table], columns)
    except csv.Error as error:
        raise ArchiveError(f"This is not a table in CSV: {error}.") from None


def sheet_of(table: Sequence[Sequence[str]], columns: Columns) -> Sheet:
    """The rows under the row with the most known headings."""
    meanings = {
        _key(heading): name for name, others in columns.items() for heading in (name, *others)
    }
    counts = [sum(_key(cell) in meanings for cell in row) for row in table[:HEADER_WITHIN]]
    if not any(counts):
        raise NoHeaderError(f"No header row was found. The columns are: {', '.join(columns)}.")
    top = counts.index(max(counts))
    header, places, headings = table[top], {}, dict[str, str]()
    for index, heading in enumerate(header):
        if name := meanings.get(_key(heading)):
            label = f"column {_letter(index)} ({heading.strip()})"
            if name in places:
                raise ArchiveError(f"Row {top + 1}: {label} means the same as {headings[name]}.")
            places[name], headings[name] = index, label
    rows = []
    for number, row in enumerate(table[top + 1 :], top + 2):
        if stray := [
            i
            for i, cell in enumerate(row)
            if cell.strip() and not "".join(header[i : i + 1]).strip() and i > min(places.values())
        ]:
            raise ArchiveError(
                f"Row {number}, column {_letter(stray[0])}: this value has no heading. If a cell "
                "before it holds the separator, put that cell in quotes."
            )
        cells = {
            name: "".join(row[i : i + 1]).replace("\xa0", " ").strip() for name, i in places.items()
        }
        if any(cells.values()) and list(row) != list(header):
            rows.append(Row(number, cells))
    ignored = [h.strip() for h in header if h.strip() and _key(h) not in meanings]
    return Sheet(headings, tuple(rows), tuple(ignored))


def _unguarded(cell: str) -> str:
    return cell[1:] if re.match(r"'+[=+\-@]", cell) else cell


def write_csv(rows: Iterable[Sequence[object]]) -> bytes:
    """With a byte-order mark, so that Excel reads Chinese, and with no cell a formula."""
    out = io.StringIO()
    csv.writer(out).writerows(
        ["'" + c if isinstance(c, str) and re.match(r"'*[=+\-@]", c) else c for c in row]
        for row in rows
    )
    return out.getvalue().encode("utf-8-sig")
