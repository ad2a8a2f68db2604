"""The way out of a grip into a technique that lasts a span, and back again."""

from dataclasses import dataclass, replace

import numpy as np

from archive.engine.edits.technique.holding import (
    Grip,
    grip_at,
    heaviness,
    shoulder_place,
    with_shares,
)
from archive.engine.edits.technique.palms import OUTWARDS, WRIST_M, Palm, arm_length, with_palm
from archive.engine.edits.technique.serving import eased_span
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.skeleton import SIDES, other_side
from archive.engine.kinematics.vectors import FORWARD, UP, Array, Mask, lerp, unit
from archive.errors import ArchiveError

ENTRY_S, HEAVY_ENTRY_S = 0.8, 1.3
HURRIED = 0.65  # the share of that time in which it can be done, if there is no more
JOIN_S = 0.6  # for a second hand to come to the ball
CHEST_M = 0.2  # from between the shoulders to a ball that changes hands
OPEN = np.array([0.82, -0.25, 0.22])  # a free left wrist from its shoulder, in arm's lengths


@dataclass(frozen=True)
class Entry:
    motion: Motion
    grip: Grip
    """What the technique starts from, and comes back to. It has every hand that is needed."""
    on: dict[str, Array]
    """(frames,) by side: how far each of those hands is on the ball."""
    first: int
    last: int
    seconds: float
    """From the grip into the technique."""
    within: Array

    def eased(self, start: float, lasts: float) -> Array:
        """Return shares (frames,) that rise on the way in, and fall alike on the way out.

        `start` and `lasts` are in units of the entry's time.
        """
        late, ramp_s = self.motion.frames_in(start * self.seconds), lasts * self.seconds
        return eased_span(self.motion, self.first + late, self.last - late, ramp_s, ramp_s)


def entry_for(
    motion: Motion,
    prop: Prop,
    first: int,
    last: int,
    sides: tuple[str, ...],
    between_s: float,
    body_kg: float,
) -> Entry:
    """Plan the way into a technique for some hands, which itself takes at least `between_s`."""
    grip = grip_at(motion, prop, first, last)
    join_s = 0 if set(sides) <= set(grip.ways) else JOIN_S
    wanted_s = ENTRY_S + (HEAVY_ENTRY_S - ENTRY_S) * heaviness(prop, body_kg)
    span_s, needed_s = (last - first) * motion.frame_time, between_s + 2 * join_s
    if span_s < needed_s + 2 * HURRIED * wanted_s:
        raise ArchiveError(
            "no-time-for-technique",
            "This takes at least {needed_s:.1f} s, with the way out of the grip and back, and the "
            "span has {span_s:.2f} s. Set `from` and `to` further apart.",
            needed_s=np.ceil((needed_s + 2 * HURRIED * wanted_s) * 10) / 10,
            span_s=span_s,
        )
    seconds = min(wanted_s, (span_s - needed_s) / 2)
    within = eased_span(motion, first, last, seconds / 3, seconds / 3)
    on: dict[str, Array] = {side: np.ones(len(motion)) for side in grip.ways}
    if join_s:
        joined = eased_span(motion, first, last, 1.3 * join_s, 1.3 * join_s)
        grip, on = _in_both_hands(motion, grip, joined), dict.fromkeys(SIDES, joined) | on
    late = motion.frames_in(join_s)
    return Entry(motion, grip, on, first + late, last - late, seconds, within)


def _in_both_hands(motion: Motion, grip: Grip, joined: Array) -> Grip:
    """Bring a ball from one hand to before the chest, with a palm on each side."""
    radius = grip.ball.prop.radius_m
    middle = FORWARD * (radius + CHEST_M) - UP * 0.4 * arm_length(motion, SIDES[0])
    ways = {}
    for side in SIDES:
        beside = np.tile(unit(OUTWARDS[side] - (UP + FORWARD) / 3), (len(motion), 1))
        ways[side] = unit(lerp(grip.ways.get(side, beside), beside, joined))
    halves = dict.fromkeys(SIDES, np.full(len(motion), 0.5))
    ball = replace(grip.ball, holders=with_shares(grip.ball, halves, joined**16))
    return replace(grip, ball=ball, ways=ways, places=lerp(grip.places, middle, joined))


@dataclass(frozen=True)
class Hands:
    motion: Motion
    """The dance, with a new pose for an arm that comes free."""
    palms: dict[str, Palm]
    holders: dict[str, Array]
    """As a `PropTrack` has them."""


def in_one_hand(entry: Entry, side: str, centres: Array, way: Array) -> Hands:
    """Let one hand take the ball, while the other arm opens to the side, or keeps its own dance.

    `way` is from the ball's centre to that palm, in the chest's axes.
    """
    grip, other = entry.grip, other_side(side)
    way = unit(lerp(grip.ways[side], way, entry.eased(0, 0.7)))
    palms = {side: Palm(entry.on[side], grip.axes.turned(way))}
    if other not in grip.ways:
        return Hands(entry.motion, palms, dict(grip.ball.holders))
    opened = entry.eased(0.35, 0.9)
    left_behind = lerp(centres, grip.axes.to_stage(grip.places), entry.eased(0.25, 0.65))
    on = entry.on[other] * (1 - opened)
    palms[other] = Palm(on, grip.axes.turned(grip.ways[other]), left_behind)
    alone = {side: np.ones(len(opened))}
    holders = with_shares(grip.ball, alone, entry.eased(0.25, 0.2))
    # The arm changes its dance unseen, while its hand is still wholly on the ball.
    return Hands(_arm_open(entry.motion, grip, other, opened > 0), palms, holders)


def _arm_open(motion: Motion, grip: Grip, side: str, is_open: Mask) -> Motion:
    """Hold an arm out to the side, with its palm down as if on a ball."""
    wrist = OPEN * [OUTWARDS[side][0], 1, 1] * arm_length(motion, side)
    wrists = grip.axes.to_stage(wrist + shoulder_place(motion, side))
    back_of_hand = grip.axes.turned(unit(UP - FORWARD))
    palm = Palm(is_open.astype(float), back_of_hand, slip=0)
    return with_palm(motion, side, palm, wrists - (1 + WRIST_M) * back_of_hand, radius=1)
