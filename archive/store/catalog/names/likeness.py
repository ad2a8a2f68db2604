"""Entries that are probably one and the same, going by their names."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any
from uuid import UUID

from sqlalchemy.orm import Session

from archive.entries import KINDS_IN_PLURAL
from archive.messages import Message, Phrase
from archive.store.catalog.entry.repository import AnyRepository
from archive.store.db.lookup import full_name
from archive.store.db.names import bare_name, folded, has_han, names_of, pinyin, sound, unaccented

REASONS = (
    Phrase("the same name"),
    Phrase("the same sound"),
    Phrase("the same but for a title or remark"),
    Phrase("the same words in another order"),
    Phrase("one letter apart"),
    Phrase("the same but for the number that a taken name gets"),
)
SHORTEST_MISSPELT = 7  # shorter names that are a letter apart are mostly two names
MOST_ALIKE = 12  # more than this share a pattern, such as a numbered series, and not a name


@dataclass(frozen=True)
class Duplicate:
    kind: str
    names: tuple[str, str]
    reason: Phrase


def _keys(name: str, of_person: bool) -> Iterator[tuple[int, str, bool]]:
    """Yield the keys by which a name is compared with others.

    Each comes with the index of its reason, and whether it is of the name as it stands. Two names
    are alike if they share a key that at least one of them has as it stands.
    """
    yield 0, folded(name), True
    said = sound(name, of_person)
    yield 1, said, True
    yield 2, said, True
    yield 2, sound(bare_name(name), of_person), False
    yield 5, folded(name), True
    yield 5, folded(re.sub(r"-\d+$", "", name)), False
    words = re.findall(r"\w+", unaccented(pinyin(name, of_person)).casefold())
    if of_person and words:
        turned = [*words[1:], words[0]], [words[-1], *words[:-1]]
        yield 3, "".join(words), True
        yield from ((3, "".join(order), False) for order in turned if not has_han(name))
    if len(said) >= SHORTEST_MISSPELT and not has_han(name):
        spelt = " ".join(words)
        yield 4, spelt, True
        for long in re.finditer(r"[^\W\d]{4,}", spelt):  # not the A of 'Group A'
            for at in range(*long.span()):
                yield 4, spelt[:at] + spelt[at + 1 :], False
                yield 4, f"{spelt[:at]}*{spelt[at + 1 :]}", True
                yield 4, spelt[:at] + spelt[at : at + 2][::-1] + spelt[at + 2 :], False


def likely_duplicates(
    session: Session, repo: AnyRepository, of: Collection[UUID] | None = None
) -> list[Duplicate]:
    """Return the pairs of entries whose names are alike, the surest first.

    With `of`, only the pairs that have one of those entries are returned.
    """
    rows = session.scalars(repo.listed(True).where(~repo.table.withdrawn)).all()
    groups = defaultdict[tuple[Any, ...], dict[int, bool]](dict)
    for index, row in enumerate(rows):
        for name in names_of(row):
            for reason, key, as_it_stands in _keys(name, repo.kind == "performer"):
                group = groups[reason, key, getattr(row, "set_id", None)]
                group[index] = as_it_stands or group.get(index, False)
    pairs: dict[tuple[int, int], int] = {}
    for (reason, *_), group in groups.items():
        for a, b in combinations(group, 2) if reason == 0 or len(group) <= MOST_ALIKE else ():
            if (group[a] or group[b]) and (of is None or rows[a].id in of or rows[b].id in of):
                pairs[a, b] = min(reason, pairs.get((a, b), reason))
    places = {row.id: index for index, row in enumerate(rows)}
    for row in rows:  # twins, whatever they are called by now
        twin = getattr(row, "twin_of", None)
        if twin in places and (of is None or row.id in of or twin in of):
            first, second = sorted((places[row.id], places[twin]))
            pairs[first, second] = 0
    return [
        Duplicate(
            repo.kind, (full_name(session, rows[a]), full_name(session, rows[b])), REASONS[reason]
        )
        for (a, b), reason in sorted(pairs.items(), key=lambda item: item[::-1])
    ]


def warnings_about(session: Session, repo: AnyRepository, ids: Collection[UUID]) -> list[Message]:
    """Return a warning for each likely duplicate of one of these entries."""
    return [
        Message(
            "likely-duplicate",
            "The {kinds} '{first}' and '{second}' may be one: {reason}. If so, use 'archive "
            "{kind} merge'.",
            kinds=KINDS_IN_PLURAL[pair.kind],
            kind=pair.kind,
            first=pair.names[0],
            second=pair.names[1],
            reason=pair.reason,
        )
        for pair in (likely_duplicates(session, repo, ids) if ids else ())
    ]
