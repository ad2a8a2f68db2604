"""Chooses a seam by making it. If the likeliest falls short, other frames and lengths are tried."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise

from archive.engine.edits.seams.grade import GOOD
from archive.engine.edits.seams.search import (
    BLEND_S,
    LONGEST_BLEND_S,
    SEARCH_S,
    Seam,
    best_pairs,
    fade_time,
)
from archive.engine.edits.seams.stepping import CREEP_M, STEP_S
from archive.engine.edits.seams.transition import alignment, transition
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.ground.surface import FEET
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import rate
from archive.engine.kinematics.vectors import FLAT, length
from archive.errors import ArchiveError

SHORTEST_BLEND_S = 0.1  # on each side, as are the next two
UNHURRIED_S, SLOWEST_S = 1.2, 1.7
MOST_PAIRS = 6
SKIM_M = 0.5
LIVELY_M_S, LIVELY_RAD_S = 0.5, 2.0


@dataclass(frozen=True)
class SeamOptions:
    """What the user says about one seam. Frames count from each motion's own start."""

    leave: int | None = None
    enter: int | None = None
    exact: bool = False
    blend_s: float | None = None
    pinned: tuple[bool, bool] = (False, False)
    """Whether `leave`, and `enter`, is exact though the other is searched for."""


@dataclass(frozen=True)
class Search:
    """Where a seam may be."""

    leaves: range
    enters: range
    room: Callable[[int, int], int]
    """The longest reach that a pair of frames allows."""


def find_seams(motions: Sequence[Motion], options: Sequence[SeamOptions]) -> list[Seam]:
    """Choose the seam between each motion and the next."""
    seams: list[Seam] = []
    for (a, b), asked in zip(pairwise(motions), options, strict=True):
        search = next_search(motions, seams, asked)
        pairs = best_pairs(a, b, search.leaves, search.enters)
        seams.append(best_seam(a, b, candidates(a, b, pairs, search.room, asked.blend_s)))
    return seams


