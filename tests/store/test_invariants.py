from uuid import uuid4

import pytest

from tests.conftest import prepared
from tests.store.raw import ERRORS, counts, sql

FROZEN = {
    "versions": "frames = 1",
    "derivations": "actor = 'x'",
    "derivation_inputs": "name = 'x'",
    "mass_models": "created_at = created_at",
    "contents": "size = 1",
    "content_chunks": "codec = 'none'",
    "pieces": "key = 1",
    "recipes": "data = data",
    "events": "actor = 'x'",
}


@prepared
def derived(stocked):
    stocked.versions.derive("path", "run", {"arc": 4})


def refused(location, message, *statements):
    with pytest.raises(ERRORS, match=message):
        sql(location, *statements)


def test_raw_sql_cannot_change_or_delete_what_is_frozen(derived, location):
    before = counts(location)
    for table, change in FROZEN.items():
        refused(location, "frozen", f"UPDATE {table} SET {change}")
        refused(location, "frozen", f"DELETE FROM {table}")
        if "://" in location:
            refused(location, "frozen", f"TRUNCATE {table} CASCADE")
        else:
            refused(location, None, f"INSERT OR REPLACE INTO {table} SELECT * FROM {table}")
    refused(location, "frozen", "DELETE FROM recipe_pieces")
    refused(location, "not deleted", "DELETE FROM clips")
    assert counts(location) == before and derived.audit.verify(replay=True).ok


def new_derivation(id):
    return (
        f"INSERT INTO derivations (id, operation, revision, record, actor, created_at) "
        f"SELECT '{id}', operation, revision, record, actor, created_at FROM derivations LIMIT 1"
    )


def new_version(id, derivation, number, verb="INSERT"):
    columns = "origin, motion, frames, joints, frame_time"
    return (
        f"{verb} INTO versions (id, clip_id, number, derivation_id, {columns}) "
        f"SELECT {id}, clip_id, {number}, '{derivation}', {columns} FROM versions WHERE number = 2"
    )


def test_version_numbers_have_no_gaps_or_twins(derived, location):
    id, derivation = f"'{uuid4().hex}'", uuid4().hex
    for number in (0, 2, 4):
        refused(
            location,
            "gap or twin|frozen",
            new_derivation(derivation),
            new_version(id, derivation, number),
        )
    if "://" not in location:
        replace = new_version("id", derivation, 3, "INSERT OR REPLACE")
        refused(location, "frozen", new_derivation(derivation), replace)
    sql(location, new_derivation(derivation), new_version(id, derivation, 3))
    assert derived.audit.verify().faults == ("The version run@3 is not in the log.",)


def test_lineage_cannot_form_a_cycle(derived, location):
    backwards = (
        "INSERT INTO derivation_inputs SELECT a.derivation_id, 5, 'clip', b.id "
        "FROM versions a, versions b WHERE a.number = 1 AND b.number = 2"
    )
    refused(location, "must exist before", backwards)
    derivation = uuid4().hex
    unborn = f"INSERT INTO derivation_inputs VALUES ('{derivation}', 0, 'clip', '{uuid4().hex}')"
    refused(location, "must exist before", new_derivation(derivation), unborn)


def test_the_chain_cannot_fork(archive, location):
    fork = (
        "INSERT INTO events (digest, position, previous, kind, details, actor, at) "
        "SELECT 'x', (SELECT max(position) + 1 FROM events), digest, kind, details, actor, at "
        "FROM events WHERE position = 1"
    )
    refused(location, "follow the last", fork)


def test_content_goes_only_after_its_tombstone_and_the_chain_still_verifies(derived, location):
    digest = derived.versions.get("run@2").digest
    erase = f"DELETE FROM content_chunks WHERE digest = '{digest}'"
    sql(location, f"INSERT INTO tombstones SELECT '{digest}', digest FROM events LIMIT 1", erase)
    assert not sql(location, erase.replace("DELETE", "SELECT *"))
    refused(location, "frozen", "DELETE FROM tombstones")
    assert not any("Event" in fault for fault in derived.audit.verify().faults)
