"""What the `prop` keys of parts and steps ask for, and which of them mean the same prop."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from archive.engine.staging.lifting import BEFORE_TOES_M
from archive.piece.pulse import tempos_of
from archive.piece.sections import Part, Step
from archive.piece.turns import counts_on_marks
from archive.piece.whereabouts import When, Whereabouts

Point = tuple[float, float]
REACH_M = 0.3  # from the best place to pick a prop up, to where that can still be done


@dataclass(frozen=True)
class Use:
    """A time in which a dancer's steps ask for a prop."""

    dancer: str
    part: Part
    step: Step
    start: When
    end: When
    pick_up_at: When | None
    put_down_at: When | None
    """These two are the counts that its part states."""
    is_timed: bool
    """Whether its counts are known. If not, it is taken to fill its section."""
    opens_part: bool
    closes_part: bool
    is_first: bool
    """Whether the dancer dances nothing before it."""

    @property
    def picks_up(self) -> bool:
        """Whether it asks for that, wherever the prop was before."""
        return self.step.pick_up or self.pick_up_at is not None

    @property
    def puts_down(self) -> bool:
        return self.step.put_down or self.put_down_at is not None


def uses_in(where: Whereabouts) -> list[Use]:
    """Return every use of a prop, in order of their starts."""
    plan, found, has_danced = where.plan, list[Use](), set[str]()
    for index, section in enumerate(plan.sections):
        for name, part in plan.parts_in(section).items():
            if any(step.prop for step in part.as_steps):
                found += _uses_of(where, index, name, part, name not in has_danced)
            has_danced.add(name)
    return sorted(found, key=lambda use: (use.start, plan.cast.index(use.dancer)))


def _uses_of(where: Whereabouts, index: int, name: str, part: Part, is_new: bool) -> Iterator[Use]:
    section, steps = where.plan.sections[index], part.as_steps
    start, end = where.turn_of(name, index) if section.counts else (0, math.inf)
    edges = None
    if section.counts and where.plan.formation_of(section, name):
        spans = counts_on_marks(steps, end - start, tempos_of(where.plan)[index])
        edges = [*(start + after for after, _counts in spans), end]
    runs = _runs(steps)
    for run in (run for run in runs if steps[run[0]].prop):
        span = (edges[run[0]], edges[run[-1] + 1]) if edges else (start, end)
        alike = [each for each in runs if steps[each[0]].prop == steps[run[0]].prop]
        if not edges and run is not alike[0]:  # the first one fills the section
            continue
        last = (run if edges else alike[-1])[-1]
        step = steps[run[0]].model_copy(update={"put_down": steps[last].put_down})
        pick_up_on = part.pick_up_on if run is alike[0] else None
        put_down_on = part.put_down_on if last == alike[-1][-1] else None
        yield Use(
            name,
            part,
            step,
            When(index, span[0]),
            When(index, span[1]),
            pick_up_at=When(index, start + pick_up_on - 1) if pick_up_on else None,
            put_down_at=When(index, start + put_down_on - 1) if put_down_on else None,
            is_timed=bool(edges or (section.counts and len(runs) == 1)),
            opens_part=run[0] == 0,
            closes_part=last == len(steps) - 1,
            is_first=is_new and run[0] == 0,
        )


def _runs(steps: Sequence[Step]) -> list[list[int]]:
    """Divide the places of steps into runs, through each of which the grip stays the same."""
    runs = [[0]]
    for place, (last, step) in enumerate(pairwise(steps), 1):
        if _grip(last) == _grip(step) and not (last.put_down or step.pick_up):
            runs[-1].append(place)
        else:
            runs.append([place])
    return runs


def _grip(step: Step) -> tuple[object, ...]:
    return step.prop, step.prop_mass, step.prop_size, step.prop_on


def adjoin(earlier: Use, later: Use) -> bool:
    """Say whether one use follows straight on from another."""
    is_next = later.start.section == earlier.end.section + 1
    return earlier.end == later.start or (is_next and earlier.closes_part and later.opens_part)


def before_the_toes(where: Whereabouts, dancer: str, when: When, size_m: float) -> Point:
    """Return where a dancer puts a prop down, or picks it up best."""
    x, z, facing = where.mark(dancer, when).tolist()
    ahead = BEFORE_TOES_M + size_m / 2
    return round(x + ahead * math.sin(facing), 4), round(z + ahead * math.cos(facing), 4)


def is_within_reach(where: Whereabouts, earlier: Use, later: Use) -> bool:
    """Say whether a prop that is put down after one use can be picked up for another."""
    size_m = earlier.step.prop_size
    lies = before_the_toes(where, earlier.dancer, earlier.put_down_at or earlier.end, size_m)
    best = before_the_toes(where, later.dancer, later.pick_up_at or later.start, size_m)
    return round(math.dist(lies, best), 3) <= REACH_M


def by_prop(where: Whereabouts, uses: Sequence[Use]) -> list[list[Use]]:
    """Divide the uses of one name among as few props as will do.

    A dancer keeps to one prop. Dancers share one if they never need it at once, and a newcomer
    takes the nearest of those that are free.
    """
    props: list[list[Use]] = []
    for dancer in dict.fromkeys(use.dancer for use in uses):
        own = [use for use in uses if use.dancer == dancer]
        free = [others for others in props if _can_share(where, others, own)]
        if not free:
            props.append(own)
            continue
        nearest = min(free, key=lambda others: _metres_to(where, others, own[0]))
        nearest[:] = sorted(nearest + own, key=lambda use: use.start)
    return props


def _can_share(where: Whereabouts, others: list[Use], own: list[Use]) -> bool:
    uses = sorted(others + own, key=lambda use: use.start)
    if len({(use.step.prop_mass, use.step.prop_size) for use in uses}) > 1:
        return False
    for earlier, later in pairwise(uses):
        if earlier.dancer == later.dancer:
            continue
        is_by_the_floor = earlier.puts_down or later.picks_up
        if later.start < earlier.end or (
            is_by_the_floor and not is_within_reach(where, earlier, later)
        ):
            return False
    return True


def _metres_to(where: Whereabouts, others: list[Use], use: Use) -> float:
    last = [each for each in others if each.start <= use.start][-1]
    marks = (where.mark(name, use.start)[:2] for name in (last.dancer, use.dancer))
    return round(math.dist(*marks), 3)