def next_search(motions: Sequence[Motion], seams: Sequence[Seam], asked: SeamOptions) -> Search:
    """Return where the seam after those that are chosen may be.

    The search runs forwards from the time to leave, and backwards from the time to enter.
    """
    index, dt = len(seams), motions[0].frame_time
    a, b = motions[index : index + 2]
    # A blend may use `a` from where the last one ended, and leaves half of `b` for the next.
    free = seams[-1].enter + seams[-1].reach if seams else 0
    last = len(b) - 1 if index + 2 == len(motions) or asked.enter is not None else len(b) // 2
    least = max(1, a.frames_in(SHORTEST_BLEND_S))
    usual = max(least, min(a.frames_in(BLEND_S), (len(a) - 1 - free) // 3, last // 3))
    for number, spare in ((index + 1, len(a) - 1 - free), (index + 2, last)):
        if spare < 2 * least:
            raise ArchiveError(
                "too-short-for-seam",
                "Clip {number} is too short for the seam: it has {spare_s:.2f} s to spare and "
                "needs {needed_s:.2f} s. Use a longer clip, or slow it down.",
                number=number,
                spare_s=max(spare, 0) * dt,
                needed_s=2 * least * dt,
            )
    if asked.leave is not None and asked.leave < free + least:
        raise ArchiveError(
            "leave-too-early",
            "Clip {number} cannot be left at {leave_s:.2f} s: the seam needs time before "
            "that. Leave it at {earliest_s:.2f} s or later.",
            number=index + 1,
            leave_s=asked.leave * dt,
            earliest_s=(free + least) * dt,
        )
    if asked.enter is not None and asked.enter > last - least:
        raise ArchiveError(
            "enter-too-late",
            "Clip {number} cannot be entered at {enter_s:.2f} s: the seam needs time after "
            "that. Enter it at {latest_s:.2f} s or earlier.",
            number=index + 2,
            enter_s=asked.enter * dt,
            latest_s=(last - least) * dt,
        )
    room = partial(_room, free, last)
    if asked.exact or all(asked.pinned):
        leave, enter = len(a) - 1 if asked.leave is None else asked.leave, asked.enter or 0
        return Search(range(leave, leave + 1), range(enter, enter + 1), room)
    span = a.frames_in(SEARCH_S)
    start = max(len(a) - span, (free + len(a)) // 2) if asked.leave is None else asked.leave
    stop = min(span, (len(b) - 1) // 2, last - usual) if asked.enter is None else asked.enter
    leaves = range(start, max(start, min(start + span, len(a) - 1 - usual)) + 1)
    enters = range(min(stop, max(stop - span, usual)), stop + 1)
    return Search(
        leaves[:1] if asked.pinned[0] else leaves, enters[-1:] if asked.pinned[1] else enters, room
    )


def _room(free: int, last: int, leave: int, enter: int) -> int:
    return min(leave - free, last - enter)


def best_seam(a: Motion, b: Motion, seams: Iterable[Seam]) -> Seam:
    """Make each seam in turn, and return the first good one, or else the least flawed."""
    return least_flawed(seams, partial(severity_of, a, b))


def least_flawed(seams: Iterable[Seam], severity: Callable[[Seam], float]) -> Seam:
    tried: dict[Seam, float] = {}
    for seam in seams:
        if seam not in tried:
            tried[seam] = severity(seam)
            if tried[seam] <= GOOD:
                return seam
    return min(tried, key=lambda seam: round(tried[seam], 4))


def severity_of(a: Motion, b: Motion, seam: Seam) -> float:
    """Make a seam, and return the share of its allowance that its worst flaw takes."""
    made = transition(a, b, seam).stepped
    # Where the dancers' own feet skim the floor, a drag cannot be told from the dance.
    skim = max(flaw.size for flaw in made.flaws if flaw.kind == "drag")
    return max(made.flaw.severity, min(skim / SKIM_M, 1))


def candidates(
    a: Motion,
    b: Motion,
    pairs: Iterable[tuple[int, int]],
    room: Callable[[int, int], int],
    seconds: float | None = None,
) -> Iterator[Seam]:
    """Yield the seams to try, in order of preference.

    `room` gives the longest reach that a pair of frames allows.
    """

    def seam(leave: int, enter: int, seconds: float) -> Seam:
        return Seam(leave, enter, max(min(a.frames_in(seconds), room(leave, enter)), 1))

    likeliest = []
    for leave, enter in islice(pairs, MOST_PAIRS):
        likeliest.append((leave, enter))
        usual = seconds or blend_time(a, b, Seam(leave, enter, 0))
        unslowed = min(len(a) - 1 - leave, enter) * a.frame_time  # neither motion runs out
        lively = _is_lively(a, leave) and _is_lively(b, enter)
        if lively and not seconds and SHORTEST_BLEND_S / 2 < unslowed < usual:
            yield seam(leave, enter, unslowed)
        yield seam(leave, enter, usual)
        if not seconds:
            yield seam(leave, enter, min(1.5 * usual, UNHURRIED_S))
    if not seconds:
        yield from (seam(leave, enter, SLOWEST_S) for leave, enter in likeliest[:3])


def _is_lively(motion: Motion, frame: int) -> bool:
    """Tell whether the dancer travels or spins at a frame, so that slowing down would show."""
    spin = rate(motion.facing, motion.frame_time)[frame]
    return bool(find_contacts(motion).travel_speed[frame] > LIVELY_M_S or abs(spin) > LIVELY_RAD_S)


def blend_time(a: Motion, b: Motion, seam: Seam) -> float:
    """Return the seconds on each side that a blend needs, for the change of pose and any step."""
    turn, shift = alignment(a, b, seam)
    leave = seam.leave
    enter = seam.enter
    first, second = find_contacts(a), find_contacts(b)
    gaps = first.points[leave] - quat.rotate(turn, second.points[enter]) - shift
    standing = first.travel_speed[leave] + second.travel_speed[enter] < 2 * LIVELY_M_S
    steps = standing and length(gaps * FLAT)[first.surface.of(*FEET)].max() > CREEP_M
    step_s = 1.2 * STEP_S if steps else 0.0
    return min(max(fade_time(a, b, leave, enter), step_s), LONGEST_BLEND_S)
