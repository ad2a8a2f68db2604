"""Headings, cells and layouts that offices use. All the people in them are placeholders."""

from pathlib import Path

import pytest
from sqlalchemy import event
from sqlalchemy.engine import Engine

from archive import Archive, ArchiveError
from archive.store.ingest.sheets.cells import life_span
from archive.store.ingest.sheets.headings import meaning_of
from tests.store.test_office_sheets import read


@pytest.fixture
def office(sqlite_places):
    with Archive(sqlite_places.new()) as archive:
        yield archive


def said(done):
    return " ".join(done.notes)


@pytest.mark.parametrize(
    ("meaning", "headings"),
    {
        "name": "节目名称|錄像帶名稱|Tape title|Họ và tên",
        "performer": "演示人|主要演出人员|Dancer 2|表演者二|Người biểu diễn",
        "captured_on": "摄制年代|演出时间（年/月/日）|Date of recording|Ngày quay",
        "file": "数字化文件|动捕文件名|BVH file",
        "variants": "曾用名/艺名",
        None: "记录人|摄制单位|文件大小|姓名/性别",
    }.items(),
)
def test_headings(meaning, headings):
    assert {meaning_of(heading) for heading in headings.split("|")} == {meaning}


def test_a_life_span_is_a_birth_and_a_death(office):
    cells = (
        "1921—1998",
        "（1921－1998）",
        "1950-",
        "1950至今",
        "?-1998",
        "1975-11",
        "1921-03-1998-05",
    )
    assert [life_span(cell) for cell in cells] == [
        *[("1921", "1998")] * 2,
        *[("1950", "")] * 2,
        ("?", "1998"),
        ("1975-11", ""),
        ("1921-03", "1998-05"),
    ]
    read(office, "姓名,生卒年\n甲,约1921—1998\n乙,1950—健在")
    dates = [(p.born_on, p.died_on) for p in office.performers.list()]
    assert dates == [("1921~", "1998"), ("1950", None)]


def test_a_register_saved_as_csv_with_its_two_header_rows_and_footnotes(office):
    done = read(
        office,
        "序号,姓名,基本情况,,,艺名,是否公开,\n,,性别,身高,去世时间,,是,否\n"
        "1,表演者甲,Ｍ,1米62,健在,老甲（艺名）,,√\n2,表演者乙,nữ,158公分,,同上,√,\n"
        "记录人：某某\n注：1.第一条\n2.第二条\n",
    )
    people = [(p.sex, p.height_m, p.died_on, p.access) for p in office.performers.list()]
    assert people == [("male", 1.62, None, "restricted"), ("female", 1.58, None, "open")]
    assert "老甲" in office.performers.get("表演者甲").variants
    assert said(done).count("is no entry") == 3


def test_a_row_of_units_belongs_to_the_header(office):
    read(office, "姓名,身高,体重\n,(cm),斤\n甲,162,110")
    (person,) = office.performers.list()
    assert (person.height_m, person.mass_kg, person.extra) == (1.62, None, {"体重 (斤)": "110"})


def test_a_vietnamese_register(office):
    read(
        office,
        "STT,Họ và tên,Năm sinh,Thầy dạy\n1,Người Một,khoảng 1930,\n"
        "2,Người Hai,không rõ,Nghệ nhân Người Một\nTổng cộng,2\nNgười lập: X",
    )
    people = [(p.born_on, p.teachers) for p in office.performers.list()]
    assert people == [("XXXX", ("Người Một",)), ("1930~", ())]


def test_words_that_a_link_or_a_date_cannot_hold_are_kept(office):
    office.performers.add("表演者甲"), office.performers.add("表演者乙")
    done = read(
        office,
        "标题,表演者,年代\na,表演者甲（领舞）和表演者乙,1987年春节\nb,表演者甲等3人,14-Mar-21\n"
        "c,村民,\nd,舞者丙和舞者丁,",
    )
    assert [(c.performers, c.captured_on, [*c.extra.values()]) for c in office.clips.list()] == [
        (("表演者甲", "表演者乙"), "1987", ["表演者甲（领舞）和表演者乙", "1987年春节"]),
        (("表演者甲",), "2021-03-14", ["表演者甲等3人"]),
        ((), None, ["村民"]),
        (("舞者丙和舞者丁",), None, []),
    ]
    assert "read as 14-Mar-2021" in said(done) and "'舞者丙和舞者丁' is taken for one" in said(done)
    assert "will not apply" not in said(done)


