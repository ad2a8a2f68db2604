"""Turns counts and seconds into frames, and says what pauses a step needs."""

from archive.engine.kinematics.motion import Motion
from archive.engine.operations.arrange.records import DancerCues
from archive.engine.staging.lifting import CROUCH_S
from archive.errors import ArchiveError

POISE_S = 0.25  # before the first step of a journey, and after its last
LIFTING_S = CROUCH_S + 0.6  # to pick a prop up, or to put it down


class Clock:
    """It is kept in fractions of a frame, so that rounding never adds up between dancers."""

    def __init__(self, tempo: float | None, frame_time: float) -> None:
        self.tempo, self.frame_time = tempo, frame_time

    def lasts(self, amount: str | float | None) -> float:
        """Return the frames of an amount such as 1.5s or 4c. A plain number is counts."""
        if not amount:
            return 0.0
        if isinstance(amount, str) and amount.endswith("s"):
            return float(amount[:-1]) / self.frame_time
        if not self.tempo:
            raise ArchiveError("tempo-needed", "Counts need a tempo. Give the sequence one.")
        return float(str(amount).removesuffix("c")) * (60 / self.tempo / self.frame_time)

    def up_to(self, count: float | None) -> float:
        """Return the frames from count 1 to this one."""
        return self.lasts(count and count - 1)


def crouches(cues: DancerCues, index: int) -> tuple[bool, bool]:
    """Say whether a step starts by picking its prop up, and whether it ends by putting it down."""
    steps, step = cues.steps, cues.steps[index]
    if not step.prop:
        return False, False
    before, after = steps[index - 1 : index], steps[index + 1 : index + 2]
    return (
        step.pick_up or any(other.prop != step.prop or other.put_down for other in before),
        step.put_down or any(other.prop != step.prop or other.pick_up for other in after),
    )


def pauses_of(cues: DancerCues, index: int, motion: Motion) -> tuple[int, int]:
    """Return the frames that a step needs before it is danced, and after."""
    poise = POISE_S if len(cues.steps[index].route) > 1 else 0
    first, last = (poise + LIFTING_S if lifts else poise for lifts in crouches(cues, index))
    return motion.frames_in(first), motion.frames_in(last)
