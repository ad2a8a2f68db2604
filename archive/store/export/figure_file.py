"""The files of a user's own character, and how the log names them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from archive.engine.readers.file_kinds import kind_of
from archive.errors import ArchiveError
from archive.messages import Phrase, sentences
from archive.store.db.content import digest_of
from archive.store.db.files import file_name, read_file
from archive.store.ingest.capture_files import beside_gltf
from archive.store.ingest.importing import companion


@dataclass(frozen=True)
class FigureFile:
    name: str
    data: bytes
    buffers: tuple[bytes, ...]
    images: tuple[bytes, ...]

    @property
    def logged(self) -> dict[str, Any]:
        beside = [digest_of(data) for data in (*self.buffers, *self.images)]
        named = {"figure": self.name, "figure_sha256": digest_of(self.data)}
        return named | ({"figure_companions": beside} if beside else {})


@contextmanager
def about_figure(name: str) -> Iterator[None]:
    try:
        yield
    except ArchiveError as error:
        raise error.within(name).on_field("figure") from None


def read_figure(location: str) -> FigureFile:
    path = Path(os.path.expanduser(location))  # noqa: PTH111 (pathlib's raises)
    with about_figure(file_name(path)):
        data = read_file(path)
        if (kind := kind_of(data)) and kind.format != "gltf":
            advice = Phrase("Export the character as .glb, with its skin.")
            raise ArchiveError("figure-not-gltf", sentences(kind.name, advice))
        buffers, images = (
            tuple(companion(file)[1] for file in beside_gltf(path, data, part))
            for part in ("buffers", "images")
        )
    return FigureFile(file_name(path), data, buffers, images)
