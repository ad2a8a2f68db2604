"""`make freeze COMMIT=...` keeps a release's engine and interface, and an archive that it made."""

import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from archive.release import VERSION
from archive.replay.engines import FROZEN, PINS, engine_zip
from tests.releases.specimen import KEPT
from tests.releases.surface import ROOT

VERSIONS = KEPT / "versions.json"


def git(*words):
    return subprocess.check_output(["git", "-C", ROOT, *words])


def released_versions():
    """What each frozen release called itself, by its commit."""
    return json.loads(VERSIONS.read_text())


def version_in(package):
    return re.search(r'VERSION = "(.*)"', (package / "release.py").read_text("utf-8"))[1]


def freeze(commit):
    name = git("rev-parse", "--verify", f"{commit}^{{commit}}").decode()[:7]
    if name in released_versions():
        raise SystemExit(f"{name} is frozen already.")
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(git("archive", name))) as tree:
            tree.extractall(folder, filter="data")
        engine, path = engine_zip(Path(folder) / "archive"), FROZEN / f"{name}.zip"
        pin = f"{hashlib.sha256(engine).hexdigest()}  {path.name}\n"
        versions = released_versions() | {name: version_in(Path(folder) / "archive")}
        shutil.rmtree(Path(folder) / "tests")  # today's tests describe the release's code
        env = os.environ | {"PYTHONPATH": f"{folder}{os.pathsep}{ROOT}"}
        words = [sys.executable, "-P", "-m", "tests.releases.specimen", name]
        subprocess.run(words, env=env, check=True)
    path.write_bytes(engine)
    PINS.write_text(PINS.read_text() + pin, newline="\n")
    VERSIONS.write_text(json.dumps(versions, indent=2) + "\n", newline="\n")
    print(pin, end="")
    if VERSION in versions.values():
        print(f"Now raise VERSION in archive/release.py above {VERSION}.")


if __name__ == "__main__":
    freeze(sys.argv[1])
