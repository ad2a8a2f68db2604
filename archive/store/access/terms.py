"""Terms of access, and which of several are the stricter."""

from calendar import monthrange
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

Access = Literal["open", "internal", "restricted"]
ACCESS_LEVELS: tuple[Access, ...] = ("open", "internal", "restricted")


def last_day(date: str | None) -> str | None:
    """A term that names a year or a month lasts to its end."""
    if date is None or len(date) == 10:
        return date
    year, month = int(date[:4]), int(date[5:] or 12)
    return f"{year:04}-{month:02}-{monthrange(year, month)[1]}"


class Terms(NamedTuple):
    access: Access = "open"
    embargo_until: str | None = None
    consent_until: str | None = None

    @classmethod
    def of(cls, row: Any) -> "Terms":
        consent = getattr(row, "consent_until", None)
        return cls(row.access, last_day(row.embargo_until), last_day(consent))


def strictness(term: str, value: Any) -> tuple[int, str]:
    """Sorts the values of one term, with the strictest last."""
    if term == "access":
        return ACCESS_LEVELS.index(value), value
    if value is None:
        return -(10**8), ""
    day = int(str(last_day(value)).replace("-", ""))
    return (day if term == "embargo_until" else -day), value


def stricter(term: str, values: Iterable[Any]) -> Any:
    return max(values, key=lambda value: strictness(term, value))


def strictest(terms: Iterable[Terms]) -> Terms:
    columns = zip(Terms(), *terms, strict=True)
    return Terms(*map(stricter, Terms._fields, columns))


def tightened(entry: Any, other: Any) -> dict[str, Any]:
    """Those of another's terms that are stricter than an entry's own."""
    terms = (term for term in Terms._fields if hasattr(entry, term) and hasattr(other, term))
    return {
        term: getattr(other, term)
        for term in terms
        if strictness(term, getattr(other, term))[0] > strictness(term, getattr(entry, term))[0]
    }
