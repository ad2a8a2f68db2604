"""What a dancer is told about props: who has one, and when to lift, pass, catch or work with it."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from archive.exports.counts import EARLY_S
from archive.exports.cue_sheet import grips, phrases
from archive.exports.cue_sheet.episodes import CuedDancer, DanceCall, Episode
from archive.exports.directions import PropCue, PropDirections
from archive.exports.prop_words import handling_words, move_details, prop_name
from archive.messages.language import _


def props_at_the_start(dancer: CuedDancer) -> Iterator[str]:
    for own in dancer.performance.props:
        if own.position:
            place = phrases.place(np.array(own.position), dancer.bundle.stage)
            yield _("The {prop} is on the floor, {place}.", prop=prop_name(own.name), place=place)
        elif own.dancer == dancer.performance.name:
            yield _("Have the {prop} {held}.", prop=prop_name(own.name), held=_held(own.hands))
        else:
            yield _who_has(own, own.dancer)
    yield from grips.held_at_the_start(dancer)


def prop_calls(dancer: CuedDancer, episode: Episode) -> Iterator[DanceCall]:
    """Yield the calls for each prop during an episode, or else say who has it."""
    name, start = dancer.performance.name, episode.from_s - EARLY_S
    stop = math.inf if episode is dancer.episodes[-1] else episode.to_s - EARLY_S
    for own in dancer.performance.props:
        every = (call for cue in own.cues for call in _calls(dancer, own.name, cue))
        calls = [call for call in every if start <= call.seconds < stop]
        holder, hands = own.holder_at(start)
        is_told = episode is dancer.episodes[0] or any(c.seconds < start + 0.1 for c in calls)
        if holder == name and not is_told:
            text = _("Keep the {prop} {held}.", prop=prop_name(own.name), held=_held(hands))
            yield DanceCall(episode.from_s, text)
        elif holder and not is_told:
            yield DanceCall(episode.from_s, _who_has(own, holder))
        yield from calls
    yield from grips.grip_calls(dancer, episode)


def _who_has(own: PropDirections, holder: str | None) -> str:
    return _("Dancer {name} has the {prop}.", name=holder, prop=prop_name(own.name))


def _held(hands: str) -> str:
    return grips.held_words(
        grips.Grip(["left-hand", "right-hand"] if hands == "both-hands" else [hands])
    )


def _calls(dancer: CuedDancer, name: str, cue: PropCue) -> Iterator[DanceCall]:
    handling, prop = cue.handling, prop_name(name)
    length = phrases.length(cue.from_s, cue.to_s, dancer.bundle.pulse)
    if handling.to == dancer.performance.name:
        yield from _receiving(prop, cue)
    elif handling.dancer != dancer.performance.name:
        return
    elif handling.to:
        yield DanceCall(cue.from_s, _giving(prop, handling.kind, handling.to))
    else:
        yield DanceCall(cue.from_s, _alone(prop, cue))
        if cue.to_s > cue.from_s:
            yield DanceCall(cue.from_s, _("Take {length} over it.", length=length))


def _giving(prop: str, kind: str, to: str) -> str:
    if kind == "throw":
        return _("Throw the {prop} to dancer {name}.", prop=prop, name=to)
    if kind == "roll":
        return _("Roll the {prop} to dancer {name}.", prop=prop, name=to)
    return _("Hand the {prop} to dancer {name}.", prop=prop, name=to)


def _receiving(prop: str, cue: PropCue) -> Iterator[DanceCall]:
    kind, held = cue.handling.kind, _held(cue.handling.hands)
    names = {"prop": prop, "name": cue.handling.dancer}
    if kind == "hand":
        text = _("Take the {prop} from dancer {name}, {held}.", **names, held=held)
        yield DanceCall(cue.from_s, text)
    elif kind == "throw":
        yield DanceCall(cue.from_s, _("Dancer {name} throws the {prop} to you.", **names))
        yield DanceCall(cue.to_s, _("Catch the {prop} from dancer {name}.", **names))
    else:
        yield DanceCall(cue.from_s, _("Dancer {name} rolls the {prop} to you.", **names))
        yield DanceCall(cue.to_s, _("Stop the {prop} from dancer {name}, and pick it up.", **names))


def _alone(prop: str, cue: PropCue) -> str:
    handling, technique = cue.handling, cue.handling.technique
    if handling.kind == "pick-up":
        return _("Pick up the {prop} {held}.", prop=prop, held=_held(handling.hands))
    if technique is None:
        return _("Put the {prop} down.", prop=prop)
    way = (
        (technique.along or technique.round or "waist") if technique.do == "roll" else technique.do
    )
    said = {
        "toss": _("Toss the {prop} and catch it", prop=prop),
        "spin": _("Spin the {prop} on one hand", prop=prop),
        "swing": _("Swing the {prop} in a circle", prop=prop),
        "waist": _("Roll the {prop} round your waist", prop=prop),
        "neck": _("Roll the {prop} round your neck", prop=prop),
        "knees": _("Roll the {prop} round your knees", prop=prop),
        "arms": _("Roll the {prop} along your arms and across your back", prop=prop),
    }[way]
    return _("{call}.", call=phrases.listed(said, move_details(technique)))


def _shared_props(cast: Sequence[CuedDancer]) -> list[PropDirections]:
    """List the props that go from dancer to dancer, each once."""
    every = [own for dancer in cast for own in dancer.performance.props]
    return [own for own in dict.fromkeys(every) if every.count(own) > 1]


def _cues_in(own: PropDirections, from_s: float, to_s: float) -> list[PropCue]:
    return [cue for cue in own.cues if from_s - EARLY_S <= cue.from_s < to_s - EARLY_S]


def passes_in(cast: Sequence[CuedDancer], from_s: float, to_s: float) -> list[PropCue]:
    cues = (cue for own in _shared_props(cast) for cue in _cues_in(own, from_s, to_s))
    return [cue for cue in cues if cue.handling.to]


def prop_remarks(cast: Sequence[CuedDancer], from_s: float, to_s: float) -> Iterator[str]:
    """Say of each prop that dancers share who has it as a span starts, and what is done with it."""
    for own in _shared_props(cast):
        if holder := own.holder_at(from_s - EARLY_S)[0]:
            yield _who_has(own, holder)
        for cue in _cues_in(own, from_s, to_s):
            moment = phrases.moment(cue.from_s, cast[0].bundle.pulse)
            said = handling_words(own.name, cue.handling)
            yield _("{when}: {what}.", when=moment.capitalize(), what=said)
