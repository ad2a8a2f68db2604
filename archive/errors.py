"""The errors that the archive raises on purpose."""


class ArchiveError(Exception):
    """A refusal. The message names the cause and the next step, and is fit to show as it is."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field
        """The option or field that is at fault, where one is."""


class NotFoundError(ArchiveError):
    """A name or reference matches nothing in the archive."""


class ConflictError(ArchiveError):
    """A name is taken, or someone else changed the entry since it was read."""


class InvalidError(ArchiveError):
    """An option or field has a value of the wrong form."""
