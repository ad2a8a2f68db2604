"""The archive's values in words, for the command line and the TUI alike."""

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from archive.records import Record
from archive.store.values import Derivation, Version

if TYPE_CHECKING:
    from archive.store.catalog_import import Change
    from archive.store.comparing import JointChange
    from archive.store.consent import Withdrawal
    from archive.store.history import Event, Identity
    from archive.store.rights import Rights
    from archive.store.tracing import SourceFrame, Touch
    from archive.store.verifying import Verification

UNITS = {  # by the ending of a figure's name, longest first
    "_m2_s": "m²/s",
    "_cm_s": "cm/s",
    "_m_s2": "m/s²",
    "_deg": "°",
    "_cm": "cm",
    "_kg": "kg",
    "_m": "m",
    "_s": "s",
}
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: object) -> str:
    """Users' text with control characters spelled out, so that it cannot steer a terminal."""
    return CONTROLS.sub(lambda match: ascii(match[0])[1:-1], str(text))


def label(key: str) -> tuple[str, str]:
    """A figure's name in words, and its unit."""
    ending = next((ending for ending in UNITS if key.endswith(ending)), "")
    words = key.removesuffix(ending).replace("_", " ").replace("zmp", "ZMP")
    return words, UNITS.get(ending, "")


def inline(value: Any, unit: str = "") -> str:
    if isinstance(value, Mapping):
        shown = {key: v for key, v in value.items() if v not in (None, [], (), "", {})}
        return ", ".join(f"{label(k)[0]} {inline(v, label(k)[1])}" for k, v in shown.items())
    if isinstance(value, list | tuple):
        nested = any(isinstance(item, Mapping | list | tuple) for item in value)
        return ("; " if nested else ", ").join(inline(item, unit) for item in value)
    if value is None or isinstance(value, bool):
        return {None: "-", True: "yes", False: "no"}[value]
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    return f"{text}{' ' * (unit not in ('', '°'))}{unit}"


def fault_row(fault: Mapping[str, Any]) -> tuple[str, str, str, str]:
    when = f"{fault['from_s']:g}s to {fault['to_s']:g}s"
    return fault["kind"], when, inline(fault["size"], fault["unit"]), fault["remedy"]


