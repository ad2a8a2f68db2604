"""Text files as users hand them in."""

import math

from archive.engine.readers.file_kinds import name_of
from archive.errors import ArchiveError

LARGEST_VALUE = 1e12  # beyond this a value is damage, and its square would lose all meaning


def decode(data: bytes, encoding: str = "utf-8", plain_line_ends: bool = True) -> str:
    """Return a file's text, with no byte-order mark."""
    try:
        text = data.decode(encoding)
    except LookupError:
        raise ArchiveError(
            "unknown-encoding",
            "'{encoding}' is no known encoding. Try utf-8 or gbk.",
            encoding=encoding,
        ) from None
    except UnicodeError as error:
        if name := name_of(data):
            raise ArchiveError(
                "wrong-kind-of-file", "{kind} A text file is needed here.", kind=name
            ) from None
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise ArchiveError(
            "wrong-encoding",
            "Line {line} is not {encoding} text. Name the file's encoding with `encoding`, such "
            "as gbk or utf-16.",
            line=line,
            encoding=encoding,
        ) from None
    text = text.removeprefix("\ufeff")
    return (
        text.replace("\r\n", "\n").replace("\r", "\n") if plain_line_ends and "\r" in text else text
    )


def number(word: str) -> float:
    """Read a number with a decimal point or comma. Return NaN if the word is no number."""
    try:
        return math.nan if "_" in word else float(word.replace(",", "."))
    except ValueError:
        return math.nan
