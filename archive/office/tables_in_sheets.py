"""Finds the table in a sheet as people keep one: under a title, and over totals and a signature."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import islice

from archive.errors import ArchiveError

HEADER_WITHIN = 30  # rows that have content
Grid = Mapping[int, Mapping[int, str]]
"""The cells that have content, by row number from 1 and by column from 0."""

TOTAL = (
    r"(合|总|總|小|共|累)[计計]:?\d*[人名条项个份盘]?|共\d+[人名条项个份盘]"
    r"|(grand|sub)?totals?:?\d*|(tổng(cộng|số)?|cộng):?\d*"
)
LABEL = (
    r"(填表|填报|制表|审核|复核|审批|负责|联系|经办|录入|整理|统计|登记)"
    r"(人|单位|日期|时间|电话)?(\(.*?\))?:|[\u4e00-\u9fff]{2,4}(人|员|签字|签名|盖章)(\(.*?\))?:"
    r"|[备附]?[注註]\d?:|(填表)?说明:"
    r"|(prepared|compiled|checked|approved|signed)(by:?|:)|(notes?|source|signature|date|updated):"
    r"|người(lập|kiểmtra|duyệt)|(ghichú|nguồn):"
)
NUMBERED = r"\(?\d\d?[.、)]\D"
"""A footnote that follows another."""
UNIT = r"[mkc]?[gm]|lbs?|in|ft|%|千?克|公?斤|厘?米|公分"
NO_UNIT = r"[-–—/]?|units?:?|单位:?"
FENCE = r"(```|~~~)\w*|[-=_*:|]{3,}"
SECTION = r"[一二三四五六七八九十]+、|\([一二三四五六七八九十]+\)"


class NoHeaderError(ArchiveError):
    pass


@dataclass(frozen=True)
class Table:
    header_row: int
    headings: Mapping[int, str]
    rows: Grid
    above: tuple[str, ...]
    """The text over the header."""
    left_out: tuple[tuple[int, str], ...]
    """Totals, signatures and the like, each with its row."""
    over: Mapping[int, str]
    """In a header of two rows, the upper heading of each column that has two."""


def heading_key(heading: str) -> str:
    text = unicodedata.normalize("NFKC", heading).replace("%", "percent")
    return re.sub(r"[\W_]+", "", text.casefold())


def letter(index: int) -> str:
    return (letter(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def as_read(cell: str) -> str:
    return cell.replace("\xa0", " ").replace("\r\n", "\n").strip()


def find_table(grid: Grid, is_known: Callable[[str], object]) -> Table:
    """Find the row with the most known headings, and return the table under it."""
    rows: dict[int, dict[int, str]] = {}
    for number, cells in grid.items():
        texts = {index: as_read(cell) for index, cell in cells.items()}
        if any(texts.values()):
            rows[number] = {index: text for index, text in texts.items() if text}
    counts = {
        n: sum(map(bool, map(is_known, row.values())))
        for n, row in islice(rows.items(), HEADER_WITHIN)
    }
    if not any(counts.values()):
        raise NoHeaderError("no-header", "No header row was found.")
    top = max(counts, key=counts.__getitem__)
    header = dict(rows[top])
    # In a header of two rows, a heading that is merged over both stands in each.
    lines = [
        n
        for n in (top - 1, top, top + 1)
        if any(header.get(i) == c and is_known(c) for i, c in rows.get(n, {}).items())
        or _is_split_header(rows.get(min(n, top), {}), rows.get(max(n, top), {}), is_known)
    ]
    upper = rows[lines[0]]
    over = {}
    for index, cell in rows[lines[-1]].items():
        to_the_left = [other for other in upper if other <= index]
        if to_the_left and upper.get(index) != cell:
            over[index] = upper[max(to_the_left)]
    header = dict(sorted({i: cell for n in lines for i, cell in rows[n].items()}.items()))
    if units := _units(rows.get(lines[-1] + 1, {}), header):
        header |= {i: _with_unit(header[i], unit) for i, unit in units.items()}
    above = tuple(cell for n, row in rows.items() if n < lines[0] for cell in row.values())
    repeats = [rows[n] for n in lines] + [
        row for n, row in rows.items() if n < top and len(row) == 1
    ]
    body = dict[int, Mapping[int, str]]()
    left_out = list[tuple[int, str]]()
    for number, row in rows.items():
        if number <= lines[-1] + bool(units):
            continue
        is_below = bool(body and left_out) and left_out[-1][0] > next(reversed(body))
        if _is_no_record(row, header, is_below) or (row in repeats and len(header) > 1):
            left_out.append((number, " ".join(row.values())))
        elif row != header:
            body[number] = row
    return Table(lines[-1], header, body, above, tuple(left_out), over)


def _is_split_header(
    upper: Mapping[int, str], lower: Mapping[int, str], is_known: Callable[[str], object]
) -> bool:
    """Say whether two rows make one header.

    Saved as CSV, a merged heading stays in its first cell, and leaves the others empty.
    """
    known = [index for index, cell in upper.items() if is_known(cell)]
    return bool(
        known
        and lower.keys().isdisjoint(known)
        and lower.keys() - upper.keys()
        and lower.keys() & upper.keys()
        and any(map(is_known, lower.values()))
    )


def _units(row: Mapping[int, str], header: Mapping[int, str]) -> dict[int, str]:
    """Return the unit of each column, if this row holds nothing but units."""
    cells = {i: unicodedata.normalize("NFKC", cell).strip("()[] ") for i, cell in row.items()}
    units = {i: cell for i, cell in cells.items() if not re.fullmatch(NO_UNIT, cell, re.I)}
    fits = all(i in header and re.fullmatch(UNIT, cell, re.I) for i, cell in units.items())
    return units if fits and min(header) not in units else {}


def _with_unit(heading: str, unit: str) -> str:
    is_stated = heading_key(unit) in map(heading_key, re.split(r"[\s_(（\[]", heading))
    return heading if is_stated else f"{heading} ({unit})"


def _is_no_record(row: Mapping[int, str], header: Mapping[int, str], is_below: bool) -> bool:
    first, *rest = (
        re.sub(r"\s", "", unicodedata.normalize("NFKC", c)).lower() for c in row.values()
    )
    if re.fullmatch(TOTAL, first):
        return all(re.search(r"\d", cell) or len(cell) < 2 for cell in rest)
    if re.match(LABEL, first):
        return len(rest) < max(len(header) / 2, 1) or all(":" in cell for cell in rest)
    if re.match(SECTION, first) or (is_below and re.match(NUMBERED, first)):
        return not rest and len(header) > 2
    return all(re.fullmatch(FENCE, cell) for cell in (first, *rest))


def stray_value(number: int, index: int) -> ArchiveError:
    return ArchiveError(
        "value-without-heading",
        "Row {number}, column {letter}: this value has no heading. If a cell before it holds the "
        "separator, put that cell in quotes.",
        number=number,
        letter=letter(index),
    )
