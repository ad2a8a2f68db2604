"""Says in words how two states of a piece differ."""

import json
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from typing import Any

from archive.formatting import inline
from archive.messages import Phrase, Term, joined
from archive.piece.fields import SequenceFields
from archive.piece.sections import worked_out

LISTS = {
    "sections": "section",
    "dancers": "dancer",
    "steps": "step",
    "parts": "part",
    "formations": "formation",
    "holds": "hold",
    "props": "prop",
    "passes": "pass",
    "technique": "technique",
}
OUR_WORDS = (
    "fill",
    "shape",
    "travel",
    "facing",
    "prop_on",
    "first_foot",
    "half",
    "split",
    "canon_by",
    "by",
    "height",
    "hands",
    "do",
    "round",
    "along",
    "side",
)
"""The keys whose values are words of ours, and not a user's."""
OF_PROPS = {
    "with_": Phrase("starts with"),
    "hands": Phrase("gripped by"),
    "round": Phrase("rolls round"),
    "along": Phrase("rolls along"),
    "side": Phrase("hand or side"),
}
"""The names of keys whose own words mean something else elsewhere."""


def differences(old: SequenceFields, new: SequenceFields) -> tuple[Phrase, ...]:
    """Describe each change between two states, such as "section 3: 16 to 24 counts"."""
    is_short = all(plan.is_short for plan in (old, new))
    changes = [*_changes(None, _spelled(old, is_short), _spelled(new, is_short))]
    if old.beats != new.beats:
        followed = Phrase("the music's beats followed"), Phrase("a steady tempo again")
        changes.append(followed[not new.beats])
    return tuple(changes)


def _spelled(plan: SequenceFields, is_short: bool) -> dict[str, Any]:
    """Return a piece's fields with its steps in one place: by dancer, or in its sections."""
    fields = plan.model_dump(mode="json", include=SequenceFields.model_fields.keys() - {"beats"})
    if is_short:
        return fields | {"sections": []}
    return fields | {"dancers": [d.without_steps().model_dump(mode="json") for d in plan.dancers]}


def _inside(where: Phrase | None, what: Phrase) -> Phrase:
    return Phrase("{where}, {what}", where=where, what=what) if where else what


def _changes(
    where: Phrase | None, old: Mapping[str, Any], new: Mapping[str, Any], is_ours: bool = True
) -> Iterator[Phrase]:
    """Compare two tables. Unless `is_ours`, their keys are a user's own names."""
    if is_ours and "formations" in {*old, *new}:
        old, new = _with_a_list_of_formations(old), _with_a_list_of_formations(new)
    unsaid = worked_out(new) if is_ours else set()
    for key in dict.fromkeys([*old, *new]):
        a, b = old.get(key), new.get(key)
        if a == b or key in unsaid:
            continue
        if is_ours and key in LISTS:
            yield from _in_list(where, LISTS[key], a or [], b or [])
        elif isinstance(a, dict) and isinstance(b, dict):
            yield from _changes(_inside(where, Term(key)), a, b, key not in ("groups", "routes"))
        else:
            change = _change(key, a, b) if is_ours else _from_to(key, _shown(a), _shown(b))
            yield joined("{first}: {second}", [where, change]) if where else change


def _with_a_list_of_formations(section: Mapping[str, Any]) -> dict[str, Any]:
    one = [section["formation"]] if section["formation"] else []
    return {**section, "formation": None, "formations": section.get("formations", one)}


def _change(key: str, old: Any, new: Any) -> Phrase:
    if key == "formation":
        return Phrase("formation added") if new else Phrase("formation removed")
    if key == "counts" and old and new:
        return Phrase("{old:g} to {new:g} counts", old=old, new=new)
    if key == "marks" and old and new and len(old) == len(new):
        moved = sum(a != b for a, b in zip(old, new, strict=True))
        return Phrase("{moved} of {total} marks moved", moved=moved, total=len(old))
    if key == "ref" and old and new:
        return Phrase("{old} to {new}", old=old, new=new)
    name = OF_PROPS.get(key) or Term(key.strip("_").replace("_", " "))
    if isinstance(new, bool):
        return (
            Phrase("{name} no to yes", name=name) if new else Phrase("{name} yes to no", name=name)
        )
    before, after = (
        Term(value) if key in OUR_WORDS and isinstance(value, str) else _shown(value)
        for value in (old, new)
    )
    if key == "fill":  # a path's `fill` is another word in Chinese
        return Phrase("fill {old} to {new}", old=before, new=after)
    if key == "by":  # and so are these two, outside a hold
        return Phrase("by {old} to {new}", old=before, new=after)
    if key == "height":
        return Phrase("height {old} to {new}", old=before, new=after)
    return _from_to(name, before, after)


def _from_to(name: str, old: str, new: str) -> Phrase:
    return Phrase("{name} {old} to {new}", name=name, old=old, new=new)


def _shown(value: Any) -> str:
    if value in (None, "", []):
        return Term("none")
    return Phrase("({items})", items=inline(value)) if isinstance(value, list) else inline(value)


def _in_list(where: Phrase | None, kind: str, old: list[Any], new: list[Any]) -> Iterator[Phrase]:
    def numbered(index: int) -> Phrase:
        if kind == "section":
            return Phrase("section {number}", number=index + 1)
        if kind == "part":
            return Phrase("part {number}", number=index + 1)
        if kind == "formation":
            return Phrase("formation {number}", number=index + 1)
        if kind == "hold":
            return Phrase("hold {number}", number=index + 1)
        if kind == "prop":
            return Phrase("prop {number}", number=index + 1)
        if kind == "pass":
            return Phrase("pass {number}", number=index + 1)
        if kind == "technique":
            return Phrase("technique {number}", number=index + 1)
        return Phrase("step {number}", number=index + 1)

    def title(items: list[Any], index: int) -> Phrase:
        name = items[index].get("name") or items[index].get("ref")
        if kind == "dancer":
            return Phrase("dancer {name}", name=name)
        return (
            Phrase("{item} ({name})", item=numbered(index), name=name) if name else numbered(index)
        )

    a, b = ([json.dumps(item) for item in items] for items in (old, new))
    if kind == "dancer":  # a dancer is the same one wherever they stand
        a, b = ([item["name"] for item in items] for items in (old, new))
    for _, i, i_stop, j, j_stop in SequenceMatcher(None, a, b, autojunk=False).get_opcodes():
        paired = min(i_stop - i, j_stop - j)
        for k in (k for k in range(paired) if old[i + k] != new[j + k]):
            item = title(new, j + k) if kind == "dancer" else numbered(j + k)
            yield from _changes(_inside(where, item), old[i + k], new[j + k])
        for index in range(i + paired, i_stop):
            if a[index] not in b or len(a) != len(b):
                yield _inside(where, Phrase("{item} removed", item=title(old, index)))
        for index in range(j + paired, j_stop):
            if b[index] in a and len(a) == len(b):
                yield _inside(where, Phrase("{item} moved here", item=title(new, index)))
            else:
                yield _inside(where, Phrase("{item} added", item=title(new, index)))
