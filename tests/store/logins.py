"""What the tests of a server's logins share."""

from archive import ArchiveError
from tests.store.raw import sql


def name_of(location):
    return sql(location, "SELECT current_database()")[0][0]


def as_login(location, login):
    return location.replace("admin@", f"{login}@")


def commands_in(refusal):
    """Return the SQL that a refusal asks the server's administrator to run."""
    _, asks, commands = str(refusal).partition("try again: ")
    assert asks, refusal
    return commands


def with_help(location, action):
    """Do it. If it is refused, run the commands that the refusal names, and do it once more."""
    try:
        return action()
    except ArchiveError as refusal:
        sql(location, commands_in(refusal))
    return action()
