"""Rewrites PostgreSQL's table files, which keep the bytes of a row after it is deleted."""

import shlex
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import Any

import psycopg
from sqlalchemy import text
from sqlalchemy.orm import Session

from archive.crashes import without_passwords
from archive.messages import Phrase
from archive.models.base import Base
from archive.store.db.administration import attempt, locate, quoted, run
from archive.store.db.database import Database, UnavailableError
from archive.store.db.waiting import POLL_S, Wait

# No row of these is ever changed or deleted.
FROZEN = (
    "contents events tombstones mass_models derivations derivation_inputs derivation_files versions"
)
# Only the database's owner may rewrite pg_statistic, and that login may rewrite our tables too.
OWNS_DATABASE = """
    SELECT pg_has_role(datdba, 'USAGE') FROM pg_database WHERE datname = current_database()
"""
# A row policy hides a table's samples. Then it may have some if it was last seen to have rows.
HAS_SAMPLES = """
    SELECT EXISTS (
        SELECT FROM pg_attribute
        LEFT JOIN pg_stats ON (schemaname, tablename, pg_stats.attname)
            = (:schema, relname, pg_attribute.attname)
        WHERE attrelid = pg_class.oid AND attlen < 0
            AND (tablename IS NOT NULL OR row_security_active(pg_class.oid) AND reltuples > 0))
    FROM pg_class WHERE oid = CAST(:table AS regclass)
"""
# VACUUM keeps each deleted row that some transaction could still see.
IS_OUT_OF_SIGHT = """
    SELECT pg_snapshot_xmin(pg_current_snapshot()) > CAST(%(last)s AS xid8) AND NOT EXISTS (
        SELECT FROM pg_stat_activity WHERE datname = current_database()
            AND age(backend_xmin) >= age(CAST(CAST(%(last)s AS xid8) AS xid)))
"""
FILE_OF_TABLE = "SELECT pg_relation_filenode(CAST(%(table)s AS regclass))"
# After VACUUM FULL, relfrozenxid is the oldest transaction for which it kept rows.
KEPT_NO_DELETED_ROW = """
    SELECT age(relfrozenxid) < age(CAST(CAST(%(last)s AS xid8) AS xid))
    FROM pg_class WHERE oid = CAST(%(table)s AS regclass)
"""


def rewrite_table_files(database: Database) -> tuple[bool, list[Phrase]]:
    """Return whether all were rewritten, and a sentence with its command for each thing left."""
    tables = [name for name in Base.metadata.tables if name not in FROZEN.split()]
    name, stale = database.backend.name, []
    cause: str | None = None
    try:
        with database.read() as session:
            name, stale = locate(session).database, _stale_samples(session, tables)
            if not session.scalar(text(OWNS_DATABASE)):
                raise UnavailableError("rewrite-not-allowed", "your login may not rewrite them")
        with database.write() as writer:
            attempt(writer.session, stale)
            not_deleted = _stale_samples(writer.session, tables)
            run(writer.session, [f"ANALYZE {', '.join(tables)}"])  # replaces the other samples
            last = writer.session.scalar(text("SELECT CAST(pg_current_xact_id() AS text)"))
        stale = not_deleted
        with closing(database.backend.engine.raw_connection()) as pooled:
            connection: Any = pooled.driver_connection  # VACUUM runs outside a transaction
            _rewrite(connection, [*tables, "pg_statistic"], last)
    except UnavailableError as error:
        cause = error.message
    except psycopg.Error as error:
        cause = without_passwords(str(error)).partition("\n")[0].rstrip(".")

    left = []
    if cause:
        command = _psql(name, ["ANALYZE", "VACUUM FULL"])
        left.append(
            Phrase(
                "The server's table files still hold what was erased ({cause}). While no one "
                "else uses the server, have the database's owner run: {command}",
                cause=cause,
                command=command,
            )
        )
    if stale:
        command = _psql(name, [*stale, "VACUUM FULL pg_statistic"])
        left.append(
            Phrase(
                "The server's statistics may hold samples from tables that are now empty. "
                "Have a superuser run: {command}",
                command=command,
            )
        )
    return not cause, left


def _psql(database: str, statements: Sequence[str]) -> str:
    options = [word for statement in statements for word in ("-c", statement)]
    return shlex.join(["psql", "-d", database, *options])


def _stale_samples(session: Session, tables: Sequence[str]) -> list[str]:
    """Return the statements that delete the samples of empty tables, which ANALYZE leaves."""
    schema, statements = locate(session).schema, []
    for table in tables:
        has_samples = session.scalar(text(HAS_SAMPLES), {"schema": schema, "table": table})
        if has_samples and not session.scalar(text(f"SELECT EXISTS (SELECT FROM {table})")):
            name = f"{quoted(schema)}.{table}".replace("'", "''")
            statements.append(f"DELETE FROM pg_statistic WHERE starelid = '{name}'::regclass")
    return statements


def _rewrite(connection: psycopg.Connection[Any], tables: Sequence[str], last: str) -> None:
    """Rewrite each table without the rows that transactions up to `last` have deleted.

    It never queues for a lock, as every reader would then have to queue behind it.
    """

    def ask(query: str, table: str = "") -> Any:
        return connection.execute(query, {"last": last, "table": table}).fetchall()[0][0]

    def is_rewritten(table: str) -> bool:
        earlier = ask(FILE_OF_TABLE, table)
        connection.execute(f"VACUUM (FULL, SKIP_LOCKED) {table}")
        return bool(ask(FILE_OF_TABLE, table) != earlier)

    _repeat_until(partial(ask, IS_OUT_OF_SIGHT))
    for table in tables:
        _repeat_until(partial(is_rewritten, table))
        if not ask(KEPT_NO_DELETED_ROW, table):
            raise UnavailableError(
                "replica-needs-rows", "a replica or a replication slot may still need the rows"
            )


def _repeat_until(succeeds: Callable[[], bool]) -> None:
    wait = Wait(Phrase("other transactions to end, so that the server's files can be rewritten"))
    while not succeeds():
        if wait.is_over():
            raise UnavailableError("transaction-open", "another transaction is still open")
        time.sleep(POLL_S)
