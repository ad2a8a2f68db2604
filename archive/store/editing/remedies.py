"""Spells the cure that the engine finds for a fault as a command."""

from collections.abc import Mapping
from typing import Any

from archive.messages import Phrase

ANY_VERSION = "REF"
"""Stands for the version in a stored report, as reports hold no names."""


def with_remedy(fault: Mapping[str, Any], ref: str = ANY_VERSION) -> dict[str, Any]:
    """Return a fault's report with the command that would help in place of its `cure`."""
    others = {key: value for key, value in fault.items() if key != "cure"}
    return {**others, "remedy": _command(fault["cure"], ref)}


def _command(cure: Mapping[str, Any], ref: str) -> str:
    settings = dict(cure)
    words = ["archive", settings.pop("operation"), ref]
    match settings.pop("unless", None):
        case "it-stands-on-something":
            return Phrase(
                "none if it stands on something, such as a box; else archive trim {ref}", ref=ref
            )
        case "a-contact-was-missed":
            return Phrase(
                "archive pose {ref}, or archive correct {ref} --contact if a contact was missed",
                ref=ref,
            )
    for name, value in settings.items():
        words += [f"--{name}"] if value is True else [f"--{name} {each}" for each in value]
    return " ".join(words)
