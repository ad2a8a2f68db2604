"""Reads a sheet's rows into the cells of catalogue entries. It does not look at the archive."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from archive.errors import ArchiveError, InvalidError
from archive.formats.sheets import csv_grid
from archive.formats.tables_in_sheets import (
    Grid,
    NoHeaderError,
    Table,
    find_table,
    heading_key,
    stray_value,
)
from archive.store.access.terms import stricter
from archive.store.catalog import dates
from archive.store.catalog.repository import AnyRepository
from archive.store.db.files import read_file
from archive.store.db.names import simplified
from archive.store.ingest.sheets import secrecy
from archive.store.ingest.sheets.columns import EXTRA, IGNORE, Column, Mapped, assign
from archive.store.ingest.sheets.headings import (
    COLUMNS,
    KINDS,
    REPOSITORIES,
    WITHHELD,
    kind_named,
    meaning_of,
)

UNCERTAIN_DATES = ("captured_on", "born_on", "died_on", "consent_date")
DATES = (*UNCERTAIN_DATES, "embargo_until", "consent_until")
TYPED = (
    *DATES,
    "sex",
    "height_m",
    "mass_kg",
    "heritage_year",
    "position",
    "set",
    "movement",
    "performer",
    "teacher",
    "variants",
    "file",
    "unit",
    "up",
    "fps",
)
"""Where a dash or 'unknown' is no value."""
DITTO = r"同上|同前|〃|\"|”|″|ditto|do\.|(same )?as above"
BLANK = r"[-–—/\\]+|无|暂无|n/a|none|nil"
NOT_KNOWN = r"\?+|unknown|not known|anon(ymous|\.)?|不详|未知|不明|待考|佚名"
NO_END = r"永久|长期|无期限|永久有效|长期有效|indefinite(ly)?|permanent|perpetual|no end"
LIVING = r"健在|在世|living|alive"
SHELF_MARK = (
    r"(磁带|录像带?|光盘|资料|档案|馆藏|登记|登录)?编?号|带号"
    r"|(accession|tape|shelf|call|item)(no|number|mark|id)?|id"
)


@dataclass(frozen=True)
class Line:
    """One row of a sheet."""

    repo: AnyRepository
    cells: dict[str, str]
    extra: dict[str, str]
    row: str
    labels: Mapping[str, str]

    def place(self, column: str | None = None) -> str:
        label = self.labels.get("performer" if column == "performers" else column or "")
        return f"{self.row}, {label}" if label else self.row


@dataclass
class Reading:
    lines: list[Line] = field(default_factory=list)
    """In the order that they can be added in."""
    columns: list[Column] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def read_catalog(
    path: Path, kind: str | None, encoding: str, columns: Mapping[str, str], date_order: str | None
) -> Reading:
    if kind and not kind_named(kind):
        raise InvalidError(f"--kind is one of {', '.join(KINDS)}.")
    if date_order not in (None, "day-first", "month-first"):
        raise InvalidError("--date-order is day-first or month-first.")
    found, mapped = Reading(), Mapped(columns)

    def is_known(heading: str) -> bool:
        return bool(meaning_of(heading)) or mapped.has(heading)

    for title, grid in _grids(path, encoding, is_known, found.notes):
        try:
            table = find_table(grid, is_known)
            own, assigned = assign(title, table, mapped, kind and kind_named(kind))
            found.columns += assigned.values()
            _Rows(found, title, table, assigned, date_order).read(own)
        except NoHeaderError:
            found.notes += [f"The sheet {title} has no header that we know."] * bool(grid)
        except ArchiveError as error:
            raise type(error)(
                f"Sheet {title}: {error}" if title else str(error), error.field
            ) from None
    if not found.columns:
        raise NoHeaderError(
            "No header row was found. Say what a heading means with --column HEADING=FIELD. The "
            f"fields are: {', '.join(COLUMNS)}."
        )
    if mapped.unused:
        raise InvalidError(
            f"There is no column '{next(iter(mapped.unused.values()))}' to map.", "column"
        )
    found.lines.sort(key=lambda line: [*REPOSITORIES].index(line.repo.kind))
    return found


def _grids(
    path: Path, encoding: str, is_known: Callable[[str], bool], notes: list[str]
) -> Iterator[tuple[str, Grid]]:
    data = read_file(path)
    if path.suffix.lower() in (".xls", ".ods", ".numbers", ".et"):
        raise ArchiveError("Save the sheet as .xlsx or .csv first.")
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        yield "", csv_grid(data, is_known, encoding)
        return
    from archive.formats.workbooks import hidden_sheets, read_xlsx

    yield from read_xlsx(data).items()
    notes += [f"The sheet {title} is hidden, and left out." for title in hidden_sheets(data)]


class _Rows:
    def __init__(
        self, found: Reading, title: str, table: Table, columns: dict[int, Column], order: Any
    ) -> None:
        self.found, self.table, self.columns, self.order = found, table, columns, order
        self.where = f"Sheet {title}, row" if title else "Row"
        self.labels = {c.meaning: c.label for c in reversed(columns.values())}
        self.orders = {
            index: {dates.order_shown_by(row[index]) for row in table.rows.values() if index in row}
            - {None}
            for index, column in columns.items()
            if column.meaning in DATES
        }

    def read(self, kind: str | None) -> None:
        self._tell_of_table()
        above: dict[int, str] = {}
        for number, row in self.table.rows.items():
            place = f"{self.where} {number}"
            if stray := [index for index in row if not self.columns[index].meaning]:
                if len(stray) < len(row):
                    advice = (
                        f"To go on, use --column {self.columns[stray[0]].key}=extra, or =ignore."
                    )
                    self.found.faults.append(f"{stray_value(number, stray[0])} {advice}")
                else:
                    cell = f"{place}, column {self.columns[stray[0]].letter}"
                    self.found.notes.append(f"{cell} is outside the table, and left out.")
                continue
            is_ours = any(self.columns[index].meaning == "id" for index in row)
            if not is_ours:
                row = {
                    i: above.get(i, c) if re.fullmatch(DITTO, c, re.I) else c
                    for i, c in row.items()
                }
                above = row
            self._line(place, row, kind, is_ours)

    def _tell_of_table(self) -> None:
        notes, columns = self.found.notes, self.columns.values()
        notes += [
            f"{self.where} {n} is no entry, and left out: {text[:60]}"
            for n, text in self.table.left_out
        ]
        if "stamp" not in self.labels and (
            own := [c.own_name for c in columns if c.meaning == EXTRA]
        ):
            notes.append(f"Kept as fields of your own: {', '.join(own)}.")
        around = (*self.table.above, *(text for _, text in self.table.left_out))
        for text in filter(secrecy.suggests_secrecy, around):
            notes.append(
                f"The sheet says '{text[:60]}'. Check that its entries have the right access."
            )

    def _line(self, place: str, row: Mapping[int, str], kind: str | None, is_ours: bool) -> None:
        cells, extra, faults = dict[str, str](), dict[str, str](), self.found.faults
        for index, column in self.columns.items():
            meaning, cell = column.meaning, row.get(index, "")
            if meaning in ("", IGNORE) or cell == WITHHELD:
                continue
            try:
                cell = (
                    cell
                    if is_ours and meaning not in (*DATES, "access")
                    else self._cell(place, index, cell)
                )
            except ValueError as error:
                faults.append(f"{place}, {column.label}: {error}")
                continue
            into, key = (extra, column.own_name) if meaning == EXTRA else (cells, meaning)
            both = [text for text in (into.get(key), cell) if text]
            into[key] = stricter(meaning, both) if both and meaning == "access" else "\n".join(both)
        if stated := cells.pop("kind", ""):
            kind = kind_named(stated)
        if not kind:
            faults.append(
                f"{place}, {self.labels['kind']}: '{stated}' is none of {', '.join(KINDS)}."
            )
            return
        if kind == "movement" and cells.pop("access", "") not in ("", "open"):
            faults.append(f"{place}: a movement has its set's access, and none of its own.")
        if not is_ours and cells.get("access", "") in ("", "open"):
            prose = cells.get("description", ""), cells.get("notes", ""), *extra.values()
            for text in filter(secrecy.suggests_secrecy, prose):
                self.found.notes.append(
                    f"{place} says '{text[:60]}', and sets no access. Check it."
                )
        if kind == "clip" and not (cells.get("name") or cells.get("file")):
            marks = (
                v for k, v in extra.items() if re.fullmatch(SHELF_MARK, heading_key(simplified(k)))
            )
            cells["name"] = next(filter(None, marks), "")
        if (
            not is_ours
            and not any(cells.values())
            and all(v.isdecimal() for v in extra.values() if v)
        ):
            return  # a form's row that has only its number
        self.found.lines.append(Line(REPOSITORIES[kind], cells, extra, place, self.labels))

    def _cell(self, place: str, index: int, cell: str) -> str:
        """As the field's own parser will take it."""
        column, word = self.columns[index], simplified(cell).lower()
        meaning = column.meaning
        no_value = BLANK if meaning in DATES else f"{BLANK}|{NOT_KNOWN}"
        no_value += {"consent_until": f"|{NO_END}", "died_on": f"|{LIVING}"}.get(meaning, "")
        if not cell or (meaning in TYPED and re.fullmatch(no_value, word)):
            return ""
        if meaning == "access":
            if level := secrecy.access_from(column.heading, cell):
                return level
            if re.fullmatch(BLANK, word):
                return ""
            raise ValueError(
                f"this column may say who can see it, and '{cell[:40]}' is not open, internal or "
                f"restricted. If it says no such thing, use --column {column.key}=extra."
            )
        if meaning not in DATES:
            return cell
        if re.fullmatch(r"\d{4}\.1", word):
            self.found.notes.append(
                f"{place}, {column.label}: {cell} is read as January. October is {cell}0."
            )
        shown = self.orders[index]
        order = self.order or (next(iter(shown)) if len(shown) == 1 else None)
        parse = dates.uncertain_date if meaning in UNCERTAIN_DATES else dates.exact_date
        try:
            return parse(cell, order)
        except dates.AmbiguousDateError as error:
            raise ValueError(f"{error}, or use --date-order.") from None
        except ValueError as error:
            raise ValueError(f"it is '{cell[:40]}', but {error}.") from None
