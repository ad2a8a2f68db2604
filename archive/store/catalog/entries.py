"""Catalogue entries as plain frozen values. The `Fields` are what a user can set."""

import re
import unicodedata
from datetime import date, datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import AfterValidator, BeforeValidator, Field

from archive.records import ClipName, Name, Record, Text, number_in
from archive.store.access.terms import Access


def _date(value: Any) -> str:
    """ISO 8601, to the year, month or day."""
    if isinstance(value, date):
        return (value.date() if isinstance(value, datetime) else value).isoformat()
    text = unicodedata.normalize("NFKC", str(value)).strip()
    text = re.sub(r"[T ]\d\d?:\d\d(:\d\d)?$", "", text)
    for spelling in ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%Y%m%d"):
        words = " ".join(re.sub(r"(?<=\d)(st|nd|rd|th)|[,.-]", " ", text).split())
        try:
            if spelling != "%Y%m%d" or re.fullmatch(r"\d{8}", text):
                return datetime.strptime(words, spelling).date().isoformat()
        except ValueError:
            continue
    parts = re.split(r"\s*[-/.年月]\s*", text.rstrip("年月日号. "))
    if len(parts) > 3 or not all(re.fullmatch("[0-9]{1,4}", part) for part in parts):
        raise ValueError("a date is written 2006-05-20, 2006-05 or 2006")
    if len(parts) == 3 and len(parts[2]) == 4:
        a, b, year = map(int, parts)
        if a != b and max(a, b) <= 12:
            raise ValueError(
                f"that date is ambiguous: write {year}-{b:02}-{a:02} or {year}-{a:02}-{b:02}"
            )
        parts = [parts[2], str(min(a, b)), str(max(a, b))]
    if len(parts) == 2 and len(parts[1]) == 4:
        parts.reverse()
    if len(parts[0]) != 4:
        raise ValueError("a date needs its year in four digits, as in 2006-05-20")
    year, month, day = [*map(int, parts), 1, 1][:3]
    return date(year, month, day).isoformat()[: (4, 7, 10)[len(parts) - 1]]


def _split(separators: str) -> BeforeValidator:
    def split(value: Any) -> Any:
        texts = [value] if isinstance(value, str) else value
        if not (isinstance(texts, list | tuple) and all(isinstance(t, str) for t in texts)):
            return value
        return [item.strip() for t in texts for item in re.split(separators, t) if item.strip()]

    return BeforeValidator(split)


def _span_note(note: str) -> str:
    time = r"(\d+(?:\.\d+)?s|\d+f)"
    if not (match := re.fullmatch(rf"{time}\s*[-–]\s*{time}\s*[:：]\s*(.+)", note)):
        raise ValueError("a note on a span is written '1.5s-3s: the text'")
    return f"{match[1]}-{match[2]}: {match[3]}"


def _measure(value: Any, units: str) -> Any:
    if not isinstance(value, str):
        return value
    return number_in(
        re.sub(rf"(?i)\s*({units})$", "", unicodedata.normalize("NFKC", value).strip())
    )


def _height(value: Any) -> Any:
    """A number from 50 to 250 can only be centimetres."""
    height = _measure(value, "c?m|厘?米")
    return height / 100 if isinstance(height, int | float) and 50 <= height <= 250 else height


def _choice(value: Any) -> Any:
    synonyms = {"男": "male", "m": "male", "女": "female", "f": "female"}
    synonyms |= {"公开": "open", "内部": "internal", "受限": "restricted", "是": "yes", "否": "no"}
    word = str(value).strip().lower()
    return synonyms.get(word, word)


Date = Annotated[str, BeforeValidator(_date)]
Words = Annotated[tuple[Name, ...], _split("[,;，；、\n]")]
SpanNotes = Annotated[tuple[Annotated[Text, AfterValidator(_span_note)], ...], _split("\n")]
Choice = BeforeValidator(_choice)
Kilograms = Annotated[
    float, Field(ge=10, le=300), BeforeValidator(lambda v: _measure(v, "kg|公斤|千克"))
]
Year = Annotated[int, Field(ge=1900, le=2999), BeforeValidator(lambda v: _measure(v, "年"))]


