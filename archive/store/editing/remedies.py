"""Spells the cure that the engine finds for a fault as a command."""

import re
import shlex
from collections.abc import Mapping
from typing import Any

from archive.messages import Phrase
from archive.store.graph.versions import Version

ANY_VERSION = "REF"
"""Stands for the version in a stored report, as reports hold no names."""
UNNAMED = re.compile(rf"archive (?P<operation>\w+) {ANY_VERSION}\b")
OF_ONE_DANCER = ("pose", "prop")
"""The cures that are asked of one dancer, and not of their ensemble."""


def ref_for(operation: str, version: Version) -> str:
    """Return the version as a command with this cure names it."""
    return shlex.quote(version.ref if operation in OF_ONE_DANCER else version.whole_ref)


def with_version_named(report: Mapping[str, Any], version: Version) -> Mapping[str, Any]:
    """Return a version's stored report with remedies that can be typed as they are."""
    if not (faults := report.get("not_corrected")):
        return report
    left = [{**f, "remedy": _named(f["remedy"], version)} if "remedy" in f else f for f in faults]
    return {**report, "not_corrected": left}


def _named(remedy: str, version: Version) -> str:
    if not (command := UNNAMED.search(remedy)):
        return remedy
    ref = ref_for(command["operation"], version)
    if isinstance(remedy, Phrase):
        return Phrase.with_parts(template=remedy.template, values={"ref": ref})
    return UNNAMED.sub(lambda each: f"archive {each['operation']} {ref}", remedy)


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
