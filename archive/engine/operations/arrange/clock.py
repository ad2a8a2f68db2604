"""Turns counts and seconds into frames, and says what pauses a step needs."""

from archive.engine.kinematics.motion import Motion
from archive.engine.operations.arrange.records import DancerCues
from archive.engine.operations.options.handling import usual_lifting_counts
from archive.errors import ArchiveError

POISE_S = 0.25  # before the first step of a journey, and after its last
LIFTING_S = 1.5  # to pick a prop up or to put it down, where there is no tempo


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


def lifting_s(counts: float | None, tempo: float | None) -> float:
    """Return how long it takes to pick a prop up or to put it down, in so many counts."""
    return (counts or usual_lifting_counts(tempo)) * 60 / tempo if tempo else LIFTING_S


def waits_s(cues: DancerCues, index: int) -> tuple[float, float]:
    """Return how long a step waits for its prop to be picked up, and to be put down.

    On a mark that is done within the dance. A step that leads away would tread on the prop.
    """
    step = cues.steps[index]
    if len(step.route) == 1:
        return 0, 0
    first, last = (
        lifting_s(counts, cues.tempo_of(index)) if lifts else 0
        for lifts, counts in zip(crouches(cues, index), step.lifting_counts, strict=True)
    )
    return first, last


def pauses_s(cues: DancerCues, index: int) -> tuple[float, float]:
    """Return the seconds that a step needs before it is danced, and after."""
    poise = POISE_S if len(cues.steps[index].route) > 1 else 0
    first, last = waits_s(cues, index)
    return poise + first, poise + last


def pauses_of(cues: DancerCues, index: int, motion: Motion) -> tuple[int, int]:
    """Return those pauses in frames."""
    first, last = pauses_s(cues, index)
    return motion.frames_in(first), motion.frames_in(last)
