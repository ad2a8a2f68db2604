"""Finds clips by the words of their catalogue entries, alike on both databases."""

import re
import unicodedata
from collections.abc import Iterable

from sqlalchemy import ColumnElement, delete, insert, select
from sqlalchemy.orm import Session

from archive.models import ClipRow, DanceSetRow, MovementRow, PerformerRow, SearchTermRow
from archive.store.references import starts_with

HAN = "\u3400-\u9fff\U00020000-\U0003ffff"
LONGEST_TERM = 60


def fold(text: str) -> str:
    """Without case, width or accents."""
    return _unaccented(text).casefold()


def _unaccented(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.replace("đ", "d").replace("Đ", "D"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _words(text: str) -> list[str]:
    """Chinese has no spaces, so each character is a word."""
    return re.findall(f"[{HAN}]|[^\\W_{HAN}]+", fold(text))


def terms(texts: Iterable[str]) -> set[str]:
    """Each text from each of its words on, run together: any part can then match as a prefix."""
    found = set()
    for text in texts:
        words = _words(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)", " ", _unaccented(text)))
        found |= {"".join(words[i : i + 8])[:LONGEST_TERM] for i in range(len(words))}
    return found


def index(session: Session, which: ColumnElement[bool]) -> None:
    """Make the search terms of some clips again."""
    for clip in session.scalars(select(ClipRow).where(which)).all():
        texts = [clip.name, clip.description, clip.place, *clip.tags, *clip.notes]
        related: list[DanceSetRow | MovementRow | PerformerRow | None] = [
            session.get(DanceSetRow, clip.set_id) if clip.set_id else None,
            session.get(MovementRow, clip.movement_id) if clip.movement_id else None,
            session.get(PerformerRow, clip.performer_id) if clip.performer_id else None,
        ]
        for row in filter(None, related):
            texts += [row.name, row.name_zh, row.name_pinyin, row.name_en, *row.variants]
        session.execute(delete(SearchTermRow).filter_by(clip_id=clip.id))
        if rows := [{"term": term, "clip_id": clip.id} for term in terms(texts)]:
            session.execute(insert(SearchTermRow), rows)


def conditions(query: str) -> list[ColumnElement[bool]]:
    """Every word of the query must begin a word of the clip's entry."""
    found: list[ColumnElement[bool]] = [~ClipRow.retired]
    for word in query.split():
        if start := "".join(_words(word)[:8])[:LONGEST_TERM]:
            matching = starts_with(SearchTermRow.term, start)
            found.append(ClipRow.id.in_(select(SearchTermRow.clip_id).where(matching)))
    return found
