"""The tables. Their triggers are in the migrations; docs/storage.md draws the schema."""

from archive.models.base import Base
from archive.models.catalogue import (
    ClipRow,
    DanceSetRow,
    EntryRow,
    MovementRow,
    PerformerRow,
    SearchTermRow,
)
from archive.models.history import ChunkRow, ContentRow, EventRow, TombstoneRow
from archive.models.sequences import DancerRow, SequenceRow, StepRow
from archive.models.versions import DerivationRow, InputRow, MassModelRow, VersionRow

__all__ = [
    "Base",
    "ChunkRow",
    "ClipRow",
    "ContentRow",
    "DanceSetRow",
    "DancerRow",
    "DerivationRow",
    "EntryRow",
    "EventRow",
    "InputRow",
    "MassModelRow",
    "MovementRow",
    "PerformerRow",
    "SearchTermRow",
    "SequenceRow",
    "StepRow",
    "TombstoneRow",
    "VersionRow",
]
