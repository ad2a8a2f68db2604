"""What a dancer does with the props that no plan tells of. It is read from the motion."""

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
from archive.exports.prop_words import prop_name
from archive.messages.language import _

SHORTEST_GRIP_S = 0.3  # a shorter one is a prop on its way from one holder to the next
SHARED = 0.6  # of the strongest holder's weight, from which another holds it too
Grip = frozenset[str]
"""The roles that hold a prop. With none, it is absent."""
ON_THE_FLOOR: Grip = frozenset([ON_STAGE])
IN_THE_AIR: Grip = frozenset(["air"])
FLYING_M = 0.3  # over the floor, for a prop that nobody holds


def _unplanned(dancer: CuedDancer) -> list[Prop]:
    planned = {each.name for each in dancer.performance.props}
    return [prop for prop in dancer.performance.motion.props if prop.name not in planned]


def held_at_the_start(dancer: CuedDancer) -> Iterator[str]:
    motion = dancer.performance.motion
    stage = dancer.bundle.stage
    for prop in _unplanned(dancer):
        for _seconds, grip in _grips(motion, prop)[:1]:
            if _is_carried(grip):
                yield _("Have the {prop} {held}.", prop=prop_name(prop.name), held=held_words(grip))
            elif grip and stage:
                place = phrases.place(prop_positions(motion, prop)[0, ::2], stage)
                yield _(
                    "The {prop} is on the floor, {place}.", prop=prop_name(prop.name), place=place
                )
            elif grip:
                yield _("The {prop} is on the floor.", prop=prop_name(prop.name))


def grip_calls(dancer: CuedDancer, episode: Episode) -> Iterator[DanceCall]:
    """Yield the calls that say what a dancer does with each prop during an episode.

    A change is called on the count within which it begins.
    """
    motion = dancer.performance.motion
    pulse = dancer.bundle.pulse
    start = episode.from_s - EARLY_S
    stop = math.inf if episode is dancer.episodes[-1] else episode.to_s - EARLY_S
    for prop in _unplanned(dancer):
        grips = _grips(motion, prop)
        changes = []
        for (_since, before), (seconds, now) in pairwise(grips):
            text = _change(prop_name(prop.name), before, now) if start <= seconds < stop else ""
            if text:
                changes.append((seconds - TOUCH_S if before == ON_THE_FLOOR else seconds, text))
        for seconds, text in changes:
            at = pulse.seconds_at(count_at(seconds, pulse).number - 1) if pulse else seconds
            yield DanceCall(max(at, episode.from_s), text)
        earlier = [grip for seconds, grip in grips if seconds < start]
        if earlier and _is_carried(earlier[-1]) and not changes:
            text = _(
                "Keep the {prop} {held}.", prop=prop_name(prop.name), held=held_words(earlier[-1])
            )
            yield DanceCall(episode.from_s, text)


def _is_carried(grip: Grip) -> bool:
    return bool(grip) and grip not in (ON_THE_FLOOR, IN_THE_AIR)


def held_words(grip: Grip) -> str:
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
        if now == IN_THE_AIR:
            return _("Throw the {prop}.", prop=name)
        if now:
            return _("Put the {prop} down.", prop=name)
        return _("Go on without the {prop}.", prop=name)
    if _is_carried(before):
        return _("Pass the {prop}, so that it is {held}.", prop=name, held=held_words(now))
    if before == IN_THE_AIR:
        return _("Catch the {prop} {held}.", prop=name, held=held_words(now))
    if before:
        return _("Pick up the {prop} {held}.", prop=name, held=held_words(now))
    return _("Take the {prop} {held}.", prop=name, held=held_words(now))


def _grips(motion: Motion, prop: Prop) -> list[tuple[float, Grip]]:
    """Return the successive grips on a prop, each with the time in seconds at which it starts."""
    found: list[tuple[float, Grip]] = []
    if not (held := holders(motion, prop)):
        return found
    weights = np.column_stack([weight for weight, _offsets in held.values()])
    present = weights.sum(1, keepdims=True) > 0.5
    holding = present & (weights > SHARED * weights.max(1, keepdims=True))
    floor = motion.world.positions[..., 1].min()
    heights = prop_positions(motion, prop)[:, 1] - prop.radius_m - floor
    edges = [0, *(np.flatnonzero(np.diff(holding, axis=0).any(1)) + 1).tolist(), len(motion)]
    for first, stop in pairwise(edges):
        grip = Grip(role for role, holds in zip(held, holding[first], strict=True) if holds)
        if ON_STAGE in grip:
            grip = IN_THE_AIR if heights[first:stop].min() > FLYING_M else ON_THE_FLOOR
        is_brief = stop - first < motion.frames_in(SHORTEST_GRIP_S)
        if not found or (grip != found[-1][1] and not (is_brief and stop < len(motion))):
            found.append((first * motion.frame_time, grip))
    return found
