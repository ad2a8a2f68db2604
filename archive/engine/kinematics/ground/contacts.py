"""Detects what touches the floor, and when the body is in the air, from the motion alone."""

from dataclasses import dataclass, fields, replace
from weakref import WeakKeyDictionary

import numpy as np

from archive.engine.kinematics.blocks import in_blocks
from archive.engine.kinematics.ground.floor import Floor, fit_floor
from archive.engine.kinematics.ground.surface import FEET, Surface, body_surface
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur, blur_reach, debounce, rate, spans
from archive.engine.kinematics.vectors import FLAT, UP, Array, Mask, length

GRAVITY = 9.81
GRAVITY_TRACK = "gravity"  # how much more than the Earth's the motion was made for
FOOT_BAND_M = 0.035  # a foot point this near its standing height touches the floor
BODY_BAND_M = 0.06  # wider for other parts, whose thickness is a guess
# Inertial suits leave a knee that kneels, or a second foot, hovering. Held still, it counts.
FOOT_HOVER_M, BODY_HOVER_M = 0.1, 0.17
CALIBRATION_M = 0.04  # how far the data may move a foot point's standing height from the guess
EVEN_M = 0.02
# A planted foot in a real run still moves 20 to 35 cm/s, so thresholds grow with the body's speed.
PLANTED_M_S, PLANTED_SHARE = 0.2, 0.2
CONTACT_M_S, CONTACT_SHARE = 1.0, 0.4
FLICKER_S, SPEED_SIGMA_S = 0.05, 0.015
LOW_HOP_M = 0.12  # below this, leaving the floor counts only if the body really falls
# The share of gravity from which a body counts as falling. Smoothing hides some of a brief fall.
FALLING, FALLING_BRIEFLY, BRIEF_S = 0.65, 0.4, 0.15
HANGING = 0.06  # with less than this share of gravity, something must hold the body up
HANGING_S = 0.25  # no foot stays still in the air for this long


@dataclass(frozen=True)
class Contacts:
    surface: Surface
    floor: Floor
    points: Array
    """(frames, points, 3)."""
    heights: Array
    """(frames, points): how far each point is above where it would stand on the floor."""
    in_contact: Mask
    """(frames, points): can take weight, even if it slides."""
    planted: Mask
    """(frames, points): bears weight and stays put."""
    raised: Mask
    """(frames,): the body is off the floor but stands on something, such as a box."""
    travel_speed: Array
    """(frames,): the body's speed over the floor, averaged over a stride."""

    @property
    def flight(self) -> Mask:
        return np.asarray(~self.in_contact.any(1) & ~self.raised)

    @property
    def levels(self) -> Array:
        """How high each point would be if it stood on the floor, (frames, points)."""
        return self.points[..., 1] - self.heights

    def __getitem__(self, frames: slice) -> "Contacts":
        timed = [field.name for field in fields(self) if field.name not in ("surface", "floor")]
        return replace(self, **{name: getattr(self, name)[frames] for name in timed})

    def standing_on(self, part: str) -> Mask:
        """Mark the frames in which some point of the part is planted."""
        return np.asarray(self.planted[:, self.surface.of(part)].any(1))

    def clearance(self, part: str) -> Array:
        """Return the height of the part's lowest point in each frame."""
        return np.asarray(self.heights[:, self.surface.of(part)].min(1))


def gravity_of(motion: Motion) -> float:
    return GRAVITY + float(np.median(motion.tracks.get(GRAVITY_TRACK, 0.0)))


def override_track(part: str) -> str:
    """Return the name of the track that overrules a part's contacts.

    The track is 1 where the user says that the part bears weight, -1 where it does not, else 0.
    """
    return f"contact/{part}"


_known: WeakKeyDictionary[Motion, Contacts] = WeakKeyDictionary()


def find_contacts(motion: Motion) -> Contacts:
    """Return a motion's contacts. A motion never changes, so they are detected only once."""
    if (found := _known.get(motion)) is None:
        found = _known[motion] = _detected(motion)
    return found


def contacts_on(motion: Motion, floor: Floor, levels: Array) -> Contacts:
    """Detect a motion's contacts on a floor that is known. `levels` is as `Contacts.levels`."""
    return _detected(motion, (floor, levels))


