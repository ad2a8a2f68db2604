"""Raw SQL, as another program would send it: none of our connection settings apply."""

import sqlite3
from contextlib import closing

import psycopg

ERRORS = (sqlite3.DatabaseError, psycopg.Error)


def sql(location, *statements):
    connect = psycopg.connect if "://" in location else sqlite3.connect
    with closing(connect(location)) as connection:
        for statement in statements:
            cursor = connection.execute(statement)
        rows = cursor.fetchall() if cursor.description else None
        connection.commit()
        return rows


def tamper(location, *statements):
    """Run statements with the guards out of the way."""
    if "://" in location:
        return sql(location, "SET session_replication_role = replica", *statements)
    triggers = sql(location, "SELECT name FROM sqlite_master WHERE type = 'trigger'")
    return sql(location, *(f"DROP TRIGGER {name}" for (name,) in triggers), *statements)


def counts(location):
    tables = ("clips", "versions", "derivations", "contents", "events", "dance_sets")
    return [sql(location, f"SELECT count(*) FROM {table}")[0][0] for table in tables]
