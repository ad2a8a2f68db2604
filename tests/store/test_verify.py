import pytest

from archive import Archive, ArchiveError
from tests.conftest import prepared
from tests.motions import CLEAN
from tests.store.raw import sql, tamper

PATH = "(SELECT id FROM derivations WHERE operation = 'path')"
TAMPERING = {
    "content": (
        "UPDATE recipes SET data = substr(data, 2) WHERE digest IN (SELECT motion FROM "
        "versions WHERE number = 2)",
        "The motion of run@2 is damaged",
    ),
    "parameters": (
        "UPDATE derivations SET record = (SELECT min(record) FROM derivations WHERE operation "
        f"= 'keyframes') WHERE id = {PATH}",
        "run@2 is not what the log says",
    ),
    "user": (
        f"UPDATE derivations SET actor = 'x' WHERE id = {PATH}",
        "run@2 is not what the log says",
    ),
    "date": (
        f"UPDATE derivations SET created_at = '2001-01-01 00:00:00.000000' WHERE id = {PATH}",
        "run@2 is not what the log says",
    ),
    "parent": (
        "UPDATE derivation_inputs SET version_id = (SELECT v.id FROM versions v JOIN clips c "
        "ON c.id = v.clip_id WHERE c.name = 'turn')",
        "run@2 is not what the log says",
    ),
    "origin": (
        "UPDATE versions SET origin = 'captured' WHERE number = 2",
        "run@2 is not what the log says",
    ),
    "number": ("UPDATE versions SET number = 3 WHERE number = 2", "run@3 is not what the log says"),
    "deleted version": ("DELETE FROM versions WHERE number = 2", "its row is gone"),
    "catalogue": ("UPDATE clips SET licence = 'free' WHERE name = 'run'", "clip 'run' is not what"),
    "forged tombstone": (
        "INSERT INTO tombstones SELECT motion, (SELECT min(digest) FROM events) FROM versions "
        "WHERE number = 2",
        "from no withdrawal",
    ),
    "event": (
        "UPDATE events SET actor = 'x' WHERE position = 3",
        "Event 3 (add mass model) was changed",
    ),
    "deleted event": ("DELETE FROM events WHERE position = 3", "chain is broken"),
}


@prepared
def derived(stocked):
    stocked.versions.derive("path", "run", {"arc": 4})


@pytest.mark.parametrize("case", TAMPERING)
def test_tampering_is_caught_and_named(derived, location, case):
    statement, message = TAMPERING[case]
    tamper(location, statement)
    assert message in " ".join(derived.audit.verify(replay=True).faults)


def test_one_flipped_byte_is_caught(derived, location):
    last = "id = (SELECT max(id) FROM pieces)"
    ((data,),) = sql(location, f"SELECT data FROM pieces WHERE {last}")
    flipped = (bytes(data[:99]) + bytes([data[99] ^ 1]) + bytes(data[100:])).hex()
    value = f"'\\x{flipped}'" if "://" in location else f"X'{flipped}'"
    tamper(location, f"UPDATE pieces SET data = {value} WHERE {last}")
    assert derived.audit.verify().faults == ("The motion of run@2 is damaged or missing.",)


def test_a_run_is_logged(derived):
    assert derived.audit.verify().logged
    assert derived.audit.log(limit=1)[0].details["faults"] == 0


def test_only_a_seal_exposes_a_log_that_was_cut_short(derived, location):
    derived.versions.export("run", "run.bvh")
    seal = derived.audit.seal("seal.json")
    tamper(location, f"DELETE FROM events WHERE position = {seal.position}")
    assert "cut short" in derived.audit.verify(seal="seal.json").faults[0]
    assert derived.audit.verify().ok
    assert "was rewritten" in derived.audit.verify(seal="seal.json").faults[0]


def test_a_seal_holds_as_the_log_grows_and_exposes_a_history_made_anew(derived, places):
    derived.audit.seal("seal.json")
    derived.versions.derive("mirror", "run")
    assert derived.audit.verify(seal="seal.json").ok
    with Archive(places.new()) as forged:
        assert not forged.audit.verify(seal="seal.json").ok
    with pytest.raises(ArchiveError, match="is not a seal"):
        derived.audit.verify(seal=CLEAN)


@pytest.mark.parametrize(
    "change", ["versions SET frame_time = 'x'", "events SET at = 'x'", "clips SET tags = '['"]
)
def test_a_value_of_the_wrong_type_is_named_by_its_column(sqlite_places, change):
    with Archive(location := sqlite_places.new()) as archive:
        archive.versions.import_file(CLEAN)
        tamper(location, f"UPDATE {change}")
        table, _, column, *_ = change.split()
        assert archive.audit.verify().faults == (
            f"The column {table}.{column} holds a value that it cannot.",
        )
