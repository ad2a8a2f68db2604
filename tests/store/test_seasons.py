"""2019-21 is three years when a person writes it, and spring 2019 when the archive does."""

from pathlib import Path

import pytest

from archive import Archive
from archive.office.dates import exact_date, uncertain_date

SEASONS = {
    "spring 1985": "1985-21",
    "spring 2019": "2019-21",
    "c. winter 1920": "1920-24~",
    "summer 2019?": "2019-22?",
    "spring 2019 to autumn 2019": "2019-21/2019-23",
    "after spring 2019": "2019-21/..",
}


def dates(archive):
    return {clip.name: clip.captured_on for clip in archive.clips.list()}


@pytest.fixture
def seasons(archive):
    for typed in SEASONS:
        archive.clips.add(typed, captured_on=typed)
    archive.performers.add("Lan", born_on="spring 2001")
    return archive


def test_no_code_of_edtf_hides_a_span_of_years():
    for last in range(20, 42):
        assert uncertain_date(f"2019-{last}") == f"2019/20{last}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [("2005/06", "2005-06 for the month, or 2005-2006"), ("1999-00", "no month 00")],
)
def test_years_that_may_be_a_month_are_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        uncertain_date(text)


def test_an_embargo_is_no_span():
    with pytest.raises(ValueError, match="no month 31"):
        exact_date("2030-31")


def test_years_are_a_span_when_typed_searched_for_or_in_a_sheet(archive):
    archive.clips.add("typed", captured_on="2019-21")
    archive.clips.add("within", captured_on="2020")
    Path("tapes.csv").write_text("kind,name,date\nclip,listed,2019-21\n")
    archive.catalog.import_file("tapes.csv")
    assert dates(archive) == {"typed": "2019/2021", "listed": "2019/2021", "within": "2020"}
    assert len(archive.clips.search("date:2019-21", without_motion=True)) == 3


def test_a_life_of_1901_to_24_is_no_winter(archive):
    Path("people.csv").write_text("kind,name,生卒年\nperformer,Lan,1901-24\n")
    archive.catalog.import_file("people.csv")
    lan = archive.performers.get("Lan")
    assert (lan.born_on, lan.died_on) == ("1901", "1924")


def test_a_stored_season_survives_edits(seasons):
    for name in SEASONS:
        seasons.clips.update(name, description="A tape")
        seasons.clips.update(name, captured_on=seasons.clips.get(name).captured_on)
    assert dates(seasons) == SEASONS
    assert seasons.performers.update("Lan", sex="female").born_on == "2001-21"


def test_a_stored_season_survives_the_merge_of_a_duplicate(seasons):
    seasons.performers.add("Lan again")
    seasons.duplicates.merge("performer", "Lan again", "Lan")
    assert [each.born_on for each in seasons.performers.list()] == ["2001-21"]


@pytest.mark.parametrize("sheet", ["all.csv", "all.xlsx"])
def test_a_stored_season_comes_back_through_a_sheet(seasons, places, sheet):
    seasons.catalog.export(sheet)
    with Archive(places.new()) as other:
        for archive in (seasons, other):
            archive.catalog.import_file(sheet)
            assert dates(archive) == SEASONS


def test_a_sheet_of_an_earlier_release_leaves_a_season_as_it_is(seasons):
    seasons.catalog.export("all.csv")
    text = Path("all.csv").read_text()
    assert text.count("summer 2019?") == 2
    Path("all.csv").write_text("2019-22?".join(text.rsplit("summer 2019?", 1)))
    seasons.catalog.import_file("all.csv")
    assert dates(seasons) == SEASONS
