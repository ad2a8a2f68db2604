"""Makes files and folders that only their owner can read, from their first byte."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PRIVATE_FILE = 0o600
PRIVATE_FOLDER = 0o700


def make_private_folder(folder: Path) -> None:
    """Make the folder and those above it. One that is there already keeps its mode."""
    for each in (*reversed(folder.parents), folder):
        if not each.is_dir():
            each.mkdir(PRIVATE_FOLDER, exist_ok=True)


@contextmanager
def private_by_default() -> Iterator[None]:
    """Keep private whatever is made meanwhile. It holds for every thread of the process."""
    earlier = os.umask(0o077)
    try:
        yield
    finally:
        os.umask(earlier)