def report_rows(report: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """A report as label and text. Figures before and after share a row."""
    for key, before in report.get("before", {}).items():
        (words, unit), after = label(key), report["after"][key]
        if (before, after) != (None, None):
            yield words, f"{inline(before)} → {inline(after, unit)}"
    for key, value in report.items():
        words, unit = label(key)
        if isinstance(value, list) and value and isinstance(value[0], Mapping):
            lines = (", ".join(fault_row(v)) if "remedy" in v else inline(v) for v in value)
            yield from ((words if i == 0 else "", line) for i, line in enumerate(lines))
        elif key not in ("before", "after") and value not in (None, [], (), "", {}):
            yield words, inline(value, unit)


def size(version: Version) -> str:
    rate = f"{1 / version.frame_time:.4g} fps"
    return f"{version.duration:.2f} s, {version.frames} frames at {rate}, {version.joints} joints"


def made_by(version: Version) -> str:
    return f"{version.operation} by {version.user}, {version.created_at:%Y-%m-%d %H:%M} UTC"


def original(made: Derivation) -> str | None:
    return made.file_digest and f"{made.file_name or 'withdrawn'} (sha256 {made.file_digest[:12]})"


def derivation_rows(made: Derivation, parameters: bool = True) -> Iterator[tuple[str, str]]:
    version = made.version
    yield from (("origin", origin(version)), ("id", str(version.id)), ("size", size(version)))
    yield "made by", made_by(version)
    optional = {
        "file": original(made),
        "note": made.note,
        "mass model": made.mass_model and str(made.mass_model)[:8],
        "parameters": parameters and asked(made),
    }
    yield from ((name, text) for name, text in optional.items() if text)
    yield from report_rows(made.report)
    yield from (("warning", warning) for warning in made.warnings)


def asked(made: Derivation) -> str:
    """The parameters, less those that are too long to read in a line."""
    return inline(
        {k: v for k, v in made.parameters.items() if k not in ("roles", "assumptions", "stated")}
    )


def change_row(change: "Change") -> tuple[str, str, str, str]:
    """One line of a sheet's preview."""
    fields = (
        f"{label(key)[0]} {f'{old} → ' * (change.action == 'edit')}{new or '(empty)'}"
        for key, (old, new) in change.fields.items()
        if change.action == "edit" or key != "name"
    )
    return change.row, f"{change.action} {change.kind}", change.name, "; ".join(fields)


def origin(version: Version) -> str:
    return version.origin + ", withdrawn" * version.withdrawn


def rights_rows(rights: "Rights") -> Iterator[tuple[str, str]]:
    yield "access", rights.access
    for key in ("performers", "rights_holders", "credits", "licences"):
        if names := getattr(rights, key):
            yield label(key)[0], "; ".join(names)


def source_row(source: "SourceFrame") -> tuple[str, str, str]:
    frame = "key poses" if source.file_frame is None else f"frame {source.file_frame:g}"
    read = f"read as {source.version.ref} ({source.version.origin})"
    return f"{source.file_name} (sha256 {str(source.file_digest)[:12]})", frame, read


def touch_row(touch: "Touch") -> tuple[str, str, str, str]:
    effect = "changed the pose" if touch.changed else "kept the pose"
    return touch.version.ref, f"frame {touch.frame:g}", effect, made_by(touch.version)


def joint_row(change: "JointChange") -> tuple[str, str, str, str, str]:
    spans = [f"{start:g}s to {stop:g}s" for start, stop in change.spans_s]
    when = ", ".join(spans[:3]) + f" and {len(spans) - 3} more" * (len(spans) > 3)
    most = f"{change.turned_deg}°", f"{change.moved_cm} cm", f"{change.most_at_s:g}s"
    return change.joint, *most, when


def event_row(event: "Event") -> tuple[str, str, str, str, str, str]:
    details = dict(event.details)
    old, new = details.pop("old", None), details.pop("new", {})
    if event.kind.endswith(" version"):
        what = event.operation or ""
    elif old:
        keys = [key for key in new if key != "revision" and old.get(key) != new[key]]
        what = "; ".join(
            "steps" if key == "dancers" else f"{key} {inline(old.get(key))} → {inline(new[key])}"
            for key in keys
        )
    elif event.kind in ("withdraw", "verify"):
        what = inline({k: len(v) if isinstance(v, list) else v for k, v in details.items()})
    else:
        what = inline({key: value for key, value in details.items() if value is not False})
    user = event.user + f" (as {event.database_role})" * bool(event.database_role)
    when = f"{event.at:%Y-%m-%d %H:%M:%S}"
    return str(event.position or ""), when, user, event.kind, event.subject, what


def identity_lines(found: "Identity") -> Iterator[str]:
    for verb, versions in (("is the original of", found.originals), ("came from", found.versions)):
        yield from (f"This file {verb} {v.ref} ({origin(v)}), id {v.id}." for v in versions)
    yield from (f"This file is the attachment '{name}'." for name in found.attachments)
    for event in found.exports:
        name = event.details.get("file_name", "a file")
        yield f"{event.user} exported it as {name} on {event.at:%Y-%m-%d at %H:%M} UTC."
    if found.withdrawn or any(version.withdrawn for version in found.versions):
        yield "Consent for it was withdrawn. It should no longer be used or passed on."
    if not found.known:
        yield f"No file with these bytes came in or went out (sha256 {found.sha256[:12]})."
        if found.label_names:
            yield f"Its label names {found.label_names}: it was changed, or is another archive's."


def verdict(found: "Verification") -> str:
    word = "Verified" if found.ok else f"FAILED with {len(found.faults)} faults"
    checked = (
        f"{found.events} events, {found.versions} versions, {found.contents} pieces of content"
    )
    again = f", {found.replayed} made again" * bool(found.replayed)
    return f"{word}: {checked}{again}." + " This run could not be logged." * (not found.logged)


def withdrawal_rows(going: "Withdrawal") -> Iterator[tuple[str, str]]:
    lists = {
        "Erases the performer": going.performers,
        "Erases the clips": going.clips,
        "Erases the versions": going.versions,
        "Erases the attachments": going.attachments,
        "Erases mass models": [str(going.mass_models)] * bool(going.mass_models),
        "Keeps": going.kept,
        "Leaves gaps in the sequences": going.sequences,
        "Cannot reach": going.copies,
        "Still named in": going.mentions,
    }
    for title, names in lists.items():
        yield from ((title * (i == 0), name) for i, name in enumerate(names))


def share(part: float) -> str:
    """Never rounded to all or nothing."""
    return f"{part if part in (0, 1) else min(max(part, 0.01), 0.99):.0%}"


def stated(record: Record, *but: str) -> str:
    """The fields that are not as usual."""
    return inline(record.model_dump(exclude=set(but), exclude_defaults=True))


def seam(seam: Mapping[str, Any]) -> str:
    swivel = f", turns {seam['swivel_deg']:g}°" * (abs(seam["swivel_deg"]) >= 5)
    return f"{seam['grade']}: poses {seam['poses_apart_deg']:g}° apart{swivel}"
