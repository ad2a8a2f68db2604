"""The tables. Their triggers are in the migrations; docs/storage.md draws the schema."""

from archive.models.attachments import AttachmentRow
from archive.models.base import Base
from archive.models.catalogue import (
    ClipRow,
    DanceSetRow,
    EntryRow,
    MovementRow,
    PerformerRow,
)
from archive.models.history import ChunkRow, ContentRow, EventRow, TombstoneRow
from archive.models.indexes import FeatureRow, SearchTermRow
from archive.models.sequences import DancerRow, SequenceRow, StepRow
from archive.models.versions import CompanionRow, DerivationRow, InputRow, MassModelRow, VersionRow

__all__ = [
    "AttachmentRow",
    "Base",
    "ChunkRow",
    "ClipRow",
    "CompanionRow",
    "ContentRow",
    "DanceSetRow",
    "DancerRow",
    "DerivationRow",
    "EntryRow",
    "EventRow",
    "FeatureRow",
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
