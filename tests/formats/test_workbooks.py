import io
import tracemalloc
import zipfile
from datetime import date, datetime
from pathlib import Path

import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from openpyxl.utils.datetime import MAC_EPOCH

from archive import ArchiveError
from archive.office.workbooks import hidden_sheets, read_xlsx, write_xlsx

AWKWARD = Path(__file__).parents[1] / "data" / "awkward"
MAY_DAY = 38838  # of 2006
NUMBERS = [
    (2019.1, "0.00", "2019.10"),
    (2019.1, "0.00_ ", "2019.10"),
    (2019.1, "General", "2019.1"),
    (0.1 + 0.2, "General", "0.3"),
    (0.00001, "General", "0.00001"),
    (330106199001011, "General", "330106199001011"),
    (7, "@", "7"),
    (7, "0000", "0007"),
    (12345, "000", "12345"),
    (7, '"YH-"000', "YH-007"),
    (57188123456, r"0000\-00000000", "0571-88123456"),
    (0.125, "0.00%", "12.50%"),
    (-1234567.5, "#,##0.00", "-1,234,567.50"),
    (123, "#,##0", "123"),
    (1500, '0.0,"k"', "1.5k"),
    (0.5, "#.##", ".5"),
    (58, '0.0" kg"', "58.0 kg"),
    (165, "0 cm", "165 cm"),
    (1985, 'General"年"', "1985年"),
    (5, '"第"0"代;"', "第5代;"),
    (5, "[$¥-804]0.00", "¥5.00"),
    (-5, "0;[Red](0)", "(5)"),
    (-5, r"0.0_ ;[Red]\-0.0\ ", "-5.0"),
    (-5, "0;@", "-5"),
    (0, '0;-0;"无"', "无"),
    (0, "0;-0;;@", None),
    (2, '[=1]"男";[=2]"女";General', "女"),
    (-3, '[=1]"男";[=2]"女";General', "-3"),
    (12000, "0.00E+00", "1.20E+04"),
    (0.012, "##0.0E+0", "12.0E-3"),
    (1.5, "# ?/?", "1 1/2"),
    (1 / 3, "# ??/??", "1/3"),
    (0.75, "?/8", "6/8"),
    (True, "General", "TRUE"),
    (False, "0", "FALSE"),
    ("007", "0.00", "007"),
    ("甲", '@"组"', "甲组"),
    ("甲", '0;0;0;"<"@">"', "<甲>"),
]
KEPT_WHOLE = [
    (1.655, "0.0", "1.655"),
    (58.4, '0" kg"', "58.4 kg"),
    (0.12345, "0%", "12.345%"),
    (12345, "0.0E+00", "1.2345E+04"),
    (0.123, "# ?/?", "0.123"),
    (5, ";;;", "5"),
    (1985, "[DBNum1][$-804]General", "1985"),
]
DATES = [
    (MAY_DAY + 19, "yyyy", "2006"),
    (MAY_DAY + 19, "mmm-yy", "2006-05"),
    (MAY_DAY, 'yyyy"年"m"月";@', "2006-05"),
    (MAY_DAY, 'yyyy" (day unknown)"', "2006"),
    (MAY_DAY, "DD/MM/YYYY", "2006-05-01"),
    (MAY_DAY, "yyyy.mm.dd", "2006-05-01"),
    (MAY_DAY, r"[$-F800]dddd\,\ mmmm\ dd\,\ yyyy", "2006-05-01"),
    (MAY_DAY, '[DBNum1][$-804]yyyy"年"m"月"d"日"', "2006-05-01"),
    (MAY_DAY, "[$-404]e/m/d", "2006-05-01"),
    (MAY_DAY + 0.9, "yyyy-mm-dd", "2006-05-01"),
    (MAY_DAY, "yyyy-mm-dd h:mm:ss", "2006-05-01"),
    (datetime(2006, 5, 1, 14, 30, 40), "m/d/yy h:mm AM/PM", "2006-05-01T14:30"),
    (MAY_DAY + 0.75, "h:mm:ss", "18:00:00"),
    (205.25 / 86400, "mm:ss.00", "03:25.25"),
    (3805 / 86400, "mm:ss", "01:03:25"),
    (3805 / 86400, "[mm]:ss", "63:25"),
    (1.5, "[h]:mm", "36:00"),
    (59, "yyyy-mm-dd", "1900-02-28"),
    (61, "yyyy-mm-dd", "1900-03-01"),
    (date(1895, 3, 2), "yyyy-mm-dd", "1895-03-02"),
]


