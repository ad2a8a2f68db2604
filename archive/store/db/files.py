"""Reading and writing users' files, with plain messages and never half a file."""

import hashlib
import os
import re
import secrets
import unicodedata
from contextlib import suppress
from pathlib import Path

from archive.engine import limits
from archive.errors import ArchiveError
from archive.messages import Phrase
from archive.private_files import PRIVATE_FILE
from archive.store.db.lookup import tidy
from archive.system_errors import explained

LONGEST_NAME = 255  # bytes, on the common file systems
SAFE_BYTES = 180  # of a name of ours, which leaves room for what is added to it
DATABASE_MAGIC = b"SQLite format 3\0"
CONTROLS = r"\x00-\x1f\x7f-\x9f\u2028\u2029"
"""Control characters, and the two line breaks that Unicode has besides."""


def file_name(path: Path) -> str:
    """Return the file's name as text that can be stored and shown."""
    return re.sub(f"[{CONTROLS}]", " ", tidy(path.name)).strip()


def safe_name(name: str) -> str:
    """Turn an entry's name into a file name that any system and a bag's manifest accept."""
    name = re.sub(rf'[{CONTROLS}\ud800-\udfff<>:"/\\|?*%]', "_", name)
    name = re.sub(r"^[.\s]+|[.\s]+$", "", unicodedata.normalize("NFC", name))
    name = re.sub(r"(?i)^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", r"\1_", name)
    stem, suffix = name[:-10].encode()[:SAFE_BYTES].decode(errors="ignore"), name[-10:]
    return unicodedata.normalize("NFC", stem + suffix) or "_"


def name_length(name: str) -> int:
    return len(os.fsencode(name))


def fitted(stem: str, ending: str, longest: int = LONGEST_NAME) -> str:
    """Join a stem and an ending to a file name.

    A stem that is too long is cut, and told apart by its digest.
    """
    if name_length(stem + ending) <= longest:
        return stem + ending
    ending = f"~{hashlib.sha256(os.fsencode(stem)).hexdigest()[:8]}{ending}"
    return os.fsencode(stem)[: longest - name_length(ending)].decode(errors="ignore") + ending


def label_beside(path: Path) -> Path:
    """Return the path of the JSON label, for an export whose format has no room for one."""
    whole = Path(f"{path}.json")  # some systems count characters, and so allow more bytes
    return whole if os.path.lexists(whole) else path.parent / fitted(path.name, ".json")


def hidden_in(folder: Path) -> Path:
    return folder / f".{secrets.token_hex(6)}.partial"


def read_file(path: Path) -> bytes:
    with explained(Phrase("It cannot be read")):
        limits.check_file_size(path.stat().st_size)
        with path.open("rb") as file:  # a pipe has no size until it is read
            data = file.read(limits.FILE_BYTES + 1) if not path.is_file() else file.read()
    limits.check_file_size(len(data))
    return data


def checksum(path: Path) -> tuple[str, int]:
    """Return the SHA-256 and the size of a file of any size."""
    with explained(Phrase("{path} cannot be read", path=path)), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest(), file.tell()


def check_free(path: Path, force: bool) -> None:
    with explained(Phrase("{path} cannot be written", path=path)):
        if path.is_dir():
            raise ArchiveError("is-a-folder", "{path} is a folder. Name a file in it.", path=path)
        if not path.absolute().parent.is_dir():
            raise ArchiveError(
                "no-such-folder", "There is no folder {folder}. Make it first.", folder=path.parent
            )
        if not path.exists():
            return
        if not force:
            raise ArchiveError(
                "file-exists",
                "{path} exists. Pick another name, or overwrite it with `force`.",
                path=path,
            )
        if not path.is_file():
            raise ArchiveError(
                "not-a-plain-file", "{path} is no plain file. Pick another name.", path=path
            )
        with path.open("rb") as file:
            if file.read(len(DATABASE_MAGIC)) == DATABASE_MAGIC:
                raise ArchiveError(
                    "would-overwrite-database",
                    "{path} is a database, and is never overwritten.",
                    path=path,
                )


def write_new_file(path: Path, data: bytes, private: bool) -> None:
    """Write a file that is not there yet, through to the disk. The caller explains an OSError."""
    path.touch(PRIVATE_FILE if private else 0o666, exist_ok=False)
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def write_file(path: Path, data: bytes, force: bool = False, private: bool = False) -> None:
    """Write a file whole or not at all. A `private` one is its owner's alone from the start."""
    check_free(path, force)
    partial = hidden_in(path.parent)
    try:
        with explained(Phrase("{path} cannot be written", path=path)):
            write_new_file(partial, data, private)
            partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()
