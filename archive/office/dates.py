"""Dates as people write them, kept as EDTF (ISO 8601-2): 2006-05, 1985~, 198X, 1985/1987, XXXX.

A ValueError says what is wrong with one.
"""

import re
import unicodedata
from calendar import monthrange
from contextlib import suppress
from datetime import date, datetime
from typing import Any, Literal

from archive.messages import Phrase

Order = Literal["day-first", "month-first"]
UNKNOWN = "XXXX"
UNCERTAIN_FIELDS = ("captured_on", "born_on", "died_on", "consent_date")
NOT_KNOWN = (
    r"(date )?(unknown|not known)|undated|no date|n\.? ?d\.?|\?+|x{4}"
    r"|(日期|年代|时间)?(不详|不詳|未知|不明|待考)|(không|chưa) (rõ|biết|xác định)"
)
ABOUT = (
    r"(?:circa|ca?\.?|about|around|approx(?:imately|\.)?|~|大?[约約]|khoảng)\s*(.+)"
    r"|(.+?)\s*(?:~|左右|前[后後])"
)
RANGE = r"\s*(?:[-–—~/至到]|--|——|\bto\b|\band\b)\s*"
SEASONS = {
    "21": "spring|春[天季]?",
    "22": "summer|夏[天季]?",
    "23": "autumn|fall|秋[天季]?",
    "24": "winter|冬[天季]?",
}
SEASON_CODE = r"(\d{4})-(2[1-4])([~?%]?)"
THIRDS = {"early|初期?|早期": (0, 3), "mid|中期?": (4, 6), "late|末期?|后期|晚期": (7, 9)}
"""The years of a decade that each word is taken for."""
DIGITS = str.maketrans("〇○零一二三四五六七八九", "000123456789")
FIRST_YEAR_OF_REPUBLIC = 1912


class Edtf(str):
    """A date that has been read, and is not read again: 2019-21 is then spring, not three years."""

    __slots__ = ()


def as_stored(fields: dict[str, Any]) -> dict[str, Any]:
    """Mark the uncertain dates among an entry's stored fields as read."""
    return fields | {name: Edtf(fields[name]) for name in UNCERTAIN_FIELDS if fields.get(name)}


def as_typed(value: Any) -> Any:
    """Spell out a stored season that would be read as a span of years. Leave any other value."""
    season = isinstance(value, Edtf) and re.fullmatch(SEASON_CODE, value)
    if not season or uncertain_date(str(value)) == value:
        return value
    return f"{SEASONS[season[2]].partition('|')[0]} {season[1]}{season[3]}"


def _plain(value: Any) -> str:
    """Spell a date in figures, and without a time of day."""
    if isinstance(value, date):
        return (value.date() if isinstance(value, datetime) else value).isoformat()
    text = unicodedata.normalize("NFKC", str(value)).strip().translate(DIGITS)
    text = re.sub(r"(\d?)十(\d?)", lambda m: (m[1] or "1") + (m[2] or "0"), text)
    text = re.sub(r"民[国國]\s*(\d+)", lambda m: str(FIRST_YEAR_OF_REPUBLIC - 1 + int(m[1])), text)
    text = re.sub(r"(?i)(\d\d?) tháng (\d\d?),? (?:năm )?(\d{4})", r"\3-\2-\1", text)
    text = re.sub(r"(?i)tháng (\d\d?),? năm (\d{4})", r"\2-\1", text)
    text = re.sub(r"(?i)(?:thập (?:niên|kỷ)|những năm) (\d{3}0)$", r"\1s", text)
    text = re.sub(r"(?i)\b(?:ngày|tháng|năm) (?=\d)", "", text)
    text = re.sub(r"(?<=[\d日号])\s*([上中下]午|晚上?)\s*(\d\d?[:点时][\d:分]*)?$", "", text)
    return re.sub(r"(?i)[T ]\d\d?:\d\d(:\d\d)?( ?[ap]m)?$", "", text)


def order_shown_by(value: str) -> Order | None:
    """Return the order of day and month that a date proves: 21/05/2019 has its day first."""
    match = re.search(r"(?<![\d./-])(\d\d?) ?[-/.] ?(\d\d?) ?[-/.] ?\d{4}", _plain(value))
    if not match or (int(match[1]) > 12) == (int(match[2]) > 12):
        return None
    return "day-first" if int(match[1]) > 12 else "month-first"


class AmbiguousDateError(ValueError):
    pass


