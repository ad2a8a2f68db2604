"""When a ball rolls, and when the dancer takes it there from the grip and back."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from archive.engine.edits.technique.holding import grip_at
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.prop_tracks import PropTrack, track_of, with_prop
from archive.engine.kinematics.signals import ease, ease_softly
from archive.engine.kinematics.vectors import UNDECIDED, Array
from archive.errors import ArchiveError

TAKING_S = 0.25  # the arms and the trunk leave their dance over this time
TOUCH_S = 0.2  # the ball starts to turn over this time, as it comes to touch
MARGIN_S = 0.3  # frames that are looked at on each side of those that change


@dataclass(frozen=True)
class Timing:
    """Four frames: it leaves the grip, starts to roll, stops rolling, and is in the grip again."""

    leaves: int
    first: int
    last: int
    returns: int

    @property
    def changed(self) -> slice:
        return slice(self.leaves, self.returns + 1)

    def shifted(self, frames: int) -> "Timing":
        return Timing(*(at + frames for at in (self.leaves, self.first, self.last, self.returns)))

    def lead(self, motion: Motion) -> Array:
        """Return shares (frames,) that go evenly from 0 in the grip to 1 where it rolls."""
        corners = [self.leaves, self.first, self.last, self.returns]
        return np.interp(np.arange(len(motion)), corners, [0, 1, 1, 0])

    def away(self, motion: Motion) -> Array:
        """Return how far the ball is on its way from the grip (frames,), from 0 to 1."""
        return ease(self.lead(motion))

    def within(self, motion: Motion) -> Array:
        """Return how free the body is to leave its dance (frames,), from 0 to 1."""
        frames = np.arange(len(motion))
        inside = np.minimum(frames - self.leaves, self.returns - frames)
        return ease_softly(inside * motion.frame_time / TAKING_S)

    def rolling(self, motion: Motion) -> Array:
        """Return shares (frames,) that are 1 while it rolls, and 0 soon before and after."""
        frames = np.arange(len(motion))
        inside = np.minimum(frames - self.first, self.last - frames)
        return ease_softly(1 + inside * motion.frame_time / TOUCH_S)

    def progress(self, motion: Motion, speeding_s: float) -> Array:
        """Return how much of the roll is done (frames,). Its speed is even but at the ends."""
        frames = np.arange(len(motion))
        inside = np.minimum(frames - self.first, self.last - frames) * motion.frame_time
        speed = ease(inside / speeding_s)
        done = np.append(0, np.cumsum(speed[1:] + speed[:-1]))
        return np.asarray(done / done[-1])


def timing_of(
    motion: Motion, prop: Prop, span: slice, lead_s: float, least_s: float, room: slice | None
) -> Timing:
    """Time a roll over a span, with `lead_s` before and after it to take the ball there and back.

    Nothing outside `room` changes, nor where the ball is out of hand. The roll gives up what time
    is lacking, but must last `least_s`.
    """
    held, dt = grip_at(motion, prop, span.start, span.stop - 1).frames, motion.frame_time
    room, lead = room or held, max(motion.frames_in(lead_s), 1)
    leaves = max(span.start - lead, held.start, room.start)
    returns = min(span.stop + lead, held.stop, room.stop) - 1
    timing = Timing(leaves, leaves + lead, returns - lead, returns)
    lacking_s = max(least_s, 2 * dt) - (timing.last - timing.first) * dt
    if lacking_s > dt / 2 + UNDECIDED:
        raise ArchiveError(
            "roll-too-quick",
            "This roll takes at least {least_s:.1f} s, with the {name} in hand for {lead_s:.1f} s "
            "before and after. Give it {lacking_s:.1f} s more.",
            least_s=least_s,
            name=prop.name,
            lead_s=lead_s,
            lacking_s=np.ceil(lacking_s * 10 - UNDECIDED) / 10,
        )
    return timing


def worked_on(
    motion: Motion, prop: Prop, timing: Timing, work: Callable[[Motion, Timing], Motion]
) -> Motion:
    """Let `work` change the frames of a roll. It sees only those and a margin, however long the
    motion is. Afterwards the ball turns on as it did."""
    margin = motion.frames_in(MARGIN_S)
    start = max(timing.leaves - margin, 0)
    own = timing.shifted(-start)
    made = work(motion[start : timing.returns + margin + 1], own)

    def spliced(old: Array, new: Array) -> Array:
        rows = np.array(old)
        rows[timing.changed] = new[own.changed]
        return rows

    old, new = track_of(motion, prop), track_of(made, prop)
    rotations = spliced(old.rotations, new.rotations)
    gained = quat.multiply(quat.inverse(old.rotations[timing.returns]), rotations[timing.returns])
    rotations[timing.returns :] = quat.multiply(old.rotations[timing.returns :], gained)
    holders = {
        role: spliced(
            old.holders.get(role, np.zeros(len(motion))), new.holders.get(role, np.zeros(len(made)))
        )
        for role in sorted({*old.holders, *new.holders})
    }
    pelvis = motion.skeleton["pelvis"]
    places = spliced(motion.translation(pelvis), made.translation(pelvis))
    body = replace(
        motion,
        rotations=spliced(motion.rotations, made.rotations),
        translations={**motion.translations, pelvis: places},
    )
    return with_prop(body, PropTrack(prop, spliced(old.centres, new.centres), rotations, holders))
