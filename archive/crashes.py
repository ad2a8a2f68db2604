"""Errors that nobody foresaw. The user gets one line, and a log gets the traceback."""

import errno
import os
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from traceback import format_exception
from typing import Self

from platformdirs import user_log_path

from archive.errors import ArchiveError
from archive.messages import Phrase
from archive.private_files import PRIVATE_FILE, make_private_folder
from archive.system_errors import NO_ROOM, advice_for, cause_of

URL_PASSWORD = re.compile(r"(://[^:/\s]*:)\S*(?=@)")
NAMED_PASSWORD = re.compile(
    r"""((?:password|client_secret|scram_\w+_key)(?:\s*=|['"]:)\s*)"""
    r"""(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\\.|\S)*""",
    re.IGNORECASE,
)


def without_passwords(text: str) -> str:
    """Masks them in URLs, in key=value strings and in printed dictionaries."""
    return NAMED_PASSWORD.sub(r"\1***", URL_PASSWORD.sub(r"\1***", text))


def error_log_path() -> Path:
    return user_log_path("dance-motion-archive", appauthor=False) / "errors.log"


class UnexpectedError(ArchiveError):
    """A fault of this program, and not of its input."""


@dataclass(frozen=True)
class Crash:
    """Plain text, so that a worker on another computer can hand it back."""

    summary: str
    traceback: str

    @classmethod
    def of(cls, error: BaseException) -> Self:
        return cls(f"{type(error).__name__}: {error}", "".join(format_exception(error)))

    def log(self) -> Phrase:
        """Write the traceback to the error log, and return a sentence that says where it is."""
        path = error_log_path()
        entry = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC\n{self.traceback}\n"
        try:
            make_private_folder(path.parent)
            private = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, PRIVATE_FILE)
            with os.fdopen(private, "a", encoding="utf-8", errors="backslashreplace") as file:
                file.write(without_passwords(entry))
        except OSError as error:
            return Phrase(
                "Its traceback could not be written to {path}: {cause}.",
                path=path,
                cause=cause_of(error),
            )
        return Phrase("Its traceback is in {path}.", path=path)

    def reported(self) -> UnexpectedError:
        line = without_passwords(self.summary).partition("\n")[0][:200].rstrip(".")
        return UnexpectedError(
            "unexpected",
            "An unexpected error in this program: {line}. {log}",
            line=line,
            log=self.log(),
        )


def for_the_user(error: Exception) -> ArchiveError:
    """Return a refusal as it is. Log any other error, and return a refusal that reports it."""
    if isinstance(error, MemoryError):
        return ArchiveError(
            "out-of-memory", "There is not enough memory for this. Use a shorter clip."
        )
    if isinstance(error, OSError) and error.errno in (*NO_ROOM, errno.ENAMETOOLONG):
        refusal = ArchiveError(
            "system-error", "{cause}. {advice}", cause=cause_of(error), advice=advice_for(error)
        )
        return refusal.within(error.filename) if error.filename else refusal
    return error if isinstance(error, ArchiveError) else Crash.of(error).reported()
