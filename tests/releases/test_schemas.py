"""What each release stored opens whole in this one."""

import json
import shutil
from pathlib import Path

import pytest

from archive import Archive
from archive.models.base import Base
from archive.store.schema import REVISIONS
from tests.conftest import Shell
from tests.releases import schema_specimen as specimen
from tests.store.raw import sql


def assert_within(old, new):
    """Keys may have been added since."""
    if isinstance(old, dict):
        if "own_access" in new and "own_access" not in old:  # it was not yet the one in force
            new = new | {"access": new["own_access"]}
        if old.get("sections") == [] and "dancers" in old:  # its steps are now a section too
            assert [section["counts"] for section in new["sections"]] in ([], [None])
            new = new | {"sections": []}
        for key, value in old.items():
            assert_within(value, new[key])
    elif isinstance(old, list):
        if all(isinstance(each, dict) and "revision" in each for each in old):  # sorted anew
            old, new = (
                sorted(entries, key=lambda entry: str(entry.get("id"))) for entries in (old, new)
            )
        for pair in zip(old, new, strict=True):
            assert_within(*pair)
    else:
        assert new == (pytest.approx(old, abs=1e-9) if isinstance(old, float) else old)


@pytest.mark.parametrize("way", ["upgrade", "unpack"])
@pytest.mark.parametrize("revision", REVISIONS)
@pytest.mark.slow
def test_an_archive_of_each_schema_comes_through_whole(places, revision, way):
    kind, kept = "postgresql" if places.cluster else "sqlite", Path("kept")
    shutil.unpack_archive(specimen.KEPT / f"{revision}-{kind}.tar.xz", kept)
    if way == "upgrade":
        Archive.upgrade(location := specimen.restore(kept, places))
    else:
        with Archive(location := places.new()) as archive:
            archive.bags.unpack(kept / "bag")
    assert_within(json.loads((kept / "contents.json").read_text()), specimen.contents(location))
    if revision == REVISIONS[-1]:
        assert all(sql(location, f"SELECT 1 FROM {table}") for table in Base.metadata.tables)
    with Archive(location) as archive:
        assert bool(archive.repack().motions) == (way == "upgrade" and revision < "0003")
        # A schema between two releases has an engine that was never frozen. Its bag carries that.
        trusted = [path.stem for path in (kept / "bag" / "data" / "engines").glob("*.zip")]
        trusted = [] if revision <= "0003" else trusted
        verified = archive.audit.verify(replay=True, trust_engine=trusted, seal=kept / "seal.json")
        assert verified.faults == ()
        assert archive.versions.get("step").number == 3
        assert archive.versions.derive("mirror", "step")[0].version.number == 4


@pytest.mark.slow
def test_logins_of_the_first_release_stay_cleared(postgresql_places):
    shutil.unpack_archive(specimen.KEPT / "0001-postgresql.tar.xz", "kept")
    location = specimen.restore(Path("kept"), postgresql_places)
    name = sql(location, "SELECT current_database()")[0][0]
    sql(  # as much of that release's set-up as matters here
        location,
        *(f"CREATE ROLE {name}_{role}" for role in ("archivist", "choreographer", "auditor")),
        f"CREATE ROLE {name}_login LOGIN IN ROLE {name}_auditor",
        f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {name}_auditor",
        f"CREATE POLICY archivist ON events AS RESTRICTIVE FOR INSERT TO {name}_archivist "
        "WITH CHECK (true)",
    )
    shell, theirs = Shell(location), Shell(location.replace("admin@", f"{name}_login@"))
    assert f"cleared: {name}_login. Change that with" in shell("upgrade").stdout
    shell("clip", "edit", "step", "--access", "restricted")
    assert theirs.json("show", "step")["clip"]["access"] == "restricted"
    assert theirs.json("performer", "show", "performer-a")["performer"]["mass_kg"] is None
    shell("roles", "--not-cleared", f"{name}_login")
    assert "closed to your login" in theirs("show", "step", status=1).stderr


@pytest.mark.parametrize("revision", ["0001", "0003"])
@pytest.mark.slow
def test_the_upgrade_grants_nothing_and_says_who_drops_off_the_site(places, revision):
    kind = "postgresql" if places.cluster else "sqlite"
    shutil.unpack_archive(specimen.KEPT / f"{revision}-{kind}.tar.xz", "kept")
    shell = Shell(specimen.restore(Path("kept"), places))
    said = shell("upgrade").stdout
    assert "\n  performer-a\n" in said and "archive consent NAME" in said
    assert all(not each["agrees_to"] for each in shell.json("consent")["performers"])
    assert shell.json("publish", "site", "--dry-run")["going"]["performer"] == []
    shell("consent", "performer-a", "--agrees-to", "web")
    assert shell.json("publish", "site", "--dry-run")["going"]["performer"] == ["performer-a"]
