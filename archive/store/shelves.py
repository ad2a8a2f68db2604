"""Every kind of catalogue entry, each after those that it refers to."""

from typing import Any

from archive.store.attachments import Attachments
from archive.store.catalogue import DanceSets, Movements, Performers
from archive.store.clips import Clips
from archive.store.sequences import Sequences
from archive.store.shelf import Shelf

AnyShelf = type[Shelf[Any, Any]]
SHELVES: tuple[AnyShelf, ...] = (Performers, DanceSets, Movements, Clips, Sequences, Attachments)
