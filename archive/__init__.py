"""A motion archive for folk dance. docs/api.md says what of it is public."""

from typing import TYPE_CHECKING, Any

from archive.errors import ArchiveError, ConflictError, InvalidError, NotFoundError
from archive.release import VERSION

if TYPE_CHECKING:
    from archive.store.archive import Archive
    from archive.store.db.workers import Workers

__version__ = VERSION
__all__ = ["Archive", "ArchiveError", "ConflictError", "InvalidError", "NotFoundError", "Workers"]


def __getattr__(name: str) -> Any:
    """Load the store late, so that `archive --help` does not wait for it."""
    if name == "Archive":
        from archive.store.archive import Archive

        return Archive
    if name == "Workers":
        from archive.store.db.workers import Workers

        return Workers
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
