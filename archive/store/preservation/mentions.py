"""Takes a withdrawn performer's names out of other entries, and out of the log's details."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.models.catalogue import PerformerRow
from archive.models.history import EventRow
from archive.models.versions import DerivationRow, VersionRow
from archive.store.catalog.registry import REPOSITORIES
from archive.store.catalog.repository import AnyRepository
from archive.store.db import content
from archive.store.db.batching import batches
from archive.store.db.events import REDACT, Writer, details_of
from archive.store.db.lookup import free_name, ref_of
from archive.store.db.names import HAN, NAMES

FREE_TEXT = {
    *NAMES,
    *("description", "teacher", "inheritor_status", "consent_scope", "consent_evidence"),
    *("region", "community", "sources", "group", "place", "capture_system", "rights_holder"),
    *("credit", "licence", "tags", "notes", "who", "groups", "file_name", "reason", "note"),
    *("troupe", "extra"),
}
"""The keys under which users' words stand. Ids and fixed choices are never touched."""
SHORTEST_NAME = 2


def stand_in(id: UUID) -> str:
    return f"withdrawn-{id.hex[:12]}"


def names_in(snapshot: Mapping[str, Any]) -> set[str]:
    names = {snapshot[key] for key in NAMES[:-1]} | set(snapshot["variants"])
    return {name for name in names if len(name) >= SHORTEST_NAME}


def names_ever(session: Session, performer: UUID) -> set[str]:
    told = details_of(session, session.scalars(select(EventRow).filter_by(subject_id=performer)))
    return {name for said in told.values() if "new" in said for name in names_in(said["new"])}


class Mentions:
    """A name counts in any letter case, as whole words, with any spaces or dashes between them."""

    def __init__(
        self, session: Session, names: Mapping[UUID, set[str]], going: Collection[UUID]
    ) -> None:
        """`going` are the entries and versions that are erased whole."""
        self.session, self._going, letter = session, going, f"[^\\W_{HAN}]"
        self._patterns = []
        others = {name.casefold() for name in self._names_of_others()} if names else set()
        for id, own in names.items():
            # A name that another performer has too may well mean that one.
            kept = (name for name in own if name.casefold() not in others)
            for name in sorted(kept, key=len, reverse=True):
                words = r"[\s_-]*".join(map(re.escape, re.split(r"[\s_-]+", name)))
                before = f"(?<!{letter})" if re.match(letter, name[0]) else ""
                after = f"(?!{letter})" if re.match(letter, name[-1]) else ""
                self._patterns.append((re.compile(before + words + after, re.I), stand_in(id)))
        longest_first = "|".join(map(re.escape, sorted(others, key=len, reverse=True)))
        self._others = re.compile(longest_first or "(?!)", re.I)

    def _names_of_others(self) -> Iterator[str]:
        columns = (getattr(PerformerRow, key) for key in ("id", *NAMES))
        for row in self.session.execute(select(*columns).where(~PerformerRow.withdrawn)):
            if row.id not in self._going:
                yield from names_in(row._asdict())

    def _cleaned(self, text: str) -> str:
        for pattern, replacement in self._patterns:
            if pattern.search(text):
                spans = [m.span() for m in self._others.finditer(text)]

                def unless_part(
                    m: re.Match[str], spans: Any = spans, new: str = replacement
                ) -> str:
                    return m[0] if any(a <= m.start() and m.end() <= b for a, b in spans) else new

                text = pattern.sub(unless_part, text)
        return text

    def without(self, value: Any, is_text: bool = False) -> Any:
        if isinstance(value, dict):
            return {
                k: self.without(v, is_text or k.partition(":")[0] in FREE_TEXT)
                for k, v in value.items()
            }
        if isinstance(value, list):
            return [self.without(item, is_text) for item in value]
        return self._cleaned(value) if is_text and isinstance(value, str) else value

    def entries(self) -> Iterator[tuple[AnyRepository, Any, dict[str, Any]]]:
        """Each that names one of them today, with the changes that take the name out."""
        for repo in REPOSITORIES if self._patterns else ():
            live = select(repo.table).where(~repo.table.withdrawn).order_by(repo.table.name)
            for row in repo.rows(self.session, live):
                fields = {} if row.id in self._going else repo.read(self.session, row)
                if changes := {k: v for k, v in self.without(fields).items() if v != fields[k]}:
                    yield repo, row, changes

    def events(self) -> Iterator[tuple[Any, dict[str, Any]]]:
        """Each whose details name one of them, with those details as they may stay."""
        log = self.session.execute(select(EventRow.__table__)).all() if self._patterns else []
        for some in batches(event for event in log if event.subject_id not in self._going):
            records = content.get_records(self.session, [event.details for event in some])
            for event in some:
                said = records.get(event.details)
                if (kept := self.without(said)) != said:
                    yield event, kept

    def frozen(self) -> Iterator[str]:
        """Versions whose note or file name has one. That goes only with the version."""
        made = select(VersionRow.id, DerivationRow.record).join(DerivationRow)
        rows = self.session.execute(made).all() if self._patterns else []
        for some in batches(row for row in rows if row.id not in self._going):
            records = content.get_records(self.session, [row.record for row in some])
            for id, digest in some:
                said = {key: records.get(digest, {}).get(key) for key in ("note", "file_name")}
                if self.without(said) != said:
                    yield ref_of(self.session, id)

    def redact(self, writer: Writer) -> set[str]:
        """Returns the content that must now be erased."""
        for repo, row, changes in self.entries():
            if "name" in changes:
                changes["name"] = free_name(
                    self.session, repo.table, changes["name"], "", *repo.scope(row)
                )
            repo.edit(writer, row, changes)
        events = list(self.events())
        for event, kept in events:
            writer.log(REDACT, event.subject_id, kept, event.digest)
        return {event.details for event, _ in events}