def test_naming_a_column_lets_in_the_cells_that_stopped_the_import(office):
    sheet = "标题,年代,密级\na,土改时期,问长老"
    with pytest.raises(ArchiveError, match=r"(?s)B=captured_on.*C=access"):
        read(office, sheet)
    read(office, sheet, columns={"B": "captured_on", "C": "access"})
    clip = office.clips.get("a")
    assert (clip.captured_on, clip.access) == (None, "restricted")
    assert clip.extra == {"年代": "土改时期", "密级": "问长老"}


def test_an_old_list_does_not_open_what_was_closed_since(office):
    sheet = "标题,年代,是否公开\na,1990,是\nb,1990,"
    assert "Row 3, column C (是否公开) has no answer" in said(read(office, sheet))
    office.clips.update("a", access="restricted")
    for old in (sheet, "title,year,access\na,1990,open"):
        (held,) = read(office, old).held
        assert (held.name, held.terms) == ("a", {"access": ("restricted", "open")})
        assert office.clips.get("a").access == "restricted"
    assert read(office, sheet, loosen=True).opened == (held,)
    assert office.clips.get("a").access == "open"


def test_an_own_field_with_a_closing_word_comes_back_as_itself(office):
    office.clips.add("a", extra={"Box": "closed"})
    office.catalog.export("all.csv")
    assert office.catalog.import_file("all.csv").changes == ()


def test_shelf_marks_tell_tapes_of_one_title_apart_in_any_order(office):
    read(office, "带号,标题,地点\nV1,灯会,甲村\nV2,灯会,乙村")
    done = read(office, "带号,标题,地点\nV3,灯会,丙村\nV2,灯会,乙村\nV1,灯会,甲村")
    assert [(c.action, c.name) for c in done.changes] == [("add", "灯会-3")]
    assert [c.place for c in office.clips.list()] == ["甲村", "乙村", "丙村"]


def test_people_and_files_under_unknown_headings_are_told_of(office):
    office.performers.add("表演者甲")
    Path("001.mp4").write_text("A video")
    done = read(office, "标题,年代,谁,拷贝\na,1990,表演者甲,001.mp4")
    assert "'谁=performer'" in said(done) and "'拷贝=file'" in said(done)


def test_a_file_may_lack_its_suffix_or_not_be_made_yet(office):
    Path("001.mp4").write_text("A video")
    read(office, "title,file\na,001\nb,未数字化")
    assert [(file.name, file.clip) for file in office.attachments.list()] == [("001.mp4", "a")]


def test_a_long_sheet_shows_progress_and_searches_no_table_for_a_new_name(office):
    statements, steps = [], []

    def note(_connection, _cursor, statement, *_):
        statements.append(statement)

    rows = "".join(f"\n录像{n},舞者{n}" for n in range(10))
    event.listen(Engine, "before_cursor_execute", note)
    try:
        read(
            office, f"标题,表演者{rows}\n录像十,wuzhe 9", progress=lambda *step: steps.append(step)
        )
    finally:
        event.remove(Engine, "before_cursor_execute", note)
    assert office.clips.get("录像十").performers == ("舞者9",)
    assert steps == [(n, 11) for n in range(11)]
    assert 0 < sum("name_keys LIKE" in statement for statement in statements) < 10


def test_one_of_a_thing_is_no_plural(shell):
    Path("a.csv").write_text("name,sex\nA,f")
    assert "1 change; 0 rows change" in shell("catalog", "import", "a.csv", "--yes").stdout
    assert "0 changes; 1 row changes" in shell("catalog", "import", "a.csv").stdout
    assert "of 1 performer." in shell("catalog", "export", "b.csv").stdout
