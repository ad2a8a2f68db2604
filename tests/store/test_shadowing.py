"""No login can put an object of its own in the place of one that a guard names."""

import shutil
from pathlib import Path

import pytest

from archive import Archive, ArchiveError
from tests.conftest import stock
from tests.releases import schema_specimen as specimen
from tests.store.logins import as_login, commands_in, name_of
from tests.store.raw import ERRORS, sql

FUNCTION = "CREATE FUNCTION public.max(uuid) RETURNS integer LANGUAGE sql AS 'SELECT 0'"
OPERATOR = "CREATE OPERATOR public.<> (LEFTARG = bigint, RIGHTARG = bigint, FUNCTION = int8eq)"
MAKING = (FUNCTION, OPERATOR, "CREATE TEMP TABLE tombstones (digest text)", "CREATE SCHEMA mine")


def older_archive(places):
    shutil.unpack_archive(specimen.KEPT / "0003-postgresql.tar.xz", "kept")
    return specimen.restore(Path("kept"), places)


def set_up_roles(location):
    with Archive(location) as archive:
        archive.set_up_roles()


def search_paths(location, schema):
    of_schema = f"FROM pg_proc WHERE pronamespace = CAST('{schema}' AS regnamespace)"
    return {tuple(row[0] or ()) for row in sql(location, f"SELECT proconfig {of_schema}")}


def assert_makes_nothing(location):
    for statement in MAKING:
        with pytest.raises(ERRORS, match="permission denied"):
            sql(location, statement)


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_every_function_has_its_search_path_pinned(postgresql_places, is_upgraded):
    location = older_archive(postgresql_places) if is_upgraded else postgresql_places.new()
    Archive.upgrade(location)
    set_up_roles(location)
    assert search_paths(location, "public") == {("search_path=public, pg_temp",)}


def test_the_pin_names_the_archives_own_schema(postgresql_places):
    location = postgresql_places.empty()
    schema = '"Folk 100% :dance"'
    sql(location, f"CREATE SCHEMA {schema}")
    sql(location, f"ALTER DATABASE {name_of(location)} SET search_path = {schema}")
    with Archive(location, create=True) as archive:
        archive.set_up_roles()
    assert search_paths(location, schema) == {(f"search_path={schema}, pg_temp",)}


def test_a_temporary_table_does_not_stand_in_for_the_tombstones(postgresql_places):
    with pytest.raises(ERRORS, match="until a tombstone names it"):
        sql(
            postgresql_places.new(stock),
            "CREATE TEMP TABLE tombstones AS SELECT digest FROM contents",
            "DELETE FROM content_chunks",
        )


def test_a_temporary_table_does_not_give_a_frozen_version_an_input(postgresql_places):
    with pytest.raises(ERRORS, match="an input must exist before"):
        sql(
            postgresql_places.new(stock),
            "CREATE TEMP TABLE versions AS SELECT id, id AS derivation_id FROM public.versions",
            "INSERT INTO derivation_inputs SELECT derivation_id, 9, 'late', id "
            "FROM public.versions",
        )


@pytest.mark.parametrize("close", [set_up_roles, Archive.upgrade])
def test_other_logins_lose_every_right_to_make_objects(postgresql_places, close):
    is_upgrade = close is Archive.upgrade
    location = older_archive(postgresql_places) if is_upgrade else postgresql_places.new()
    name = name_of(location)
    sql(
        location,
        f"CREATE ROLE {name}_a LOGIN",
        f"CREATE ROLE {name}_b LOGIN",
        "GRANT CREATE ON SCHEMA public TO PUBLIC",  # as on PostgreSQL 14
        f"GRANT CREATE ON DATABASE {name} TO {name}_a WITH GRANT OPTION",
    )
    sql(as_login(location, f"{name}_a"), f"GRANT CREATE ON DATABASE {name} TO {name}_b")
    close(location)
    assert_makes_nothing(as_login(location, f"{name}_a"))
    assert_makes_nothing(as_login(location, f"{name}_b"))


def test_an_owner_who_cannot_close_the_schema_is_given_the_command(postgresql_places):
    location = postgresql_places.empty()
    name = name_of(location)
    sql(
        location,
        f"CREATE ROLE {name}_owner LOGIN CREATEROLE",
        f"CREATE ROLE {name}_other LOGIN",
        "ALTER SCHEMA public OWNER TO admin",
        "GRANT CREATE ON SCHEMA public TO PUBLIC",
    )
    with Archive(as_login(location, f"{name}_owner"), create=True) as archive:
        with pytest.raises(ArchiveError, match="Other logins can make objects") as refusal:
            archive.set_up_roles()
        sql(location, commands_in(refusal.value))
        archive.set_up_roles()
    assert_makes_nothing(as_login(location, f"{name}_other"))


@pytest.mark.parametrize("statement", [FUNCTION, OPERATOR], ids=["function", "operator"])
def test_what_a_login_made_earlier_stops_the_upgrade(postgresql_places, statement):
    location = older_archive(postgresql_places)
    login = f"{name_of(location)}_other"
    sql(location, f"CREATE ROLE {login} LOGIN", "GRANT CREATE ON SCHEMA public TO PUBLIC")
    sql(as_login(location, login), statement)
    with pytest.raises(ArchiveError, match=f"belong to: {login}") as refusal:
        Archive.upgrade(location)
    assert sql(location, "SELECT * FROM alembic_version") == [("0003",)]
    sql(location, commands_in(refusal.value))
    assert Archive.upgrade(location).before == "0003"