def exact_date(value: Any, order: Order | None = None) -> str:
    """Read a date that is exact to the year, month or day, and return it in ISO 8601."""
    text = _plain(value)
    words = " ".join(re.sub(r"(?<=\d)(st|nd|rd|th)|\bof\b|[,./-]", " ", text).split())
    words = re.sub(r"(?i)\bsept\b", "Sep", words)
    for spelling in ("%d M %Y", "M %d %Y", "%Y M %d", "M %Y", "%Y M"):
        for month in ("%B", "%b"):
            with suppress(ValueError):
                day = datetime.strptime(words, spelling.replace("M", month)).date()
                return day.isoformat()[: 10 if "%d" in spelling else 7]
    if re.fullmatch(r"(18|19|20)\d\d[01]\d(\d\d)?", text):
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}".rstrip("-")
    parts = re.split(r"\s*[-/.年月]\s*", text.rstrip("年月份日号. "))
    marks = "".join(re.findall("[-/.年月]", text.rstrip(". ")))
    is_span = "-" in marks and marks.strip("-")  # 2001.5-6 is two months
    if is_span or len(parts) > 3 or not all(re.fullmatch("[0-9]{1,4}", part) for part in parts):
        raise ValueError(Phrase("a date is written 2006-05-20, 2006-05 or 2006"))
    if len(parts) == 3 and len(parts[2]) == 4:
        a, b, year = map(int, parts)
        if not (order := order_shown_by(text) or order) and a != b and max(a, b) <= 12:
            raise AmbiguousDateError(
                Phrase(
                    "that date is ambiguous: write {year}-{second:02}-{first:02} or "
                    "{year}-{first:02}-{second:02}",
                    year=year,
                    second=b,
                    first=a,
                )
            )
        parts = [parts[2], *(parts[:2] if order == "month-first" else parts[1::-1])]
    if len(parts) == 2 and len(parts[1]) == 4:
        parts.reverse()
    if len(parts[0]) != 4:
        raise ValueError(Phrase("a date needs its year in four digits, as in 2006-05-20"))
    if len(parts) == 2 and not 1 <= int(parts[1]) <= 12:
        raise ValueError(
            Phrase(
                "a date has no month {month}: if that is a year, write it in full", month=parts[1]
            )
        )
    numbers = [int(part) for part in parts] + [1] * (3 - len(parts))
    try:
        iso_parts = date(*numbers).isoformat().split("-")
        return "-".join(iso_parts[: len(parts)])
    except ValueError:
        raise ValueError(Phrase("the calendar has no such day")) from None


def uncertain_date(value: Any, order: Order | None = None) -> Edtf:
    """Read a date that may be a span, a season, a guess or unknown."""
    return value if isinstance(value, Edtf) else Edtf(_uncertain(value, order))


def _uncertain(value: Any, order: Order | None) -> str:
    text = re.sub(r"^\[(.*)]$", r"\1", _plain(value).lower()).strip()
    if re.fullmatch(NOT_KNOWN, text):
        return UNKNOWN
    if years := _short_years(text):
        return years
    if match := re.fullmatch(r"(?:before |until |trước |\.\./)(.+)|(.+?)[之以]?前", text):
        return f"../{_ends(_single(match[1] or match[2], order))[1]}"
    if match := re.fullmatch(r"(?:after|since|sau) (.+)|(.+?)(?:/\.\.|(?<!前)[之以]?[后後])", text):
        return f"{_ends(_single(match[1] or match[2], order))[0]}/.."
    try:
        return _single(text, order)
    except AmbiguousDateError:
        raise
    except ValueError:
        if span := _span(re.sub(r"^(between|from) |(之?间|期间)$", "", text), order):
            return span
        raise


def _ends(edtf: str) -> tuple[str, str]:
    return edtf.partition("/")[0], edtf.rpartition("/")[2]


def _short_years(text: str) -> str | None:
    """Read a span whose last year has two digits, such as 1985-87 or 2019-21."""
    bare, mark = _doubt(text)
    match = re.fullmatch(rf"(\d\d)(\d\d)年?({RANGE})(\d\d)(年?)", bare)
    if not match or match[4] <= match[2]:
        return None
    century, first, between, last, says_year = match.groups()
    if int(last) <= 12 and between.strip() in ("-", "/") and not says_year:
        if between == "/" and int(last) == int(first) + 1:
            raise ValueError(
                Phrase(
                    "that date is ambiguous: write {century}{first}-{last} for the month, or "
                    "{century}{first}-{century}{last} for the years",
                    century=century,
                    first=first,
                    last=last,
                )
            )
        return None  # a month, as ISO 8601 writes it
    return f"{century}{first}{mark}/{century}{last}{mark}"


