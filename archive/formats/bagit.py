"""BagIt 1.0 (RFC 8493): a folder of files, with a manifest of their checksums."""

import hashlib
import logging
import os
from collections.abc import Mapping
from pathlib import Path

import bagit

from archive.errors import ArchiveError

MANIFEST = "manifest-sha256.txt"


class BagWriter:
    """The library's own `make_bag` changes the working folder, which no threaded program may."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._payload, self._bytes = folder, dict[str, str](), 0

    def add(self, name: str, data: bytes) -> None:
        self._payload[f"data/{name}"] = self._write(f"data/{name}", data)
        self._bytes += len(data)

    def close(self, info: Mapping[str, str]) -> None:
        info = {**info, "Payload-Oxum": f"{self._bytes}.{len(self._payload)}"}
        tags = {
            "bagit.txt": "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n",
            "bag-info.txt": "".join(f"{k}: {' '.join(v.split())}\n" for k, v in info.items()),
            MANIFEST: _manifest(self._payload),
        }
        digests = {name: self._write(name, text.encode()) for name, text in tags.items()}
        self._write(f"tag{MANIFEST}", _manifest(digests).encode())

    def _write(self, name: str, data: bytes) -> str:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (self.folder / name).open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        return hashlib.sha256(data).hexdigest()


def _manifest(digests: Mapping[str, str]) -> str:
    return "".join(f"{digest}  {name}\n" for name, digest in sorted(digests.items()))


def checked_payload(folder: Path) -> dict[str, Path]:
    """A file for each SHA-256 in a bag that is whole, and that reaches for nothing outside."""
    if not (folder / "bagit.txt").is_file():
        raise ArchiveError(f"{folder} is not a bag: it has no bagit.txt. Name what 'pack' wrote.")
    refusal = f"{folder} is refused, and nothing was changed"
    for path in folder.rglob("*"):
        if path.is_symlink() or not (path.is_dir() or path.is_file()):
            raise ArchiveError(f"{refusal}: {path.relative_to(folder)} is a link or a device.")
    if (folder / "fetch.txt").exists() or not (folder / MANIFEST).is_file():
        raise ArchiveError(f"{refusal}: it must hold all its files, and list them in {MANIFEST}.")
    logging.getLogger("bagit").setLevel(logging.CRITICAL)  # it logs what it also raises
    try:
        bag = bagit.Bag(str(folder.resolve()))
        # The library compares paths as text, and so takes "../bag-2" for a part of "bag".
        for name in bag.entries:
            if not (folder / name).resolve().is_relative_to(folder.resolve()):
                raise ArchiveError(f"{refusal}: the path {name} leaves the bag.")
        bag.validate()
        return {
            hashes["sha256"].lower(): folder / bag.normalized_filesystem_names.get(name, name)
            for name, hashes in bag.payload_entries().items()
        }
    except (bagit.BagError, OSError, ValueError, LookupError) as error:
        raise ArchiveError(f"{refusal}: {str(error)[:400]}. Get another copy of it.") from None