def _detected(motion: Motion, known: tuple[Floor, Array] | None = None) -> Contacts:
    surface = body_surface(motion.skeleton)
    dt = motion.frame_time
    points = motion.per_frame(lambda part: surface.positions(part.world))
    velocity = blur(rate(_trunk(surface, points), dt), dt, 0.03)
    travel_speed = length(blur(velocity * FLAT, dt, 0.25))
    speeds = in_blocks(
        len(motion),
        lambda frames: length(blur(rate(points[frames], dt), dt, SPEED_SIGMA_S)),
        margin=blur_reach(dt, SPEED_SIGMA_S) + 1,
    )
    still = speeds < (PLANTED_M_S + PLANTED_SHARE * travel_speed)[:, None]

    if known:
        floor, levels = known
        heights: Array = points[..., 1] - levels
    else:
        floor, heights = _floor(surface, points, still)
    is_foot = surface.of(*FEET)
    low = heights < np.where(is_foot, FOOT_BAND_M, BODY_BAND_M)
    in_contact = low & (speeds < (CONTACT_M_S + CONTACT_SHARE * travel_speed)[:, None])
    in_contact |= low & ~in_contact.any(1, keepdims=True)
    hovering = still & (heights < np.where(is_foot, FOOT_HOVER_M, BODY_HOVER_M))
    hovering = np.stack([debounce(p, 0, motion.frames_in(HANGING_S)) for p in hovering.T], 1)
    for foot in map(surface.of, FEET):  # a raised heel is no hovering foot
        hovering[:, foot] &= ~low[:, foot].any(1, keepdims=True)
    in_contact |= hovering & in_contact.any(1, keepdims=True)
    said = np.zeros(heights.shape)
    for part in set(surface.parts):
        own = surface.of(part)
        said[:, own] = motion.tracks.get(override_track(part), 0.0)
        lowest = heights[:, own] < heights[:, own].min(1, keepdims=True) + FOOT_BAND_M
        said[:, own] *= lowest | (said[:, own] < 0)
    on, off = said > 0.5, said < -0.5
    in_contact = (in_contact | on) & ~off
    raised = np.zeros(len(motion), bool)
    falls = -rate(velocity, dt)[:, 1] / gravity_of(motion)
    for gap in spans(np.asarray(~in_contact.any(1))):
        lowest = heights[gap].min(1, keepdims=True)
        needed = FALLING_BRIEFLY if len(lowest) * dt < BRIEF_S else FALLING
        if lowest.max() < LOW_HOP_M and falls[gap].mean() < needed:
            in_contact[gap] = (heights[gap] < lowest + FOOT_BAND_M / 2) & ~off[gap]
        else:
            raised[gap] = _stands_on_something(points[gap], speeds[gap], falls[gap], motion)

    flicker = motion.frames_in(FLICKER_S)
    planted = (
        np.stack([debounce(p, flicker, flicker) for p in (in_contact & still | on).T], 1) & ~off
    )
    return Contacts(surface, floor, points, heights, in_contact, planted, raised, travel_speed)


def _trunk(surface: Surface, points: Array) -> Array:
    """Return a point near the centre of mass, (frames, 3), from the seat and the back."""
    hips, shoulders = (points[:, surface.of(part)] for part in ("seat", "back"))
    return np.asarray((hips * 0.35 + shoulders * 0.15).sum(1))


def _floor(surface: Surface, points: Array, still: Mask) -> tuple[Floor, Array]:
    """Return the floor, and each point's height over where it stands on it."""
    soles = points - surface.radii[:, None] * UP
    trusted = _flat_feet(surface, soles, still)
    floor = fit_floor(soles, trusted)
    heights = soles[..., 1] - floor.under(points)
    feet = np.array([np.flatnonzero(surface.of(foot)) for foot in FEET])
    lows = heights[:, feet].min(2)
    # A foot that is held still above the other one may be hovering, and so shows nothing.
    shown = trusted[:, feet] & (lows < lows.min(1, keepdims=True) + EVEN_M)[..., None]
    shown &= heights[:, feet] < 2 * CALIBRATION_M
    standing = np.zeros(feet.shape)
    for side, point in np.ndindex(feet.shape):
        like = side if shown[:, side, point].any() else 1 - side
        if len(seen := heights[shown[:, like, point], feet[like, point]]):
            standing[side, point] = np.percentile(seen, 35)
    heights[:, feet] -= np.clip(standing, -CALIBRATION_M, CALIBRATION_M)
    return floor, heights


def _flat_feet(surface: Surface, soles: Array, still: Mask) -> Mask:
    """Mark the still points that show the floor best. Toes alone often dip far under it."""
    flat = np.zeros_like(still)
    for foot in map(surface.of, FEET):
        level = np.ptp(soles[:, foot, 1], axis=1) < FOOT_BAND_M
        flat[:, foot] = (level & still[:, foot].all(1))[:, None]
    flat &= soles[..., 1] < soles[..., 1].min(1, keepdims=True) + 2 * FOOT_BAND_M
    lowest = soles[..., 1] < soles[..., 1].min(1, keepdims=True) + FOOT_BAND_M
    return flat if flat.any(1).mean() > 0.1 else np.asarray(still & lowest)


def _stands_on_something(points: Array, speeds: Array, falls: Array, motion: Motion) -> Mask:
    """Mark the frames in which a point hangs still while the body does not fall.

    They last until the point leaves that place.
    """
    raised = np.zeros(len(points), bool)
    if len(points) < motion.frames_in(HANGING_S):
        return raised
    for point in range(points.shape[1]):
        for hold in spans(speeds[:, point] < PLANTED_M_S):
            lasts = hold.stop - hold.start >= motion.frames_in(HANGING_S)
            if lasts and falls[hold].mean() < HANGING:
                near = length(points[:, point] - points[hold, point].mean(0)) < LOW_HOP_M
                raised[hold] = True
                for stay in spans(near):
                    raised[stay] |= stay.start < hold.stop and hold.start < stay.stop
    return raised
