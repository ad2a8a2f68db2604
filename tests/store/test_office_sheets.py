"""Sheets as an office keeps them. All the people in them are placeholders."""

import shutil
import unicodedata
from pathlib import Path

import openpyxl
import pytest

from archive import Archive, ArchiveError
from archive.store.ingest.sheets.secrecy import access_from
from tests.motions import CLEAN
from tests.store.test_sheets import entries

AWKWARD = Path(__file__).parents[1] / "data/awkward"
RIGHT = {
    "october.xlsx": ("performers", [{"consent_date": "2019-10"}]),
    "year-only.xlsx": ("performers", [{"consent_date": "2006"}]),
    "chinese-excel-date.xlsx": ("performers", [{"consent_date": "2006-05-01"}]),
    "bold-last-row.xlsx": ("performers", [{}]),
    "far-cell.xlsx": ("performers", [{}]),
    "fenced.csv": ("performers", [{"name": "Performer A", "height_m": 1.59}]),
    "two-performers.csv": (
        "clips",
        [{"set": "Yuhang rolling lantern", "performers": ("表演者甲", "表演者乙")}],
    ),
    "secrecy.csv": (
        "clips",
        [{"name": "录像二", "access": "open"}, {"name": "录像一", "access": "restricted"}],
    ),
    "restricted-question.csv": (
        "clips",
        [
            {
                "access": "restricted",
                "captured_on": "2019-05-20",
                "extra": {"Accession no": "2019.4.1"},
            }
        ],
    ),
    "uncertain-dates.csv": (
        "clips",
        [{"captured_on": d} for d in ("1985~", "198X", "XXXX", "1985/1987")],
    ),
    "day-first.csv": ("clips", [{"captured_on": "2019-05-21"}, {"captured_on": "2020-11-03"}]),
    "category.csv": ("clips", [{"extra": {"类别": "传统舞蹈"}, "captured_on": "2019-05"}]),
    "prose-notes.csv": ("clips", [{"notes": ("The tape is mouldy",), "description": "A tape"}]),
    "near-duplicates.csv": ("clips", [{"set": "Fan Dance", "performers": ("Performer A",)}] * 3),
    "register.xlsx": (
        "performers",
        [
            {
                "name": "表演者丙",
                "teachers": ("表演者甲",),
                "born_on": "XXXX",
                "consent_date": "XXXX",
            },
            {
                "name": "表演者甲",
                "extra": {"序号": "1", "单位": "某馆", "备注": "备注一"},
                "inheritor_status": "国家级",
            },
            {"name": "表演者乙", "teachers": ("表演者甲",), "born_on": "1975-11", "height_m": 1.59},
        ],
    ),
}


@pytest.fixture
def office(sqlite_places):
    with Archive(sqlite_places.new()) as archive:
        yield archive


def read(archive, text, **how):
    Path("a.csv").write_text(text, "utf-8")
    return archive.catalog.import_file("a.csv", **how)


@pytest.mark.parametrize("name", RIGHT)
def test_an_awkward_sheet_gives_its_right_result(office, name):
    done, (kind, wanted) = office.catalog.import_file(AWKWARD / name), RIGHT[name]
    for entry, fields in zip(getattr(office, kind).list(), wanted, strict=True):
        assert {key: getattr(entry, key) for key in fields} == fields
    assert len(office.sets.list()) == 1 + (name == "near-duplicates.csv")
    left_out = {"register.xlsx": 2, "far-cell.xlsx": 1, "fenced.csv": 1}.get(name, 0)
    assert sum("left out" in note for note in done.notes) == left_out
    assert office.catalog.import_file(AWKWARD / name).changes == ()


@pytest.mark.parametrize(
    ("heading", "cell", "level"),
    [
        ("是否公开", "否", "restricted"),
        ("可否對外", "是", "open"),
        ("Public?", "N", "restricted"),
        ("是否涉密", "√", "restricted"),
        ("Not public", "yes", "restricted"),
        ("密级", "无", "open"),
        ("Internal only", "TRUE", "internal"),
        ("Status", "Confidential", "restricted"),
        ("是否涉密", "×", "open"),
        ("Secret?", "×", None),
        ("是否同意公开", "不同意", "restricted"),
        ("可否发布", "可以", "open"),
        ("利用范围", "控制使用", "restricted"),
        ("Consent given?", "no", "restricted"),
        ("Độ mật", "Tối mật", "restricted"),
        ("Công khai", "không", "restricted"),
        ("Never publish", "yes", None),
        ("Unrestricted", "yes", None),
        ("Access", "yes", None),
        ("Sacred", "men only", None),
    ],
)
def test_a_column_about_secrecy_is_read_with_its_heading(heading, cell, level):
    assert access_from(heading, cell) == level


@pytest.mark.parametrize(
    "column", ["Access conditions\nx,A,ask the elders", "状态\nx,A,保密\ny,A,已归档"]
)
def test_a_column_that_may_mean_secrecy_stops_the_import_until_it_is_mapped(office, column):
    with pytest.raises(ArchiveError, match=r"column C.*'column' C=extra"):
        read(office, f"name,performer,{column}")
    read(office, f"name,performer,{column}", columns={"C": "extra"})
    assert [*office.clips.get("x").extra] == [column.partition("\n")[0]]


