"""Writers in processes of their own. They print the id of each version that they have stored."""

import os
import sys

from archive import Archive


def write(location, count, out):
    with Archive(location) as archive:
        for _ in range(count):
            (made,) = archive.versions.derive("trim", "clean@1", {"to": "1f"})
            os.write(out, f"{made.version.id}\n".encode())


def side_by_side(location, writers, count):
    write(location, 1, sys.stdout.fileno())
    for _ in range(writers):
        if not os.fork():
            write(location, count, sys.stdout.fileno())
            os._exit(0)
    assert not any(os.wait()[1] for _ in range(writers))


if __name__ == "__main__":
    side_by_side(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
