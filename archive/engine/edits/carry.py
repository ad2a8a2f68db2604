"""Gives a dancer a prop, and says what holds it over a span."""

from itertools import product

import numpy as np

from archive.engine.edits.grip import gripped
from archive.engine.edits.props.handover import STOOPING_M, handed_over, move_time, on_floor
from archive.engine.edits.technique.palms import chest_of
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.capsules import ball_depth, capsules_of, depths
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.prop_tracks import PropTrack, track_of, with_prop
from archive.engine.kinematics.prop_turns import rotations_after, turns_between
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.vectors import FORWARD, UP, Array, dot, least, unit
from archive.engine.physics.faults import COLLISION_M
from archive.engine.physics.props.following import with_free_paths_kept
from archive.engine.physics.props.touching import HANDS, ON_FLOOR_M, above_floor
from archive.engine.physics.shaping import cleared

BODY_DEPTH_M, HAIR_M = 0.12, 0.015
PLACES = [*product((0, 0.12, 0.24), np.radians([0, 40, -40, 80, -80]))]
"""Where a ball may lie: how much further than a stoop, and how far to the left."""
ROOM_M, GLANCE_S = 0.04, 0.05  # between a lying ball and the legs, which are looked at this often
KNEES_M = 0.18  # bent knees need this much room, if it can be had


def carry(
    motion: Motion, prop: Prop, holder: str, span: slice, offset: Array | None, grip: bool = False
) -> Motion:
    """Let a holder carry a prop over a span. `holder` is a role, `both-hands` or `floor`.

    It is handed over just outside the span. A new prop lies on the floor there.

    `offset` is from the holder to the prop's centre, in the holder's T-pose axes: the chest's for
    both hands, and the stage's for the floor. With `grip`, the arms are moved to hold it.
    """
    known = next((other for other in motion.props if other.name == prop.name), None)
    if known:
        motion = with_prop(motion, _resized(motion, track_of(motion, known), prop))
    if holder == "floor":
        place = _place(motion, prop, span) if offset is None else offset
        made = _lying(motion, prop, place)
        if not known:
            return made
    else:
        made = _held(motion, prop, holder, offset, grip)
    if span.start == 0 and span.stop == len(motion):
        return made
    allowed = np.maximum(np.maximum(depths(motion), depths(made)), COLLISION_M / 2)
    dt, roles = motion.frame_time, _roles(holder)
    if span.start > 0:
        lifted = max(span.start - motion.frames_in(move_time(span.start * dt, roles)), 0)
        lies = slice(0, lifted + 1)
        before = motion if known else _lying(motion, prop, _clear_place(motion, prop, lifted, lies))
        made = handed_over(before, made, prop, span.start, arrives=True)
    if span.stop < len(motion):
        move = motion.frames_in(move_time((len(motion) - span.stop) * dt, roles))
        down = min(span.stop - 1 + move, len(motion) - 1)
        lies = slice(down, None)
        after = motion if known else _lying(motion, prop, _clear_place(motion, prop, down, lies))
        made = handed_over(made, after, prop, span.stop - 1, arrives=False)
    clear = cleared(made, allowed)  # a stoop may put a forearm through a knee
    return made if clear is made else with_free_paths_kept(clear, made)


def _roles(holder: str) -> tuple[str, ...]:
    return HANDS if holder == "both-hands" else (holder,)


def _resized(motion: Motion, track: PropTrack, prop: Prop) -> PropTrack:
    """Return a track for a new mass or size. A ball that is on the floor stays on it."""
    old = track.prop.radius_m
    if prop.radius_m == old:
        return PropTrack(prop, track.centres, track.rotations, track.holders)
    height = np.maximum(above_floor([motion], track.centres, old), 0)
    rise = (prop.radius_m - old) * np.exp(-((height / prop.radius_m) ** 2))
    return PropTrack(prop, track.centres + np.outer(rise, UP), track.rotations, track.holders)


def _lying(motion: Motion, prop: Prop, place: Array) -> Motion:
    centres = np.tile(on_floor(motion, place, prop.radius_m), (len(motion), 1))
    return with_prop(motion, PropTrack(prop, centres, quat.identity(len(motion)), {}))


def _place(motion: Motion, prop: Prop, span: slice) -> Array:
    """Return where a prop is to lie over a span: where it lies already, or by the dancer."""
    if prop in motion.props:
        centres = track_of(motion, prop).centres
        if above_floor([motion], centres, prop.radius_m)[span.start] < ON_FLOOR_M:
            return np.asarray(centres[span.start])
    return _clear_place(motion, prop, span.start, span)


def _clear_place(motion: Motion, prop: Prop, frame: int, lies: slice) -> Array:
    """Return a place within reach at one frame, where the dance keeps clear of a lying ball."""
    further, aside = np.transpose(PLACES)
    ways = quat.rotate(quat.yaw(motion.facing[frame] + aside), FORWARD)
    places = (
        motion.position("pelvis")[frame] + ways * (prop.radius_m + STOOPING_M + further)[:, None]
    )
    places = on_floor(motion, places, prop.radius_m)
    seen = motion[lies][:: max(motion.frames_in(GLANCE_S), 1)]

    def inside(room: float) -> Array:
        balls = (np.tile(place, (len(seen), 1)) for place in places)
        return np.array([ball_depth(seen, ball, prop.radius_m + room).max() for ball in balls])

    awkward = further / 4 + np.abs(aside) / 50
    return np.asarray(places[least(10 * inside(ROOM_M) + inside(KNEES_M) + awkward)])


def _held(motion: Motion, prop: Prop, holder: str, offset: Array | None, grip: bool) -> Motion:
    """Return the dance with the prop on one holder throughout, and turning as that does."""
    roles = _roles(holder)
    if grip:
        holding = gripped(motion, prop.radius_m, tuple(role.partition("-")[0] for role in roles))
        motion, centres = holding.motion, holding.centres
    else:
        centres = _centres(motion, prop, holder, offset)
    turns = np.mean([turns_between(motion.attitude(role)) for role in roles], axis=0)
    shares = {role: np.full(len(motion), 1 / len(roles)) for role in roles}
    return with_prop(
        motion, PropTrack(prop, centres, rotations_after(quat.IDENTITY, turns), shares)
    )


def _centres(motion: Motion, prop: Prop, holder: str, offset: Array | None) -> Array:
    """Return the prop's centre, (frames, 3). With no offset, it just touches what holds it."""
    if holder == "both-hands":
        left, right = (motion.position(f"{side}-hand") for side in SIDES)
        if offset is None:  # as far forwards as lets the ball's surface reach both hands
            depth = np.sqrt(np.maximum(prop.radius_m**2 - dot(left - right, left - right) / 4, 0))
            offset = np.outer(depth, FORWARD)
        return (left + right) / 2 + quat.rotate(chest_of(motion), offset)
    if offset is None and holder.endswith("-hand"):
        forearm = motion.position(holder) - motion.position(holder.replace("hand", "elbow"))
        return motion.position(holder) + unit(forearm) * prop.radius_m
    if offset is None and holder == "head":
        capsules = capsules_of(motion.skeleton)
        head = capsules.names.index("head")
        on_top = UP * (capsules.radii[head] + HAIR_M + prop.radius_m)
        return capsules.axes(motion.world)[:, head, 0] + quat.rotate(
            motion.attitude(holder), on_top
        )
    if offset is None:
        offset = -FORWARD * (prop.radius_m + BODY_DEPTH_M)
    return motion.position(holder) + quat.rotate(motion.attitude(holder), offset)
