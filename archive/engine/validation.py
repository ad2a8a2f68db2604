"""Turns what pydantic finds wrong with a record into one message."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from archive.messages import Message, Phrase, Term, joined, listed, one_of, plural

LONGEST_QUOTE = 60


def explained(error: ValidationError, known: Sequence[str]) -> Message:
    """Name each wrong field as users write it. `known` has the names of the record's fields."""
    faults = error.errors()
    first, *others = (_explained(fault, known) for fault in faults)
    field = next((str(fault["loc"][0]) for fault in faults if fault["loc"]), None)
    return (first.followed_by(*others) if others else first).on_field(field)


def _explained(fault: Mapping[str, Any], known: Sequence[str]) -> Message:
    place = _place(fault["loc"])
    if fault["type"] == "missing":
        return Message("field-missing", "'{place}' is required.", place=place)
    if fault["type"] == "extra_forbidden":
        unknown = Message("field-unknown", "'{place}' is not known here.", place=str(place))
        if len(fault["loc"]) > 1:
            return unknown
        return unknown.followed_by(Phrase("Use: {known}.", known=listed(known)))
    if not place:
        return Message("fields-disagree", "{reason}.", reason=_reason(fault))
    return Message(
        "field-invalid",
        "{place} is {value}, but {reason}.",
        place=place,
        value=repr(str(fault["input"])[:LONGEST_QUOTE]),
        reason=_reason(fault),
    )


def _place(steps: Sequence[int | str]) -> Phrase:
    """Return the way to a field, as in "dancers 2 name". Pydantic's names of types are left out."""
    words = [
        step + 1 if isinstance(step, int) else Term(step.strip("_").replace("_", "-"))
        for step in steps
        if "[" not in str(step)
    ]
    return joined("{first} {second}", words)


def _reason(fault: Mapping[str, Any]) -> object:
    """Word pydantic's commonest findings ourselves, so that they can be translated."""
    facts = fault.get("ctx", {})
    match fault["type"]:
        case "value_error":
            return facts["error"]
        case "greater_than":
            return Phrase("it should be greater than {limit:g}", limit=facts["gt"])
        case "greater_than_equal":
            return Phrase("it should be greater than or equal to {limit:g}", limit=facts["ge"])
        case "less_than":
            return Phrase("it should be less than {limit:g}", limit=facts["lt"])
        case "less_than_equal":
            return Phrase("it should be less than or equal to {limit:g}", limit=facts["le"])
        case "literal_error":
            return Phrase(
                "it should be {choices}",
                choices=one_of(re.findall("'[^']*'", facts["expected"]) or [facts["expected"]]),
            )
        case "finite_number":
            return Phrase("it should be a finite number")
        case "float_type" | "float_parsing":
            return Phrase("it should be a number")
        case "int_type" | "int_parsing" | "int_from_float":
            return Phrase("it should be a whole number")
        case "bool_type" | "bool_parsing":
            return Phrase("it should be yes or no")
        case "string_type":
            return Phrase("it should be text")
        case "list_type" | "tuple_type":
            return Phrase("it should be a list")
        case "dict_type" | "model_type":
            return Phrase("it should be a table of names and values")
        case "string_pattern_mismatch":
            return Phrase("it should match the pattern {pattern}", pattern=facts["pattern"])
        case "string_too_short":
            least = facts["min_length"]
            return plural("it needs {count} character", "it needs {count} characters", least)
        case "string_too_long":
            return Phrase("it may have {count} characters at most", count=facts["max_length"])
        case "too_short":
            least = facts["min_length"]
            return plural(
                "it should have at least {count} item",
                "it should have at least {count} items",
                least,
            )
        case "too_long":
            most = facts["max_length"]
            return plural(
                "it should have at most {count} item", "it should have at most {count} items", most
            )
    return fault["msg"]
