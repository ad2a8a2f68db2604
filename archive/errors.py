"""The errors that the archive raises on purpose."""


class ArchiveError(Exception):
    """A refusal. The message names the cause and the next step, and is fit to show as it is."""


class NotFoundError(ArchiveError):
    """A name or reference matches nothing in the archive."""


class ConflictError(ArchiveError):
    """A name is taken, or someone else changed the entry since it was read."""


class InvalidError(ArchiveError):
    """An option or field has a value of the wrong form."""
