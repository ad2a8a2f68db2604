"""The archive's values in words, for the command line and the TUI alike."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby
from typing import TYPE_CHECKING, Any

from archive.engine.records import Record
from archive.formatting import counted, inline, report_rows
from archive.messages.labels import label
from archive.store.access.terms import CONSENT_FIELDS
from archive.store.graph.captions import asked, made_by, origin, original, who
from archive.store.graph.versions import Derivation, Version

if TYPE_CHECKING:
    from archive.store.audit.diff import JointChange
    from archive.store.audit.log import Event, Identity
    from archive.store.audit.tracing import SourceFrame, Touch
    from archive.store.audit.verifying import Verification
    from archive.store.catalog.entry.loosening import Opening
    from archive.store.catalog.kinds.holdings import Holding
    from archive.store.catalog.kinds.performers import Line
    from archive.store.catalog.names.duplicates import Merged
    from archive.store.ingest.sheets.applying import Change
    from archive.store.ingest.sheets.columns import Column
    from archive.store.preservation.conflicts import Conflict
    from archive.store.preservation.consent import Standing
    from archive.store.preservation.withdrawal import Withdrawal
    from archive.store.publishing.publishing import Publication


def size(version: Version) -> str:
    rate = f"{1 / version.frame_time:.4g} fps"
    joints = counted(version.joints, "joint")
    return f"{version.duration:.2f} s, {counted(version.frames, 'frame')} at {rate}, {joints}"


def read_as(made: Derivation) -> str:
    """An import's report in a line, less its body and the spans that its warnings name."""
    return inline({k: v for k, v in made.report.items() if not isinstance(v, dict | list)})


def derivation_rows(made: Derivation, parameters: bool = True) -> Iterator[tuple[str, str]]:
    version = made.version
    yield from (("origin", origin(version)), ("id", str(version.id)), ("size", size(version)))
    yield "made by", made_by(version)
    optional = {
        "file": original(made),
        "note": made.note,
        "engine": made.engine and made.engine[:12],
        "mass model": made.mass_model and str(made.mass_model)[:8],
        "parameters": parameters and asked(made),
    }
    yield from ((name, text) for name, text in optional.items() if text)
    yield from report_rows(made.report)
    yield from (("warning", warning) for warning in made.warnings)


def in_words(field: str, value: str, word: Callable[[str], str]) -> str:
    """Translate the value of a field, named by its key or its label, if it is one of our words."""
    key = field.replace(" ", "_")
    if key in ("agrees_to", "refuses", "not_asked", "not_agreed"):
        return ", ".join(map(word, value.split(", ")))
    return word(value) if key in ("access", "sex", *CONSENT_FIELDS.values()) else value


def change_row(change: "Change", word: Callable[[str], str] = str) -> tuple[str, str, str, str]:
    """One line of a sheet's preview. `word` translates our own words."""
    fields = []
    for key, (old, new) in change.fields.items():
        words = key.partition(": ")[2] or word(label(key)[0])
        was, now = (in_words(key, v, word) if v else word("(empty)") for v in (old, new))
        if change.action == "edit":
            fields.append(f"{words} {was} → {now}")
        elif key != "name":
            fields.append(f"{words} {now}")
    return change.row, f"{change.action} {change.kind}", change.name, "; ".join(fields)


def column_lines(columns: Iterable["Column"]) -> Iterator[tuple[str, str]]:
    """For each sheet, the headings that were read as something other than they say."""
    read = (c for c in columns if c.meaning not in ("", "extra", c.heading))
    for sheet, own in groupby(read, key=lambda column: column.sheet):
        yield sheet or "Columns", ", ".join(f"{c.heading or c.letter} → {c.meaning}" for c in own)


def line_rows(lines: Iterable["Line"], indent: str | None = None) -> Iterator[str]:
    """Lines of transmission, drawn as trees."""
    lines = [*lines]
    for line in lines:
        branch, below = ("└─ ", "   ") if line is lines[-1] else ("├─ ", "│  ")
        yield ("" if indent is None else indent + branch) + line.name + " ↑" * line.is_repeated
        yield from line_rows(line.pupils, "" if indent is None else indent + below)


def holding_words(holding: "Holding") -> str:
    return ", ".join([*holding.clips, *holding.tapes, *holding.attachments])


