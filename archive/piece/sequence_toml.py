"""A sequence as a TOML file. docs/arranging.md describes it."""

from typing import Any

import tomli_w

from archive.engine.readers.toml_text import read_toml
from archive.errors import ArchiveError
from archive.messages import listed
from archive.piece.sequence import Sequence, SequenceFields

PLURALS = ("dancer", "step", "section", "part", "group")
BY_NAME = ("groups", "routes")  # tables whose keys are the user's own names


def _respelled(value: Any, spell: Any) -> Any:
    if isinstance(value, dict):
        if len({spell(key) for key in value}) < len(value):
            raise ArchiveError(
                "key-comes-twice", "A key comes twice among {value}.", value=listed(value)
            )
        return {
            spell(key): item if spell(key) in BY_NAME else _respelled(item, spell)
            for key, item in value.items()
        }
    return [_respelled(item, spell) for item in value] if isinstance(value, list) else value


def _field(key: str) -> str:
    name = key.strip().lower().replace("-", "_").replace(" ", "_")
    return {"from": "from_", "center": "centre"}.get(name, name + ("s" if name in PLURALS else ""))


def write_plan(sequence: Sequence) -> bytes:
    fields = sequence.model_dump(mode="json", exclude={"id", "revision"}, exclude_defaults=True)
    fields["dancers"] = [
        {
            "name": dancer.name,
            **dancer.model_dump(mode="json", exclude={"steps"}, exclude_defaults=True),
        }
        | {"steps": [{"ref": s.ref, **s.model_dump(exclude_defaults=True)} for s in dancer.steps]}
        for dancer in sequence.dancers
    ]
    if sequence.sections:  # the cast comes first, and has no steps
        fields["sections"] = fields.pop("sections")
        for dancer in fields["dancers"]:
            del dancer["steps"]
    return tomli_w.dumps(_respelled(fields, lambda key: key.strip("_").replace("_", "-"))).encode()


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
