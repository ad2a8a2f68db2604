"""The catalogue as rows of a spreadsheet: the columns, and writing and reading them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.errors import ArchiveError, InvalidError
from archive.formats.sheets import NoHeaderError, Sheet, read_csv, sheet_of, write_csv
from archive.models.catalogue import DanceSetRow, EntryRow, MovementRow
from archive.store.access import restrictions
from archive.store.access.restrictions import closed_entries
from archive.store.catalog.clips import Clips
from archive.store.catalog.dance_sets import DanceSets
from archive.store.catalog.entries import PERSONAL_DETAILS
from archive.store.catalog.movements import Movements
from archive.store.catalog.performers import Performers
from archive.store.catalog.repository import AnyRepository, unstated
from archive.store.db.clearance import clearance
from archive.store.db.content import canonical, digest_of
from archive.store.db.files import read_file

REPOSITORIES: dict[str, AnyRepository] = {
    s.kind: s for s in (DanceSets, Performers, Movements, Clips)
}
"""In the order that they can be added in."""
KINDS = {
    "set": ("sets", "dance set", "dance sets", "舞蹈", "舞种", "舞集"),
    "performer": ("performers", "表演者", "舞者"),
    "movement": ("movements", "动作"),
    "clip": ("clips", "片段"),
}
WITHHELD = "(withheld)"
"""In a cell whose value was left out. An empty cell would clear the field when it comes back."""
FILE_COLUMNS = ("file", "unit", "up", "fps", "take", "root", "origin")
COLUMNS = {
    "kind": ("类型", "类别"),
    "name": ("title", "名称", "名字", "姓名", "标题"),
    "set": ("dance", "dance set", "舞蹈", "舞种", "舞集", "舞蹈名称"),
    "movement": ("动作", "动作名称"),
    "performer": ("dancer", "表演者", "舞者", "演员"),
    "description": ("描述", "说明", "简介", "备注"),
    "name_zh": ("chinese name", "中文名", "中文名称"),
    "name_pinyin": ("pinyin", "拼音"),
    "name_en": ("english name", "英文名", "英文名称"),
    "variants": ("other names", "别名", "别称"),
    "region": ("地区", "流传地区"),
    "community": ("社区", "传承群体"),
    "heritage_level": ("非遗级别", "级别"),
    "heritage_code": ("非遗编号", "项目编号"),
    "heritage_year": ("入选年份", "公布年份"),
    "sources": ("来源", "资料来源"),
    "group": ("分组", "组", "套"),
    "position": ("order", "顺序"),
    "reference": ("参考版本",),
    "sex": ("gender", "性别"),
    "height_m": ("height", "height cm", "身高", "身高 m", "身高 cm", "身高 米", "身高 厘米"),
    "mass_kg": ("mass", "weight", "weight kg", "体重", "体重 kg", "体重 公斤"),
    "inheritor_status": ("传承人级别", "传承人身份"),
    "teacher": ("师承", "老师"),
    "consent_scope": ("授权范围",),
    "consent_date": ("授权日期",),
    "consent_evidence": ("授权凭证", "授权证明"),
    "consent_until": ("consent end", "consent ends", "授权截止", "授权截止日期", "授权期限"),
    "captured_on": ("date", "capture date", "日期", "采集日期", "拍摄日期"),
    "place": ("地点", "采集地点"),
    "capture_system": ("system", "采集系统", "采集设备"),
    "rights_holder": ("权利人", "版权所有者"),
    "credit": ("署名",),
    "licence": ("license", "许可", "许可协议"),
    "access": ("access level", "访问级别", "访问权限"),
    "embargo_until": ("embargo", "保密期限", "保密至", "禁用期限"),
    "tags": ("tag", "keywords", "标签", "关键词"),
    "notes": ("span notes", "时段注释"),
    "retired": ("停用",),
    "file": ("file name", "path", "文件", "文件名", "路径"),
    "unit": ("单位",),
    "up": ("up axis", "向上轴"),
    "fps": ("frame rate", "帧率"),
    "take": (),
    "root": (),
    "origin": (),
    "id": (),
    "stamp": (),
}


@dataclass(frozen=True)
class Line:
    """One row of a sheet."""

    repo: AnyRepository
    cells: dict[str, str]
    row: str
    sheet: Sheet

    def place(self, column: str | None = None) -> str:
        heading = self.sheet.headings.get(column or "")
        return f"{self.row}, {heading}" if heading else self.row


def cells_of(repo: AnyRepository, session: Session, row: EntryRow) -> dict[str, Any]:
    """An entry as a sheet shows it. A movement's reference is a version, and so stays out."""

    def cell(name: str, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return ("\n" if name == "notes" else ", ").join(value)
        return "yes" if value is True else value or ""

    return {k: cell(k, v) for k, v in repo.read(session, row).items() if k != "reference"}


def stamp_of(repo: AnyRepository, cells: dict[str, Any]) -> str:
    """Tells whether an entry has changed since a sheet was written. The letter keeps it text."""
    later = unstated(repo.table)
    stated = {k: cell for k, cell in cells.items() if k not in later or cell != (later[k] or "")}
    return "s" + digest_of(canonical(stated))[:10]


def withheld(repo: AnyRepository, cells: dict[str, Any]) -> dict[str, Any]:
    return cells | dict.fromkeys(PERSONAL_DETAILS, WITHHELD) if repo is Performers else cells


class Written(NamedTuple):
    data: bytes
    ids: list[UUID]
    left_out: int
    """Entries that are restricted."""
    withheld: int
    """Performers who are there without their personal details."""


def write_catalog(session: Session, suffix: str, has_reason: bool) -> Written:
    """A workbook has a sheet for each kind of entry, and a CSV file a column that names it."""
    entries: dict[str, list[dict[str, Any]]] = {}
    personal, ids = has_reason and clearance(session).personal, list[UUID]()
    left_out = sum(count for kind, count in closed_entries(session).items() if kind in REPOSITORIES)
    for kind, repo in REPOSITORIES.items():
        query = select(repo.table).where(~repo.table.withdrawn)
        if repo is Movements:
            query = query.join(DanceSetRow).order_by(DanceSetRow.name, MovementRow.position)
        rows = repo.rows(session, query.order_by(repo.table.name))
        levels, entries[kind] = restrictions.in_force(session, [row.id for row in rows]), []
        for row in rows:
            if levels[row.id] == "restricted" and not has_reason:
                left_out += 1
                continue
            cells = cells_of(repo, session, row)
            cells = cells if personal else withheld(repo, cells)
            own = {"kind": kind, "id": str(row.id), "stamp": stamp_of(repo, cells)}
            entries[kind].append(
                cells | own | {"access": levels[row.id]} if "access" in cells else cells | own
            )
            ids.append(row.id)

    def table(kinds: list[str]) -> list[list[Any]]:
        fields = {name for kind in kinds for name in REPOSITORIES[kind].fields.model_fields}
        own = (fields - {"reference"}) | {"id", "stamp", *["kind"] * (len(kinds) > 1)}
        header = [column for column in COLUMNS if column in own]
        return [header, *([e.get(c, "") for c in header] for kind in kinds for e in entries[kind])]

    counts = ids, left_out, 0 if personal else len(entries["performer"])
    if suffix.lower() == ".csv":
        return Written(write_csv(table([*REPOSITORIES])), *counts)
    if suffix.lower() != ".xlsx":
        raise ArchiveError("The file's suffix picks the format. Use .csv or .xlsx.")
    from archive.formats.workbooks import write_xlsx

    return Written(write_xlsx({f"{kind}s": table([kind]) for kind in REPOSITORIES}), *counts)


def kind_named(word: str) -> str | None:
    return next((k for k, others in KINDS.items() if word.strip().lower() in (k, *others)), None)


def read_catalog(path: Path, kind: str | None, encoding: str) -> tuple[list[Line], list[str]]:
    """The rows in the order that they can be added in, and notes on what was passed over."""
    if kind and not kind_named(kind):
        raise InvalidError(f"--kind is one of {', '.join(KINDS)}.")
    lines, notes = [], list[str]()
    for title, sheet in _sheets(path, encoding, notes):
        where = f"Sheet {title}, row" if title else "Row"
        notes += [f"The column '{heading}' is unknown, and left out." for heading in sheet.ignored]
        for row in sheet.rows:
            cells = {column: cell for column, cell in row.cells.items() if cell != WITHHELD}
            place = f"{where} {row.number}"
            stated = cells.pop("kind", "")
            own = kind_named(stated or kind or "") or kind_named(title) or _kind_by_columns(sheet)
            if stated and not kind_named(stated):
                raise ArchiveError(
                    f"{place}, {sheet.headings['kind']}: '{stated}' is none of {', '.join(KINDS)}."
                )
            lines.append(Line(REPOSITORIES[own], cells, place, sheet))
    return sorted(lines, key=lambda line: [*REPOSITORIES].index(line.repo.kind)), notes


def _kind_by_columns(sheet: Sheet) -> str:
    def fit(kind: str) -> int:
        own = {
            *[kind] * ("name" not in sheet.headings),
            *REPOSITORIES[kind].fields.model_fields,
            *FILE_COLUMNS * (kind == "clip"),
        }
        return len(own & sheet.headings.keys())

    best = [kind for kind in REPOSITORIES if fit(kind) == max(map(fit, REPOSITORIES))]
    named = [kind for kind in best if kind in sheet.headings and "name" not in sheet.headings]
    if len(best) > 1 and not named:
        raise ArchiveError(f"The rows could be {'s or '.join(best)}s. Say which with --kind.")
    return (named or best)[0]


def _sheets(path: Path, encoding: str, notes: list[str]) -> Iterator[tuple[str, Sheet]]:
    data = read_file(path)
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise ArchiveError("Save the sheet as .xlsx or .csv first.")
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        yield "", read_csv(data, COLUMNS, encoding)
        return
    from archive.formats.workbooks import read_xlsx

    for title, table in read_xlsx(data).items():
        try:
            yield title, sheet_of(table, COLUMNS)
        except NoHeaderError:
            notes += [f"The sheet {title} has no header that we know."] * any(map(any, table))
        except ArchiveError as error:
            raise ArchiveError(f"Sheet {title}: {error}") from None