def merge_rows(merged: "Merged") -> Iterator[tuple[str, str]]:
    lists = {
        "Becomes part of": [merged.into],
        "Goes with it": merged.moved,
        "Gives way": merged.dropped,
    }
    for title, names in lists.items():
        yield from ((title if i == 0 else "", name) for i, name in enumerate(names))


def with_answers_listed(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return an entry's fields with the five answers as lists of uses."""
    listed = {key: value for key, value in fields.items() if key not in CONSENT_FIELDS.values()}
    for key, answer in (("agrees_to", "yes"), ("refuses", "no"), ("not_asked", "not asked")):
        if uses := [use for use, name in CONSENT_FIELDS.items() if fields.get(name) == answer]:
            listed[key] = uses
    return listed


STANDING = "performer", "agrees to", "refuses", "not asked", "until", "consent", "words"


def standing_row(each: "Standing", word: Callable[[str], str] = str) -> tuple[str, ...]:
    uses = (", ".join(map(word, own)) for own in (each.agrees_to, each.refuses, each.not_asked))
    return each.name, *uses, each.until or "", ", ".join(map(word, each.states)), each.words


def opening_rows(
    opened: Iterable["Opening"], held: Iterable["Opening"], word: Callable[[str], str] = str
) -> Iterator[tuple[str, str, str]]:
    """List what opens, and what would have. `word` translates our own words."""

    def term(name: str, was: str | None, now: str | None, is_held: bool) -> str:
        use = name.removeprefix("consent_") if name in CONSENT_FIELDS.values() else None
        before, after = (word(v or ("yes" if use else "none")) for v in (was, now))
        return f"{word(use or label(name)[0])}: {before}" + ("" if is_held else f" → {after}")

    for title, openings in (("Opens", opened), ("Stays closed", held)):
        for index, each in enumerate(openings):
            terms = (term(name, *pair, title != "Opens") for name, pair in each.terms.items())
            yield (
                word(title) if index == 0 else "",
                f"{word(each.kind)} {each.name}",
                "; ".join(terms),
            )


def source_row(source: "SourceFrame") -> tuple[str, str, str]:
    frame = "key poses" if source.file_frame is None else f"frame {source.file_frame:g}"
    if source.file_time_s is not None:
        frame += f", {source.file_time_s:g}s"
    read = f"read as {source.version.ref} ({source.version.origin})"
    return f"{source.file_name} (sha256 {str(source.file_digest)[:12]})", frame, read


def touch_row(touch: "Touch") -> tuple[str, str, str, str]:
    effect = "changed the pose" if touch.changed else "kept the pose"
    return touch.version.ref, f"frame {touch.frame:g}", effect, made_by(touch.version)


def joint_row(change: "JointChange") -> tuple[str, str, str, str, str]:
    spans = [f"{start:g}s to {stop:g}s" for start, stop in change.spans_s]
    when = ", ".join(spans[:3]) + (f" and {len(spans) - 3} more" if len(spans) > 3 else "")
    most = f"{change.turned_deg}°", f"{change.moved_cm} cm", f"{change.most_at_s:g}s"
    return change.joint, *most, when


def event_row(event: "Event") -> tuple[str, str, str, str, str, str]:
    details = dict(event.details)
    old, new = details.pop("old", None), details.pop("new", {})
    for unshown in ("edits", "ids", "digests", "freed", "held_for"):
        details.pop(unshown, None)
    if event.kind == "redact":
        what = "an earlier event's details, without a withdrawn name"
    elif event.kind.endswith(" version"):
        what = event.operation or ""
    elif old:
        if "options" in new:  # most of its fields are in one column
            old, new = ({**row, **row["options"], "options": None} for row in (old, new))
        keys = [key for key in new | old if key != "revision" and old.get(key) != new.get(key)]
        nested = {"dancers": "steps", "sections": "sections"}
        what = "; ".join(
            nested.get(key) or f"{key} {inline(old.get(key))} → {inline(new.get(key))}"
            for key in keys
        )
    elif event.kind in ("withdraw", "verify", "publish"):
        details.pop("engines", None)
        what = inline({k: len(v) if isinstance(v, list) else v for k, v in details.items()})
    else:
        what = inline({key: value for key, value in details.items() if value is not False})
    user = event.user + (f" (as {event.database_role})" if event.database_role else "")
    when = f"{event.at:%Y-%m-%d %H:%M:%S}"
    return str(event.position or ""), when, user, event.kind, event.subject, what


def publication_rows(
    site: "Publication", told: Callable[[str], str] = str, word: Callable[[str], str] = str
) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """The names that go out, by kind, and those that do not, by kind and reason."""
    going = [
        (f"{word(k)} ({len(names)})", ", ".join(names)) for k, names in site.going.items() if names
    ]
    groups = defaultdict[str, list[str]](list)
    for each in site.left_out:
        groups[f"{word(each.kind)}: {told(each.reason)}"].append(each.name)
    return going, [(heading, ", ".join(names)) for heading, names in groups.items()]


def identity_lines(found: "Identity") -> Iterator[str]:
    for verb, versions in (("is the original of", found.originals), ("came from", found.versions)):
        yield from (f"This file {verb} {v.ref} ({origin(v)}), id {v.id}." for v in versions)
    if found.by_motion:
        yield "That goes by its motion. Its bytes differ, so another program has saved it again."
    yield from (f"This file is the attachment '{name}'." for name in found.attachments)
    for event in found.exports:
        name = event.details.get("file_name", "a file")
        user = who(event.user, event.database_role)
        yield f"{user} exported it as {name} on {event.at:%Y-%m-%d at %H:%M} UTC."
    if found.withdrawn or any(version.withdrawn for version in found.versions):
        yield "Consent for it was withdrawn. It should no longer be used or passed on."
    if not found.known:
        yield f"No file with these bytes came in or went out (sha256 {found.sha256[:12]})."
        if found.label_names:
            yield f"Its label names {found.label_names}: it was changed, or is another archive's."


def verdict(found: "Verification") -> str:
    in_part = found.not_replayed or found.closed_entries or found.closed_contents
    word = "Verified in part" if in_part else "Verified"
    word = word if found.ok else f"FAILED with {counted(len(found.faults), 'fault')}"
    line = f"{word}: {counted(found.events, 'event')}, {counted(found.versions, 'version')}, "
    line += f"{counted(found.contents, 'piece')} of content"
    if found.replayed or found.not_replayed:
        line += f". {counted(found.replayed, 'version was', 'versions were')} replayed"
    if found.not_replayed:
        line += f", and {len(found.not_replayed)} could NOT be replayed"
    return f"{line}." if found.logged else f"{line}. This run could not be logged."


def withdrawal_rows(going: "Withdrawal", keep_mentions: bool = False) -> Iterator[tuple[str, str]]:
    logged = going.logged_mentions
    events = [f"the details of {logged} event{'' if logged == 1 else 's'}"] if logged else []
    named = [*going.mentions, *events]
    frozen = [f"the note or file name of {ref}" for ref in going.frozen_mentions]
    lists = {
        "Erases the performer": going.performers,
        "Had the same name in a merge": going.twins,
        "Erases the clips": going.clips,
        "Erases the versions": going.versions,
        "Erases the attachments": going.attachments,
        "Erases mass models": [str(going.mass_models)] if going.mass_models else [],
        "Erases their name from": [] if keep_mentions else named,
        "Deletes the files": going.files,
        "May be the same person, and stays": going.duplicates,
        "Keeps": going.kept,
        "Leaves gaps in the sequences": going.sequences,
        "Cannot reach": going.copies,
        "Still named in": [*named, *frozen] if keep_mentions else frozen,
    }
    for title, names in lists.items():
        yield from ((title if i == 0 else "", name) for i, name in enumerate(names))


def remains_rows(done: "Withdrawal") -> Iterator[tuple[str, str]]:
    for title, sentences in (("Removed", done.removed), ("Still there", done.left)):
        yield from ((title if i == 0 else "", sentence) for i, sentence in enumerate(sentences))


def rival_rows(conflict: "Conflict") -> Iterator[tuple[str, str, str]]:
    for number, rival in enumerate(conflict.values, 1):
        by = f"{rival.user}, {rival.at:%Y-%m-%d %H:%M} UTC" if rival.at else "starter data"
        yield str(number), by, rival.text or "(empty)"


def share(part: float) -> str:
    """Never rounded to all or nothing."""
    return f"{part if part in (0, 1) else min(max(part, 0.01), 0.99):.0%}"


def stated(record: Record, *but: str) -> str:
    """The fields that are not as usual."""
    return inline(record.model_dump(exclude=set(but), exclude_defaults=True))


def seam(seam: Mapping[str, Any]) -> str:
    swivel = f", turns {seam['swivel_deg']:g}°" * (abs(seam["swivel_deg"]) >= 5)
    return f"{seam['grade']}: poses {seam['poses_apart_deg']:g}° apart{swivel}"
