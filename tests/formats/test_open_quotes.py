"""A stray quotation mark is named, and never joins rows."""

from pathlib import Path

import pytest

from archive.errors import ArchiveError
from archive.office.sheets import read_csv, write_csv

STRAY = Path(__file__).parents[1] / "data" / "awkward" / "stray-quote.csv"
COLUMNS = {"name": (), "description": (), "access": ()}


def descriptions(rows, separator=",", line_end="\n"):
    text = f"name,description,access\n{rows}".replace(",", separator).replace("\n", line_end)
    return [row.cells["description"] for row in read_csv(text.encode(), COLUMNS).rows]


def test_a_sheet_with_an_open_quote_imports_nothing(archive):
    with pytest.raises(ArchiveError, match="Line 2 has a cell that starts with a quotation mark"):
        archive.catalog.import_file(STRAY)
    assert not archive.clips.list()


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("rows", "line"),
    [
        ('a,"reel,open\nb,rite,restricted\n', 2),
        ('a, "reel,open\nb,7" reel,open\n', 2),
        ('a,"reel,open\nb,rite,restricted\nc,reel of 7",open\n', 2),
        ('a,"reel,open\nb,"a rite",restricted\n', 2),
        ('a,reel,open\nb,",restricted\nc,",open\n', 3),
        ('a,"two\nlines",open\nb,reel,"open', 4),
        ('a,"reel,7" open\n', 2),
    ],
)
def test_an_open_quote_is_named_by_its_line(rows, line, separator, line_end):
    with pytest.raises(ArchiveError, match=f"Line {line} has a cell"):
        descriptions(rows, separator, line_end)


def test_an_open_quote_is_named_above_more_text_than_a_cell_may_hold():
    with pytest.raises(ArchiveError, match="Line 2 has a cell"):
        descriptions('a,"reel,open\n' + "b,rite,restricted\n" * 10_000)


@pytest.mark.parametrize(
    ("cell", "read"),
    [
        ('7" reel', '7" reel'),
        ('reel of 7"', 'reel of 7"'),
        ('"7"" reel"', '7" reel'),
        ('"two\nlines" ', "two\nlines"),
        ('"drum, gong\nfan, lantern"', "drum, gong\nfan, lantern"),
        ('"counts\n1,2,3\n"', "counts\n1,2,3"),
        ('""', ""),
    ],
)
def test_inch_marks_and_cells_of_several_lines_are_read(cell, read):
    assert descriptions(f'a,{cell},open\nb,12" reel,open\n') == [read, '12" reel']


def test_quotation_marks_that_we_write_come_back():
    cells = ['"', '"open', 'a",b\n"c', '7" reel\n12" reel']
    data = write_csv([[*COLUMNS], *(["a", cell, "open"] for cell in cells)])
    assert [row.cells["description"] for row in read_csv(data, COLUMNS).rows] == cells
