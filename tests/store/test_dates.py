import pytest

from archive.office.dates import bounds, uncertain_date

SPELLINGS = {
    "1985~": "c. 1985|ca.1985|circa 1985|about 1985|约1985年|1985年左右|１９８５年前后|[c1985]"
    "|khoảng năm 1985",
    "1985?": "1985?|1985 (?)|1985年？",
    "198X": "1980s|the 1980's|1980年代|20世纪80年代|上世纪八十年代|80年代|thập niên 1980",
    "1980/1983": "early 1980s|80年代初",
    "1985/1987": "1985-1987|1985–87|1985年至1987年|between 1985 and 1987|1985~1987|1985 to 1987",
    "2019-05/2019-07": "2019.5-2019.7|2019年5月至2019年7月|May 2019 - July 2019",
    "XXXX": "unknown|不详|n.d.|?|年代不詳|không rõ",
    "../1949": "before 1949|1949年以前|trước 1949",
    "1949/..": "after 1949|1949年后|sau năm 1949",
    "2019/2023": "2019-23|2019/23|2019–23|2019 - 23|2019-23年|2019至23年|between 2019-23",
    "2019~/2021~": "c. 2019-21|约2019-21年",
    "2005/2006": "2005-06年|2005–06",
    "1998/1999": "1998-99|1998/99",
    "1998-02": "1998/02|1998.02",
    "1985-21": "spring 1985|1985年春",
    "1985-05": "一九八五年五月|May 1985|tháng 5 năm 1985|5/1985|198505|1985.05",
    "2001-05/2001-06": "2001.5-6|2001年5-6月|2001年5月至6月|May-June 2001",
    "2001-05-01/2001-05-03": "2001.5.1-5.3|2001年5月1日至3日|1-3 May 2001",
    "1995?/1996?": "1995或1996年|1995 or 1996",
    "198X/199X": "八九十年代|20世纪八九十年代|上世纪80-90年代",
    "2021-03-15": "2021年3月15日下午|2021/3/15 上午9:30|ngày 15 tháng 3 năm 2021",
    "2005-06": "2005-06",
    "1936-10-20": "民国25年10月20日|20th of October, 1936|10/20/1936|19361020",
}


@pytest.mark.parametrize("edtf", SPELLINGS)
def test_each_spelling_gives_its_edtf_and_that_gives_itself(edtf):
    assert {uncertain_date(text) for text in (edtf, *SPELLINGS[edtf].split("|"))} == {edtf}


@pytest.mark.parametrize(
    "text", ["3/4/2006", "38838", "85", "1987-1985", "2019-02-30", "20年代", "soon", "c."]
)
def test_what_cannot_be_told_is_refused(text):
    with pytest.raises(ValueError, match=r"date|day"):
        uncertain_date(text)


def test_bounds():
    assert bounds("198X") == ("1980-01-01", "1989-12-31")
    assert bounds("1985~/1988-02") == ("1985-01-01", "1988-02-29")
    assert bounds("../1949") == ("0001-01-01", "1949-12-31")


def test_clips_are_found_and_sorted_by_their_bounds(archive):
    dates = {
        "a": "c. 1985",
        "b": "1980s",
        "c": "unknown",
        "d": "1985-1987",
        "e": "1979-12",
        "f": None,
    }
    for name, date in dates.items():
        archive.clips.add(name, captured_on=date)

    def found(query, order="name"):
        return "".join(
            c.name for c in archive.clips.search(query, order=order, without_motion=True)
        )

    assert [found(q) for q in ("date>1979", "date:1986", "date<1980", "date:unknown")] == [
        "abd",
        "bd",
        "e",
        "cf",
    ]
    assert (found("date:1980s"), found("-date>1979"), found("", "date")) == ("abd", "cef", "ebadcf")
