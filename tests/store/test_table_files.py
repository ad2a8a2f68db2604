"""After a withdrawal, no file of the server holds what was erased, or the command is named."""

import os
import random
import shlex
import subprocess
from contextlib import contextmanager

import psycopg
import pytest

from archive import Archive
from archive.store.db import table_files
from archive.store.preservation.remains import ELSEWHERE, WRITE_AHEAD_LOG, clear_remains
from tests.motions import CLEAN, sketch_file
from tests.store.logins import as_login, name_of
from tests.store.raw import sql

NAME = "zhaoxiulan"
LONG = random.Random(0).randbytes(9_000).hex()  # it does not compress, and so goes to TOAST


class Server:
    """An archive whose owner is no superuser, with one performer, and statistics about her."""

    def __init__(self, cluster):
        self.cluster, self.location = cluster, cluster.url(cluster.new_database())
        name = name_of(self.location)
        self.owner, self.keeper = f"{name}_owner", f"{name}_keeper"
        sql(
            self.location,
            f"CREATE ROLE {self.owner} LOGIN CREATEROLE",
            f"ALTER DATABASE {name} OWNER TO {self.owner}",
            f"ALTER SCHEMA public OWNER TO {self.owner}",
        )
        with Archive(as_login(self.location, self.owner), create=True) as archive:
            archive.set_up_roles(archivist=[self.keeper])
            archive.performers.add(NAME, description=LONG)
            archive.performers.add("other")
            archive.versions.import_file(CLEAN, performer=NAME)
        sql(self.location, "ANALYZE")
        piece = "SELECT data FROM pieces ORDER BY length(data) DESC LIMIT 1"
        self.secrets = NAME.encode(), LONG[100:140].encode(), sql(self.location, piece)[0][0][40:72]

    def holders(self):
        """Return the tables and indexes in whose files there is a secret."""
        sql(self.location, "CHECKPOINT")
        files = "SELECT pg_relation_filepath(oid), relname FROM pg_class WHERE relfilenode > 0"
        data = self.cluster.folder / "data"
        names = {data / path: name for path, name in sql(self.location, files)}
        folder = data / sql(self.location, "SELECT pg_relation_filepath('clips')")[0][0]
        contents = {path: path.read_bytes() for path in folder.parent.iterdir()}
        return {
            names.get(path, path.name)
            for path, content in contents.items()
            if any(secret in content for secret in self.secrets)
        }

    def withdraw(self, login):
        """Erase her as an archivist, so that only `login` clears what remains."""
        with Archive(as_login(self.location, self.keeper)) as archive:
            archive.consent.withdraw(performer=NAME)
        with Archive(as_login(self.location, login)) as archive:
            return clear_remains(archive._database)

    def run_commands(self, remains):
        environment = {key: value for key, value in os.environ.items() if not key.startswith("PG")}
        for sentence in remains.left[:-2]:
            program, *words = shlex.split(sentence.partition(" run: ")[2])
            login = "admin" if "superuser" in sentence else self.owner
            words += ["-h", self.cluster.folder, "-U", login]
            subprocess.run([self.cluster.programs / program, *words], env=environment, check=True)

    def keep_another_clip(self):
        with Archive(self.location) as archive:
            archive.versions.import_file(sketch_file("run"), operation="keyframes", name="run")


@pytest.fixture
def server(cluster):
    return Server(cluster)


@contextmanager
def open_transaction(location, statement):
    with psycopg.connect(location) as connection:
        connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        connection.execute(statement)
        yield


def test_the_owner_rewrites_tables_toast_indexes_and_statistics(server):
    server.keep_another_clip()
    before = server.holders()
    assert {"performers", "uq_performers_name", "pg_statistic"} <= before
    assert any(name.startswith("pg_toast") for name in before)
    remains = server.withdraw(server.owner)
    assert server.holders() == set()
    assert len(remains.removed) == 1 and remains.left == (WRITE_AHEAD_LOG, ELSEWHERE)


def test_an_archivist_is_given_the_owners_command(server):
    remains = server.withdraw(server.keeper)
    assert server.holders() and not remains.removed
    server.run_commands(remains)
    assert server.holders() == set()


@pytest.mark.parametrize("login", ["admin", "owner", "keeper"])
def test_the_samples_of_a_table_that_is_now_empty_go_too(server, login):
    samples = "SELECT 1 FROM pg_stats WHERE tablename = 'pieces' AND attname = 'data'"
    assert sql(server.location, samples)
    remains = server.withdraw(getattr(server, login, login))
    assert bool(sql(server.location, samples)) == (login != "admin")
    server.run_commands(remains)
    assert not sql(server.location, samples)


@pytest.mark.parametrize("where", ["here", "another database"])
def test_rows_that_an_open_transaction_keeps_are_not_said_to_be_gone(server, monkeypatch, where):
    monkeypatch.setenv("ARCHIVE_WAIT", "0")
    location = server.location if where == "here" else server.cluster.url("postgres")
    statement = "SELECT 1" if where == "here" else "SELECT pg_current_xact_id()"
    with open_transaction(location, statement):
        remains = server.withdraw(server.owner)
    assert server.holders() and not remains.removed and "still open" in remains.left[0]
    server.run_commands(remains)
    assert server.holders() == set()


def test_rows_that_the_server_kept_all_the_same_are_not_said_to_be_gone(server, monkeypatch):
    """A replication slot holds rows back as this transaction does, but is not waited for."""
    monkeypatch.setattr(table_files, "IS_OUT_OF_SIGHT", "SELECT true")
    with open_transaction(server.location, "SELECT 1"):
        remains = server.withdraw(server.owner)
    assert server.holders() and not remains.removed and "may still need" in remains.left[0]


def test_a_table_that_is_locked_is_not_said_to_be_rewritten(server, monkeypatch):
    monkeypatch.setenv("ARCHIVE_WAIT", "0")
    with open_transaction(server.location, "LOCK performers IN ACCESS SHARE MODE"):
        remains = server.withdraw(server.owner)
    assert "performers" in server.holders() and not remains.removed
