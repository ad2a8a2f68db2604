"""`make freeze COMMIT=...` keeps a release's engine and interface, and an archive that it made."""

import hashlib
import io
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

from archive.release import VERSION
from archive.replay.engines import FROZEN, PINS, engine_zip
from tests.releases.specimen import KEPT
from tests.releases.surface import ROOT


def git(*words):
    return subprocess.check_output(["git", "-C", ROOT, *words])


def released_versions(folder=FROZEN):
    """What each frozen release called itself. The first has no release.py."""
    return [
        "0.1.0" if path.stem == "411f2c8" else version_in(path) for path in folder.glob("*.zip")
    ]


def version_in(engine):
    source = zipfile.Path(engine, "archive/release.py").read_text("utf-8")
    return re.search(r'VERSION = "(.*)"', source)[1]


def freeze(commit):
    """Doing it again changes nothing, and fails if the engine no longer comes out the same."""
    name = git("rev-parse", "--verify", f"{commit}^{{commit}}").decode()[:7]
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(git("archive", name))) as tree:
            tree.extractall(folder, filter="data")
        engine, path = engine_zip(Path(folder) / "archive"), FROZEN / f"{name}.zip"
        pin = f"{hashlib.sha256(engine).hexdigest()}  {path.name}\n"
        if pin not in (pins := PINS.read_text()) and path.name in pins:
            raise SystemExit(f"{name} does not come out as it was pinned. Nothing was changed.")
        path.write_bytes(engine)
        PINS.write_text(pins if pin in pins else pins + pin, newline="\n")
        if not any(KEPT.glob(f"{name}.*")):
            shutil.rmtree(
                Path(folder) / "tests"
            )  # the release's code is described by today's tests
            env = os.environ | {"PYTHONPATH": f"{folder}{os.pathsep}{ROOT}"}
            words = [sys.executable, "-P", "-m", "tests.releases.specimen", name]
            subprocess.run(words, env=env, check=True)
    print(pin, end="")
    if VERSION in released_versions():
        print(f"Now raise VERSION in archive/release.py above {VERSION}.")


if __name__ == "__main__":
    freeze(sys.argv[1])
