"""Joins dancers who have each been danced alone: by their marks, their trunks and their arms."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.vectors import FLAT, Array, length
from archive.engine.staging.holds import marks, trunks
from archive.engine.staging.holds.body import Body
from archive.engine.staging.holds.links import Link, stance_of
from archive.engine.staging.holds.reach import tethers_of
from archive.engine.staging.holds.spacing import Stance
from archive.engine.staging.holds.taking import with_arms_joined

# Steps that must be moved or turned further than this are no longer the ones that were asked for.
FARTHEST_M, WIDEST_TURN = 1.0, np.radians(60)
ROUND_ABOUT = np.radians(110)  # a turn this wide is the step's own, and no wandering
UNNOTICED = 0.005  # metres or radians
PASSES = 2  # the feet follow a detour only step by step, so some of it is left after one
TORN_M = 0.05  # two arms that fall short by more have no hold
Cause = Literal["far", "near", "turned"]


class Tear(NamedTuple):
    """The first moment at which a link cannot be kept."""

    link: Link
    cause: Cause
    at_s: float


class Joined(NamedTuple):
    motions: Sequence[Motion]
    moved: Sequence[bool]
    """Whether each dancer's footprints were moved."""
    tears: Sequence[Tear]
    """If there are any, the motions are those that were given."""


def joined(motions: Sequence[Motion], asked_m: Mapping[Link, Array]) -> Joined:
    """Join dancers whose motions have the same frames.

    `asked_m` has the links in order of time, each with its spacing by the plan, (frames,).
    """
    links = [*asked_m]
    stances = {
        link: stance_of(link, *(motions[a.dancer][link.frames(motions[0])] for a in link.arms))
        for link in links
    }
    times = motions[0].times
    holding: list[dict[str, Array]] = [{} for _ in motions]
    for link in links:
        for dancer, side in link.holding:
            holding[dancer][side] = np.minimum(holding[dancer].get(side, 0) + link.grip(times), 1)
    bodies = [
        Body(trunks.with_shoulders_settled(*own)) for own in zip(motions, holding, strict=True)
    ]
    moved = [False] * len(motions)
    if tears := _turning_round(stances, bodies):
        return Joined(motions, moved, tears)
    for _ in range(PASSES):
        turned = trunks.turned_to_each_other(stances, bodies)
        detours = marks.detours(stances, turned, asked_m)
        if tears := _beyond_a_detour(stances, turned, detours):
            return Joined(motions, moved, tears)
        astray = [max(np.abs(each).max() for each in detour) > UNNOTICED for detour in detours]
        if not any(astray):
            break
        for dancer in np.flatnonzero(astray).tolist():
            held = np.max([link.grip(times) for link in links if dancer in link.dancers], axis=0)
            bodies[dancer] = Body(marks.stepped_aside(bodies[dancer].motion, detours[dancer], held))
            moved[dancer] = True
    if any(moved):
        for dancer in np.flatnonzero(moved).tolist():
            bodies[dancer] = Body(marks.with_legs_apart(bodies[dancer].motion, motions[dancer]))
        turned = trunks.turned_to_each_other(stances, bodies)
    bodies = trunks.leaning(stances, turned)
    if tears := _out_of_reach(stances, bodies):
        return Joined(motions, moved, tears)
    return Joined(with_arms_joined(stances, bodies), moved, [])


def _turning_round(links: Mapping[Link, Stance], bodies: Sequence[Body]) -> list[Tear]:
    """Find the links in which a dancer's own steps turn them right away from the other."""
    unmoved, tears = np.zeros((len(bodies), len(bodies[0].motion), 3)), []
    for link in links:
        frames = link.frames(bodies[0].motion)
        times = bodies[0].motion.times[frames]
        away = np.zeros(len(times), bool)
        for arm in link.holding:
            facing = bodies[arm.dancer].motion.facing[frames]
            has_turned = np.abs(facing - np.interp(link.closed_s, times, facing)) > ROUND_ABOUT
            lacking = marks.turn_lacking(link, links, arm, bodies, unmoved)
            away |= has_turned & (np.abs(lacking) > ROUND_ABOUT)
        if away.any():
            tears.append(Tear(link, "turned", float(times[away.argmax()])))
    return tears


def _beyond_a_detour(
    links: Mapping[Link, Stance], bodies: Sequence[Body], detours: Sequence[marks.Detour]
) -> list[Tear]:
    """Find the links for which a dancer would have to leave their own steps."""
    shifts, turned, strayed = np.array([detour.shift for detour in detours]), [], []
    for link in links:
        frames = link.frames(bodies[0].motion)
        times = bodies[0].motion.times[frames]
        turns = [marks.turn_lacking(link, links, arm, bodies, shifts) for arm in link.holding]
        if (too_wide := np.abs(turns).max(0) > WIDEST_TURN).any():
            turned.append(Tear(link, "turned", float(times[too_wide.argmax()])))
        first, second = link.dancers
        change = (shifts[second] - shifts[first])[frames]
        farthest = length(shifts[[first, second], frames]).max(0)
        if (too_far := (farthest > FARTHEST_M) & (link.grip(times) > 0.5)).any():
            frame = int(too_far.argmax())
            gap = (bodies[second].middle("hip") - bodies[first].middle("hip"))[frames][frame] * FLAT
            wanted, was = float(length((gap + change[frame]) * FLAT)), float(length(gap))
            cause: Cause = (
                "far" if was > 1.4 * wanted else "near" if was < 0.7 * wanted else "turned"
            )
            strayed.append(Tear(link, cause, float(times[frame])))
    return strayed or turned


def _out_of_reach(links: Mapping[Link, Stance], bodies: Sequence[Body]) -> list[Tear]:
    tears = []
    for link, stance in links.items():
        tethers = tethers_of(link, stance, bodies, spare_m=-TORN_M)
        torn = np.any([(length(t.gap * FLAT) > t.most) & (t.grip > 0.99) for t in tethers], axis=0)
        if torn.any():
            frame = tethers[0].frames.start + int(torn.argmax())
            tears.append(Tear(link, "far", frame * bodies[0].motion.frame_time))
    return tears
