"""What a user can do when the system refuses a file."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from archive.errors import ArchiveError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


def advice_for(error: OSError) -> str:
    if error.errno in NO_ROOM:
        return "The disk is full. Free some space and try again."
    return {
        errno.EFBIG: "The file is too large for this disk. Use another disk.",
        errno.EROFS: "The disk is read-only. Use another disk.",
        errno.EIO: "The disk failed. Check it, and its cable or network.",
        errno.ENAMETOOLONG: "Pick a shorter name.",
        errno.EACCES: "Check the permissions of the file and its folder.",
    }.get(error.errno or 0, "Check the path.")


@contextmanager
def explained(failure: str) -> Iterator[None]:
    """Turn an OSError into a refusal that starts with these words."""
    try:
        yield
    except OSError as error:
        raise ArchiveError(f"{failure}: {error.strerror or error}. {advice_for(error)}") from None
