"""Reads PostgreSQL connection strings with libpq's parser, and names them without secrets.

No refusal here quotes the string or libpq's complaint, as either may hold a password.
"""

import os
import re
from pathlib import Path
from urllib.parse import parse_qs, quote, urlencode

from archive.errors import ArchiveError
from archive.messages import Message

SCHEMES = ("postgresql", "postgres", "postgresql+psycopg")
# Listed here, as asking libpq would load psycopg for a SQLite file.
KEYWORD = re.compile(
    r"(?:^|[\s;])(?:host|hostaddr|port|dbname|user|password|passfile|service|options|replication"
    r"|connect_timeout|client_encoding|(?:fallback_)?application_name|channel_binding"
    r"|target_session_attrs|load_balance_hosts|tcp_user_timeout|m(?:in|ax)_protocol_version"
    r"|(?:ssl|gss|krb|keepalives|require|oauth_|scram_|servicefile)\w*)\s*=",
    re.IGNORECASE,
)
SECRET = re.compile(r"password\s*=|://[^/]*:.*@", re.IGNORECASE)
MALFORMED = Message(
    "bad-location",
    "The database's address is malformed. Write postgresql://USER@HOST/DATABASE, or "
    "'host=HOST dbname=DATABASE user=USER'. In a URL's password or database, write @ as %40, / as "
    "%2F, & as %26 and % as %25. In the other form, put a value with spaces in single quotes. "
    "For a file of such a name, put ./ before it.",
)


def is_conninfo(location: str | Path) -> bool:
    text = str(location)
    if "://" in text or re.match(r"\s*postgres(ql)?(\+\w+)?:(/|.*@)", text, re.IGNORECASE):
        return True
    if isinstance(location, Path) or re.match(r"[^=]*[/\\]", text) or not KEYWORD.search(text):
        return False
    return bool(SECRET.search(text)) or not os.path.isfile(text)  # noqa: PTH113 (pathlib's raises)


def parse(address: str) -> dict[str, str]:
    """Return libpq's parameters for the address of a server."""
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    is_url = re.match(r"\s*([\w+.:-]+)://(.*)", address, re.DOTALL)
    if is_url and is_url[1].lower() not in SCHEMES:
        raise ArchiveError(
            "bad-location", "An archive is a file path, a postgresql:// URL or 'host=… dbname=…'."
        )
    try:
        text = _for_libpq(is_url[1], is_url[2]) if is_url else address
        found = {key: str(value) for key, value in conninfo_to_dict(text).items()}
    except (ProgrammingError, ValueError):
        found = None
    if (
        found is None
        or "\0" in address
        or not re.fullmatch(r"[\d,\s]*", found.get("port", ""))
        or any(SECRET.search(value) for value in _public(found).values())  # "user= password=…"
    ):
        raise ArchiveError(MALFORMED)
    if is_url:
        found |= _listed_hosts(is_url[2].rpartition("?")[2])
    return found


def _for_libpq(scheme: str, rest: str) -> str:
    """Spell a URL as libpq needs it.

    Raises ValueError where libpq could take part of a password for a host, port or database.
    """
    login = ""
    if given := re.match(r"([^:/?\[]*):(?!\d+[/?,])([^@]*)@", rest):  # digits could be a port
        login = f"{quote(given[1], safe='%')}:{quote(given[2], safe='%')}@"
    elif given := re.match(r"[^/?@]*@", rest):
        login = given[0]
    place, mark, query = rest[given.end() if given else 0 :].partition("?")
    if "@" in place and ":" in login + place.rpartition("@")[0]:
        raise ValueError
    if "+" in scheme:  # in SQLAlchemy's URLs, + is a space
        query = query.replace("+", "%20")
    return f"postgresql://{login}{place}{mark}{query.replace('@', '%40')}"


def _listed_hosts(query: str) -> dict[str, str]:
    """Return the hosts and ports of a URL that lists several, as libpq's parameters.

    SQLAlchemy writes host=a:5432&host=b:5433, of which libpq would keep the last, as a name.
    """
    listed = parse_qs(query).get("host", [])
    pairs = [found for host in listed if (found := re.fullmatch(r"([^:]*)(?::(\d+))?", host))]
    if len(pairs) < len(listed) or not (len(pairs) > 1 or any(pair[2] for pair in pairs)):
        return {}
    hosts, ports = (",".join(pair[n] or "" for pair in pairs) for n in (1, 2))
    return {"host": hosts, "port": ports} if ports.strip(",") else {"host": hosts}


def _public(parameters: dict[str, str]) -> dict[str, str]:
    """Return the parameters that libpq itself would display, and so no secret."""
    from psycopg.pq import Conninfo

    shown = {option.keyword.decode() for option in Conninfo.parse(b"") if not option.dispchar}
    return {key: value for key, value in parameters.items() if key in shown}


def public_url(parameters: dict[str, str]) -> str:
    """Return a URL of the same database, with no password or key."""
    rest = _public(parameters)
    user, database = (quote(rest.pop(key, ""), safe="") for key in ("user", "dbname"))
    host = rest.pop("host") if re.fullmatch(r"[\w.-]+", rest.get("host", "")) else ""
    if host and rest.get("port", "").isdigit():
        host += f":{rest.pop('port')}"
    query = f"?{urlencode(rest, quote_via=quote)}" if rest else ""
    return f"postgresql://{f'{user}@' if user else ''}{host}/{database}{query}"
