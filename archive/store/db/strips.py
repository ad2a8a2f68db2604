"""Cuts a stored motion into pieces that other versions can share, and joins them again.

A strip is some columns of one array, as 64-bit words. It is cut between frames, at places that the
frames' own bits decide, so a trim or a splice shifts no cut. docs/storage.md has the layout.
"""

import io
import json
import math
import zlib
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from archive.engine.stored import MAGIC

WORD = np.dtype("<u8")
PIECE_WORDS = 3000  # 24 KB: an edit rewrites little besides itself, and a minute is 400 rows
MOST_FRAMES = 512
MIXER = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio
Words = NDArray[np.uint64]


class Strip(NamedTuple):
    """In the array of `rows` by `width` words that begins at word `start`."""

    start: int
    rows: int
    width: int
    first: int
    stop: int

    def of(self, words: Words) -> Words:
        array = words[self.start : self.start + self.rows * self.width]
        return array.reshape(self.rows, self.width)[:, self.first : self.stop]


def strips_of(data: bytes, size: int) -> list[Strip]:
    """Return the strips that cover a motion of `size` bytes, given its first bytes.

    Content that is no motion has none.
    """
    try:
        end = data.index(b"\n", len(MAGIC)) + 1
        header = json.loads(data[len(MAGIC) : end])
        sizes = [(name, shape[0], math.prod(shape[1:])) for name, shape in header["arrays"]]
        # Placing or bending a clip turns only the pelvis, so the other joints stay shared.
        carried = 4 * (header["roles"].get("pelvis", 0) + 1)
    except (ValueError, KeyError, TypeError, IndexError, AttributeError):
        return []
    start = end // 8
    strips = [Strip(0, 1, start, 0, start)]
    for name, rows, width in sizes:
        edges = [0, carried, width] if name == "rotations" and 0 < carried < width else [0, width]
        strips += [Strip(start, rows, width, *pair) for pair in pairwise(edges) if rows * width]
        start += rows * width
    return strips if data.startswith(MAGIC) and 8 * start == size else []


def _cuts(rows: Words) -> Iterator[int]:
    usual = min(max(PIECE_WORDS // rows.shape[1], 4), MOST_FRAMES)
    factors = (2 * np.arange(rows.shape[1], dtype=WORD) + 1) * np.uint64(MIXER)
    mixed = rows @ factors
    marks = ((mixed ^ mixed >> 32) * np.uint64(MIXER) >> 32) % (usual // 2) == 0
    cut = 0
    while cut < len(rows):
        yield cut
        allowed = marks[cut + usual // 2 : cut + 3 * usual]
        cut += usual // 2 + int(allowed.argmax()) if allowed.any() else 3 * usual
    yield len(rows)


def _packed(rows: Words) -> bytes:
    """Compress some frames of a strip.

    Neighbouring frames share their high bytes, so after XOR those come as runs of zeros.
    """
    changes = np.array(rows.T, order="C")
    changes[:, 1:] ^= rows.T[:, :-1]
    deflate = zlib.compressobj(1, strategy=zlib.Z_RLE)
    return deflate.compress(changes.view("u1").reshape(-1, 8).T.tobytes()) + deflate.flush()


def cut(*parts: bytes | memoryview) -> tuple[tuple[Strip, tuple[bytes, ...]], ...]:
    """Cut a motion into strips and their pieces. It comes whole, or as `packed_parts` gives it."""
    starts, found = [0, *accumulate(map(len, parts))], []
    for strip in strips_of(bytes(parts[0]), starts[-1]):
        part = bisect_right(starts, 8 * strip.start) - 1
        within = strip._replace(start=strip.start - starts[part] // 8)
        rows = within.of(np.frombuffer(parts[part], WORD))
        found.append((strip, tuple(_packed(rows[a:b]) for a, b in pairwise(_cuts(rows)))))
    return tuple(found)


def joined(size: int, strips: Sequence[tuple[Strip, Sequence[bytes]]]) -> bytes:
    whole = io.BytesIO(bytes(size))  # which is filled in place, and hands its bytes over uncopied
    _fill(np.frombuffer(whole.getbuffer(), WORD), strips)
    return whole.getvalue()


def _fill(words: Words, strips: Sequence[tuple[Strip, Sequence[bytes]]]) -> None:
    for strip, pieces in strips:
        rows, done = strip.of(words), 0
        for piece in pieces:
            planes = np.frombuffer(zlib.decompress(piece), "u1").reshape(8, -1)
            changes = np.stack(list(planes), 1).view(WORD).reshape(rows.shape[1], -1).T
            np.bitwise_xor.accumulate(changes, out=rows[done : done + len(changes)])
            done += len(changes)
