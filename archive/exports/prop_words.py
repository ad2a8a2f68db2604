"""Props, passes and technique in the words of the studio."""

from archive.engine.operations.arrange.records import Handling
from archive.engine.operations.options.handling import TechniqueOptions
from archive.exports.words import place_words
from archive.formatting import plain
from archive.messages import plural
from archive.messages.language import _, told
from archive.piece.custody import Custody, Deed
from archive.piece.props import Pass, PieceProp, Technique
from archive.piece.whereabouts import When


def _listed(*said: object) -> str:
    return _(", ").join(str(each) for each in said if each)


def prop_name(name: str) -> str:
    return _("lantern") if name == "lantern" else plain(name)


def hands_words(hands: str) -> str:
    return {
        "both-hands": _("in both hands"),
        "left-hand": _("in the left hand"),
        "right-hand": _("in the right hand"),
    }[hands]


def prop_words(prop: PieceProp, stage: tuple[float, float]) -> str:
    """Say what a prop is like, and where it starts."""
    size = _("{mass:g} kg, {size:g} m across", mass=prop.mass, size=prop.size)
    hands = prop.hands != "both-hands" and hands_words(prop.hands)
    return _listed(size, keeper_words(prop.with_, prop.position, stage), hands)


def keeper_words(
    dancer: str | None, place: tuple[float, float] | None, stage: tuple[float, float]
) -> str:
    """Say who has a prop, or else where it lies."""
    if place is None:
        return _("with dancer {name}", name=plain(dancer or ""))
    x, z = (round(each, 2) + 0.0 for each in place)
    return _("on the floor, {area} ({x:g},{z:g})", area=place_words(x, z, stage), x=x, z=z)


def _lasting(counts: float | None) -> str:
    return told(plural("in {count:g} count", "in {count:g} counts", counts)) if counts else ""


def passing_words(by: str | None, prop: str, giver: str | None, to: str) -> str:
    """Word a pass. With no `giver`, it is one that cannot be made."""
    names = {"prop": prop_name(prop), "giver": plain(giver or ""), "to": plain(to)}
    if giver is None:
        return _("{prop} to dancer {to}", **names)
    if by == "throw":
        return _("dancer {giver} throws {prop} to dancer {to}", **names)
    if by == "roll":
        return _("dancer {giver} rolls {prop} to dancer {to}", **names)
    return _("dancer {giver} hands {prop} to dancer {to}", **names)


def on_count(on: float, said: str) -> str:
    return _("count {on:g}: {what}", on=on, what=said)


def pass_words(own: Pass, section: int, custody: Custody) -> str:
    """Word one of a section's passes, with who has the prop then and how it goes."""
    story = next(story for story in custody.stories if story.prop.name == own.prop)
    when = When(section, own.on - 1)
    made = (d.handling for d in story.deeds if d.when == when and d.handling.to == own.to)
    handling = next(made, None)
    by, giver = (handling.kind, handling.dancer) if handling else (own.by, None)
    said = passing_words(by, story.prop.name, giver, own.to)
    return on_count(own.on, _listed(said, _lasting(own.counts)))


def handling_words(prop: str, handling: Handling) -> str:
    names = {"name": plain(handling.dancer), "prop": prop_name(prop)}
    if handling.to:
        return passing_words(handling.kind, prop, handling.dancer, handling.to)
    if handling.technique:
        return _("dancer {name}, {what}", name=names["name"], what=move_words(handling.technique))
    if handling.kind == "pick-up":
        return _("dancer {name} picks {prop} up", **names)
    return _("dancer {name} puts {prop} down", **names)


def deed_words(prop: str, deed: Deed) -> str:
    said = _listed(handling_words(prop, deed.handling), _lasting(deed.handling.counts))
    return said if deed.handling.start.after is None else on_count(deed.when.after + 1, said)


def move_name(technique: TechniqueOptions) -> str:
    if technique.do != "roll":
        return {"toss": _("a toss"), "spin": _("a spin"), "swing": _("a swing")}[technique.do]
    return {
        "waist": _("a roll round the waist"),
        "neck": _("a roll round the neck"),
        "knees": _("a roll round the knees"),
        "arms": _("a roll along the arms"),
    }[technique.along or technique.round or "waist"]


def move_details(technique: TechniqueOptions) -> str:
    """Word the options of a technique, other than what it is."""
    side, turns = technique.side, technique.turns
    sides = {"left": _("with the left hand"), "right": _("with the right hand")}
    if technique.do == "roll":
        sides = {"left": _("starting to the left"), "right": _("starting to the right")}
    return _listed(
        technique.height and _("{m:g} m high", m=technique.height),
        side and sides[side],
        turns and told(plural("{count:g} turn", "{count:g} turns", turns)),
    )


def move_words(technique: TechniqueOptions) -> str:
    return _listed(move_name(technique), move_details(technique))


def technique_words(technique: Technique) -> str:
    return on_count(technique.on, _listed(move_words(technique), _lasting(technique.counts)))