def saved(book):
    book.save(out := io.BytesIO())
    return out.getvalue()


def shown(value, code, **settings):
    book = openpyxl.Workbook()
    for name, setting in settings.items():
        setattr(book, name, setting)
    book.active.cell(1, 1, value).number_format = code
    return read_xlsx(saved(book))["Sheet"].get(1, {}).get(0)


def by_hand(rows, after="", strings="", format_id=0):
    """A workbook with this XML in it, in the strict namespace."""
    space = 'xmlns="http://purl.oclc.org/ooxml/spreadsheetml/main"'
    kinds = "http://purl.oclc.org/ooxml/officeDocument/relationships"

    def links(**targets):
        each = (
            f'<Relationship Id="{k}" Type="{kinds}/{k}" Target="{t}"/>' for k, t in targets.items()
        )
        return f"<Relationships>{''.join(each)}</Relationships>"

    parts = {
        "_rels/.rels": links(officeDocument="xl/book.xml"),
        "xl/_rels/book.xml.rels": links(worksheet="a.xml", sharedStrings="/b.xml", styles="c.xml"),
        "xl/book.xml": f'<workbook {space} xmlns:r="{kinds}"><sheets>'
        '<sheet name="S" r:id="worksheet"/></sheets></workbook>',
        "xl/a.xml": f'<worksheet {space}><dimension ref="A1:XFD1048576"/>'
        f"<sheetData>{rows}</sheetData>{after}</worksheet>",
        "b.xml": f"<sst {space}>{strings}</sst>",
        "xl/c.xml": f"<styleSheet {space}>"
        f'<cellXfs><xf numFmtId="{format_id}"/></cellXfs></styleSheet>',
    }
    with zipfile.ZipFile(out := io.BytesIO(), "w") as package:
        for name, xml in parts.items():
            package.writestr(name, xml)
    return out.getvalue()


def rows_of(*places):
    return "".join(f'<row><c r="{place}" t="str"><v>{place}</v></c></row>' for place in places)


def merges(*ranges):
    return "<mergeCells>" + "".join(f'<mergeCell ref="{r}"/>' for r in ranges) + "</mergeCells>"


@pytest.mark.parametrize(("value", "code", "text"), NUMBERS + KEPT_WHOLE + DATES)
def test_a_cell_reads_as_it_shows_with_no_digit_lost(value, code, text):
    assert shown(value, code) == text


@pytest.mark.parametrize("settings", [{"epoch": MAC_EPOCH}, {"iso_dates": True}])
def test_other_ways_to_store_a_date(settings):
    assert shown(date(2006, 5, 20), "d/m/yy", **settings) == "2006-05-20"
    assert shown(date(2006, 5, 20), "yyyy", **settings) == "2006"


@pytest.mark.parametrize(
    ("ids", "text"),
    [
        ((27, 36, 50, 52, 57), "2006-05"),
        ((14, 28, 29, 30, 31, 51, 53, 54, 58), "2006-05-01"),
        ((32, 34, 55), "18:00"),
        ((33, 35, 56), "18:00:00"),
    ],
)
def test_built_in_dates(ids, text):
    for id in ids:
        data = by_hand(f"<row><c><v>{MAY_DAY}.75</v></c></row>", format_id=id)
        assert read_xlsx(data) == {"S": {1: {0: text}}}


@pytest.mark.parametrize(
    ("name", "text"),
    [("october", "2019.10"), ("year-only", "2006"), ("chinese-excel-date", "2006-05-01")],
)
def test_awkward_dates(name, text):
    (cells,) = read_xlsx((AWKWARD / f"{name}.xlsx").read_bytes()).values()
    assert cells[2][2] == text


