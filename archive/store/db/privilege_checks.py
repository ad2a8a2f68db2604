"""Checks that the groups' privileges are as granted. PostgreSQL only warns if they are not."""

from collections.abc import Collection

from sqlalchemy import text
from sqlalchemy.orm import Session

from archive.messages import Phrase
from archive.models.base import Base
from archive.store.db.administration import attempt, locate, needs_administrator, quoted

# The owner's REVOKE leaves what another role has granted.
GRANTS_OF_OTHERS = """
    SELECT DISTINCT relname, pg_get_userbyid(grantor),
        CASE WHEN grantee <> 0 THEN pg_get_userbyid(grantee) END
    FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid, aclexplode(relacl || attacl)
    WHERE relname = ANY (:tables) AND pg_table_is_visible(pg_class.oid) AND grantor <> relowner
        AND (grantee = 0 OR pg_get_userbyid(grantee) = ANY (:groups))
    ORDER BY 1, 2, 3
"""
FUNCTIONS_OF_OTHERS = """
    SELECT CAST(CAST(pg_proc.oid AS regprocedure) AS text)
    FROM pg_proc JOIN pg_namespace ON pg_namespace.oid = pronamespace
    WHERE nspname = :schema AND proname = ANY (:names) AND pg_get_userbyid(proowner) <> :owner
    ORDER BY 1
"""


def check_way_in(session: Session, groups: Collection[str]) -> None:
    """Refuse if a group cannot reach the tables, as the owner could not pass on that right."""
    location, commands = locate(session), []
    needs = [("CONNECT", "DATABASE", location.database), ("USAGE", "SCHEMA", location.schema)]
    for privilege, kind, name in needs:
        asked = text(f"SELECT has_{kind.lower()}_privilege(:group, :name, '{privilege}')")
        if not all(session.scalar(asked, {"group": group, "name": name}) for group in groups):
            commands.append(
                f"GRANT {privilege} ON {kind} {quoted(name)} TO {quoted(location.owner)} "
                "WITH GRANT OPTION"
            )
    if commands:
        problem = Phrase("Your login may not let others into this database or its schema.")
        raise needs_administrator(session, problem, commands)


def check_nothing_extra(session: Session, groups: Collection[str]) -> None:
    """Refuse if another role has given the groups, or everyone, a privilege on our tables."""
    schema = quoted(locate(session).schema)
    asked = {"tables": list(Base.metadata.tables), "groups": list(groups)}
    commands = [
        f"SET ROLE {quoted(grantor)}; REVOKE ALL ON {schema}.{quoted(table)} "
        f"FROM {quoted(grantee) if grantee else 'PUBLIC'} CASCADE; RESET ROLE"
        for table, grantor, grantee in session.execute(text(GRANTS_OF_OTHERS), asked)
    ]
    if commands:
        problem = Phrase(
            "Another login has granted rights to the archive's tables that the roles lack."
        )
        raise needs_administrator(session, problem, commands)


def give_functions_to_owner(session: Session, names: Collection[str]) -> None:
    """Hand over those that a superuser made, or the owner could never replace them."""
    location = locate(session)

    def transfers() -> list[str]:
        asked = {**location._asdict(), "names": list(names)}
        found = session.scalars(text(FUNCTIONS_OF_OTHERS), asked)
        return [f"ALTER FUNCTION {name} OWNER TO {quoted(location.owner)}" for name in found]

    attempt(session, transfers())
    if left := transfers():
        problem = Phrase("Some of the archive's functions belong to another login.")
        raise needs_administrator(session, problem, left)
