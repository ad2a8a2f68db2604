"""A version and its making in a few words, for screens and for exported files."""

from typing import Any

from archive.formatting import inline
from archive.store.graph.versions import Derivation, Version


def origin(version: Version) -> str:
    state = "withdrawn" if version.withdrawn else version.access
    return version.origin if state == "open" else f"{version.origin}, {state}"


def who(user: str, login: str | None) -> str:
    """Name a user, with the login if it differs, since anyone can state any user name."""
    return user if login in (None, user) else f"{user} (login {login})"


def made_by(version: Version) -> str:
    user = who(version.user, version.login)
    return f"{version.operation} by {user}, {version.created_at:%Y-%m-%d %H:%M} UTC"


def original(made: Derivation) -> str | None:
    name = made.file_name or ("closed" if made.closed else "withdrawn")
    return made.file_digest and f"{name} (sha256 {made.file_digest[:12]})"


def readable_parameters(made: Derivation) -> dict[str, Any]:
    """Return the parameters, without those that are too long to read in a line."""
    long = ("roles", "assumptions", "stated", "margins", "skeleton", "parents", "markers")
    return {key: value for key, value in made.parameters.items() if key not in long}


def asked(made: Derivation) -> str:
    return inline(readable_parameters(made))