def _span(text: str, order: Order | None) -> str | None:
    if years := _short_years(text):
        return years
    if match := re.fullmatch(r"(\d{4})年?\s*(?:或者?|or|hoặc)\s*(\d{4})年?", text):
        text = f"{match[1]}?/{match[2]}?"
    elif match := re.fullmatch(
        r"(.*世[纪紀])?([3-9])0?[、,至到-]?([3-9])0年代", text
    ):  # 八九十年代
        early, late = (_decade(f"{match[1] or ''}{digit}0年代") for digit in match.group(2, 3))
        text = f"{early} to {late}".lower()
    # One end may leave out what it shares with the other: 2001.5.1-5.3, or 1-3 May 2001.
    if match := re.fullmatch(
        rf"(\d{{4}}[年.][\d.月日]+){RANGE}(\d\d?(?:[.月]\d\d?)?)[月日]?", text
    ):
        first, last = re.findall(r"\d+", match[1]), re.findall(r"\d+", match[2])
        if len(last) < len(first) and not (len(first) == 3 and text.endswith("月")):
            text = f"{match[1]} to {'-'.join(first[: -len(last)] + last)}"
    elif match := re.fullmatch(rf"(\d\d?|[a-z]+){RANGE}((?:\d\d?|[a-z]+)([ /].*\d{{4}}))", text):
        text = f"{match[1]}{match[3]} to {match[2]}"
    for between in re.finditer(RANGE, text):
        with suppress(ValueError):
            start = _ends(_single(text[: between.start()], order))[0]
            end = _ends(_single(text[between.end() :], order))[1]
            if str(bounds(start)[0]) <= str(bounds(end)[1]):
                return f"{start}/{end}"
    return None


def _doubt(text: str) -> tuple[str, str]:
    """Split a date from its words of doubt. Return the date and EDTF's mark for the doubt."""
    bare = re.sub(r"\s*(\(\?\)|[?%])$", "", text)
    is_doubted = bare != text
    is_about = text.endswith("%")
    while match := re.fullmatch(ABOUT, bare):
        bare = match[1] or match[2]
        is_about = True
    if is_doubted:
        return bare, "%" if is_about else "?"
    return bare, "~" if is_about else ""


def _single(text: str, order: Order | None) -> str:
    """Read one date, decade or season, with any doubt about it."""
    bare, mark = _doubt(text)
    if decade := _decade(bare):
        return "/".join(part + mark for part in decade.split("/"))
    for code, words in SEASONS.items():
        match = re.fullmatch(
            rf"(?:{words}),? (?:of )?(\d{{4}})|(\d{{4}})(?:年? ?(?:{words})|-{code})", bare
        )
        if match:
            return f"{match[1] or match[2]}-{code}{mark}"
    return exact_date(bare, order) + mark


def _decade(text: str) -> str | None:
    text = re.sub(r"^(\d\d)世[纪紀]\s*(?=\d0年代)", lambda m: str(int(m[1]) - 1), text)
    text = re.sub(r"^上个?世[纪紀]\s*(?=\d0年代)|^(?=[3-9]0年代)", "19", text)
    if re.fullmatch(r"\d\dxx", text):
        return text.upper()
    match = re.fullmatch(r"(?:the )?([a-z]*)[- ]?(\d{3})(?:0['’]?s|0年代|[x-])(.*)", text)
    if not match:
        return None
    if not (third := match[1] + match[3]):
        return f"{match[2]}X"
    spans = (years for words, years in THIRDS.items() if re.fullmatch(words, third))
    return next((f"{match[2]}{first}/{match[2]}{last}" for first, last in spans), None)


def last_day(date: str | None) -> str | None:
    """Return the end of a term that names a year or a month."""
    if date is None or len(date) == 10:
        return date
    year, month = int(date[:4]), int(date[5:] or 12)
    return f"{year:04}-{month:02}-{monthrange(year, month)[1]}"


def bounds(edtf: str | None) -> tuple[str | None, str | None]:
    """Return a date's first and last day.

    Doubt does not widen them, and a season has its year's.
    """
    if edtf in (None, UNKNOWN):
        return None, None
    start, end = (
        re.sub(r"^(\d{4})-2[1-4]$", r"\1", part.rstrip("~?%")) for part in _ends(str(edtf))
    )
    first = "0001" if start == ".." else start.replace("X", "0")
    return f"{first}-01-01"[:10], last_day("9999" if end == ".." else end.replace("X", "9"))
