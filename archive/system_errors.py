"""What a user can do when the system refuses a file."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from archive.errors import ArchiveError
from archive.messages import Phrase, Term

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


def cause_of(error: OSError) -> Phrase:
    """Return the system's own words for an error. The catalogue has the commonest of them."""
    return Term(error.strerror or str(error))


def advice_for(error: OSError) -> Phrase:
    if error.errno in NO_ROOM:
        return Phrase("The disk is full. Free some space and try again.")
    return {
        errno.EFBIG: Phrase("The file is too large for this disk. Use another disk."),
        errno.EROFS: Phrase("The disk is read-only. Use another disk."),
        errno.EIO: Phrase("The disk failed. Check it, and its cable or network."),
        errno.ENAMETOOLONG: Phrase("Pick a shorter name."),
        errno.EACCES: Phrase("Check the permissions of the file and its folder."),
    }.get(error.errno or 0, Phrase("Check the path."))


@contextmanager
def explained(failure: Phrase) -> Iterator[None]:
    """Turn an OSError into a refusal that starts with these words."""
    try:
        yield
    except OSError as error:
        raise ArchiveError(
            "system-error",
            "{failure}: {cause}. {advice}",
            failure=failure,
            cause=cause_of(error),
            advice=advice_for(error),
        ) from None
