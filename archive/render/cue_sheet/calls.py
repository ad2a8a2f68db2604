"""What one dancer is told in one passage, and when."""

import math
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.props import ON_STAGE, holders
from archive.engine.kinematics.vectors import Array
from archive.render import words
from archive.render.counts import EARLY_S, count_at
from archive.render.cue_sheet import phrases
from archive.render.cue_sheet.passages import Dancer, Passage
from archive.render.directions import Direction

SHORTEST_REST_S = 0.5  # a shorter one is lost in the seam, unless it was asked for
SHORTEST_GRIP_S = 0.3  # a shorter one is a prop on its way from one holder to the next


class Call(NamedTuple):
    seconds: float
    text: str


def calls_in(dancer: Dancer, passage: Passage) -> list[tuple[str, str]]:
    """When and what, in order. A moment is named once, for all that happens on it."""
    tempo = dancer.bundle.tempo
    calls = [*_dancing(dancer, passage), *_handling(dancer, passage)]
    calls.sort(key=lambda call: call.seconds)
    rows = [
        (when * (not index), call.text)
        for when, own in groupby(calls, lambda call: phrases.moment(call.seconds, tempo))
        for index, call in enumerate(own)
    ]
    if passage is dancer.passages[0] and dancer.bundle.stage:
        rows.insert(0, ("to begin", f"Stand {_stance(dancer, dancer.place_at(0))}."))
    return [*rows, ("by the end", _arrival(dancer, passage))]


def movement_words(direction: Direction) -> str:
    said = [
        direction.movement,
        direction.mirror and "mirrored",
        direction.arms and f"with the arms of {direction.arms}",
    ]
    return ", ".join(each for each in said if each)


def _dancing(dancer: Dancer, passage: Passage) -> Iterator[Call]:
    own, tempo = passage.direction, dancer.bundle.tempo
    start, stop = own.from_s + own.wait_s, own.to_s - own.hold_s
    if not own.movement:
        yield Call(start, f"Rest for {phrases.length(own.to_s - start, tempo)}.")
        return
    if passage.from_s > start + EARLY_S:
        start = passage.from_s
        yield Call(start, f"Go on with {own.movement}.")
    else:
        if own.wait_s or (passage.number == 1 and start > 2 * EARLY_S):
            yield Call(passage.from_s, f"Wait for {phrases.length(start - passage.from_s, tempo)}.")
        times = {1: "", 2: ", twice"}.get(own.times, f", {own.times} times")
        often = ", over and over" if own.repeats else times
        yield Call(start, f"Dance {movement_words(own)}{often}.")
    if own.canon:
        rank, lag = own.canon.index(dancer.performance.name), phrases.length(own.lag_s, tempo)
        if rank:
            yield Call(start, f"In canon: start {lag} after dancer {own.canon[rank - 1]}.")
        else:
            yield Call(start, f"In canon: you lead, and dancer {own.canon[1]} starts {lag} later.")
    if way := phrases.travel(passage.route, own):
        yield Call(start, f"Travel {way}.")
    elif turn := phrases.turn(passage.route):
        yield Call(start, f"Make {turn}, on the spot.")
    if own.hold_s > SHORTEST_REST_S * (not own.freezes) and passage.from_s <= stop < passage.to_s:
        hold = "Hold the last pose" if own.freezes else "Come to rest, and stay"
        yield Call(stop, f"{hold} for {phrases.length(own.hold_s, tempo)}.")


def _stance(dancer: Dancer, mark: Array, direction: Direction | None = None) -> str:
    stage = dancer.bundle.stage
    said = phrases.place(mark, stage), phrases.facing(mark[2], stage, direction)
    return ", ".join(each for each in said if each)


def _arrival(dancer: Dancer, passage: Passage) -> str:
    own, mark = passage.direction, passage.route[-1]
    if not passage.metres:
        facing = phrases.facing(mark[2], dancer.bundle.stage, own)
        return f"Be on the same spot{f', {facing}' * bool(facing)}."
    shape = f", in {words.shapes()[own.shape]}" if own.shape else ""
    return f"Be {_stance(dancer, mark, own)}{shape}."


def _handling(dancer: Dancer, passage: Passage) -> Iterator[Call]:
    """Props are read from the motion, so that one which an edit gave is among them."""
    motion, tempo = dancer.performance.motion, dancer.bundle.tempo
    stop = math.inf if passage is dancer.passages[-1] else passage.to_s - EARLY_S
    for prop in motion.props:
        carried, changes, before = None, list[Call](), None
        for seconds, now in _grips(motion, prop):
            at = (count_at(seconds, tempo).number - 1) * 60 / tempo if tempo else seconds
            if seconds < passage.from_s - EARLY_S:
                carried = now
            elif seconds < stop and (text := _change(prop.name, before, now)):
                changes.append(Call(max(at, passage.from_s), text))
            before = now
        if carried not in (None, "", ON_STAGE) and not changes:
            yield Call(passage.from_s, f"Keep the {prop.name} {_held(str(carried))}.")
        yield from changes


def _held(grip: str) -> str:
    return f"{'in' if 'hand' in grip else 'on'} {grip}"


def _change(name: str, before: str | None, now: str) -> str:
    if now not in ("", ON_STAGE):
        verb = {None: "Start with", ON_STAGE: "Pick up", "": "Take"}.get(before)
        return f"{verb} the {name} {_held(now)}." if verb else f"Pass the {name} to {now}."
    if before in (None, "", ON_STAGE):
        return f"The {name} is on the floor." * bool(now)
    return f"Put the {name} down." if now else f"Go on without the {name}."


def _grips(motion: Motion, prop: Prop) -> Iterator[tuple[float, str]]:
    """From when on what holds it, in words. That may be the stage, or nothing."""
    if not (held := holders(motion, prop)):
        return
    weights = np.column_stack([weight for weight, _ in held.values()])
    holding = (weights > 0.6 * weights.max(1, keepdims=True)) & (weights.sum(1) > 0.5)[:, None]
    edges = [0, *(np.flatnonzero(np.diff(holding, axis=0).any(1)) + 1).tolist(), len(motion)]
    before = None
    for first, stop in pairwise(edges):
        roles = {role for role, holds in zip(held, holding[first], strict=True) if holds}
        if roles == {"left-hand", "right-hand"}:
            now = "both hands"
        elif ON_STAGE in roles:
            now = ON_STAGE
        else:
            now = " and ".join(f"your {role.replace('-', ' ')}" for role in sorted(roles))
        passing = (
            first > 0 and stop < len(motion) and stop - first < motion.frames_in(SHORTEST_GRIP_S)
        )
        if now != before and not passing:
            yield first * motion.frame_time, (before := now)
