"""Reading and writing users' files, with plain messages and never half a file."""

import os
import secrets
from pathlib import Path

from archive import limits
from archive.errors import ArchiveError


def read_file(path: Path) -> bytes:
    try:
        limits.check_file_size(path.stat().st_size)
        with path.open("rb") as file:  # a pipe has no size until it is read
            data = file.read(limits.FILE_BYTES + 1) if not path.is_file() else file.read()
    except OSError as error:
        raise ArchiveError(f"It cannot be read: {error.strerror}. Check the path.") from None
    limits.check_file_size(len(data))
    return data


def check_free(path: Path, force: bool) -> None:
    if path.is_dir():
        raise ArchiveError(f"{path} is a folder. Name a file in it.")
    if path.exists() and not force:
        raise ArchiveError(f"{path} exists. Pick another name, or overwrite it with --force.")


def write_file(path: Path, data: bytes, force: bool = False) -> None:
    check_free(path, force)
    partial = path.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        with partial.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise ArchiveError(f"{path} cannot be written: {error.strerror}.") from None
