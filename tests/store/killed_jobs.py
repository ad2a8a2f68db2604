"""The jobs that the kill test cuts short, and the small synthetic archives that they start from."""

import shutil
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from archive import Archive
from tests.motions import CLEAN
from tests.store.raw import sql

SPECIMENS = Path(__file__).resolve().parents[1] / "data/schemas"
SYNTHETIC = {"origin": "synthetic"}
WITHDRAWN = "performer-to-forget"


class Files:
    """SQLite archives, each alone in a folder."""

    kind = "sqlite"

    def __init__(self, folder):
        self.folder = folder

    def new(self, like=None):
        (path := self.folder / uuid4().hex / "archive.db").parent.mkdir()
        return str(shutil.copy(like, path) if like else path)

    def restore(self, specimen):
        return self.new(specimen / "archive.db")

    def discard(self, location):
        shutil.rmtree(Path(location).parent)


class Databases:
    """PostgreSQL archives in a throw-away cluster."""

    kind = "postgresql"

    def __init__(self, cluster):
        self.cluster, self._names = cluster, {None: "template0"}

    def new(self, like=None):
        name = f"killed{uuid4().hex}"
        self.cluster.execute(f"CREATE DATABASE {name} TEMPLATE {self._names[like]}")
        self._names[location := self.cluster.url(name)] = name
        return location

    def restore(self, specimen):
        sql(location := self.new(), (specimen / "archive.sql").read_text("utf-8"))
        return location

    def discard(self, location):
        self.cluster.execute(f"DROP DATABASE {self._names.pop(location)} WITH (FORCE)")


@contextmanager
def opened(location, create=False):
    with Archive(location, user="tester", create=create) as archive:
        yield archive


def on_archive(work):
    def job(location):
        with opened(location) as archive:
            work(archive)

    return job


def upgrade(location):
    Archive.upgrade(location, user="tester")


def jobs(places, folder):
    """For each job's name, the archive to copy for it and a function of that copy's location."""
    with opened(empty := places.new(), create=True):
        pass
    with opened(stocked := places.new(empty)) as archive:
        archive.versions.import_file(CLEAN, SYNTHETIC, name="step", performer=WITHDRAWN)
        archive.versions.derive("mirror", "step")
        dancers = [{"steps": ["step@1"]}, {"name": "2", "steps": ["step@2"], "position": "2,0"}]
        archive.sequences.add("pair", dancers=dancers)
        archive.bags.pack(bag := folder / f"{places.kind}-bag")
    shutil.unpack_archive(SPECIMENS / f"0001-{places.kind}.tar.xz", folder / places.kind)
    old = places.restore(folder / places.kind)
    upgrade(upgraded := places.new(old))
    work = {
        "import": (empty, lambda a: a.versions.import_file(CLEAN, SYNTHETIC, performer="someone")),
        "edit": (stocked, lambda a: a.versions.derive("trim", "step", {"to": "1f"})),
        "render": (stocked, lambda a: a.sequences.render("pair")),
        "merge": (empty, lambda a: a.bags.unpack(bag)),
        "withdrawal": (stocked, lambda a: a.consent.withdraw(performer=WITHDRAWN, reason="A test")),
        "repack": (upgraded, lambda a: a.repack()),
    }
    found = {name: (start, on_archive(job)) for name, (start, job) in work.items()}
    return found | {"upgrade": (old, upgrade)}
