"""A change of roles takes effect, or is refused with the commands that let it."""

import pytest

from archive import Archive, ArchiveError
from archive.store.db import dialects
from tests import postgres
from tests.store.logins import as_login, commands_in, name_of, with_help
from tests.store.raw import ERRORS, sql


class Server:
    """An archive with one restricted set, whose owner is no superuser, as the manual sets it up."""

    def __init__(self, location):
        self.location, self.name = location, name_of(location)
        self.owner, self.login = f"{self.name}_owner", f"{self.name}_login"
        self.administer(
            "CREATE ROLE {owner} LOGIN CREATEROLE",
            "CREATE ROLE {login} LOGIN",
            "CREATE ROLE {name}_other LOGIN",
            "ALTER DATABASE {name} OWNER TO {owner}",
            "ALTER SCHEMA public OWNER TO {owner}",
        )
        with Archive(as_login(location, self.owner), create=True) as archive:
            archive.sets.add("closed", access="restricted")

    def administer(self, *statements):
        sql(self.location, *(statement.format(**vars(self)) for statement in statements))

    def roles(self, by=None, **members):
        with Archive(as_login(self.location, by or self.owner)) as archive:
            return archive.set_up_roles(**members)

    def roles_after_refusal(self, problem, **members):
        with pytest.raises(ArchiveError, match=problem) as refusal:
            self.roles(**members)
        sql(self.location, commands_in(refusal.value))
        return self.roles(**members)

    def ask(self, query):
        return sql(as_login(self.location, self.login), query)

    def shows_restricted(self):
        return bool(self.ask("SELECT 1 FROM dance_sets WHERE name = 'closed'"))


@pytest.fixture
def server(postgresql_places):
    return Server(postgresql_places.empty())


@pytest.mark.parametrize("by", ["owner", "admin"])
@pytest.mark.parametrize("options", ["", "WITH ADMIN OPTION"])
def test_clearance_goes_whoever_gave_it(server, by, options):
    server.roles(auditor=[server.login], cleared=[server.login])
    server.administer(f"GRANT {{name}}_cleared TO {{login}} {options}")
    assert server.shows_restricted() and server.roles()["cleared"] == [server.login]
    actor = server.owner if by == "owner" else by
    found = with_help(server.location, lambda: server.roles(actor, not_cleared=[server.login]))
    assert "cleared" not in found and not server.shows_restricted()


def test_the_owner_needs_no_help_with_the_owners_own_grants(server):
    server.roles(archivist=[server.login, server.owner])
    server.roles(auditor=[server.login], cleared=[server.login])
    assert server.shows_restricted()
    server.roles(not_cleared=[server.login])
    assert not server.shows_restricted()


def test_a_role_that_another_login_gave_goes_with_a_change_of_role(server):
    server.roles()
    server.administer("GRANT {name}_archivist TO {login}")
    found = with_help(server.location, lambda: server.roles(auditor=[server.login]))
    assert (found["archivist"], found["auditor"]) == ([], [server.login])
    assert not server.shows_restricted()


def test_the_owner_takes_over_roles_that_a_superuser_set_up(server):
    server.roles("admin", auditor=[server.login])
    with_help(server.location, lambda: server.roles(cleared=[server.login]))
    assert server.shows_restricted()


def test_functions_that_a_superuser_kept_are_handed_over(server):
    server.roles()
    server.administer("ALTER FUNCTION content_secrecy OWNER TO admin")
    server.roles_after_refusal("functions belong to another", auditor=[server.login])
    assert not server.shows_restricted()


@pytest.mark.parametrize(
    "way_in",
    [
        "GRANT {name}_cleared TO {name}_other; GRANT {name}_other TO {login}",
        "GRANT {name}_archivist TO {name}_other; GRANT {name}_other TO {login}",
        "ALTER ROLE {login} BYPASSRLS",
    ],
    ids=["cleared", "archivist", "bypass"],
)
def test_another_way_to_what_is_restricted_is_named(server, way_in):
    server.roles(auditor=[server.login])
    server.administer(way_in)
    assert server.shows_restricted()
    server.roles_after_refusal(server.login, not_cleared=[server.login])
    assert not server.shows_restricted()


def test_a_login_that_inherits_nothing_still_gets_its_role(server):
    server.administer("ALTER ROLE {login} NOINHERIT")
    with_help(server.location, lambda: server.roles(archivist=[server.login]))
    assert server.shows_restricted()


def test_an_owner_who_may_not_make_roles_is_told(server):
    server.administer("ALTER ROLE {owner} NOCREATEROLE")
    server.roles_after_refusal("may not make roles", archivist=[server.login])
    assert server.shows_restricted()


def test_an_owner_who_may_not_let_others_in_is_told(server):
    server.administer(
        "ALTER DATABASE {name} OWNER TO admin",
        "ALTER SCHEMA public OWNER TO admin",
        "REVOKE ALL ON DATABASE {name} FROM PUBLIC; GRANT CONNECT ON DATABASE {name} TO {owner}",
        "REVOKE ALL ON SCHEMA public FROM PUBLIC; GRANT ALL ON SCHEMA public TO {owner}",
    )
    server.roles_after_refusal("may not let others in", archivist=[server.login])
    assert server.shows_restricted()


@pytest.mark.parametrize("grantor", ["{owner}", "{name}_other"], ids=["owner", "other"])
@pytest.mark.parametrize("grantee", ["PUBLIC", "{name}_auditor"], ids=["public", "group"])
def test_no_earlier_grant_leaves_personal_details_open(server, grantor, grantee):
    server.roles(auditor=[server.login])
    server.administer(
        "GRANT SELECT ON performers TO {name}_other WITH GRANT OPTION",
        f"SET ROLE {grantor}; GRANT SELECT (description) ON performers TO {grantee}",
    )
    server.ask("SELECT description FROM performers")
    with_help(server.location, server.roles)
    with pytest.raises(ERRORS, match="permission denied"):
        server.ask("SELECT description FROM performers")


def test_no_role_is_said_to_limit_the_owner_or_a_superuser(server):
    for login in (server.owner, "admin"):
        with pytest.raises(ArchiveError, match="no role can limit it"):
            server.roles(auditor=[login])


def test_only_the_owner_gives_roles(server):
    server.roles(archivist=[server.login])
    with pytest.raises(ArchiveError, match=f"Only the archive's owner, '{server.owner}'"):
        server.roles(server.login, auditor=["newcomer"])


def test_a_renamed_database_keeps_its_logins_and_gains_none(server, cluster):
    server.roles(auditor=[server.login], cleared=[server.login])
    renamed = f"{server.name}_new"
    with_owner = f"SET ROLE {server.owner}; CREATE ROLE {renamed}_archivist"
    server.administer(with_owner, f"GRANT {renamed}_archivist TO {{name}}_other")
    cluster.execute(f"ALTER DATABASE {server.name} RENAME TO {renamed}")
    server.location = cluster.url(renamed)
    found = server.roles()
    assert (found["archivist"], found["auditor"]) == ([], [server.login])
    assert server.shows_restricted()


def test_a_server_that_is_too_old_is_refused(postgresql_places, cluster, monkeypatch):
    location, version = postgresql_places.new(), postgres.version_of(cluster.programs)
    monkeypatch.setattr(dialects, "OLDEST_SERVER", version)
    Archive(location).close()
    monkeypatch.setattr(dialects, "OLDEST_SERVER", version + 1)
    for attempt in (Archive, Archive.upgrade):
        with pytest.raises(ArchiveError, match=f"PostgreSQL {version}, .* needs {version + 1} or"):
            attempt(location)
