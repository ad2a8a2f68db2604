"""Puts logins into PostgreSQL's groups and takes them out, and checks that the server did it.

From version 16 a login may be in a group several times, once for each role that granted it. A
plain REVOKE takes back only the grant of whoever runs it, and merely warns if there is none.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlalchemy import text
from sqlalchemy.orm import Session

from archive.messages import Phrase, listed
from archive.store.db.administration import attempt, locate, needs_administrator, quoted

# From version 16, whoever makes a group is in it, but only in order to administer it.
MEMBERS = """
    SELECT DISTINCT pg_get_userbyid(member) FROM pg_auth_members
    WHERE pg_get_userbyid(roleid) = :group AND (NOT admin_option
        OR pg_has_role(member, roleid, 'USAGE') AND NOT pg_has_role(member, :owner, 'MEMBER'))
    ORDER BY 1
"""
WAYS_IN = """
    SELECT pg_get_userbyid(roleid), pg_get_userbyid(grantor) FROM pg_auth_members
    WHERE pg_get_userbyid(member) = :login AND pg_has_role(roleid, :group, 'MEMBER')
    ORDER BY 1, 2
"""


class Membership(NamedTuple):
    login: str
    group: str


def known_roles(session: Session) -> set[str]:
    return set(session.scalars(text("SELECT rolname FROM pg_roles")))


def members_of(session: Session, group: str) -> list[str]:
    return list(session.scalars(text(MEMBERS), {"group": group, "owner": locate(session).owner}))


def has_owners_rights(session: Session, login: str) -> bool:
    """Say whether the login owns the tables, may become their owner, or is a superuser."""
    asked = text("SELECT pg_has_role(:login, :owner, 'MEMBER')")
    return bool(session.scalar(asked, {"login": login, "owner": locate(session).owner}))


def create_roles(session: Session, names: Collection[str], *, login: bool) -> None:
    """Make those that are not there yet."""
    missing = sorted(set(names) - known_roles(session))
    kind = "LOGIN" if login else "NOLOGIN"
    attempt(session, (f"CREATE ROLE {quoted(name)} {kind}" for name in missing))
    if set(missing) - known_roles(session):
        command = f"ALTER ROLE {_this_login(session)} CREATEROLE"
        raise needs_administrator(session, Phrase("Your login may not make roles."), [command])


def change_memberships(
    session: Session, joining: Collection[Membership], leaving: Collection[Membership]
) -> None:
    """Make every change, or refuse with the commands that would let it be made."""
    inherit = " WITH INHERIT TRUE" if _keeps_each_grant(session) else ""
    for each in leaving:
        attempt(session, _revocations(session, each, direct_only=True))
    for each in joining:
        if not _is_in_force(session, each):
            attempt(session, [f"GRANT {quoted(each.group)} TO {quoted(each.login)}{inherit}"])

    obstacles = [
        (each.login, f"{statement} CASCADE")
        for each in leaving
        for statement in _revocations(session, each, direct_only=False)
    ]
    for each in joining:
        if not _is_in_force(session, each):
            obstacles.append((each.login, _permission_for(session, each)))
    if obstacles:
        logins = listed(sorted({login for login, _ in obstacles}))
        problem = Phrase(
            "The server does not let your login change the rights of: {logins}.", logins=logins
        )
        raise needs_administrator(session, problem, (command for _, command in obstacles))


def _keeps_each_grant(session: Session) -> bool:
    return (session.get_bind().dialect.server_version_info or ()) >= (16,)


def _this_login(session: Session) -> str:
    return quoted(str(session.scalar(text("SELECT current_user"))))


def _is_in_force(session: Session, membership: Membership) -> bool:
    asked = text("SELECT pg_has_role(:login, :group, 'USAGE')")
    is_member = membership.login in members_of(session, membership.group)
    return is_member and bool(session.scalar(asked, membership._asdict()))


def _revocations(session: Session, membership: Membership, direct_only: bool) -> Iterator[str]:
    """Yield the statements that take a login out of a group.

    A login may also be in the group through another role, which is not ours to take away.
    """
    for role, grantor in session.execute(text(WAYS_IN), membership._asdict()).all():
        if role == membership.group or not direct_only:
            by = f" GRANTED BY {quoted(grantor)}" if _keeps_each_grant(session) else ""
            yield f"REVOKE {quoted(role)} FROM {quoted(membership.login)}{by}"


def _permission_for(session: Session, membership: Membership) -> str:
    """Return the command after which this login can put the membership in force."""
    if _keeps_each_grant(session):
        options = "ADMIN TRUE, INHERIT FALSE, SET FALSE"
        return f"GRANT {quoted(membership.group)} TO {_this_login(session)} WITH {options}"
    if membership.login in members_of(session, membership.group):
        return f"ALTER ROLE {quoted(membership.login)} INHERIT"
    return f"ALTER ROLE {_this_login(session)} CREATEROLE"
