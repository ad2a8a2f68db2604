"""An engine is the code that makes versions, as one zip that is known by its SHA-256."""

import hashlib
import io
import re
from collections.abc import Mapping
from functools import cache
from importlib import metadata
from pathlib import Path
from platform import python_version
from zipfile import ZipFile, ZipInfo

from archive.errors import ArchiveError
from archive.release import VERSION

PACKAGES = ("engine", "operations", "formats")
FROZEN = Path(__file__).with_name("frozen")
PINS = FROZEN / "SHA256SUMS"
FIRST_RELEASE = "4cf675a8e0797ce90bbe03c01f859595b3549346fec66cc9a33cc5450dec12d6"
"""The engine of each derivation that names none."""


def engine_zip(package: Path) -> bytes:
    """The engine in a copy of the `archive` package: its PACKAGES, and the modules that they use.

    Nothing is compressed and no time is kept, so the same source gives the same bytes anywhere.
    """
    pending = [package / "__init__.py", *(f for p in PACKAGES for f in (package / p).rglob("*.py"))]
    sources: dict[str, str] = {}
    while pending:
        name = f"archive/{(path := pending.pop()).relative_to(package).as_posix()}"
        if name not in sources and path.is_file():
            sources[name] = text = path.read_text("utf-8")
            for module, modules in re.findall(r"from archive(?:\.(\w+) import| import (.*))", text):
                pending += [package / f"{m.strip()}.py" for m in (module or modules).split(",")]
    with ZipFile(data := io.BytesIO(), "w") as packed:
        for name in sorted(sources):
            entry = ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o644 << 16  # as on Unix
            packed.writestr(entry, sources[name])
    return data.getvalue()


@cache
def _live() -> bytes:
    return engine_zip(Path(__file__).parents[1])


@cache
def live_digest() -> str:
    """What today's engine will be known by once it is frozen."""
    return hashlib.sha256(_live()).hexdigest()


@cache
def libraries() -> dict[str, str]:
    versions = {name: metadata.version(name) for name in ("numpy", "scipy")}
    return {"dance-motion-archive": VERSION, **versions, "python": python_version()}


@cache
def frozen() -> Mapping[str, Path]:
    """The engines that ship in this package, by digest. No other code is ever run for a replay."""
    pins = map(str.split, PINS.read_text("utf-8").splitlines())
    return {digest: FROZEN / name for digest, name in pins}


def source_of(digest: str) -> bytes | None:
    """The zip, checked against its digest. None if this release does not have that engine."""
    if digest not in frozen():
        return _live() if digest == live_digest() else None
    path = frozen()[digest]
    if not path.is_file() or hashlib.sha256(data := path.read_bytes()).hexdigest() != digest:
        raise ArchiveError(f"The frozen engine {path} is damaged. Install the software again.")
    return data
