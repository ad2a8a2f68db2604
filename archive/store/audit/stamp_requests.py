"""Asks an RFC 3161 authority for a stamp, over HTTP. It is sent a digest and a nonce alone."""

import hashlib
from contextlib import suppress
from http.client import HTTPException
from urllib import request
from urllib.error import HTTPError
from urllib.parse import urlsplit

from asn1crypto import tsp

from archive.errors import ArchiveError, InvalidError
from archive.messages import Phrase
from archive.store.audit.stamps import StampError, read_stamp
from archive.system_errors import cause_of

TIMEOUT_S = 30
LONGEST_REPLY = 2**20  # a stamp with its certificates takes a few kilobytes


class _NoRedirects(request.HTTPRedirectHandler):
    """Only the address that the user named is asked."""

    def redirect_request(self, *arguments: object, **keywords: object) -> None:
        return None


def request_stamp(url: str, message: bytes, nonce: int) -> bytes:
    """Ask for a stamp, check that it is on this message, and return the whole reply."""
    host = _host(url)
    imprint = {
        "hash_algorithm": {"algorithm": "sha256"},
        "hashed_message": hashlib.sha256(message).digest(),
    }
    query = tsp.TimeStampReq(
        {"version": "v1", "message_imprint": imprint, "nonce": nonce, "cert_req": True}
    )
    post = request.Request(url, query.dump(), {"Content-Type": "application/timestamp-query"})
    try:
        with request.build_opener(_NoRedirects).open(post, timeout=TIMEOUT_S) as response:
            reply: bytes = response.read(LONGEST_REPLY)
        read_stamp(reply, message, nonce)
    except HTTPError as error:
        error.close()
        cause = Phrase("it answered with HTTP status {status}", status=error.code)
    except (HTTPException, UnicodeError):
        cause = Phrase("the exchange was not valid HTTP")
    except OSError as error:
        inner = getattr(error, "reason", error)  # urllib wraps the system's own error
        reason = cause_of(inner) if isinstance(inner, OSError) else inner
        cause = Phrase("it could not be reached ({reason})", reason=reason)
    except StampError as error:
        cause = error.message
    else:
        return reply
    raise ArchiveError(
        "no-stamp",
        "No stamp from {host}: {cause}. No seal was written. Check the address, or try later.",
        host=host,
        cause=cause,
    )


def _host(url: str) -> str:
    """Return the host of a URL, for messages. The rest of it can hold a secret."""
    with suppress(ValueError):
        parts = urlsplit(url)
        plain = url.isascii() and parts.username is None and parts.port != 0
        if plain and parts.scheme in ("http", "https") and parts.hostname:
            return parts.netloc
    raise InvalidError(
        "bad-authority",
        "Give the authority as an http:// or https:// URL, with no user name in it.",
    )
