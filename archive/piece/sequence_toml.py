"""A sequence as a TOML file. docs/arranging.md describes it."""

from typing import Any

import tomli_w

from archive.engine.readers.toml_text import read_toml
from archive.engine.records import Record
from archive.errors import ArchiveError
from archive.messages import listed
from archive.piece.fields import SequenceFields
from archive.piece.sections import OWN_LENGTH, SPACING_M, Section, worked_out
from archive.piece.sequence import Sequence

PLURALS = ("dancer", "step", "section", "part", "group")
OTHER_SPELLINGS = {"from": "from_", "with": "with_", "center": "centre", "pass": "passes"}
BY_NAME = ("groups", "routes")  # tables whose keys are the user's own names


def _respelled(value: Any, spell: Any) -> Any:
    if isinstance(value, dict):
        if len({spell(key) for key in value}) < len(value):
            raise ArchiveError(
                "key-comes-twice", "A key comes twice among {value}.", value=listed(value)
            )
        if value.get("half") and value.get("who"):
            raise ArchiveError("who-or-half", "Give either `who` or `half`.")
        return {
            spell(key): item if spell(key) in BY_NAME else _respelled(item, spell)
            for key, item in value.items()
        }
    return [_respelled(item, spell) for item in value] if isinstance(value, list) else value


def _field(key: str) -> str:
    name = key.strip().lower().replace("-", "_").replace(" ", "_")
    return OTHER_SPELLINGS.get(name, name + ("s" if name in PLURALS else ""))


def write_plan(sequence: Sequence) -> bytes:
    """Write a piece. One that is only each dancer's own steps is written the short way."""
    unsaid = {"id", "revision", "dancers", "sections", "props"}
    fields = sequence.model_dump(mode="json", exclude=unsaid, exclude_defaults=True)
    if sequence.props:
        fields["props"] = [{"name": prop.name, **_stated(prop)} for prop in sequence.props]
    is_short = sequence.is_short
    dancers = sequence.dancers if is_short else [d.without_steps() for d in sequence.dancers]
    fields["dancers"] = [{"name": dancer.name, **_stated(dancer)} for dancer in dancers]
    if not is_short:
        fields["sections"] = [_section(section, sequence) for section in sequence.sections]
    return tomli_w.dumps(_respelled(fields, lambda key: key.strip("_").replace("_", "-"))).encode()


def _stated(record: Record) -> dict[str, Any]:
    """Return the keys that are not as usual, with a step's `ref` first."""
    fields = record.model_dump(mode="json", exclude_defaults=True)
    if fields.get("spaced") == "as-given":
        fields["spacing"] = SPACING_M
    fields = {key: value for key, value in fields.items() if key not in worked_out(fields)}
    if "steps" in fields:
        fields["steps"] = [{"ref": step["ref"], **step} for step in fields["steps"]]
    return fields


def _section(section: Section, sequence: Sequence) -> dict[str, Any]:
    """Return a section's keys. TOML has no null, so counts of None may need a word."""
    fields: dict[str, Any] = section.model_dump(
        include={"name", "tempo", "note"}, exclude_defaults=True
    )
    has_steps = any(part.ref is None for part in section.parts)
    if section.counts or (sequence.tempo and not has_steps):
        fields["counts"] = section.counts or OWN_LENGTH
    if section.parts:
        fields["parts"] = [_stated(part) for part in section.parts]
    if len(section.formations) > 1:
        fields["formations"] = [_stated(formation) for formation in section.formations]
    elif section.formation:
        fields["formation"] = _stated(section.formation)
    if section.holds:
        fields["holds"] = [{"by": hold.by, **_stated(hold)} for hold in section.holds]
    if section.passes:
        fields["passes"] = [_stated(each) for each in section.passes]
    return fields


def read_plan(data: bytes, usual_name: str, name: str | None) -> SequenceFields:
    """Read a sequence file. `name` overrules the file's own, and `usual_name` stands in for it."""
    if not (given := read_toml(data)):
        raise ArchiveError("empty-file", "The file is empty.")
    fields = {"name": usual_name, **_respelled(given, _field)}
    dancers = fields.get("dancers", [])
    if not (isinstance(dancers, list) and all(isinstance(d, dict) for d in dancers)):
        raise ArchiveError(
            "dancers-need-tables", "each dancer needs a table of their own, [[dancers]]."
        )
    for number, dancer in enumerate(dancers, 1):
        dancer["name"] = str(dancer.get("name", number))
    return SequenceFields.of(fields | ({"name": name} if name else {}))
