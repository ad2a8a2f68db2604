"""Changes to a piece's props, passes and technique. Places count from 0."""

from collections.abc import Iterable, Mapping
from typing import Any

from archive.errors import InvalidError, NotFoundError
from archive.messages import Phrase, listed
from archive.piece.custody import custody_of
from archive.piece.props import Pass, PieceProp, Technique
from archive.piece.sections import Part
from archive.piece.sequence import Sequence

OF_A_PROP = ("prop", "prop_mass", "prop_size", "prop_on", "pick_up", "put_down")
OF_LIFTING = ("pick_up_on", "pick_up_counts", "put_down_on", "put_down_counts")


def prop_named(plan: Sequence, name: str) -> PieceProp:
    names = [prop.name for prop in plan.props]
    if name not in names:
        raise NotFoundError(
            "no-such-prop",
            "The piece has no prop '{prop}' (it has {names}).",
            prop=name,
            names=listed(names) if names else Phrase("none"),
        )
    return plan.props[names.index(name)]


def keyed_props(plan: Sequence) -> dict[str, PieceProp]:
    """Return the first prop of each name that only the parts' `prop` keys make."""
    found: dict[str, PieceProp] = {}
    for story in custody_of(plan).stories:
        if story.is_keyed:
            found.setdefault(story.prop.name, story.prop)
    return found


def with_prop(plan: Sequence, name: str, /, **changes: Any) -> Sequence:
    """Add a prop, or change the one of this name.

    A new one is like the one that `prop` keys have made so far. Otherwise the first dancer has it.
    """
    if name not in (prop.name for prop in plan.props):
        like = dict(keyed_props(plan).get(name) or PieceProp.of({"with_": plan.cast[0]}))
        start = {key: changes.get(key) for key in ("with_", "position")}
        if not any(start.values()):
            start = {key: like[key] for key in start}
        added = PieceProp.of(like | {"name": name} | changes | start)
        return plan.changed(props=[*plan.props, added])
    old = prop_named(plan, name)
    new = old.changed(**changes)
    usual = {key: Part.model_fields[key].default for key in ("prop_mass", "prop_size")}
    sections = []
    for section in plan.sections:
        passes = [
            each.model_copy(update={"prop": new.name}) if each.prop == name else each
            for each in section.passes
        ]
        parts = [_rekeyed(part, name, {"prop": new.name, **usual}) for part in section.parts]
        sections.append(dict(section) | {"passes": passes, "parts": parts})
    props = [new if prop is old else prop for prop in plan.props]
    return plan.changed(props=props, sections=sections)


def without_prop(plan: Sequence, name: str) -> Sequence:
    """Take a prop away, with its passes, the keys that name it and the technique done with it."""
    old, stories = prop_named(plan, name), custody_of(plan).stories
    done_with = {
        (deed.when.section, deed.handling.technique): story.prop.name
        for story in sorted(stories, key=lambda story: story.prop.name != name)
        for deed in story.deeds
    }
    usual = {key: Part.model_fields[key].default for key in OF_A_PROP}
    sections = []
    for index, section in enumerate(plan.sections):
        parts = []
        for part in (_rekeyed(part, name, usual) for part in section.parts):
            kept = [each for each in part.technique if done_with.get((index, each.options)) != name]
            has_prop = any(step.prop for step in part.as_steps)
            lifting = {} if has_prop else dict.fromkeys(OF_LIFTING)
            parts.append(part.model_copy(update={"technique": tuple(kept), **lifting}))
        passes = [each for each in section.passes if each.prop != name]
        sections.append(dict(section) | {"passes": passes, "parts": parts})
    return plan.changed(props=[prop for prop in plan.props if prop is not old], sections=sections)


def _rekeyed(part: Part, name: str, keys: Mapping[str, Any]) -> Part:
    """Change these keys wherever a part or one of its steps has the prop."""
    steps = tuple(s.model_copy(update=keys) if s.prop == name else s for s in part.steps)
    return part.model_copy(update={"steps": steps, **(keys if part.prop == name else {})})


