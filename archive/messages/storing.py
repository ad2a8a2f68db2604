"""Writes messages as JSON, and reads them back."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

from archive.messages import Joined, Message, Phrase, Term, as_message

KINDS: dict[str, type[Phrase]] = {
    "phrase": Phrase,
    "term": Term,
    "joined": Joined,
    "message": Message,
}


def described(message: str) -> dict[str, Any]:
    """Return a warning or a refusal as programs get it. Its values are numbers or English."""
    message = as_message(message)
    values = {name: _plain(value) for name, value in message.values.items()}
    for place in message.places:
        values = {name: _plain(value) for name, value in place.values.items()} | values
    return {
        "code": message.code,
        "values": values,
        "span": message.span,
        "dancers": message.dancers,
        "field": message.field,
    }


def _plain(value: object) -> object:
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Integral):
        return int(value)
    return float(value) if isinstance(value, Real) else str(value)


def to_stored(value: object) -> Any:
    """Return a phrase as JSON with its templates, so that it can be worded in any language."""
    if isinstance(value, Phrase):
        kind = next(name for name, own in KINDS.items() if type(value) is own)
        parts = {name: _stored_part(name, part) for name, part in vars(value).items()}
        return {"kind": kind, **parts}
    return _plain(value)


def _stored_part(name: str, part: Any) -> Any:
    if name == "values":
        return {key: to_stored(value) for key, value in part.items()}
    return [to_stored(item) for item in part] if isinstance(part, tuple) else part


def from_stored(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    parts = {name: _read_part(name, part) for name, part in value.items() if name in PARTS}
    return KINDS[value["kind"]].with_parts(**parts)


PARTS = ("template", "plural", "values", "items", "code", "span", "dancers", "field", "places")


def _read_part(name: str, part: Any) -> Any:
    if name == "values":
        return {key: from_stored(value) for key, value in part.items()}
    return tuple(map(from_stored, part)) if isinstance(part, list) else part


def stored_warnings(record: Mapping[str, Any]) -> tuple[str, ...]:
    """Return the warnings of a derivation's record, as messages where it has them.

    The English is the record. A message that does not come to the same words is passed over.
    """
    texts: Sequence[str] = record.get("warnings", ())
    try:
        messages = tuple(map(from_stored, record.get("messages", ())))
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        return tuple(texts)
    return messages if messages == tuple(texts) else tuple(texts)
