"""Makes the frames that lead from one motion into another."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from archive.engine.edits.seams.grade import GOOD, Excerpt, Flaw, find_flaws, rest_of
from archive.engine.edits.seams.search import WINDOW_S, Seam, pose_distances
from archive.engine.edits.seams.stepping import Foot, change_feet
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.capsules import depths
from archive.engine.kinematics.ground.contacts import Contacts, contacts_on, find_contacts
from archive.engine.kinematics.ground.footing import stand, track, without_knee_pops
from archive.engine.kinematics.ground.surface import FEET
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur, ease, ease_softly, interpolate
from archive.engine.kinematics.skeleton import SIDES, Pose
from archive.engine.kinematics.timeline import join, mix, sample
from archive.engine.kinematics.vectors import FLAT, UP, Array, length, lerp
from archive.engine.memo import remembered
from archive.engine.physics.shaping import reshaped, with_least_torque

FAR_APART = np.radians(15)  # between poses that differ by less, a fade is what a body does
CONTEXT_S = 0.1  # of the motions on each side, which is graded with the transition
SETTLE_S = 0.03
UNSEEN_STEP_M = 0.0125
FADED = 0.1  # over this share of a seam, at its far end, a motion has under 1% of the say


def natural_turn(a: Motion, b: Motion, seam: Seam) -> float:
    """Return the turn that makes `b` face as `a` does at the seam."""
    near = np.arange(-2.0, 3) * a.frames_in(WINDOW_S) / 2
    near = np.clip(
        near, -min(seam.leave, seam.enter), min(len(a) - seam.leave, len(b) - seam.enter) - 1
    )
    facings = interpolate(a.facing, seam.leave + near) - interpolate(b.facing, seam.enter + near)
    return float(facings.mean())


def alignment(a: Motion, b: Motion, seam: Seam) -> tuple[Array, Array]:
    """Return the turn and shift that set `b` on the foot that carries `a`, facing the same way."""
    turn = quat.yaw(natural_turn(a, b, seam) if seam.turn is None else seam.turn)
    if seam.shift:
        return turn, np.array(seam.shift)
    contacts = find_contacts(a), find_contacts(b)
    moments = ((a, contacts[0], seam.leave), (b, contacts[1], seam.enter))

    def off_balance(foot: str) -> float:
        poses = (m[f : f + 1] for m, _, f in moments)
        gaps = (pose.position(foot)[0] - pose.position("pelvis")[0] for pose in poses)
        return sum(float(length(gap * FLAT)) for gap in gaps)

    standing = [foot for foot in FEET if all(c.standing_on(foot)[f] for _, c, f in moments)]
    if standing:
        foot = min(standing, key=off_balance)
        here, there = (c.points[f, c.surface.of(foot)].mean(0) for _, c, f in moments)
    else:
        here, there = (m.position("pelvis")[f] for m, _, f in moments)
    rise = contacts[0].floor.under(here) - contacts[1].floor.under(there)
    # On one floor with a capture that rests under it, the other dancer would seem to float.
    step = rest_of(contacts[0]) - rest_of(contacts[1])
    rise = rise + step - np.clip(step, -UNSEEN_STEP_M, UNSEEN_STEP_M)
    return turn, (here - quat.rotate(turn, there)) * FLAT + rise * UP


@dataclass(frozen=True)
class Made:
    motion: Motion
    steps: int
    flaws: list[Flaw]
    """Their frames count from the transition's first."""

    @property
    def flaw(self) -> Flaw:
        return max(self.flaws, key=lambda flaw: flaw.severity)


