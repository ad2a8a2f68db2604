"""Other engines than today's, each in a process of its own that is kept for the next version."""

import os
import sys
from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from tempfile import TemporaryDirectory, mkstemp

from archive.errors import ArchiveError
from archive.replay import driver

_idle: defaultdict[str, list[Popen[bytes]]] = defaultdict(list)


@cache
def _folder() -> TemporaryDirectory[str]:
    """Return a folder for the engines' zips. It is private, and goes when the program ends."""
    return TemporaryDirectory(prefix="engines-")


def _process_for(digest: str, source: bytes) -> Popen[bytes]:
    with suppress(IndexError):
        return _idle[digest].pop()
    handle, name = mkstemp(".zip", dir=_folder().name)
    os.close(handle)
    Path(name).write_bytes(source)  # so that what runs is the very bytes that were checked
    # In the environment, so that the FBX reader's own process finds the same engine.
    path = filter(None, [name, os.environ.get("PYTHONPATH")])
    env = os.environ | {"PYTHONPATH": os.pathsep.join(path)}
    words = [sys.executable, "-P", driver.__file__]
    return Popen(words, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=env)


def _stop(process: Popen[bytes]) -> None:
    with suppress(OSError), process:
        process.kill()


def make_with(digest: str, source: bytes, job: driver.Packet) -> driver.Packet:
    """Run a job on this engine. The caller has checked that its source may be run."""
    process, answer = _process_for(digest, source), None
    assert process.stdin and process.stdout
    try:
        with suppress(OSError):  # the pipe breaks if the process has died
            driver.send(process.stdin, job)
            answer = driver.receive(process.stdout)
    finally:
        if answer is None:
            _stop(process)
    if answer is None:
        raise ArchiveError(
            "engine-died", "The process of its engine died, perhaps for lack of memory."
        )
    _idle[digest].append(process)
    return answer


def stop_idle() -> None:
    """Stop the engines' processes. Those of a worker end with it, as their input closes."""
    for digest in [*_idle]:
        for process in _idle.pop(digest, ()):
            _stop(process)
