"""When each step starts, and how fast it goes. A counted step is timed by itself alone."""

import math
from collections.abc import Sequence
from itertools import pairwise

from archive.engine import limits
from archive.engine.edits.seams.choice import SeamOptions, find_seams
from archive.engine.edits.seams.search import Seam
from archive.engine.kinematics.motion import Motion
from archive.engine.operations.arrange.records import ArrangeRequest, Shape, about_step
from archive.engine.operations.arrange.shapes import asked_frames, asked_shape, filling, shaped
from archive.engine.operations.options.values import frame, seconds
from archive.engine.staging.filling import SLOWEST
from archive.engine.staging.lifting import CROUCH_S
from archive.engine.staging.pacing import Pace
from archive.errors import ArchiveError

IMPOSSIBLE_SPEED = 5
SEAM_S = 1.8  # a standstill lasts this much longer, for the seam's sake
POISE_S = 0.25  # before the first step of a journey, and after its last
LIFTING_S = CROUCH_S + 0.6  # to pick a prop up, or to put it down
ROUNDING = 2  # frames; so short a hold is none


class Clock:
    """It is kept in fractions of a frame, so that rounding never adds up between dancers."""

    def __init__(self, request: ArrangeRequest, frame_time: float) -> None:
        self._tempo, self._dt = request.tempo, frame_time
        self.start = self.lasts(request.delay)

    def lasts(self, amount: str | float | None) -> float:
        """In frames. A plain number is counts."""
        if isinstance(amount, str) and amount.endswith("s"):
            return float(amount[:-1]) / self._dt
        if amount and not self._tempo:
            raise ArchiveError("tempo-needed", "Counts need a tempo. Give the sequence one.")
        return float(str(amount or 0).removesuffix("c")) * (60 / (self._tempo or 1) / self._dt)

    def at(self, count: float | None) -> float:
        return self.start + self.lasts(count and count - 1)


def crouches(request: ArrangeRequest, index: int) -> tuple[bool, bool]:
    """Whether a step starts by picking its prop up, and whether it ends by putting it down."""
    steps, step = request.steps, request.steps[index]
    if not step.prop:
        return False, False
    before, after = steps[index - 1 : index], steps[index + 1 : index + 2]
    return (
        step.pick_up or any(other.prop != step.prop or other.put_down for other in before),
        step.put_down or any(other.prop != step.prop or other.pick_up for other in after),
    )


def planned_frames(motions: Sequence[Motion], request: ArrangeRequest) -> int:
    """How long the dance will be, with none of it made. Seams may yet cut uncounted steps short."""
    clock = Clock(request, motions[0].frame_time)
    now, steps = clock.at(request.steps[0].on), request.steps
    ends = [*(then.on for then in steps[1:]), request.counts and request.counts + 1]
    for motion, step, end in zip(motions, steps, ends, strict=False):
        if end:
            now = clock.at(end)
        else:
            now += clock.lasts(step.counts) or asked_frames(motion, step)
            now += clock.lasts(step.hold)
    return round(now)


def timed(
    motions: Sequence[Motion], request: ArrangeRequest
) -> tuple[list[Shape], list[Pace], list[Seam]]:
    """With the seams between the shapes. On marks there are none yet, as they depend on place."""
    clock, shapes, windows = Clock(request, motions[0].frame_time), [], {}
    for index, (motion, step) in enumerate(zip(motions, request.steps, strict=True)):
        with about_step(index):
            shape = asked_shape(motion, step)
            if step.counts and (step.route or step.fill not in (None, "speed")):
                frames = round(clock.lasts(step.dances or step.counts)) - sum(
                    pauses_of(request, index, motion)
                )
                limits.check_motion_size(frames, motion.skeleton.joint_count)
                if frames < motion.frames_in(0.3):
                    lacking = math.ceil((motion.frames_in(1) - frames) / clock.lasts(1))
                    raise ArchiveError(
                        "no-time-to-dance",
                        "Its counts leave no time to dance in. Give it {lacking} more.",
                        lacking=lacking,
                    )
                keep = bool(step.from_), bool(step.to)
                metres = step.farthest if len(step.route) > 1 else None
                shape, fit = filling(motion, shape, frames, step.fill, metres, keep)
                windows[index] = fit.enter, fit.leave, fit.speed
            shapes.append(shape)
    shaped_steps = [shaped(*pair).motion for pair in zip(motions, shapes, strict=True)]
    seams = []
    if not request.on_marks:
        seams = find_seams(
            shaped_steps, _seam_options(motions, shapes, shaped_steps, request, windows)
        )
        enters, leaves = (
            [0, *(s.enter for s in seams)],
            [*(s.leave for s in seams), len(shaped_steps[-1]) - 1],
        )
        windows = {
            i: (*ends, 0.0) for i, ends in enumerate(zip(enters, leaves, strict=True))
        } | windows
    return shapes, _timings(shaped_steps, windows, request, clock), seams


