"""Runs the statements that administer a PostgreSQL archive, and says where its tables are."""

from collections.abc import Iterable
from typing import NamedTuple

from psycopg.errors import DependentObjectsStillExist, InsufficientPrivilege
from psycopg.sql import Identifier
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from archive.errors import ArchiveError
from archive.messages import Phrase


class Location(NamedTuple):
    """The names are not quoted."""

    database: str
    schema: str
    owner: str
    """The role that owns the tables."""


def locate(session: Session) -> Location:
    found = text(
        "SELECT current_database(), nspname, pg_get_userbyid(relowner) FROM pg_class "
        "JOIN pg_namespace ON pg_namespace.oid = relnamespace "
        "WHERE pg_class.oid = CAST('events' AS regclass)"
    )
    return Location(*session.execute(found).one())


def quoted(name: str) -> str:
    return Identifier(name).as_string()


def run(session: Session, statements: Iterable[str]) -> None:
    for statement in list(statements):
        session.connection().exec_driver_sql(statement, execution_options={"no_parameters": True})


def attempt(session: Session, statements: Iterable[str]) -> None:
    """Run those statements that this login may. The caller must check the result.

    A GRANT or REVOKE that does nothing is often only a warning, so success would prove nothing.
    """
    for statement in list(statements):
        try:
            with session.begin_nested():
                run(session, [statement])
        except DBAPIError as error:
            if not isinstance(error.orig, InsufficientPrivilege | DependentObjectsStillExist):
                raise


def needs_administrator(
    session: Session, problem: Phrase, statements: Iterable[str]
) -> ArchiveError:
    """Return the refusal that names what a superuser must run first."""
    database = locate(session).database
    commands = " ".join(f"{statement};" for statement in dict.fromkeys(statements))
    return ArchiveError(
        "administrator-needed",
        "{problem} Nothing was changed. Have the server's administrator run this in the database "
        "'{database}', and then try again: {commands}",
        problem=problem,
        database=database,
        commands=commands,
    )