def test_the_strictest_of_several_columns_holds_and_prose_is_warned_of(office):
    done = read(
        office, "title,performer,access,Sacred?,remarks\nx,A,open,yes,\ny,A,,,Do not publish"
    )
    assert office.clips.get("x").access == "restricted" and "Row 3 says 'Do not" in done.notes[0]


def test_columns_are_mapped_and_ignored(shell):
    Path("a.csv").write_text("Tape,Who,When,Price\nx,A,3/4/2006,5\n")
    mapping = [
        f"--column={pair}" for pair in ("tape=name", "B=performer", "When=date", "Price=ignore")
    ]
    assert "--date-order" in shell("catalog", "import", "a.csv", *mapping, status=1).stderr
    assert (
        "no column 'Cost'"
        in shell("catalog", "import", "a.csv", *mapping, "--column=Cost=extra", status=2).stderr
    )
    shell("catalog", "import", "a.csv", *mapping, "--date-order=month-first", "--yes")
    clip = shell.json("clip", "show", "x")["clip"]
    assert (clip["performer"], clip["captured_on"], clip["extra"]) == ("A", "2006-03-04", {})


@pytest.mark.parametrize(
    ("cell", "people"),
    [
        ("舞者甲，舞者乙", 2),
        ("舞者甲 舞者乙等", 2),
        ("Dancer A & Dancer B", 2),
        ('"Dancer A, Dancer B"', 2),
        ('"Dancer, A"', 1),
        ("甲 乙", 1),
        ("舞者甲（领舞，主跳）", 1),
        ("Dancer A và Dancer B", 2),
        ("村民", 0),
        ("不详", 0),
    ],
)
def test_several_performers_in_a_cell(office, cell, people):
    read(office, f"name,performer\nx,{cell}")
    assert len(office.clips.get("x").performers) == len(office.performers.list()) == people


def test_rows_that_only_look_like_footers_are_entries(office):
    read(office, "name,performer,place\nTotal eclipse,A,here\nTotal,A,there\nTotal,2,")
    assert [clip.name for clip in office.clips.list()] == ["Total", "Total eclipse"]


def workbook(name, rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row.split("|"))
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(name)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.slow
def test_an_office_brings_in_its_three_lists(archive, places, suffix):
    Path("带子").mkdir()
    for name in ("带子/001.MP4", "带子/001.jpg", "乙.png"):
        Path(name).write_text(name)
    shutil.copy(CLEAN, unicodedata.normalize("NFD", "Đăng Hoà.bvh"))
    register = [
        "传承人名册",
        "序号|姓 名|English name|基本情况||師承|所属团体|单位|照片",
        "|||性别|出生年月||||",
        "1|表演者乙|Performer B|女|约1950年|表演者甲（父）|甲队|某校|乙.png",
        "2|表演者甲|Performer A|男|1920年代|家传|同上|某馆|无",
        "3",
        "制表：某某",
    ]
    workbook(
        "register.xlsx",
        register,
        ["A2:A3", "B2:B3", "C2:C3", "D2:E2", *(f"{c}2:{c}3" for c in "FGHI")],
    )
    Path("tapes.csv").write_text(
        "录像带目录;;;;;;\r\n\r\n"
        "编号;标题;项目名称;动作;表演者;拍摄年代;是否公开;文件\r\n"
        "V-1;春节表演;餘杭滾燈;旭日东升;表演者甲 表演者乙;上世纪八十年代;是;"
        "带子\\001.mp4、带子/001.jpg\r\n"
        "V-2;春节表演;〃;荷花争放;performer b;不详;否;\r\n合计;2盘\r\n",
        "utf-8",
    )
    Path("captures.tsv").write_text(
        "File\tDance\tMovement\tDancer\tDate recorded\tNotes\tStudio ref\n"
        'Đăng Hoà.bvh\tyuhang gundeng\t金猴戏桃\tbiaoyanzhe jia\t21/05/2019\t"a\rb"\t=7\n',
        "utf-8",
    )
    for name in ("register.xlsx", "tapes.csv", "captures.tsv"):
        archive.catalog.import_file(name)
        assert archive.catalog.import_file(name).changes == ()

    def found(query):
        return [(c.name, c.media) for c in archive.clips.search(query, without_motion=True)]

    assert [p.name for p in archive.performers.list()] == ["表演者甲", "表演者乙"]
    pupil = archive.performers.get("表演者乙")
    assert (pupil.teachers, pupil.born_on, pupil.sex) == (("表演者甲",), "1950~", "female")
    assert found("表演者甲") == [("春节表演", ("video", "photo")), ("Đăng Hoà", ())]
    assert (
        found("荷花争放 access:restricted v-2") == [("春节表演-2", ())]
        and len(found("余杭滚灯")) == 3
    )
    assert archive.attachments.get("乙.png").performer == "表演者乙"
    archive.clips.update(
        "Đăng Hoà", description="a\r\nb\xa0c\uffff_x0012_", extra={"id": "7", "密级": "无"}
    )
    archive.catalog.export(f"all{suffix}", reason="A test")
    archive.catalog.export(f"open{suffix}")
    for name in ("all", "open"):
        assert archive.catalog.import_file(name + suffix).changes == ()
    archive.clips.update("Đăng Hoà", description="a\rb\uffff_x0012_")
    archive.catalog.export(f"all{suffix}", reason="A test", force=True)
    with Archive(places.new()) as other:
        other.catalog.import_file(f"all{suffix}")
        assert entries(other) == entries(archive)
    assert archive.audit.verify().faults == ()