def pass_at(plan: Sequence, index: int, place: int) -> Pass:
    passes = plan.section(index).passes
    if not 0 <= place < len(passes):
        raise NotFoundError(
            "no-such-pass",
            "There is no pass {number}: this section has {count}.",
            number=place + 1,
            count=len(passes),
        )
    return passes[place]


def with_pass(plan: Sequence, index: int, place: int | None, /, **changes: Any) -> Sequence:
    """Change one of a section's passes, or with no place add one."""
    passes = [*plan.section(index).passes]
    if place is None:
        passes.append(Pass.of(changes))
    else:
        passes[place] = Pass.of(dict(pass_at(plan, index, place)) | changes)
    return _checked(plan, plan.with_section(index, passes=passes), index)


def without_pass(plan: Sequence, index: int, place: int) -> Sequence:
    pass_at(plan, index, place)
    passes = plan.sections[index].passes
    return plan.with_section(index, passes=passes[:place] + passes[place + 1 :])


def technique_in(plan: Sequence, index: int) -> list[tuple[Technique, tuple[str, ...]]]:
    """List a section's technique in order of its counts, each with the dancers who are given it."""
    parts, found = plan.parts_in(plan.section(index)), dict[Technique, tuple[str, ...]]()
    for name in (name for name in plan.cast if name in parts):
        for each in dict.fromkeys(parts[name].technique):
            found[each] = (*found.get(each, ()), name)
    return sorted(found.items(), key=lambda each: each[0].on)


def _technique_at(plan: Sequence, index: int, who: tuple[str, ...], place: int) -> Technique:
    own = technique_in(plan, index)
    if not 0 <= place < len(own):
        raise NotFoundError(
            "no-such-technique",
            "There is no technique {number}: this section has {count}.",
            number=place + 1,
            count=len(own),
        )
    technique, names = own[place]
    if set(names).isdisjoint(plan.chosen(who)):
        raise NotFoundError(
            "no-such-technique",
            "Technique {number} is not theirs, but that of: {names}.",
            number=place + 1,
            names=listed(names),
        )
    return technique


def with_technique(
    plan: Sequence, index: int, who: Iterable[str], place: int | None, /, **changes: Any
) -> Sequence:
    """Change a technique by its place in `technique_in`, or with no place add one."""
    who = tuple(who)
    old = None if place is None else _technique_at(plan, index, who, place)
    kept = dict(old) if old else {}
    if old and str(changes.get("do", old.do)).strip().lower() != old.do:
        kept = {"on": old.on, "counts": old.counts}  # the other keys were the old one's own
    elif changes.get("round") or changes.get("along"):
        kept |= {"round": None, "along": None}
    changed = _replaced(plan, index, who, old, Technique.of(kept | changes))
    return _checked(plan, changed, index)


def without_technique(plan: Sequence, index: int, who: Iterable[str], place: int) -> Sequence:
    who = tuple(who)
    return _replaced(plan, index, who, _technique_at(plan, index, who, place), None)


def _replaced(
    plan: Sequence, index: int, who: tuple[str, ...], old: Technique | None, new: Technique | None
) -> Sequence:
    parts, alike = plan.parts_in(plan.section(index)), dict[tuple[Technique, ...], list[str]]()
    for name in plan.chosen(who):
        if name in parts and (old is None or old in parts[name].technique):
            alike.setdefault(parts[name].technique, []).append(name)
    if not alike:
        raise InvalidError(
            "no-part-yet", "They have no part in this section yet. Give them a movement first."
        )
    for now, names in alike.items():
        technique = [each for each in now if each != old] + ([new] if new else [])
        is_all = len(names) == len(plan.chosen(who))
        plan = plan.with_part(index, who if is_all else names, technique=technique)
    return plan


def _checked(old: Sequence, new: Sequence, index: int) -> Sequence:
    """Refuse a change that cannot be done in its own section. Later ones may have to follow it."""
    known = custody_of(old).refusals
    for refusal in custody_of(new).refusals:
        if refusal.place_value("section") == index + 1 and refusal not in known:
            raise InvalidError(refusal)
    return new