def pauses_of(request: ArrangeRequest, index: int, motion: Motion) -> tuple[int, int]:
    """The frames that a step needs before it is danced, and after."""
    poise = POISE_S * (len(request.steps[index].route) > 1)
    first, last = (motion.frames_in(poise + LIFTING_S * each) for each in crouches(request, index))
    return first, last


def _seam_options(
    motions: Sequence[Motion],
    shapes: Sequence[Shape],
    shaped_steps: Sequence[Motion],
    request: ArrangeRequest,
    windows: dict[int, tuple[int, int, float]],
) -> list[SeamOptions]:
    def within(index: int, time: str | None, last_round: bool) -> int | None:
        """Times are those of the whole clip, in the step's first round or its last."""
        if index in windows:
            return windows[index][1] if last_round else windows[index][0]
        if time is None:
            return None
        with about_step(index):
            span, at = shapes[index].span, frame(motions[index], time)
            if not span.first <= at <= span.last:
                raise ArchiveError(
                    "time-outside-step",
                    "{time} is outside the part of the clip that is used.",
                    time=time,
                )
        return len(shaped_steps[index]) - 1 - (span.last - at) if last_round else at - span.first

    steps, options = request.steps, []
    counted = [
        bool(step.counts or (then and then.on)) for step, then in pairwise([*steps, None]) if step
    ]
    for i, (step, then) in enumerate(pairwise(steps)):
        leave, enter = within(i, step.leave, True), within(i + 1, then.enter, False)
        pinned = (
            counted[i] or bool(step.hold) or crouches(request, i)[1],
            counted[i + 1] or bool(then.on) or crouches(request, i + 1)[0],
        )
        leave = len(shaped_steps[i]) - 1 if pinned[0] and leave is None else leave
        enter = 0 if pinned[1] and enter is None else enter
        blend_s = seconds(shaped_steps[i], then.blend) / 2 if then.blend else None
        options.append(SeamOptions(leave, enter, then.exact, blend_s, pinned))
    return options


def _timings(
    shaped_steps: Sequence[Motion],
    windows: dict[int, tuple[int, int, float]],
    request: ArrangeRequest,
    clock: Clock,
) -> list[Pace]:
    dt, steps, timings = shaped_steps[0].frame_time, request.steps, list[Pace]()
    now, spare = clock.at(steps[0].on), shaped_steps[0].frames_in(SEAM_S)
    ends = [*(then.on for then in steps[1:]), request.counts and request.counts + 1]
    for i, (step, end) in enumerate(zip(steps, ends, strict=True)):
        with about_step(i):
            (enter, leave, speed), pauses = windows[i], pauses_of(request, i, shaped_steps[i])
            own, hold = leave - enter, clock.lasts(step.hold)
            whole = clock.lasts(step.counts) or own + sum(pauses)
            if end:
                room = clock.at(end) - now - hold
                if room < (whole - 0.5 if step.counts else own / IMPOSSIBLE_SPEED + sum(pauses)):
                    lasts = 1 + (now + whole + hold - clock.start) / clock.lasts(1)
                    raise ArchiveError(
                        "step-overruns",
                        "It lasts until count {lasts:.1f}, so the next cannot start on {end:g}.",
                        lasts=lasts,
                        end=end,
                    )
                if step.counts or hold or (whole < SLOWEST * room and step.fill != "speed"):
                    whole, hold = min(whole, room), hold + max(room - whole, 0)
                else:
                    whole = room
            dance = own / speed if speed else whole - sum(pauses)
            if own > IMPOSSIBLE_SPEED * dance or (dance and not own):
                raise ArchiveError(
                    "step-does-not-fit",
                    "Its {own:.1f} s do not fit into {dance:.1f} s.",
                    own=own * dt,
                    dance=max(dance, 0) * dt,
                )
        first, last = round(now) * bool(i), round(now + whole + hold)
        wait = round(now) - first + round(clock.lasts(step.wait)) + pauses[0]
        danced = min(round(dance), last - first - wait)
        held = last - first - wait - danced
        timings.append(
            Pace(
                enter=enter,
                leave=leave,
                speed=own / dance if own else 1,
                wait=wait,
                dance=danced,
                hold=held,
                before=spare * bool(i) if wait or (enter and not i) else None,
                after=spare * (i + 1 < len(steps))
                if held > ROUNDING or (speed and i + 1 == len(steps))
                else None,
            )
        )
        now += whole + hold
    limits.check_motion_size(now, shaped_steps[0].skeleton.joint_count)
    return timings
