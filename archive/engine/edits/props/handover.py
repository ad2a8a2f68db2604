"""Takes a prop from one holder to the next: in the hands, or rolling on the trunk."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from archive.engine.edits.technique.palms import OUTWARDS, Palm, way_of
from archive.engine.edits.technique.serving import served
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.capsules import SPHERES, capsules_of
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.prop_tracks import PropTrack, track_of, with_prop, without_prop
from archive.engine.kinematics.prop_turns import rolling_turns, turned_afresh, turns_between
from archive.engine.kinematics.props import ON_STAGE, is_track_of
from archive.engine.kinematics.signals import blur, ease, ease_softly, envelope
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.timeline import join, mix
from archive.engine.kinematics.vectors import (
    FLAT,
    LEFT,
    TINY,
    UNDECIDED,
    UP,
    Array,
    Indices,
    Mask,
    cross,
    dot,
    heading,
    length,
    lerp,
    unit,
)
from archive.engine.physics.props.following import clear_along, out_of_the_body, with_hands_on
from archive.engine.physics.props.loads import continued
from archive.engine.physics.props.touching import HANDS, HELD, ON_FLOOR_M, above_floor

MOVE_S, LONG_MOVE_S, SHORTEST_MOVE_S = 1.0, 1.5, 0.7
REACH_S = 0.8  # for hands to come to the ball, and to go back to their dance
ROLLING_M_S, PUSH_S = 1.0, 0.2
STOOPING_M, FARTHEST_M = 0.35, 0.65  # over the floor, from the pelvis to a ball's surface
CROUCH, LARGE_M = 0.25, 0.2  # of the leg's length; a ball that is larger is within reach sooner
LET_GO_S = 0.13  # a hand leaves a ball that goes out of its reach over about twice this
ACROSS_M = 0.55  # from its shoulder towards the other: the furthest that a hand follows a ball
SAME_PLACE_M = 0.05
TRUNK = {"head", "chest", "pelvis", "left-shoulder", "right-shoulder"}


@dataclass(frozen=True)
class _End:
    """A dance in which the prop stays with one of the two holders."""

    motion: Motion
    track: PropTrack
    roles: frozenset[str]
    lies: bool

    @property
    def is_in_hand(self) -> bool:
        return not self.roles.isdisjoint(HANDS)


def roles_at(track: PropTrack, frame: int) -> frozenset[str]:
    """Return the parts of the body that hold a prop in one frame."""
    roles = track.holders.keys() - {ON_STAGE}
    return frozenset(role for role in roles if track.holders[role][frame] > HELD / 2)


def changes_holder(track: PropTrack) -> Mask:
    """Mark the frames on both sides of each step in which the holders' shares change."""
    shares = np.stack([np.zeros(len(track.centres)), *track.holders.values()], 1)
    steps = np.abs(np.diff(shares, axis=0)).max(1) > UNDECIDED
    return np.asarray(np.append(steps, False) | np.append(False, steps))


def _end(motion: Motion, prop: Prop, frame: int) -> _End:
    track = track_of(motion, prop)
    roles = roles_at(track, frame)
    is_low = above_floor([motion], track.centres, prop.radius_m)[frame] < ON_FLOOR_M
    return _End(motion, track, roles, bool(is_low and not roles))


def on_floor(motion: Motion, points: Array, radius: float) -> Array:
    """Return the centres of a ball that lies under these points (..., 3)."""
    return points * FLAT + (find_contacts(motion).floor.under(points) + radius)[..., None] * UP


def move_time(room_s: float, roles: Collection[str]) -> float:
    """Return how long the hands take to move a ball between holders, in the time that there is."""
    usual = MOVE_S if set(roles) <= set(HANDS) else LONG_MOVE_S
    return float(np.clip(room_s - REACH_S, SHORTEST_MOVE_S * usual, usual))


def handed_over(source: Motion, target: Motion, prop: Prop, frame: int, arrives: bool) -> Motion:
    """Go from one dance to another, which differ in what holds a prop.

    If it `arrives`, it is with its new holder by this frame. Or else it sets out at this frame.
    """
    ends = _end(source, prop, frame), _end(target, prop, frame)
    return _Handover(*ends, prop, frame * source.frame_time, arrives).made()


