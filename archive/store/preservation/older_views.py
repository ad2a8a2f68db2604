"""Finds what older releases left in the system's temporary folder for another program to show."""

import os
import re
import stat
from contextlib import suppress
from pathlib import Path
from tempfile import gettempdir

FOLDER = re.compile(r"dance-[a-z0-9_]{8}")  # as mkdtemp names it
PAGE = "dance.html"
OUR_POLICY = b"media-src blob:; script-src 'sha256-"  # near the start of each release's page
HEAD_BYTES = 1000


def find_older_views() -> tuple[list[Path], list[Path]]:
    """Return the folders that hold just a page of `view`, and those that only may be ours.

    The terminal UI opened attachments in a folder of the same name, and left it if it was killed.
    """
    certain, doubtful = [], []
    for folder in sorted(Path(gettempdir()).glob("dance-*")):
        with suppress(OSError):  # it has gone meanwhile, or is another user's
            if not FOLDER.fullmatch(folder.name) or not _is_own_private_folder(folder):
                continue
            names = [path.name for path in folder.iterdir()]
            if names == [PAGE] and _is_our_page(folder / PAGE):
                certain.append(folder)
            elif names:
                doubtful.append(folder)
    return certain, doubtful


def _is_own_private_folder(folder: Path) -> bool:
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode):
        return False
    if os.name == "nt":  # each user has a temporary folder of their own
        return True
    return found.st_uid == os.geteuid() and not found.st_mode & 0o077


def _is_our_page(path: Path) -> bool:
    if not stat.S_ISREG(path.lstat().st_mode):
        return False
    with path.open("rb") as page:
        return OUR_POLICY in page.read(HEAD_BYTES)
