"""Waiting for someone else: the user is told what for, and the wait has a limit."""

import logging
import math
import os
from time import monotonic

from archive.errors import InvalidError
from archive.messages import Message, Phrase

DEFAULT_LIMIT_S = 120
LONGEST_LIMIT_S = 2_000_000  # PostgreSQL's lock_timeout is milliseconds in 32 bits
NOTICE_AFTER_S = 1.5  # writers that take turns are done sooner
POLL_S = 0.25

logger = logging.getLogger("archive")


def wait_limit() -> float:
    """Return how many seconds a command waits for another before it gives up."""
    try:
        limit = float(os.environ.get("ARCHIVE_WAIT") or DEFAULT_LIMIT_S)
    except ValueError:
        limit = math.nan
    if not 0 <= limit <= LONGEST_LIMIT_S:
        raise InvalidError(
            "bad-wait-setting",
            "Set ARCHIVE_WAIT to a number of seconds, 0 to {longest_limit_s}.",
            longest_limit_s=LONGEST_LIMIT_S,
        )
    return limit


def notice_after(limit: float) -> float:
    return min(NOTICE_AFTER_S, limit / 2)


def announce(what: Phrase, limit: float) -> None:
    logger.warning(
        Message("waiting", "Waiting up to {limit:g} s for {what}.", limit=limit, what=what)
    )


class Wait:
    """One wait, from now on."""

    def __init__(self, what: Phrase) -> None:
        self._what, self._start, self._announced = what, monotonic(), False

    def is_over(self) -> bool:
        """Ask after each try that failed. It announces the wait, once, when that is due."""
        waited, limit = monotonic() - self._start, wait_limit()
        if limit and not self._announced and waited >= notice_after(limit):
            self._announced = True
            announce(self._what, limit)
        return waited >= limit
