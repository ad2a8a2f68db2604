"""Builds the terms for one span of one or more bodies, and runs the solver on them."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise
from multiprocessing import cpu_count

import numpy as np

from archive.engine.kinematics.signals import ease
from archive.engine.kinematics.vectors import Array, cross
from archive.engine.physics.problem import Problem
from archive.engine.physics.solver import SAMPLES_A_KNOT, BodyBlock, Spline, solve
from archive.engine.physics.state import NOW, BodyState, Model
from archive.engine.physics.terms import term_types
from archive.engine.physics.terms.base import BodyTerm, PairTerm, SolverTerm
from archive.engine.physics.terms.partners import AgainstStill

FEWEST_SAMPLES = 8
WINDOW_S, OVERLAP_S = 31.0, 2.0
MOST_THREADS = 8  # each takes about 100 MB for one body
STIFF_WEIGHTS = (0.12, 1.0)
"""For each pass. The second also absorbs what the coarse samples got wrong about the filter."""

Problems = Mapping[int, Problem]
"""By the number that pair terms know each body by."""
Displacements = dict[int, Array]
"""Each body's displacement (frames, dofs), by the same number."""


def solve_span(problem: Problem) -> Array:
    """Return the displacement (frames, dofs) that solves one body's problem."""
    return solve_bodies([problem])[0]


def solve_bodies(problems: Sequence[Problem], pair_terms: Sequence[PairTerm] = ()) -> list[Array]:
    """Return each body's displacement (frames, dofs), in the order of the problems.

    Bodies that pair terms join, directly or through others, are solved as one system, and must
    have the same frames. Any other body gets exactly what it would get alone. One that is `still`
    does not move, and so joins no others.
    """
    return [*solve_numbered(dict(enumerate(problems)), pair_terms).values()]


def solve_numbered(problems: Problems, pair_terms: Sequence[PairTerm]) -> Displacements:
    """Solve as `solve_bodies` does, for bodies that the pair terms know by any numbers."""
    return _unmoved(problems) | _solve_groups(_solve_in_windows, problems, pair_terms)


def _unmoved(problems: Problems) -> Displacements:
    return {
        body: np.zeros((len(problem.check.motion), len(problem.dofs)))
        for body, problem in problems.items()
    }


def _moving(problems: Problems) -> Problems:
    return {body: problem for body, problem in problems.items() if not problem.still}


def _solve_groups(
    solve_group: Callable[[Problems, Sequence[PairTerm]], Displacements],
    problems: Problems,
    pair_terms: Sequence[PairTerm],
) -> Displacements:
    """Split the moving bodies into the groups that active terms join, and solve each apart."""
    active = [term for term in pair_terms if term.is_active]
    group_of = {body: frozenset([body]) for body in _moving(problems)}
    for term in active:
        first, second = term.bodies
        _require_one_clock(problems[first], problems[second])
        if first in group_of and second in group_of:
            merged = group_of[first] | group_of[second]
            group_of.update(dict.fromkeys(merged, merged))
    changes: Displacements = {}
    for group in dict.fromkeys(group_of.values()):
        terms = [term for term in active if group.intersection(term.bodies)]
        members = group.union(*(term.bodies for term in terms))
        changes |= solve_group({body: problems[body] for body in sorted(members)}, terms)
    return changes


def _require_one_clock(first: Problem, second: Problem) -> None:
    one, other = first.check.motion, second.check.motion
    if len(one) != len(other) or not np.isclose(one.frame_time, other.frame_time):
        raise ValueError("Bodies that a term joins must have the same frames.")