def test_only_cells_with_content_cost_memory():
    vast = by_hand(rows_of("A1", "XFD9", "XFD1048576"), merges("A1:XFC1048576"))
    files = [(AWKWARD / f"{name}.xlsx").read_bytes() for name in ("bold-last-row", "far-cell")]
    tracemalloc.start()
    (bold,), (far,), (merged,) = (read_xlsx(data).values() for data in (*files, vast))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**21
    assert [*bold] == [1, 2]
    assert [*far] == [1, 2, 2**20] and far[2**20] == {16383: "."}
    assert merged == {
        1: {0: "A1"},
        9: {0: "A1", 16383: "XFD9"},
        2**20: {0: "A1", 16383: "XFD1048576"},
    }


def test_merged_cells_stand_in_their_first_column_beside_other_content():
    rows = rows_of("C5", "A1", "B1", "A2", "B2", "C2", "A3", "C4")
    cells = read_xlsx(by_hand(rows, merges("A1:C1", "A2:A5", "B2:B4")))["S"]
    assert [(number, [*row.items()]) for number, row in cells.items()] == [
        (1, [(0, "A1")]),
        (2, [(0, "A2"), (1, "B2"), (2, "C2")]),
        (4, [(0, "A2"), (1, "B2"), (2, "C4")]),
        (5, [(0, "A2"), (2, "C5")]),
    ]


def test_rich_text_escapes_formulas_and_long_numbers():
    strings = (
        "<si><r><rPr><b/></rPr><t>滚</t></r><r><t>灯</t></r><rPh><t>gun deng</t></rPh></si>"
        "<si><t>_x005F_x0012_ x005F_ a_x000d_b _xD840__xDC00_</t></si>"
    )
    row = (
        '<row><c t="s"><v>0</v></c><c t="s"><v>1</v></c><c t="str"><f>""</f><v/></c>'
        "<c><f>1+1</f><v>2</v></c><c><v>330106199001011234</v></c>"
        "<c><v>3.3010619900101101E+17</v></c></row>"
    )
    assert read_xlsx(by_hand(row, strings=strings))["S"][1] == {
        0: "滚灯",
        1: "_x0012_ x005F_ a\rb \U00020000",
        3: "2",
        4: "330106199001011234",
        5: "330106199001011000",
    }


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ('<c r="B3"><f>1+1</f><v/></c>', "Sheet S, cell B3: this formula has no value"),
        ('<c t="e"><v>#REF!</v></c>', "cell A1: it shows the error #REF!"),
        ("<c><v>20060501</v></c>", "cell A1: 20060501 has the format of a date"),
        ('<c t="s"><v>9</v></c>', "not a whole"),
        ("<c>", "not a whole"),
    ],
)
def test_a_bad_cell_is_refused(cell, cause):
    with pytest.raises(ArchiveError, match=cause):
        read_xlsx(by_hand(f"<row>{cell}</row>", format_id=14))


def test_a_cut_file_is_refused():
    with pytest.raises(ArchiveError, match="not a whole"):
        read_xlsx(by_hand("")[:-40])


def test_hidden_sheets_with_content_are_named():
    book = openpyxl.Workbook()
    for title, state in (("a", "hidden"), ("b", "veryHidden"), ("empty", "hidden")):
        book.create_sheet(title).sheet_state = state
    book["a"]["A1"], book["b"]["C9"], book["empty"]["A1"].number_format = "x", 0, "0"
    assert (read_xlsx(saved(book)), hidden_sheets(saved(book))) == ({"Sheet": {}}, ["a", "b"])


PIECES = st.sampled_from(["_", "_x", "0012", "_x005F", "_x000D_", *"\r\n\t \0\x01\uffff\ud800=<&"])


@settings(max_examples=50)
@given(st.lists(st.lists(PIECES | st.characters(codec="utf-8")).map("".join), min_size=1))
@example(
    ["_x0012_", "_x0012\x01", "\ufffe\uffff", "a\rb\r\n", " ", "#N/A", "=1", "007", "x" * 32_767]
)
@pytest.mark.slow
def test_any_text_survives(texts):
    data = write_xlsx({"表": [["heading"], texts]})
    assert read_xlsx(data)["表"].get(2, {}) == {i: text for i, text in enumerate(texts) if text}


@pytest.mark.parametrize("text", ["\r" * 5000, "\U00020000" * 16_384], ids=["escaped", "astral"])
def test_a_text_too_long_as_stored_is_refused(text):
    with pytest.raises(ArchiveError, match="Sheet S, row 2, column B"):
        write_xlsx({"S": [["a", "b"], ["", text]]})
