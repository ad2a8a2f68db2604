"""What a dancer does with props. It is read from the motion, as a later edit may have given one."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.props import ON_STAGE, holders, prop_positions
from archive.engine.staging.lifting import TOUCH_S
from archive.exports.counts import EARLY_S, count_at
from archive.exports.cue_sheet import phrases
from archive.exports.cue_sheet.episodes import CuedDancer, DanceCall, Episode
from archive.messages.language import _

SHORTEST_GRIP_S = 0.3  # a shorter one is a prop on its way from one holder to the next
SHARED = 0.6  # of the strongest holder's weight, from which another holds it too
Grip = frozenset[str]
"""The roles that hold a prop. With none, it is absent."""
ON_THE_FLOOR: Grip = frozenset([ON_STAGE])


def held_at_the_start(dancer: CuedDancer) -> Iterator[str]:
    motion = dancer.performance.motion
    stage = dancer.bundle.stage
    for prop in motion.props:
        for _seconds, grip in _grips(motion, prop)[:1]:
            if _is_carried(grip):
                yield _("Have the {prop} {held}.", prop=_name(prop), held=_held(grip))
            elif grip and stage:
                place = phrases.place(prop_positions(motion, prop)[0, ::2], stage)
                yield _("The {prop} is on the floor, {place}.", prop=_name(prop), place=place)
            elif grip:
                yield _("The {prop} is on the floor.", prop=_name(prop))


def prop_calls(dancer: CuedDancer, episode: Episode) -> Iterator[DanceCall]:
    """Yield the calls that say what a dancer does with each prop during an episode.

    A change is called on the count within which it begins.
    """
    motion = dancer.performance.motion
    pulse = dancer.bundle.pulse
    start = episode.from_s - EARLY_S
    stop = math.inf if episode is dancer.episodes[-1] else episode.to_s - EARLY_S
    for prop in motion.props:
        grips = _grips(motion, prop)
        changes = []
        for (_since, before), (seconds, now) in pairwise(grips):
            text = _change(_name(prop), before, now) if start <= seconds < stop else ""
            if text:
                changes.append((seconds - TOUCH_S if before == ON_THE_FLOOR else seconds, text))
        for seconds, text in changes:
            at = pulse.seconds_at(count_at(seconds, pulse).number - 1) if pulse else seconds
            yield DanceCall(max(at, episode.from_s), text)
        earlier = [grip for seconds, grip in grips if seconds < start]
        if earlier and _is_carried(earlier[-1]) and not changes:
            text = _("Keep the {prop} {held}.", prop=_name(prop), held=_held(earlier[-1]))
            yield DanceCall(episode.from_s, text)


def _name(prop: Prop) -> str:
    return _("lantern") if prop.name == "lantern" else prop.name


def _is_carried(grip: Grip) -> bool:
    return bool(grip) and grip != ON_THE_FLOOR


def _held(grip: Grip) -> str:
    usual = {
        Grip(["left-hand", "right-hand"]): _("in both hands"),
        Grip(["left-hand"]): _("in your left hand"),
        Grip(["right-hand"]): _("in your right hand"),
        Grip(["head"]): _("on your head"),
        Grip(["chest"]): _("on your chest"),
    }
    parts = _(", ").join(_(role.replace("-", " ")) for role in sorted(grip))
    return usual.get(grip) or _("on your {part}", part=parts)


def _change(name: str, before: Grip, now: Grip) -> str:
    if not _is_carried(now):
        if not _is_carried(before):
            return ""
        if now:
            return _("Put the {prop} down.", prop=name)
        return _("Go on without the {prop}.", prop=name)
    if _is_carried(before):
        return _("Pass the {prop}, so that it is {held}.", prop=name, held=_held(now))
    if before:
        return _("Pick up the {prop} {held}.", prop=name, held=_held(now))
    return _("Take the {prop} {held}.", prop=name, held=_held(now))


def _grips(motion: Motion, prop: Prop) -> list[tuple[float, Grip]]:
    """Return the successive grips on a prop, each with the time in seconds at which it starts."""
    found: list[tuple[float, Grip]] = []
    if not (held := holders(motion, prop)):
        return found
    weights = np.column_stack([weight for weight, _offsets in held.values()])
    present = weights.sum(1, keepdims=True) > 0.5
    holding = present & (weights > SHARED * weights.max(1, keepdims=True))
    edges = [0, *(np.flatnonzero(np.diff(holding, axis=0).any(1)) + 1).tolist(), len(motion)]
    for first, stop in pairwise(edges):
        grip = Grip(role for role, holds in zip(held, holding[first], strict=True) if holds)
        grip = ON_THE_FLOOR if ON_STAGE in grip else grip
        is_brief = stop - first < motion.frames_in(SHORTEST_GRIP_S)
        if not found or (grip != found[-1][1] and not (is_brief and stop < len(motion))):
            found.append((first * motion.frame_time, grip))
    return found
