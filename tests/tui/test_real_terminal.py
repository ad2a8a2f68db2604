"""The installed program in a real terminal, with none of the tests' economies."""

import os
import pty
import select
import subprocess
import sys
import termios
from pathlib import Path

import pytest

from archive import Archive

PROGRAM = Path(sys.executable).with_name("archive")
DEMO = Path(__file__).parents[2] / "seeds" / "demo"
HUNG_S = 120  # only so that a program which says nothing more cannot hold up the tests


def wait_for(terminal, *texts):
    """Read until one of the texts is painted, and return that one."""
    painted = b""
    while not (found := [text for text in texts if text.encode() in painted]):
        assert select.select([terminal], [], [], HUNG_S)[0], painted[-2000:]
        painted += os.read(terminal, 65536)
    return found[0]


@pytest.mark.slow
def test_publishing_starts_real_workers(sqlite_places):
    place = sqlite_places.new()
    environment = os.environ | {"ARCHIVE_DB": str(place), "TERM": "xterm", "PYTHON_CPU_COUNT": "2"}
    with Archive(place) as archive:
        for name in ("greeting", "turn", "jump", "lunge"):
            archive.versions.import_file(DEMO / f"stand-in-{name}.toml", operation="keyframes")
    terminal, its_side = pty.openpty()
    termios.tcsetwinsize(terminal, (40, 120))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), its_side)
    with subprocess.Popen([PROGRAM], env=environment, start_new_session=True, **streams) as program:
        os.close(its_side)
        try:
            for awaited, keys in [
                ("stand-in-turn", "\x10"),
                ("Search", "Publish a web"),
                ("site", "\r"),
                ("folder", "site\x13"),
                ("Publish this?", "y"),
            ]:
                wait_for(terminal, awaited)
                os.write(terminal, keys.encode())
            assert wait_for(terminal, "index.html", "fds_to_keep") == "index.html"
        finally:
            program.kill()
            os.close(terminal)
    assert len([*Path("site").glob("players/*")]) == 4