class Fields(Record):
    name: Name
    """The name that commands know it by."""
    description: Text = ""
    """Free text."""
    retired: Annotated[bool, Choice] = False
    """Hide it from lists. Nothing is deleted."""


class Stamp(Record):
    id: UUID
    revision: int


class TermsFields(Record):
    access: Annotated[Access, Choice] = "open"
    """Who may see it, and how it leaves the archive. It holds for all that is made from it."""
    embargo_until: Date | None = None
    """It is restricted up to and including this day, month or year."""


class InForce(Stamp):
    """An entry whose `access` is the one in force, which may come from other entries or a date."""

    own_access: Access
    """What the entry itself states."""


class _Names(Fields):
    name_zh: Text = ""
    """The name in Chinese."""
    name_pinyin: Text = ""
    """The name in pinyin."""
    name_en: Text = ""
    """The name in English."""
    variants: Words = ()
    """Other names, with commas between."""


class PerformerFields(TermsFields, _Names):
    sex: Annotated[Literal["female", "male"], Choice] | None = None
    """Picks the table of segment masses."""
    height_m: Annotated[float, Field(ge=0.5, le=2.5), BeforeValidator(_height)] | None = None
    """Height in metres."""
    mass_kg: Kilograms | None = None
    """Mass in kilograms."""
    inheritor_status: Text = ""
    """Standing as a bearer of the tradition."""
    teacher: Text = ""
    """Who taught this performer."""
    consent_scope: Text = ""
    """What the performer agreed to. It is shown at each export."""
    consent_date: Date | None = None
    """When they agreed."""
    consent_evidence: Text = ""
    """Where the proof of consent is."""
    consent_until: Date | None = None
    """The last day, month or year of their consent. After it, their clips are restricted."""


PERSONAL_DETAILS = (
    "description",
    "sex",
    "height_m",
    "mass_kg",
    "inheritor_status",
    "teacher",
    "consent_date",
    "consent_evidence",
)
"""A performer's fields that are for archivists alone. Names and terms travel with the motion."""


class Performer(InForce, PerformerFields):
    pass


class DanceSetFields(TermsFields, _Names):
    region: Text = ""
    """Where the dance is from."""
    community: Text = ""
    """Who keeps it."""
    heritage_level: Text = ""
    """The level of its heritage listing, such as national."""
    heritage_code: Text = ""
    """Its code on that list."""
    heritage_year: Year | None = None
    """The year it was listed."""
    sources: Text = ""
    """Where these facts come from."""


class DanceSet(InForce, DanceSetFields):
    pass


class MovementFields(_Names):
    set: Name
    """The dance set that it belongs to."""
    group: Text = ""
    """The group of movements that it is in."""
    position: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    """Its place in the set's order. Last, if not given."""
    reference: Text | None = None
    """The version that is the record of it. The first capture, unless set."""


class Movement(Stamp, MovementFields):
    pass


class ClipFields(TermsFields, Fields):
    name: ClipName
    """The name that commands know it by."""
    set: Name | None = None
    """The dance set that it belongs to."""
    movement: Name | None = None
    """The movement that it shows."""
    performer: Name | None = None
    """Who was captured."""
    captured_on: Date | None = None
    """The date of capture."""
    place: Text = ""
    """The place of capture."""
    capture_system: Text = ""
    """The system that recorded it."""
    rights_holder: Text = ""
    """Who holds the rights."""
    credit: Text = ""
    """The credit to give with it."""
    licence: Text = ""
    """The terms of use."""
    tags: Words = ()
    """Tags, with commas between."""
    notes: SpanNotes = ()
    """Notes on spans of time, one a line, as '1.5s-3s: the text'."""


class Clip(InForce, ClipFields):
    pass
