"""A glTF file's JSON, and the arrays that it points to."""

import base64
import json
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

import numpy as np

from archive.engine.kinematics.vectors import Array
from archive.errors import ArchiveError

SKIN_HELPER = "dance_archive_skin_helper"
"""In the extras of a node of ours that only shapes the skin, and is no joint of the motion."""
MAGIC = b"glTF"
COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}


@contextmanager
def well_formed() -> Iterator[None]:
    """The JSON may lack any key, and hold any type under it."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ArchiveError(f"This is not a whole glTF 2 file: {cause}. Export it again.") from None
    except (struct.error, RecursionError):
        raise ArchiveError("This glTF file is cut off or damaged. Copy it again.") from None


def split(data: bytes) -> tuple[dict[str, Any], bytes]:
    """The JSON, and a GLB's own buffer."""
    if not data.startswith(MAGIC):
        return json.loads(data), b""
    (size,) = struct.unpack_from("<I", data, 12)
    return json.loads(data[20 : 20 + size]), data[28 + size :]


def about(data: bytes) -> Any:
    """What the file's maker added to its description. Our exports keep their label there."""
    with well_formed():
        return split(data)[0]["asset"].get("extras")


def buffer_files(data: bytes) -> list[str]:
    """The paths of the buffers that lie beside the file, in order."""
    with well_formed():
        uris = (buffer.get("uri", "data:") for buffer in split(data)[0].get("buffers", []))
        return [unquote(uri) for uri in uris if not uri.startswith("data:")]


class Document:
    def __init__(self, data: bytes, beside: Sequence[bytes]) -> None:
        self.json, own = split(data)
        self._buffers, files = [], list(beside)
        for buffer in self.json.get("buffers", []):
            if (uri := buffer.get("uri", "")).startswith("data:"):
                self._buffers.append(base64.b64decode(uri.partition(",")[2]))
            else:
                self._buffers.append(files.pop(0) if "uri" in buffer else own)

    def array(self, index: int, whole: bool = False) -> Array:
        """(count, width)."""
        accessor = self.json["accessors"][index]
        view = self.json["bufferViews"][accessor["bufferView"]]
        if "sparse" in accessor or view.get("extensions"):
            raise ArchiveError("The animation is sparse or compressed. Export it uncompressed.")
        kind, width = np.dtype(COMPONENTS[accessor["componentType"]]), WIDTHS[accessor["type"]]
        start = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        strides = (max(view.get("byteStride", 0), width * kind.itemsize), kind.itemsize)
        shape, buffer = (accessor["count"], width), self._buffers[view["buffer"]]
        with np.errstate(invalid="ignore"):
            values: Array = np.ndarray(shape, kind, buffer, start, strides).astype(float)
        if not np.isfinite(values).all():
            raise ValueError(f"accessor {index} holds values that are not numbers")
        return values if whole or kind.kind == "f" else np.maximum(values / np.iinfo(kind).max, -1)
