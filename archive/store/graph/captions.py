"""A version and its making in a few words, for screens and for exported files."""

from typing import Any

from archive.formatting import inline, operation_name
from archive.messages import Phrase, Term, terms
from archive.store.graph.versions import Derivation, Version


def origin(version: Version) -> Phrase:
    state = "withdrawn" if version.withdrawn else version.access
    return Term(version.origin) if state == "open" else terms([version.origin, state])


def with_origin(version: Version) -> Phrase:
    return Phrase("{ref} ({origin})", ref=version.ref, origin=Term(version.origin))


def who(user: str, login: str | None) -> str:
    """Name a user, with the login if it differs, since anyone can state any user name."""
    if login in (None, user):
        return user
    return Phrase("{user} (login {login})", user=user, login=login)


def made_by(version: Version) -> Phrase:
    return Phrase(
        "{operation} by {user}, {at:%Y-%m-%d %H:%M} UTC",
        operation=operation_name(version.operation),
        user=who(version.user, version.login),
        at=version.created_at,
    )


def with_digest(name: str | None, digest: str | None) -> Phrase:
    return Phrase("{name} (sha256 {digest})", name=name, digest=str(digest)[:12])


def original(made: Derivation) -> Phrase | None:
    name = made.file_name or (Term("closed") if made.closed else Term("withdrawn"))
    return with_digest(name, made.file_digest) if made.file_digest else None


def readable_parameters(made: Derivation) -> dict[str, Any]:
    """Return the parameters, without those that are too long to read in a line."""
    long: tuple[str, ...] = (
        "roles",
        "assumptions",
        "stated",
        "margins",
        "skeleton",
        "parents",
        "markers",
    )
    long += ("inputs", "placements", "spans", "reached")
    return {key: value for key, value in made.parameters.items() if key not in long}


def asked(made: Derivation) -> str:
    return inline(readable_parameters(made))
