import os
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest

from archive.media.tracking.weights import cache_folder, load_weights
from tests.conftest import lacking, need


@pytest.fixture(scope="session")
def pose_models():
    """The real weights' folder. It is filled before any test has a home of its own."""
    if not find_spec("ai_edge_litert"):
        lacking("the extra 'video' is not installed")
    if "ARCHIVE_POSE_MODELS" not in os.environ and not cache_folder().exists():
        lacking("the pose model: set ARCHIVE_POSE_MODELS to a folder to keep it in")
    load_weights()
    return cache_folder()


@pytest.fixture
def film():
    """Makes a video with ffmpeg."""

    def make(name, *words):
        quick = () if "-c" in words else ("-c:v", "libx264", "-preset", "ultrafast", "-crf", "14")
        subprocess.run([need("ffmpeg"), "-v", "error", *map(str, words), *quick, name], check=True)
        return Path(name)

    return make
