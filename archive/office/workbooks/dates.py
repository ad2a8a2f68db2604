"""A date or time in ISO 8601, down to the smallest unit that its format shows."""

from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal

from archive.office.workbooks.format_codes import FormatSection

SECONDS_IN = {"hour": 3600, "minute": 60, "second": 1}
DAY_S = 86_400
# e and b are the years of an era, and aaa is the day of the week.
UNITS = {"y": "year", "e": "year", "b": "year", "d": "day", "a": "day", "h": "hour", "s": "second"}
ISO_LENGTHS = {"day": 10, "month": 7, "year": 4}
# Excel counts a 29 February 1900, which never was, and shows day 0 as it does here.
NO_REAL_DAY = {0: "1900-01-00", 60: "1900-02-29"}


def show_date(days: Decimal, section: FormatSection, from_1904: bool) -> str:
    """Show a number of days as a date or a time.

    An OverflowError means that the number is no day of the years 1 to 9999.
    """
    units = _units(section)
    places = min(sum(token.kind == "digit" for token in section.tokens), 3)
    ticks = int((days * DAY_S).scaleb(places).to_integral_value(ROUND_HALF_UP))
    length = next((length for unit, length in ISO_LENGTHS.items() if unit in units), 0)
    if not length and (section.has("elapsed") or "hour" not in units or ticks < 0):
        return ("-" if ticks < 0 else "") + _duration(abs(ticks), places, units, section)
    day, ticks = divmod(ticks, DAY_S * 10**places)
    time = _clock(ticks, places, "hour", "second" if "second" in units else "minute")
    if not length:
        return time
    # A date that was given no time shows as midnight.
    if ticks and SECONDS_IN.keys() & units:
        return f"{_day(day, from_1904)}T{time}"
    return _day(day, from_1904)[:length]


def _units(section: FormatSection) -> list[str]:
    """Return the unit of time that each code of a section shows.

    m is the minute after an hour or before a second, and otherwise the month.
    """
    codes = [token.text.lower() for token in section.tokens if token.kind in ("date", "elapsed")]
    letters = ["", *(code.lstrip("[")[0] for code in codes), ""]
    units = []
    for code, before, letter, after in zip(codes, letters, letters[1:], letters[2:], strict=False):
        is_minute = code[0] == "[" or (len(code) <= 2 and (before == "h" or after == "s"))
        units.append(UNITS.get(letter, "minute" if is_minute else "month"))
    return units


def _day(number: int, from_1904: bool) -> str:
    if from_1904:
        return (date(1904, 1, 1) + timedelta(number)).isoformat()
    # Excel has no days before 1900. LibreOffice counts them back from 30 December 1899.
    start = date(1899, 12, 31 if 0 < number < 60 else 30)
    return NO_REAL_DAY.get(number) or (start + timedelta(number)).isoformat()


def _duration(ticks: int, places: int, units: list[str], section: FormatSection) -> str:
    """Show a length of time. Hours that mm:ss would hide are given too."""
    shown = [unit for unit in SECONDS_IN if unit in units]
    hides_hours = not section.has("elapsed") and ticks >= 3600 * 10**places
    return _clock(ticks, places, "hour" if hides_hours else shown[0], shown[-1])


def _clock(ticks: int, places: int, largest: str, smallest: str) -> str:
    seconds, decimals = divmod(ticks, 10**places)
    parts = []
    for size in SECONDS_IN.values():
        if SECONDS_IN[smallest] <= size <= SECONDS_IN[largest]:
            count, seconds = divmod(seconds, size)
            parts.append(f"{count:02}")
    return ":".join(parts) + (f".{decimals:0{places}}" if places and smallest == "second" else "")
