"""Finds the readings that took one of several bodies from a file.

When such a dancer is withdrawn, the file goes, as it holds them. A partner's reading holds nothing
of them, and stays without its file.
"""

import json
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple
from uuid import UUID

from sqlalchemy.orm import Session

from archive.store.db import content


class FileReading(NamedTuple):
    file: str
    take: str | None
    motion: str
    record: str

    @property
    def keys(self) -> tuple[tuple[str, str | None], ...]:
        """Return two keys. Two readings of a file are of one take if either is the same."""
        return (self.file, self.take), (self.file, self.motion)


def of_one_among_several(
    session: Session, readings: Mapping[UUID, FileReading], at_hand: Mapping[str, bytes]
) -> set[UUID]:
    """Return those that name their skeleton or subject, in a file that was read for another too.

    `at_hand` has records that are not stored yet, by their digests.
    """
    takes = defaultdict[str, set[str | None]](set)
    for each in readings.values():
        takes[each.file].add(each.take)
    shared = {id: each.record for id, each in readings.items() if len(takes[each.file]) > 1}
    records = content.get_many(session, shared.values())
    return {
        id for id, digest in shared.items() if _has_root(records.get(digest) or at_hand.get(digest))
    }


def _has_root(record: bytes | None) -> bool:
    with suppress(ValueError, LookupError, TypeError):  # it was erased, or is damaged
        return bool(json.loads(record or b"")["parameters"]["root"])
    return False
