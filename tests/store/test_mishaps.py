import json
import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from archive import Archive, ArchiveError, ConflictError
from archive.store.db.dialects import SQLite
from archive.store.db.sqlite_busy import RetryingConnection
from tests import postgres
from tests.motions import CLEAN, sketch_file
from tests.store.raw import counts, sql

pytestmark = pytest.mark.slow

WRITER = [sys.executable, Path(__file__).with_name("writer.py")]


@pytest.fixture
def one_clip(archive):
    archive.versions.import_file(CLEAN)
    return archive


def assert_holds(archive, acknowledged):
    versions = archive.clips.versions("clean")
    assert [version.number for version in versions] == [*range(1, len(versions) + 1)]
    assert set(acknowledged) <= {str(version.id) for version in versions}
    assert archive.audit.verify().faults == ()


def test_eight_processes_edit_one_clip(one_clip, location):
    ids = subprocess.check_output([*WRITER, location, "8", "10"], text=True).split()
    assert len(set(ids)) == 81 == one_clip.versions.get("clean").number - 1
    assert_holds(one_clip, ids)


def test_each_kind_of_job_is_killed_at_random_moments(places):
    words = [sys.executable, "-m", "tests.store.kills", "14"]
    words += [places.cluster.folder] if places.cluster else []
    done = subprocess.run(words, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    jobs = json.loads(done.stdout).values()
    assert [job["kills"] for job in jobs] == [2] * 7 and any(job["inside"] for job in jobs)


@pytest.mark.parametrize("way", ["withdraw", "unpack"])
def test_a_withdrawal_killed_before_its_file_is_rebuilt(sqlite_places, monkeypatch, way):
    with Archive(location := sqlite_places.new()) as archive:
        archive.versions.import_file(CLEAN)
        with Archive(shutil.copy(location, "partner.db")) as partner:
            partner.consent.withdraw(clip="clean", reason="A test")
            partner.bags.pack("bag")
        with monkeypatch.context() as patch, pytest.raises(SystemExit):
            patch.setattr(SQLite, "scrub", lambda _: sys.exit())
            if way == "withdraw":
                archive.consent.withdraw(clip="clean", reason="A test")
            else:
                archive.bags.unpack("bag", erase=True)
    assert sql(location, "PRAGMA freelist_count") != [(0,)]
    Archive(location).close()
    assert sql(location, "PRAGMA freelist_count") == [(0,)] == sql(location, "PRAGMA user_version")


def test_a_copy_that_is_cut_short_is_not_taken_for_a_whole_one(monkeypatch):
    def cut_short(source, target):
        target.execute("CREATE TABLE half (id)")
        assert not [*Path().glob("*.before-*[0-9]")]
        sys.exit()

    monkeypatch.setattr(RetryingConnection, "backup", cut_short, raising=False)
    with Archive("archive.db", create=True) as archive, pytest.raises(SystemExit):
        archive._database.backend.back_up()
    assert [*Path().iterdir()] == [Path("archive.db")]


@pytest.mark.parametrize("part", ["sequences", "performers"])
def test_two_people_cannot_overwrite_each_other(archive, location, part):
    opened = getattr(archive, part).add("entry")
    with Archive(location, user="other") as other:
        getattr(other, part).update(opened, description="theirs")
    with pytest.raises(ConflictError, match="Someone else"):
        getattr(archive, part).update(opened, description="mine")
    assert getattr(archive, part).get("entry").description == "theirs"


def test_a_full_disk(one_clip, location, monkeypatch):
    """Each database raises its own error for it: SQLite by a page limit, PostgreSQL by trigger."""
    before, connect = counts(location), SQLite._connect

    def limited(backend):
        connection = connect(backend)
        connection.execute("PRAGMA max_page_count = 1")  # no more than it has
        return connection

    if "://" in location:
        sql(
            location,
            "CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE "
            "disk_full"
            " USING MESSAGE = 'could not extend file: No space left on device'; END $$",
            "CREATE TRIGGER full_disk BEFORE INSERT ON versions EXECUTE FUNCTION full_disk()",
        )
    with monkeypatch.context() as patch:
        patch.setattr(SQLite, "_connect", limited)
        with Archive(location) as archive, pytest.raises(ArchiveError, match="The disk is full"):
            archive.versions.import_file(sketch_file("run"), operation="keyframes")
    assert counts(location) == before and one_clip.audit.verify().ok


def test_a_stopped_server(cluster):
    with (
        postgres.running_cluster(cluster.programs) as own,
        Archive(own.url(own.new_database()), create=True) as archive,
    ):
        own.stop()
        with pytest.raises(ArchiveError, match="server is running"):
            archive.versions.import_file(CLEAN)
        own.start()
        assert archive.versions.import_file(CLEAN).is_new and archive.audit.verify().ok


def test_a_read_only_archive_is_read_and_left_alone(one_clip, location, monkeypatch):
    before = counts(location)
    if "://" in location:
        location += "&options=-cdefault_transaction_read_only%3Don"
    elif os.geteuid():
        Path(location).chmod(0o444)
    else:  # no permission stops root, so open the file as SQLite would for anyone else
        uri = f"{Path(location).as_uri()}?mode=ro"
        monkeypatch.setattr(
            SQLite, "_connect", lambda _: sqlite3.connect(uri, isolation_level=None, uri=True)
        )
    with Archive(location) as archive:
        with pytest.raises(ArchiveError, match="is read-only"):
            archive.versions.derive("trim", "clean")
        found = archive.audit.verify(replay=True)
        assert found.ok and not found.logged
        assert not archive.versions.export("clean", "out.bvh").logged
    assert counts(location) == before


def test_what_is_not_an_archive_is_left_alone(places, tmp_path):
    sql(foreign := places.empty(), "CREATE TABLE theirs (id integer)")
    (tmp_path / "notes.txt").write_text(text := "Some notes. " * 100)
    for location in (foreign, tmp_path / "notes.txt"):
        with pytest.raises(ArchiveError, match="not an archive"):
            Archive(location, create=True)
    assert (tmp_path / "notes.txt").read_text() == text
