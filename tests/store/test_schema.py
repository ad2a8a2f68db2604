from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from archive import Archive, ArchiveError
from archive.bundled import bundled
from archive.models.base import Base
from archive.store import schema
from tests.store.raw import sql


def test_the_migrations_build_what_the_models_say(archive):
    with archive._database.read() as session:
        assert (
            compare_metadata(MigrationContext.configure(session.connection()), Base.metadata) == []
        )
    scripts = ScriptDirectory(str(bundled("alembic"))).walk_revisions()
    assert tuple(script.revision for script in scripts)[::-1] == schema.REVISIONS


def test_a_named_archive_must_be_made_first_and_making_it_twice_is_harmless(places):
    location = places.empty()
    with pytest.raises(ArchiveError, match="archive init"):
        Archive(location)
    with Archive(location, create=True) as first, Archive(location, create=True) as second:
        assert (first.is_new, second.is_new) == (True, False)
        assert len(second.movements.list(set="Yuhang rolling lantern")) == 14


def test_starter_data_has_the_same_ids_everywhere(archive, tmp_path):
    with Archive(tmp_path / "other.db", create=True) as other:
        assert other.movements.list() == archive.movements.list()


def test_the_default_archive_is_made_on_first_use(tmp_path):
    with Archive() as archive:
        assert archive.is_new and Path(archive.location).is_relative_to(tmp_path)


def test_a_newer_schema_is_refused(location):
    sql(location, "UPDATE alembic_version SET version_num = '9999'")
    for attempt in (Archive, Archive.upgrade):
        with pytest.raises(ArchiveError, match="newer release"):
            attempt(location)


def test_an_older_schema_waits_for_upgrade_which_copies_a_file_first(location, monkeypatch):
    released = schema.REVISIONS
    monkeypatch.setattr(schema, "REVISIONS", (*released, "next"))
    monkeypatch.setattr(
        schema,
        "_migrate",
        lambda session: session.connection().exec_driver_sql(
            "UPDATE alembic_version SET version_num = 'next'"
        ),
    )
    with pytest.raises(ArchiveError, match="archive upgrade"):
        Archive(location)
    done = Archive.upgrade(location)
    with Archive(location) as archive:
        assert archive.audit.verify().ok
    if "://" not in location:
        assert sql(str(done.copy), "SELECT * FROM alembic_version") == [released[-1:]]


def test_what_is_not_an_archive_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("Not a database, but long enough to be looked at. " * 9)
    sql(str(tmp_path / "other.db"), "CREATE TABLE recipes (name)")
    for name in ("notes.txt", "other.db"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(ArchiveError, match="not an archive"):
            Archive(tmp_path / name, create=True)
        assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize(
    "url", ["postgresql://u:hunter2@/db?host={}", "postgresql://u@/db?host={}&password=hunter2"]
)
def test_an_error_shows_no_password(url, tmp_path):
    with pytest.raises(ArchiveError, match="server is running") as error:
        Archive(url.format(tmp_path))
    assert "hunter2" not in str(error.value)
