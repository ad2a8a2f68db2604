"""A server's defaults, and a pooler in between, change nothing."""

from pathlib import Path

import pytest
from sqlalchemy import literal, select, text

from archive import Archive
from tests import postgres
from tests.conftest import Shell, lacking
from tests.motions import CLEAN
from tests.store.raw import sql

DEFAULTS = {
    "extra_float_digits": "0",
    "DateStyle": "SQL, DMY",
    "TimeZone": "Asia/Kathmandu",
    "bytea_output": "escape",
    "standard_conforming_strings": "off",
    "client_encoding": "LATIN1",
    "default_transaction_isolation": "serializable",
    "synchronous_commit": "off",
}


@pytest.fixture(params=["direct", "pgbouncer"])
def hosted(request, cluster):
    name = cluster.new_database()
    for setting, value in DEFAULTS.items():
        cluster.execute(f"ALTER DATABASE {name} SET {setting} = '{value}'")
    if request.param == "direct":
        yield cluster.url(name)
    elif not postgres.find_pgbouncer():
        lacking("pgbouncer is not installed")
    else:
        with postgres.running_pgbouncer(cluster) as port:
            yield cluster.url(name) + port


def test_an_archive_is_made_filled_verified_and_packed(hosted, shell):
    with Archive(hosted, create=True) as archive:
        archive.performers.add("滚灯", height_m=1.7000000000000002)
        archive.versions.import_file(CLEAN)
        assert archive.performers.get("滚灯").height_m == 1.7000000000000002
        assert archive.audit.verify().ok
        database = archive._database
        with database.read() as session:
            assert session.scalar(select(literal("a\\b", literal_execute=True))) == "a\\b"
            assert session.scalar(text("SHOW transaction_isolation")) == "repeatable read"
        with database.write() as writer:
            assert writer.session.scalar(text("SHOW transaction_isolation")) == "read committed"
            assert writer.session.scalar(text("SHOW synchronous_commit")) == "on"
        with database.write(keep=False) as writer:
            writer.log("dry", None, {})
        assert sql(hosted, "SELECT count(*) FROM events WHERE kind = 'dry'") == [(0,)]
        with database.backend.engine.connect() as connection:
            left = connection.connection.driver_connection.execute(
                "SELECT current_setting('extra_float_digits'), count(*) FROM pg_prepared_statements"
            )
            assert left.fetchall() == [("0", 0)]
    Shell(hosted)("pack", Path("bag"))
    shell("unpack", "bag")
    shell("verify")
