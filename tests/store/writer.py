"""A writer in a process of its own. It prints the id of each version that it has stored."""

import itertools
import os
import signal
import sys
import time

from archive import Archive


def write(location, count, out):
    with Archive(location) as archive:
        for _ in itertools.islice(itertools.count(), count):
            (made,) = archive.versions.derive("trim", "clean@1", {"to": "1f"})
            os.write(out, f"{made.version.id}\n".encode())


def side_by_side(location, writers, count):
    write(location, 1, sys.stdout.fileno())
    for _ in range(writers):
        if not os.fork():
            write(location, count, sys.stdout.fileno())
            os._exit(0)
    assert not any(os.wait()[1] for _ in range(writers))


def main(location):
    """For each line read, fork a writer and kill it after the time of that many writes."""
    write(location, 1, sys.stdout.fileno())  # load everything first, so that kills land in writes
    start = time.perf_counter()
    write(location, 3, sys.stdout.fileno())
    pace = (time.perf_counter() - start) / 3
    for line in sys.stdin:
        if not (child := os.fork()):
            write(location, None, sys.stdout.fileno())
        time.sleep(float(line) * pace)
        os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL


if __name__ == "__main__":
    if sys.argv[2:]:
        side_by_side(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
    else:
        main(sys.argv[1])