@dataclass(frozen=True, eq=False)
class Transition:
    """The passage from `a` to `b`, placed where `a` is. `turn` and `shift` bring `b` there."""

    a: Motion
    b: Motion
    seam: Seam
    turn: Array
    shift: Array

    @cached_property
    def pose_distance(self) -> float:
        a = self.a
        b = self.b
        seam = self.seam
        return float(2 * pose_distances(a[seam.leave :][:1], b[seam.enter :][:1])[0, 0])

    @cached_property
    def frames(self) -> tuple[Array, Array]:
        """Each motion's frames through the seam. One that runs out slows down to fit."""
        width = 2 * self.seam.reach
        phase = np.arange(width) / width
        start, stop = self.seam.leave - self.seam.reach, self.seam.enter + self.seam.reach
        left, had = min(len(self.a) - 1 - start, width), min(stop, width)
        in_a = start + left * (1 - (1 - phase) ** (width / left))
        return in_a, stop - had * (1 - phase ** (width / had))

    @cached_property
    def _sides(self) -> list[Motion]:
        """The two motions through the seam, each as if there were no other."""
        sides = []
        for motion, at in zip((self.a, self.b), self.frames, strict=True):
            first = max(int(at[0]) - 2, 0)
            sides.append(sample(motion[first : int(at[-1]) + 4], at - first))
        return [sides[0], sides[1].moved(self.turn, self.shift)]

    @cached_property
    def _heights(self) -> list[Array]:
        pairs = zip((self.a, self.b), self.frames, strict=True)
        return [interpolate(find_contacts(motion).heights, at) for motion, at in pairs]

    @cached_property
    def share(self) -> Array:
        """The say of `b` in each frame of the seam."""
        return ease_softly(np.linspace(0, 1, 2 * self.seam.reach))

    @cached_property
    def _own_levels(self) -> list[Array]:
        """The floor's levels under each of the two motions, as in `Contacts.levels`."""
        surface = find_contacts(self.a).surface
        sides = zip(self._sides, self._heights, strict=True)
        return [surface.positions(side.world)[..., 1] - heights for side, heights in sides]

    @cached_property
    def _levels(self) -> Array:
        """The floor's levels through the seam, as the one floor passes into the other."""
        return lerp(self._own_levels[0], self._own_levels[1], self.share)

    def contacts(self, motion: Motion) -> Contacts:
        """Return the contacts of a motion that fills the seam."""
        return contacts_on(motion, find_contacts(self.a).floor, self._levels)

    @cached_property
    def faded(self) -> Motion:
        """The plain blend, in which feet slide."""
        return mix(self._sides[0], self._sides[1], self.share)

    def _foot(self, side: str) -> Foot:
        role = f"{side}-foot"
        skeleton = self.a.skeleton
        own = find_contacts(self.a).surface.of(role)
        toe = skeleton.roles.get(f"{side}-toe")
        low_a, low_b = (heights[:, own].min(1) for heights in self._heights)
        tracks = track(self._sides[0], role), track(self._sides[1], role)
        return Foot(tracks, (low_a, low_b), np.zeros(3) if toe is None else skeleton.offsets[toe])

    @cached_property
    def stepped(self) -> Made:
        """The blend with feet that step, and with no limb deeper in the body or the floor."""
        surface = find_contacts(self.a).surface
        dt = self.a.frame_time
        tracks_made, clearances, steps = change_feet([self._foot(side) for side in SIDES], dt)
        phase = np.linspace(0, 1, len(self.faded))
        inside = ease(5 * phase) * ease(5 * (1 - phase))
        # A foot that turns between two tilts dips or rises on its way.
        unhurried = stand(self.faded, dict(zip(SIDES, tracks_made, strict=True))).motion
        heights = surface.positions(unhurried.world)[..., 1] - self._levels
        placed = {}
        for side, foot, pose, wanted in zip(SIDES, FEET, tracks_made, clearances, strict=True):
            low = (
                heights[:, surface.of(foot)].min(1)
                + (pose.positions - unhurried.position(foot))[:, 1]
            )
            lift = blur(wanted - low, dt, SETTLE_S) * inside
            placed[side] = Pose(pose.positions + np.outer(lift, UP), pose.rotations)
        motion = stand(self.faded, placed, may_crouch=inside).motion
        motion = without_knee_pops(motion, self.faded, inside)

        contacts = self.contacts(motion)
        drops = np.minimum(contacts.heights - np.minimum(np.minimum(*self._heights), 0), 0)
        drops *= ~surface.of(*FEET)
        allowed = np.maximum(*map(depths, self._sides))
        motion = reshaped(motion, contacts, allowed, drops, pinned=True)
        return Made(motion, steps, self._flaws(motion))

    @cached_property
    def made(self) -> Made:
        """The finished transition.

        Between poses that are far apart it is eased to the least torque, unless that adds a flaw.
        """
        stepped = self.stepped
        if self.pose_distance < FAR_APART and not stepped.steps:
            return stepped
        motion = with_least_torque(stepped.motion, self.contacts(stepped.motion))
        eased = Made(motion, stepped.steps, self._flaws(motion))
        return eased if eased.flaw.severity <= max(stepped.flaw.severity, GOOD) else stepped

    def _flaws(self, motion: Motion) -> list[Flaw]:
        """Find the flaws of a motion that fills the seam, both with its context and without.

        With the context alone, an accent beside the seam would excuse one in it.
        """
        seam = self.seam
        pad = self.a.frames_in(CONTEXT_S)
        start = seam.leave - seam.reach
        stop = seam.enter + seam.reach
        width = len(motion)
        a, b = (
            Excerpt(each, find_contacts(each), np.full(len(each), rest_of(find_contacts(each))))
            for each in (self.a, self.b)
        )
        before, after = a[max(start - pad, 0) : start], b[stop : stop + pad]
        lead = len(before.motion)
        heard = round((1 - FADED) * width)
        whole = join([before.motion, motion, after.motion.moved(self.turn, self.shift)])
        levels = [before.contacts.levels, self._levels, after.contacts.levels + self.shift[1]]
        rests = (own + each.rest[0] for own, each in zip(self._own_levels, (a, b), strict=True))
        rest = np.pad(
            (np.minimum(*rests) - self._levels).mean(1), (lead, len(after.motion)), "edge"
        )
        made = Excerpt(whole, contacts_on(whole, a.contacts.floor, np.concatenate(levels)), rest)
        size = len(whole)
        end = stop + len(after.motion)
        wide = find_flaws(made, [a[start - lead :][:size], b[max(end - size, 0) : end]])
        close = find_flaws(
            made[lead : lead + width], [a[start : start + heard], b[max(stop - heard, 0) : stop]]
        )
        # A drag adds up over time, so it is only compared between stretches of one length.
        close = [flaw for flaw in close if flaw.kind != "drag"]
        return [flaw._replace(frame=flaw.frame - lead) for flaw in wide] + close


@remembered
def transition(a: Motion, b: Motion, seam: Seam) -> Transition:
    return Transition(a, b, seam, *alignment(a, b, seam))
