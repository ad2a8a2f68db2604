"""Giving a piece its props, passing them on, and technique with them."""

import math
from collections.abc import Mapping
from typing import Any, TypeVar

from archive.errors import ArchiveError
from archive.exports.prop_words import pass_words, prop_name, prop_words, technique_words
from archive.messages.language import _
from archive.piece import prop_edits
from archive.piece.props import Pass, PieceProp, Technique
from archive.piece.sequence import Sequence
from archive.piece.whereabouts import When
from archive.piece.words import who_words
from archive.tui.dialogs.forms import fields_of, retitled
from archive.tui.dialogs.pickers import pick_by_number
from archive.tui.piece.screen import PieceScreen

Key = TypeVar("Key")
TECHNIQUE = ("do", "on", "counts", "height", "round", "along", "side", "turns")


async def _pick(
    screen: PieceScreen, title: str, add: str, known: Mapping[Key, str]
) -> tuple[Key | None, bool]:
    """Ask which one to work on, and whether to remove it. None is a new one."""
    if not known:
        return None, False
    choices: list[tuple[Key | None, bool, str]] = [(None, False, add)]
    choices += [(key, False, _("change: {what}", what=said)) for key, said in known.items()]
    choices += [(key, True, _("remove: {what}", what=said)) for key, said in known.items()]
    key, removes, _said = choices[await pick_by_number(screen, title, [c[2] for c in choices])]
    return key, removes


async def props(screen: PieceScreen) -> None:
    plan = screen.plan
    known = {p.name: f"{prop_name(p.name)}  {prop_words(p, plan.stage)}" for p in plan.props}
    name, removes = await _pick(screen, _("Props"), _("add a prop"), known)
    if name and removes:
        screen.save(prop_edits.without_prop(plan, name))
        return
    now: dict[str, Any] = {"name": "" if "lantern" in known else "lantern"}
    now["with_"] = screen.cursor.lead
    if name:
        now = dict(prop_edits.prop_named(plan, name))
    elif keyed := prop_edits.keyed_props(plan):
        now = dict(next(iter(keyed.values())))

    def change(**typed: Any) -> Sequence:
        if typed.get("position") and typed.get("with_"):  # what was typed last is meant
            typed["position" if typed["position"] == now.get("position") else "with_"] = None
        if name:
            return prop_edits.with_prop(screen.plan, name, **typed)
        return screen.plan.changed(props=[*screen.plan.props, PieceProp.of(typed)])

    titles = {"with_": _("starts with"), "position": _("or lies at"), "hands": _("gripped by")}
    fields = retitled(fields_of(PieceProp), **titles)
    await screen.form(_("Prop"), fields, now, change)


def _count_at_playhead(screen: PieceScreen) -> float:
    """Return the section's count that is being danced, or else its first."""
    cursor, counts = screen.cursor, screen.section.counts
    if not (counts and cursor.pulse):
        raise ArchiveError("counts-needed", "This needs a section with counts. Press # for those.")
    passed = math.floor(cursor.pulse.counts_between(cursor.span[0], screen.stage.seconds) + 1e-3)
    return passed + 1.0 if 0 <= passed < counts else 1.0


def _offered_pass(screen: PieceScreen) -> dict[str, Any]:
    """Offer a pass at the playhead: to the chosen dancer, or else to the holder's next."""
    cursor, cast, on = screen.cursor, screen.plan.cast, _count_at_playhead(screen)
    story = cursor.custody.stories[0]
    holder, _place = story.before(When(cursor.index, on - 1))
    to = cursor.lead
    if to == holder:
        to = cast[(cast.index(to) + 1) % len(cast)]
    return {"prop": story.prop.name, "to": to, "on": on}


async def passes(screen: PieceScreen) -> None:
    index, own = screen.cursor.index, screen.section.passes
    if not screen.plan.props and (keyed := prop_edits.keyed_props(screen.plan)):
        raise ArchiveError(
            "prop-only-keyed",
            "So far '{prop}' only follows the parts. Press @ and enter to make it the piece's own, "
            "and then it can be passed.",
            prop=next(iter(keyed)),
        )
    if not screen.plan.props:
        raise ArchiveError("no-props", "The piece has no prop to pass. Press @ to add one.")
    known = {n: pass_words(each, index, screen.cursor.custody) for n, each in enumerate(own)}
    place, removes = await _pick(screen, _("Passes"), _("add a pass"), known)
    if place is not None and removes:
        screen.save(prop_edits.without_pass(screen.plan, index, place))
        return
    keys = ("to", "on", "by", "counts", *(["prop"] if screen.plan.props[1:] else []))
    await screen.form(
        _("Pass"),
        retitled(
            fields_of(Pass, only=keys), to=_("to dancer"), on=_("on count"), by=_("passed by")
        ),
        _offered_pass(screen) if place is None else dict(own[place]),
        lambda **typed: prop_edits.with_pass(screen.plan, index, place, **typed),
    )


async def technique(screen: PieceScreen) -> None:
    plan, index, who = screen.plan, screen.cursor.index, screen.cursor.named
    on, chosen = _count_at_playhead(screen), set(plan.members(who))
    listed = prop_edits.technique_in(plan, index)
    known = {
        place: f"{who_words(plan, names)}  {technique_words(each)}"
        for place, (each, names) in enumerate(listed)
        if chosen.intersection(names)
    }
    title = f"{_('Technique')} · {who_words(plan, who)}"
    place, removes = await _pick(screen, title, _("add a technique"), known)
    if place is not None and removes:
        screen.save(prop_edits.without_technique(plan, index, who, place))
        return
    now = {"do": "toss", "on": on} if place is None else dict(listed[place][0])

    def change(**typed: Any) -> Sequence:
        changes = {key: v for key, v in typed.items() if place is None or v != now[key]}
        return prop_edits.with_technique(screen.plan, index, who, place, **changes)

    fields = retitled(
        fields_of(Technique, only=TECHNIQUE),
        do=_("technique"),
        on=_("on count"),
        height=_("height of a toss, m"),
        round=_("rolls round"),
        along=_("rolls along"),
        side=_("hand or side"),
        turns=_("times round"),
    )
    await screen.form(title, fields, now, change)