def handed_over_afresh(motion: Motion, prop: Prop, span: slice) -> Motion | None:
    """Replace a brief slide from one holder to another. Return None if the span is not one."""
    track, first, last = track_of(motion, prop), span.start, span.stop - 1
    is_brief = (last - first) * motion.frame_time < 2 * MOVE_S
    is_change = roles_at(track, first) != roles_at(track, last)
    if not (is_brief and is_change and track.is_present[span].all()):
        return None

    def staying(frames: Indices) -> Motion:
        ours = (name for name in motion.tracks if is_track_of(name, prop))
        tracks = {name: motion.tracks[name][frames] for name in ours}
        return replace(motion, tracks={**motion.tracks, **tracks})

    frames = np.arange(len(motion))
    source, target = staying(np.minimum(frames, first)), staying(np.maximum(frames, last))
    arrives = bool(roles_at(track, last))
    return handed_over(source, target, prop, last if arrives else first, arrives)


@dataclass(frozen=True)
class _Handover:
    source: _End
    target: _End
    prop: Prop
    at_s: float
    arrives: bool

    @property
    def times(self) -> Array:
        return self.source.motion.times

    def _frame(self, seconds: float) -> int:
        return int(np.clip(self.source.motion.frames_in(seconds), 0, len(self.times) - 1))

    @cached_property
    def apart_m(self) -> float:
        gap = (self.source.track.centres - self.target.track.centres)[self._frame(self.at_s)]
        return float(np.nan_to_num(length(gap)))

    @cached_property
    def is_plain(self) -> bool:
        """Whether the ball has no way to go round the body."""
        there = (end.track.is_present[self._frame(self.at_s)] for end in (self.source, self.target))
        stays = self.source.roles == self.target.roles and self.apart_m < SAME_PLACE_M
        return stays or not all(there) or (self.source.lies and self.target.lies)

    @cached_property
    def is_by_hand(self) -> bool:
        rolls = all(end.roles and end.roles <= TRUNK for end in (self.source, self.target))
        return not (self.is_plain or rolls)

    @cached_property
    def is_lifted(self) -> bool:
        """Whether it goes between the floor and the hands. The dancer then turns to it."""
        ends = self.source, self.target
        return any(end.lies for end in ends) and any(end.is_in_hand for end in ends)

    def _roll_s(self, end: _End) -> float:
        """Return how long a ball rolls between a place that is out of reach and the dancer."""
        frame = self._frame(self.at_s)
        away = length((end.track.centres - end.motion.position("pelvis"))[frame] * FLAT)
        away -= self.prop.radius_m
        if self.is_plain or not end.lies or away < FARTHEST_M:
            return 0.0
        return max(float(away - STOOPING_M) / ROLLING_M_S, MOVE_S)

    @cached_property
    def moving_s(self) -> tuple[float, float]:
        """When the ball leaves its old holder, and when it reaches its new one."""
        room = self.at_s if self.arrives else self.times[-1] - self.at_s
        move_s = move_time(room, self.source.roles | self.target.roles if self.is_by_hand else ())
        if self.source.lies and self.target.lies:
            move_s = max(move_s, self.apart_m / ROLLING_M_S)
        if self.arrives:
            last = self.at_s - self._roll_s(self.target)
            return last - move_s, last
        first = self.at_s + self._roll_s(self.source)
        return first, first + move_s

    @cached_property
    def phase(self) -> Array:
        """From 0 as the ball leaves to 1 as it arrives, and on beyond those."""
        first, last = self.moving_s
        return np.asarray((self.times - first) / (last - first))

    @cached_property
    def moved(self) -> Array:
        return ease_softly(self.phase)

    @cached_property
    def body(self) -> Motion:
        """The one dance passing into the other, with no prop."""
        source, target = (without_prop(end.motion, self.prop) for end in (self.source, self.target))
        first, stop = (self._frame(seconds) for seconds in self.moving_s)
        if first == stop:
            return join([source[:first], target[first:]])
        share = ease(2 * self.phase[first:stop] - 0.5)
        between = mix(source[first:stop], target[first:stop], share)
        return join([source[:first], between, target[stop:]])

    def _beyond_s(self, end: _End) -> Array:
        """Return the times (frames,) before it leaves the source, or since it met the target."""
        first, last = self.moving_s
        return np.asarray(first - self.times if end is self.source else self.times - last)

    def _centres_at(self, end: _End) -> Array:
        """Return the ball at one end. From the floor it is taken near the feet, and rolls there."""
        centres = continued(end.track.centres, self.body.frame_time)
        if self.is_plain or not end.lies:
            return centres
        beyond, pelvis = self._beyond_s(end), self.body.position("pelvis") * FLAT
        frame = int(np.abs(beyond).argmin())
        if roll_s := self._roll_s(end):
            way = unit(centres[frame] * FLAT - pelvis[frame])
            near = pelvis[frame] + way * (STOOPING_M + self.prop.radius_m)
            times = np.linspace(0, roll_s, 200)
            gone = np.cumsum(ease(times / PUSH_S) * (roll_s - times))
            share = np.interp(beyond, times, gone / gone[-1])
            centres = lerp(on_floor(self.body, near, self.prop.radius_m), centres, share)
        # Once it is off the floor, it goes along with a dancer who travels.
        return lerp(centres, centres + pelvis - pelvis[frame], ease(-beyond / SHORTEST_MOVE_S))

    def _on_the_back(self, centres: Array) -> Array:
        """Return the nearest points (frames, 3) on the line from the hips to the head."""
        axes = capsules_of(self.body.skeleton).axes(self.body.world)
        hips, back = axes[:, 0, 0], axes[:, 1, 0] - axes[:, 0, 0]
        along = np.clip(dot(centres - hips, back) / dot(back, back), 0, 1)
        return hips + back * along[:, None]

    def _as_faced(self, vectors: Array) -> Array:
        return quat.rotate(quat.yaw(-self.body.facing), vectors)

    def _round_the_body(self, start: Array, end: Array) -> tuple[Array, Array]:
        """Return the ball's centres, and its directions from the trunk."""
        body, moved, radius = self.body, self.moved, self.prop.radius_m
        origins = self._on_the_back(start), self._on_the_back(end)
        origin = lerp(*origins, moved)
        a, b = start - origins[0], end - origins[1]
        # From one side of the body to the opposite, it goes by the side that is nearer.
        middle = self._frame(sum(self.moving_s) / 2)
        first, last = (self._as_faced(unit(each))[middle] for each in (a, b))
        aside = unit(unit((first + last) * FLAT) + LEFT / 100)
        if abs(first[2] - last[2]) > abs(first[0] - last[0]):
            aside = LEFT if first[0] + last[0] > -UNDECIDED else -LEFT
        detour = quat.rotate(quat.yaw(body.facing), aside) * max(-float(dot(first, last)), 0)
        way = unit(lerp(unit(a), unit(b), moved) + detour * (3 * moved * (1 - moved))[:, None])

        spheres, radii = capsules_of(body.skeleton).spheres(body.world)
        if self.source.lies or self.target.lies:  # the legs will bend, and make way for it
            spheres, radii = spheres[:, : 2 * SPHERES], radii[: 2 * SPHERES]
        touch = clear_along(spheres - origin[:, None], radii + radius, way)
        away = length(a) + moved * (length(b) - length(a))
        is_rolled = ease(-2 * self._as_faced(way)[:, 2]) if self.is_by_hand else 1.0
        on_the_way = ease_softly(4 * self.phase) * ease_softly(4 - 4 * self.phase)
        away += (
            blur(np.minimum(touch - away, 0) * is_rolled, body.frame_time, PUSH_S / 2) * on_the_way
        )
        away += (
            envelope(np.maximum(touch - away, 0) * on_the_way, body.frame_time, PUSH_S) * on_the_way
        )
        centres = origin + way * away[:, None]
        is_moving = (moved > 0) & (moved < 1)
        lowest = np.minimum(on_floor(body, centres, radius), np.minimum(start, end))[:, 1]
        centres[:, 1] = np.maximum(centres[:, 1], lowest)
        return np.where(is_moving[:, None], centres, lerp(start, end, moved)), way

    def _hand_on(self, side: str, centres: Array) -> Array:
        """Return how far a hand is on the ball (frames,), and not at its dance."""
        hand, radius = f"{side}-hand", self.prop.radius_m
        x, y, z = self._as_faced(centres - self.body.position(f"{side}-shoulder")).T
        across, overhead = -x * OUTWARDS[side][0], ease(y / (radius + 0.2))
        is_in_front = ease((z + radius + 0.1 * overhead) / 0.15)
        is_near = blur(
            ease((ACROSS_M - across) / 0.15) * is_in_front, self.body.frame_time, LET_GO_S
        )
        if self.is_lifted:
            is_near = np.ones(len(centres))
        on, duration = np.ones(len(centres)), self.moving_s[1] - self.moving_s[0]
        for end in (self.source, self.target):
            beyond = self._beyond_s(end)
            if hand in end.roles:  # it is on the ball already, until the other hand has it
                on *= ease(-beyond / duration * 4)
                is_near = np.maximum(is_near, ease(1.5 + beyond / duration * 3))
            else:
                # It comes to a ball in the other hand on the way, and to any other beforehand.
                late = -beyond / duration * 2.5
                on *= ease_softly(late if end.is_in_hand else 1 - beyond / REACH_S)
        # A hand that is on the ball but for a rounding error is wholly on it.
        return np.asarray(np.clip((on * is_near - UNDECIDED) / (1 - 2 * UNDECIDED), 0, 1))

    def _palm(self, side: str, centres: Array) -> Palm:
        from_shoulder, facing = centres - self.body.position(f"{side}-shoulder"), self.body.facing
        pelvis = self.body.position("pelvis")
        if self.is_lifted:
            facing = heading(centres - pelvis)
        outwards = quat.rotate(quat.yaw(facing), OUTWARDS[side])
        way, imagined = unit(outwards - 0.3 * unit(from_shoulder)), centres
        for end in (self.source, self.target):
            beyond = self._beyond_s(end)
            if f"{side}-hand" in end.roles:
                held = continued(end.track.centres, self.body.frame_time)
                own = way_of(end.motion, side, held)
                if self.is_lifted:  # the grip turns with the ball's way round the dancer
                    own = quat.rotate(quat.yaw(facing - heading(held - pelvis)), own)
                way = unit(lerp(way, own, ease(1 + 2 * beyond / MOVE_S)))
            elif end.lies:  # empty hands go down and come up with the trunk
                frame = int(np.abs(beyond - PUSH_S / 2).argmin())
                away = self.prop.radius_m + STOOPING_M / 2
                ahead = unit((centres - pelvis)[frame] * FLAT) * away
                low = np.where(beyond[:, None] > PUSH_S / 2, centres[frame], imagined)
                imagined = lerp(low, pelvis + ahead, ease_softly(beyond / REACH_S))
        return Palm(self._hand_on(side, centres), way, imagined)

    def _holders(self, palms: dict[str, Palm]) -> dict[str, Array]:
        """Share the weight between the two ends, and the hands or the trunk between them."""
        leaving, arriving = 1 - self.moved, self.moved
        if self.is_by_hand:
            leaving, arriving = ease(1 - 8 * self.phase), ease(8 * self.phase - 7)
        shares: dict[str, Array] = {}
        for end, own in ((self.source, leaving), (self.target, arriving)):
            for role, weights in end.track.holders.items():
                shares[role] = shares.get(role, 0) + weights * own
        left = 1 - leaving - arriving
        on = {}
        for side, palm in palms.items():
            stays = [1 - self.moved, self.moved]
            holds = [f"{side}-hand" in end.roles for end in (self.source, self.target)]
            on[f"{side}-hand"] = np.maximum(
                ease(4 * palm.on - 3), ease(4 * np.dot(holds, stays) - 3)
            )
        if on:
            most = np.max([*on.values()], axis=0)
            for hand, own in on.items():
                shares[hand] = shares.get(hand, 0) + left * most * own / (sum(on.values()) + TINY)
            trunk = "chest" if "chest" in self.body.skeleton.roles else "pelvis"
            shares[trunk] = shares.get(trunk, 0) + left * (1 - most)
        return shares

    def _turns(self, centres: Array, way: Array, holders: dict[str, Array]) -> Array:
        """Let the ball turn with its holders, and roll on the floor and on the trunk."""
        radius, ends = self.prop.radius_m, (self.source, self.target)
        own = [turns_between(end.track.rotations) for end in ends]
        for turns, end in zip(own, ends, strict=True):
            beyond = self._beyond_s(end)[1:]
            is_rolled = (beyond > 0) & (beyond < self._roll_s(end) + UNDECIDED)
            turns[is_rolled] = rolling_turns(centres, radius)[is_rolled]
        turns = lerp(own[0], own[1], self.moved[1:])
        is_moving = ((self.phase[1:] > 0) & (self.phase[:-1] < 1))[:, None]
        if self.source.lies and self.target.lies:
            return np.where(is_moving, rolling_turns(centres, radius), turns)
        if self.is_plain:
            return turns
        pelvis = self.body.position("pelvis")
        rolled = np.diff(self._as_faced(centres - pelvis), axis=0)
        rolled = cross(way[1:], quat.rotate(quat.yaw(self.body.facing[1:]), rolled)) / radius
        on_trunk = sum((holders[role] for role in TRUNK & holders.keys()), np.zeros(len(centres)))
        under_way = ease(16 * self.moved * (1 - self.moved))
        return np.asarray(turns + rolled * (on_trunk * under_way)[1:, None])

    def made(self) -> Motion:
        body, ends = self.body, (self.source, self.target)
        start, end = (self._centres_at(each) for each in ends)
        if self.is_plain:
            there = [each.track.is_present[:, None] for each in ends]
            start, end = np.where(there[0], start, end), np.where(there[1], end, start)
            centres, way = lerp(start, end, self.moved), np.zeros_like(start)
        else:
            centres, way = self._round_the_body(start, end)
        palms = {side: self._palm(side, centres) for side in SIDES if self.is_by_hand}
        holders = self._holders(palms)
        is_present = np.where(self.moved < HELD, *(each.track.is_present for each in ends))
        given = np.where(self.moved[:, None] < HELD, *(each.track.rotations for each in ends))
        ball = PropTrack(self.prop, np.where(is_present[:, None], centres, np.nan), given, holders)
        ball = turned_afresh(ball, self._turns(centres, way, holders))
        if not self.is_by_hand:
            return with_prop(body, ball)
        within, low = np.ones(len(body)), np.zeros(len(body))
        for each in ends:
            beyond = self._beyond_s(each)
            within *= ease_softly(-beyond / PUSH_S if each.is_in_hand else 3 - 3 * beyond / REACH_S)
            if each.lies:
                low += ease_softly(1 - np.abs(beyond) / REACH_S)
        depth = max(CROUCH * body.skeleton.leg_length - max(self.prop.radius_m - LARGE_M, 0), 0)
        posed = served(body, ball, palms, within, watch=low / 2, crouch=low * depth)
        return self._past_the_knees(posed, ball, palms)

    def _past_the_knees(self, posed: Motion, ball: PropTrack, palms: dict[str, Palm]) -> Motion:
        """Bend the ball's way round what is still in it, now that the body is posed."""
        under_way = ease_softly(5 * self.phase) * ease_softly(5 - 5 * self.phase)
        allowed = np.zeros(len(posed))
        clear = out_of_the_body(posed, ball.centres, self.prop.radius_m, allowed, under_way > HELD)
        centres = lerp(ball.centres, clear, under_way)
        wrists = {}
        for side, palm in palms.items():
            places = posed.position(f"{side}-hand") - ball.centres
            wrists[f"{side}-hand"] = np.where(palm.on[:, None] > HELD, places, np.nan)
        return with_prop(with_hands_on(posed, centres, wrists), replace(ball, centres=centres))
