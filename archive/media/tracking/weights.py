"""BlazePose's weights, from their makers' npm package or from a folder."""

import hashlib
import os
import shutil
import subprocess
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from archive.errors import ArchiveError
from archive.messages import Phrase
from archive.system_errors import cause_of

PACKAGE = "@mediapipe/pose@0.5.1675469404"
TARBALL = "mediapipe-pose-0.5.1675469404.tgz"
DETECTOR, LANDMARKS = "pose_solution_packed_assets.data", "pose_landmark_heavy.tflite"
DIGESTS = {
    DETECTOR: "a63c614bef30d35947f13be361820b1e4e3bec9cfeebf4d11216a18373108e85",
    LANDMARKS: "59e42d71bcd44cbdbabc419f0ff76686595fd265419566bd4009ef703ea8e1fe",
}
LONGEST_FETCH_S = 900  # for 41 MB


def cache_folder() -> Path:
    if named := os.environ.get("ARCHIVE_POSE_MODELS"):
        return Path(named).expanduser()
    return user_cache_path("dance-motion-archive", appauthor=False) / "pose-models"


def load_weights(folder: Path | None = None) -> dict[str, bytes]:
    """Return the bytes of each file of weights.

    A folder that is named is only read, and the cache is filled once.
    """
    if folder is not None:
        return _read(folder)
    cache = cache_folder()
    if not (cache / TARBALL).exists() and not all((cache / name).exists() for name in DIGESTS):
        try:
            _fetch(cache)
        except OSError as error:
            raise ArchiveError(
                "pose-model-cannot-be-kept",
                "The pose model cannot be kept in '{cache}': {cause}. Set ARCHIVE_POSE_MODELS "
                "to a folder that you can write to.",
                cache=cache,
                cause=cause_of(error),
            ) from None
    return _read(cache)


def _read(folder: Path) -> dict[str, bytes]:
    """Read and check the weights in a folder, which holds the two files or npm's package."""
    try:
        if (folder / TARBALL).exists():
            with tarfile.open(folder / TARBALL) as package:
                files = {name: package.extractfile(f"package/{name}") for name in DIGESTS}
                found = {name: file.read() if file else b"" for name, file in files.items()}
        else:
            found = {name: (folder / name).read_bytes() for name in DIGESTS}
    except (OSError, EOFError, KeyError, tarfile.TarError):
        raise ArchiveError(
            "pose-model-incomplete",
            "The pose model is not whole in '{folder}'. In that folder, run: npm pack {package}",
            folder=folder,
            package=PACKAGE,
        ) from None
    for name, data in found.items():
        if hashlib.sha256(data).hexdigest() != DIGESTS[name]:
            raise ArchiveError(
                "pose-model-damaged",
                "The pose model's {name} in '{folder}' is damaged or of another release. In that "
                "folder, run: npm pack {package}",
                name=name,
                folder=folder,
                package=PACKAGE,
            )
    return found


def _fetch(cache: Path) -> None:
    cause: str = Phrase("npm is not installed")
    if npm := shutil.which("npm"):
        cache.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=cache) as scratch:
            cause = _pack(npm, scratch)
            try:
                files = {} if cause else _read(Path(scratch))
            except ArchiveError:
                cause = Phrase("the package is not the pinned one")
            if not cause:
                for name, data in files.items():
                    Path(scratch, name).write_bytes(data)
                    Path(scratch, name).replace(cache / name)  # so that none is seen half written
                return
    raise ArchiveError(
        "pose-model-not-fetched",
        "The pose model could not be fetched: {cause}. On a machine with npm and a network, run: "
        "npm pack {package}. Then put the file that it saves in '{cache}'.",
        cause=cause,
        package=PACKAGE,
        cache=cache,
    )


def _pack(npm: str, folder: str) -> str:
    """Have npm save the package in a folder. Return why that failed, or nothing if it did not."""
    words = [npm, "pack", PACKAGE, "--ignore-scripts", "--no-update-notifier", "--loglevel=error"]
    try:
        done = subprocess.run(
            words,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=LONGEST_FETCH_S,
        )
    except subprocess.TimeoutExpired:
        return Phrase("npm took too long")
    said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
    return (said or Phrase("npm gave no reason")) if done.returncode else ""
