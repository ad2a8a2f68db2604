"""The errors that the archive raises on purpose."""

import errno

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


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


def advice_for(error: OSError) -> str:
    """What a user can do when the system refuses a file."""
    if error.errno in NO_ROOM:
        return "The disk is full. Free some space and try again."
    return {
        errno.EFBIG: "The file is too large for this disk. Use another disk.",
        errno.EROFS: "The disk is read-only. Use another disk.",
        errno.EIO: "The disk failed. Check it, and its cable or network.",
        errno.ENAMETOOLONG: "Pick a shorter name.",
        errno.EACCES: "Check the permissions of the file and its folder.",
    }.get(error.errno or 0, "Check the path.")
