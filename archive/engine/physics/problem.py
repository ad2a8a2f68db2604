"""One span of a motion that is to be corrected: all that the solver's terms are built from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from archive.engine.kinematics.ground.surface import FEET, Surface
from archive.engine.kinematics.signals import blur, debounce, ease, widen
from archive.engine.kinematics.vectors import Array, Mask
from archive.engine.physics.check import Check
from archive.engine.physics.dofs import Dofs
from archive.engine.physics.state import Model

SAMPLE_S, FINE_SAMPLE_S = 1 / 20, 1 / 30  # the second for quick hands, and a leap's hard landing
LEAP_S = 0.35  # a shorter flight is a running step
RUN_UP_S = 0.9  # a body prepares for a correction, and recovers, for about this long
WALKING_M_S = 0.7  # from this speed on the path matters, and the footprints may move
NEAR_FLOOR_M = 0.35  # points that stay higher than this are left out of the problem


@dataclass(frozen=True)
class Anchor:
    """A point of the body that is to stay where it is."""

    joint: int
    offset: tuple[float, float, float]
    """Metres from the joint, in the joint's own frame."""
    weights: Array
    """(frames,): 1 where it is held firmly, and 0 where it is free."""


@dataclass(frozen=True)
class CorrectionOptions:
    span: slice = field(default_factory=lambda: slice(None))
    """Frames outside it stay as they are."""
    calm: float = 0.0
    keep: frozenset[int] = frozenset()
    """Joints whose rotation stays as it is."""
    limits: Mapping[int, float] = field(default_factory=dict)
    """The most that some joints may bend."""
    anchors: tuple[Anchor, ...] = ()
    follows: bool = False
    """Whether the dancer only gives way to a partner, and their own faults are left."""


@dataclass(frozen=True)
class Goals:
    """What the solver is to reach. Arrays have a row for each frame."""

    faulty: Mask
    """Where physics must come right."""
    depths: Array
    """How far each pair of capsules may overlap."""
    drops: Array | None = None
    """How far each point of the body's surface must come down while it is a contact."""
    dynamics: bool = True
    """Whether forces count, and not only the motion's shape."""
    invented: bool = False
    """Whether the motion is only a first guess at a transition, to be made with least torque."""
    anchors: tuple[Anchor, ...] = ()

    def __getitem__(self, frames: slice) -> "Goals":
        drops = None if self.drops is None else self.drops[frames]
        held = (anchor for anchor in self.anchors if anchor.weights[frames].any())
        anchors = tuple(replace(anchor, weights=anchor.weights[frames]) for anchor in held)
        faulty, depths = self.faulty[frames], self.depths[frames]
        return replace(self, faulty=faulty, depths=depths, drops=drops, anchors=anchors)


@dataclass(frozen=True)
class Problem:
    """One body's span to be solved.

    `check` and `goals` have a row for each frame, and the rest one for each solver sample.
    """

    check: Check
    dofs: Dofs
    goals: Goals
    pins: tuple[bool, bool]
    """Whether the start and the end must join the motion outside the span."""
    options: CorrectionOptions = field(default_factory=CorrectionOptions)
    shared_stride: int | None = None
    """The stride of the bodies that it is solved with. It replaces the body's own."""
    still: bool = False
    """Whether the body stays as it is, and is there only for the pair terms of others."""

    def window(self, frames: slice) -> "Problem":
        """Return the problem for some of its frames. An end that is cut is not pinned."""
        pin_start = self.pins[0] and frames.start == 0
        pin_end = self.pins[1] and frames.stop == len(self.check.motion)
        return replace(
            self, check=self.check[frames], goals=self.goals[frames], pins=(pin_start, pin_end)
        )

    @cached_property
    def stride(self) -> int:
        """The number of frames from one sample to the next."""
        if self.shared_stride is not None:
            return self.shared_stride
        seconds = SAMPLE_S if self.goals.dynamics and not self.leaping.any() else FINE_SAMPLE_S
        return max(1, int(seconds / self.check.motion.frame_time + 0.1))

    @cached_property
    def leaping(self) -> Mask:
        """Which frames are in a flight that is longer than a running step."""
        return debounce(self.check.contacts.flight, 0, self.check.motion.frames_in(LEAP_S))

    @property
    def samples(self) -> slice:
        return slice(None, None, self.stride)

    @cached_property
    def near(self) -> Mask:
        """Which points of the body's surface the solver looks at, (points,)."""
        contacts = self.check.contacts
        low = (contacts.heights.min(0) < NEAR_FLOOR_M) | contacts.in_contact.any(0)
        return np.asarray(low | contacts.surface.of(*FEET))

    @cached_property
    def model(self) -> Model:
        check = self.check
        near = self.near
        whole = self.check.contacts.surface
        parts = tuple(np.array(whole.parts)[near])
        surface = Surface(parts, whole.joints[near], whole.offsets[near], whole.radii[near])
        return Model(check.motion[self.samples], self.dofs, check.body, surface, check.gravity)

    @cached_property
    def in_contact(self) -> Mask:
        """Which of the near points touch the floor, (samples, near points)."""
        return self.check.contacts.in_contact[self.samples][:, self.near]

    @property
    def flight(self) -> Mask:
        return self.check.contacts.flight[self.samples]

    @cached_property
    def travelling(self) -> Array:
        """How much the body travels at each sample.

        It is 0 on the spot, where the feet mark the place, and 1 on the move, where the path does.
        """
        speed = blur(self.check.contacts.travel_speed, self.check.motion.frame_time, 0.3)
        return ease(speed[self.samples] / WALKING_M_S)

    @cached_property
    def at_fault(self) -> Mask:
        """The samples where physics must come right. In the run-up it only has to get no worse."""
        return widen(self.goals.faulty, self.check.motion.frames_in(RUN_UP_S / 3))[self.samples]
