"""Finds what is a partner's own, and so stays when one dancer of a take is withdrawn.

A file with several bodies goes, as it holds that dancer. A partner's reading holds nothing of them,
and stays without its file.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.models.versions import VersionRow
from archive.store.db import content
from archive.store.db.batching import among
from archive.store.db.refs import dancers_of, own_version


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


def cuts_of_partners(session: Session, gone: Collection[UUID]) -> set[str]:
    """Return the motions of these ensembles that are only frames of a partner's clip that stays.

    A trim of that clip gives the same bytes. A tombstone would bar it, and erase it in a merge.
    """
    firsts = select(VersionRow).filter_by(dancer=1, origin="captured")
    motions = set()
    for (first,) in among(session, firsts, VersionRow.id, gone):
        dancers = dancers_of(session, first)
        staying = [row for row in dancers if own_version(session, row).id not in gone]
        if len(staying) < len(dancers):
            motions |= {row.motion for row in staying}
    return motions


def _has_root(record: bytes | None) -> bool:
    with suppress(ValueError, LookupError, TypeError):  # it was erased, or is damaged
        return bool(json.loads(record or b"")["parameters"]["root"])
    return False
