import json
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest

from archive import ArchiveError
from archive.engine.fitting.video.landmarks import Landmarks
from archive.engine.readers.landmarks import pack_landmarks, unpack_landmarks
from tests.test_manual import blocks

SPECIMEN = Path(__file__).parents[1] / "data/landmarks/synthetic-1.landmarks"


def synthetic():
    """Numbers that count up, with the second of three frames lost."""
    values = np.arange(3 * 33 * 6).reshape(3, 33, 6) / 1024
    values[1] = np.nan
    frames = np.array([4, 6, 8])
    seen = values[..., :2], values[..., 2:5], np.nan_to_num(values[..., 5])
    shift, zoom = np.outer(frames - 4, [0.5, -1]), frames / 4
    return Landmarks(*seen, 1 / 30, (720, 1280), frames, frames / 60, shift, (2,), zoom)


def test_the_first_layout_is_read_and_is_still_what_is_written():
    read, digest = unpack_landmarks(SPECIMEN.read_bytes())
    for field in fields(Landmarks):
        np.testing.assert_equal(getattr(read, field.name), getattr(synthetic(), field.name))
    assert digest == "synthetic"
    assert pack_landmarks(synthetic(), digest) == SPECIMEN.read_bytes()


def test_the_bytes_do_not_depend_on_memory_order_or_the_sign_of_nan():
    image = np.asfortranarray(np.copysign(synthetic().image, 1))
    image[1] = -image[1]
    assert pack_landmarks(replace(synthetic(), image=image), "synthetic") == SPECIMEN.read_bytes()


def test_the_manual_reads_it_with_numpy_alone():
    Path("lantern.landmarks").write_bytes(SPECIMEN.read_bytes())
    exec(next(code for code in blocks("video.md", "python") if "fromfile" in code), names := {})
    np.testing.assert_equal(names["arrays"]["relative"], synthetic().relative)
    assert names["header"] == json.loads(SPECIMEN.read_bytes().split(b"\n")[1])


def test_a_damaged_or_newer_file_is_refused():
    data = SPECIMEN.read_bytes()
    for damaged in (b"", data[:40], data[:-8], data + b"\0", data.replace(b"image", b"other")):
        with pytest.raises(ArchiveError, match="not a whole file"):
            unpack_landmarks(damaged)
    with pytest.raises(ArchiveError, match="newer release"):
        unpack_landmarks(data.replace(b"landmarks 1", b"landmarks 2"))
