"""Keeps other logins from making objects that PostgreSQL would take for those that we name.

A pinned search path is not enough. A function or an operator in the archive's schema is chosen
over a built-in one if it fits the arguments better, and then runs as whoever called it.
"""

from sqlalchemy import text
from sqlalchemy.orm import Session

from archive.messages import Phrase, listed
from archive.store.db.administration import (
    Location,
    attempt,
    locate,
    needs_administrator,
    quoted,
)

# Whoever has the rights of the tables' owner, as a superuser does, can drop the guards anyway.
RIGHTS_TO_CREATE = """
    WITH places (kind, name, owner, acl) AS (
        SELECT 'SCHEMA', nspname, nspowner, coalesce(nspacl, acldefault('n', nspowner))
        FROM pg_namespace WHERE nspname = :schema
        UNION ALL
        SELECT 'DATABASE', datname, datdba, coalesce(datacl, acldefault('d', datdba))
        FROM pg_database WHERE datname = :database
    )
    SELECT privilege_type, kind, name,
        CASE WHEN grantee <> 0 THEN pg_get_userbyid(grantee) END,
        CASE WHEN grantor <> owner THEN pg_get_userbyid(grantor) END
    FROM places, aclexplode(acl)
    WHERE privilege_type IN ('CREATE', 'TEMPORARY') AND grantee <> owner
        AND CASE WHEN grantee = 0 THEN true ELSE NOT pg_has_role(grantee, :owner, 'MEMBER') END
    ORDER BY grantor = owner, 2, 1, 4
"""
STRANGERS = """
    WITH routines (kind, name, schema, owner) AS (
        SELECT 'ROUTINE', CAST(CAST(oid AS regprocedure) AS text), pronamespace, proowner
        FROM pg_proc
        UNION ALL
        SELECT 'OPERATOR', CAST(CAST(oid AS regoperator) AS text), oprnamespace, oprowner
        FROM pg_operator
    )
    SELECT kind, name, pg_get_userbyid(owner)
    FROM routines JOIN pg_namespace ON pg_namespace.oid = schema
    WHERE nspname = :schema AND owner <> nspowner AND NOT pg_has_role(owner, :owner, 'MEMBER')
    ORDER BY 1, 2
"""


def prevent_shadowing(session: Session) -> None:
    """Take the right to make objects from other logins, and refuse if any has made one already."""
    location = locate(session)
    attempt(session, _revocations(session, location))
    if left := _revocations(session, location):
        # The owner may have had this right only as everyone did, and needs it for each upgrade.
        own = f"GRANT USAGE, CREATE ON SCHEMA {quoted(location.schema)} TO {quoted(location.owner)}"
        problem = Phrase(
            "Other logins can make objects in this database, and so get round its guards."
        )
        raise needs_administrator(session, problem, [own, *left])
    if strangers := session.execute(text(STRANGERS), location._asdict()).all():
        owners = listed(sorted({owner for _, _, owner in strangers}))
        problem = Phrase(
            "The archive's schema holds functions or operators that could stand in for "
            "those that its guards use. They belong to: {owners}.",
            owners=owners,
        )
        drops = (f"DROP {kind} {name}" for kind, name, _ in strangers)
        raise needs_administrator(session, problem, drops)


def _revocations(session: Session, location: Location) -> list[str]:
    statements = []
    rights = session.execute(text(RIGHTS_TO_CREATE), location._asdict())
    for privilege, kind, name, grantee, grantor in rights:
        holder = quoted(grantee) if grantee else "PUBLIC"
        revoke = f"REVOKE {privilege} ON {kind} {quoted(name)} FROM {holder} CASCADE"
        if grantor:  # even a superuser takes back only what the object's owner gave
            revoke = f"SET ROLE {quoted(grantor)}; {revoke}; RESET ROLE"
        statements.append(revoke)
    return statements