def _solve_in_windows(problems: Problems, pair_terms: Sequence[PairTerm]) -> Displacements:
    """Solve a long span in overlapping windows, side by side, which also bounds the memory.

    A correction reaches only a second or two, so neighbours agree where one fades into the other.
    """
    clock = next(iter(problems.values())).check.motion
    count = len(clock)
    overlap = clock.frames_in(OVERLAP_S)
    cuts = np.linspace(0, count, 2 + int(clock.duration / WINDOW_S)).astype(int).tolist()
    if len(cuts) == 2:
        return _solve_window(problems, pair_terms)
    knot = _finest_stride(problems) * SAMPLES_A_KNOT  # all windows share one grid
    windows = [
        slice(max(a - overlap, 0) // knot * knot, min(b + overlap, count))
        for a, b in pairwise(cuts)
    ]

    def solved(frames: slice) -> Displacements:
        parts = {body: problem.window(frames) for body, problem in problems.items()}
        with np.errstate(all="ignore"):  # a thread does not take over its caller's setting
            # Bodies that are joined elsewhere in the span may be apart in this window.
            return _solve_groups(_solve_window, parts, [term[frames] for term in pair_terms])

    changes = _unmoved(_moving(problems))
    # A window's memory grows with the square of the number of bodies.
    most_threads = max(MOST_THREADS // len(changes) ** 2, 1)
    with ThreadPoolExecutor(min(cpu_count(), most_threads)) as threads:
        for cut, frames, found in zip(cuts, windows, threads.map(solved, windows), strict=False):
            share = _fade_in(frames, cut, overlap)[:, None]
            for body, change in changes.items():
                change[frames] += share * (found[body] - change[frames])
    return changes


def _fade_in(window: slice, cut: int, overlap: int) -> Array:
    """Return a window's share of each of its frames, as it takes over from the one before."""
    frames = np.arange(window.start, window.stop)
    if cut == 0:
        return np.ones(len(frames))
    return ease(0.5 + 2 * (frames - cut) / overlap)


def _finest_stride(problems: Problems) -> int:
    return min(problem.stride for problem in _moving(problems).values())


def _on_one_spline(problems: Problems) -> Problems:
    """Give all the bodies the finest samples that any needs, and pin an end that any has pinned."""
    stride = _finest_stride(problems)
    pin_start = any(problem.pins[0] for problem in problems.values())
    pin_end = any(problem.pins[1] for problem in problems.values())
    return {
        body: replace(problem, pins=(pin_start, pin_end), shared_stride=stride)
        for body, problem in problems.items()
    }


def _solve_window(problems: Problems, pair_terms: Sequence[PairTerm]) -> Displacements:
    """Solve one group of bodies as one system, with a pass for each weight of the stiff terms."""
    everyone = _on_one_spline(problems)
    problems = _moving(everyone)
    grid = next(iter(problems.values()))
    count = len(grid.check.motion)
    if count < FEWEST_SAMPLES * grid.stride:
        return _unmoved(problems)
    spline = Spline(len(grid.model.motion), *grid.pins)
    at_frames = spline.at(np.arange(count) / grid.stride)
    terms = {body: _terms_for(problem) for body, problem in problems.items()}
    sampled = []
    for term in pair_terms:
        body, other = sorted(term.bodies, key=lambda each: everyone[each].still)
        if everyone[other].still:
            still = everyone[other].model.at_rest
            terms[body].append(AgainstStill(term[grid.samples], body, still))
        else:
            sampled.append(term[grid.samples])
    models = {body: problem.model for body, problem in problems.items()}
    coefficients: dict[int, Array] = {
        body: np.zeros((spline.size, len(problem.dofs))) for body, problem in problems.items()
    }
    for index, stiff_weight in enumerate(STIFF_WEIGHTS):
        blocks = {}
        for body, problem in problems.items():
            if problem.goals.dynamics:
                state = BodyState(models[body], spline.basis @ coefficients[body])
                change = at_frames @ coefficients[body] if index > 0 else None
                models[body] = _calibrate(problem, terms[body], state, change)
            weights = {term: _weight(term, stiff_weight) for term in terms[body]}
            blocks[body] = BodyBlock(models[body], weights, coefficients[body])
        coefficients = solve(spline, blocks, {t: _weight(t, stiff_weight) for t in sampled})
    return {body: np.asarray(at_frames @ found) for body, found in coefficients.items()}


def _terms_for(problem: Problem) -> list[BodyTerm]:
    return [
        term(problem)
        for term in term_types()
        if (problem.goals.dynamics or not term.dynamic) and term.applies(problem)
    ]


def _weight(term: SolverTerm, stiff_weight: float) -> float:
    return stiff_weight if term.stiff else 1.0


def _calibrate(
    problem: Problem, terms: Sequence[BodyTerm], state: BodyState, change: Array | None
) -> Model:
    """Return the model with the offsets that make its ground force a check's, in this state.

    `change` is the state's displacement at every frame, to which the terms are calibrated too.
    It is None before the first pass.
    """
    check, samples = problem.check, problem.samples
    if change is not None:
        check = replace(check, motion=problem.dofs.displaced(check.motion, change))
        for term in terms:
            term.calibrate(state, check.motion)
    raw, ground = state.ground, check.ground
    force, origin = ground.force[samples][NOW], ground.origin[samples][NOW]
    moment = ground.moment[samples][NOW] + cross(origin - raw.origin, force)
    return replace(state.model, force_offset=force - raw.force, moment_offset=moment - raw.moment)
