"""Finds the dancers in a capture file that may hold several skeletons or subjects."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from sqlalchemy.orm import Session

from archive.engine.readers.take import choices_in
from archive.errors import ArchiveError
from archive.messages import Message, listed
from archive.store.db.database import Database
from archive.store.editing.drafts import Draft, NewClip, Source, load_source
from archive.store.graph.versions import version_row
from archive.store.ingest.importing import OpenedFile, prepare
from archive.store.ingest.known_takes import KnownTake


@dataclass(frozen=True)
class Body:
    """One skeleton or subject of a file, as it was read, or as the archive has it already."""

    file: OpenedFile
    """With the option that picks this one."""
    made: Draft | KnownTake
    source: Source
    name: str | None = None
    """In the file, where that holds several."""
    warnings: tuple[Message, ...] = ()
    """Those that were added to its reading."""

    @classmethod
    def read(
        cls,
        database: Database,
        file: OpenedFile,
        name: str | None = None,
        fields: Mapping[str, Any] | None = None,
    ) -> "Body":
        work = prepare(database, file, fields or {})
        made = work() if callable(work) else work
        if isinstance(made, Draft):
            return cls(file, made, made.as_source, name)
        with database.read() as session:
            return cls(file, made, load_source(session, version_row(session, made.version)), name)

    def again(self, database: Database, **options: Any) -> "Body":
        """Read it with other options."""
        return self._warned_alike(Body.read(database, self.file.asking(**options), self.name))

    def alone(self, database: Database, fields: Mapping[str, Any]) -> Draft | KnownTake:
        """Read it as the file's only dancer, into a clip with these fields."""
        return self._warned_alike(Body.read(database, self.file, None, fields)).made

    def _warned_alike(self, other: "Body") -> "Body":
        return reduce(Body.with_warning, self.warnings, other)

    def with_warning(self, warning: Message) -> "Body":
        """Add a warning to a new reading."""
        if not isinstance(self.made, Draft):
            return self
        result = replace(self.made.result, warnings=[*self.made.result.warnings, warning])
        made = replace(self.made, result=result)
        return replace(self, made=made, warnings=(*self.warnings, warning))

    def filed(self, session: Session, fields: Mapping[str, Any]) -> Draft | KnownTake:
        """Give it its own clip's fields. A name that is taken gets a suffix."""
        if isinstance(self.made, KnownTake):
            return KnownTake.of(session, self.made.version, fields, self.file.label)
        assert isinstance(self.made.clip, NewClip)
        return self.made.into(replace(self.made.clip, fields=fields, renamable=True))


def unchosen(file: OpenedFile, error: ArchiveError) -> tuple[str, list[str]] | None:
    """Return the setting and the names, if a file was refused for holding several bodies."""
    choices = choices_in(error)
    is_unasked = choices and choices[0] != "take" and not file.request.get(choices[0])
    return choices if is_unasked else None


def bodies_in(database: Database, file: OpenedFile) -> list[Body]:
    """Read a file's one body, or all its dancers."""
    try:
        return [Body.read(database, file)]
    except ArchiveError as error:
        choices = unchosen(file, error)
        if choices and (dancers := dancers_in(database, file, *choices)):
            return dancers
        raise


def dancers_in(database: Database, file: OpenedFile, setting: str, names: list[str]) -> list[Body]:
    """Read each of these skeletons or subjects. One that is no body is no dancer."""
    dancers, others = [], []
    for name in names:
        try:
            body = Body.read(database, file.asking(**{setting: name}), name)
        except ArchiveError as error:
            if error.code != "take-moves-nothing":
                raise
            others.append(name)
            continue
        if body.source.motion.skeleton.is_body:
            dancers.append(body)
        else:
            others.append(name)
    if dancers and others:
        warning = Message(
            "skeletons-left-out",
            "Some of the file's skeletons are no bodies or do not move, and were left out: "
            "{names}. To import one, use `root`.",
            names=listed(others),
        )
        dancers[0] = dancers[0].with_warning(warning)
    return dancers
