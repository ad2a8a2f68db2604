"""One dancer's pages: for each passage a small plan, beside its cues in words."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from archive.render.bundle import Bundle
from archive.render.cue_sheet import phrases
from archive.render.cue_sheet.calls import calls_in
from archive.render.cue_sheet.floor_plan import Floor, FloorPlan, floor_for
from archive.render.cue_sheet.passages import Dancer, Passage
from archive.render.cue_sheet.sheet import (
    A4_IN,
    GREY,
    LEFT,
    RIGHT,
    WIDTH,
    Block,
    Heading,
    Page,
    Sheet,
    cut,
    leading,
    paged,
    wrapped,
)
from archive.render.key_poses import draw_strip

PLAN_IN = (2.2, 1.5)
WHEN_X, WHAT_X = LEFT + 2.35, LEFT + 4.05
SIZE, GAP_IN = 9.5, 0.035
MOST_LINES = 24  # beside one plan
POSES, STRIP_IN = 7, 1.3
KEY = (
    "You travel from the ring to the disc, whose point shows your facing. A square is 1 m unless "
    "it says otherwise."
)
ON_A_STAGE = (
    "Grey dots are the others' marks. Left and right are yours as you face the audience, and "
    "metres are from centre stage."
)
NO_STAGE = "The front, left and right are yours as you stand at the start."
EDITED = (
    "This dancer's clip was edited after the render, so these cues are read from the motion alone."
)
Row = tuple[str, list[str]]


def dancer_pages(bundle: Bundle, cast: Sequence[Dancer], dancer: Dancer) -> list[Page]:
    own, facts = dancer.performance, phrases.facts(bundle)
    title = f"Dancer {own.name}" if bundle.stage else own.ref
    facts.append(f"lasts {phrases.clock(own.motion.duration)}")
    facts += [f"{dancer.tag} on the plans"] * (dancer.tag not in ("", own.name))
    small_print = f"{own.ref}, {own.id}. {bundle.terms}"
    heading = Heading(title, "  ·  ".join(facts), small_print, dancer.colour)
    together = cast if bundle.stage else [dancer]
    floor = floor_for((p.route for each in together for p in each.passages), bundle.stage)
    others = [each for each in together if each is not dancer]
    return paged(heading, [_opening(bundle, dancer), *_passages(dancer, others, floor)])


def _opening(bundle: Bundle, dancer: Dancer) -> Block:
    said = [KEY, ON_A_STAGE if bundle.stage else NO_STAGE]
    said += [EDITED] * bool(bundle.stage and not dancer.performance.directions)
    key = wrapped(" ".join(said), WIDTH, 8)

    def draw(sheet: Sheet, top: float) -> None:
        across, down = A4_IN
        box = LEFT / across, 1 - (top + STRIP_IN) / down, WIDTH / across, STRIP_IN / down
        draw_strip(sheet.figure, box, dancer.performance, POSES, 0 if bundle.stage else None)
        sheet.lines(LEFT, top + STRIP_IN + 0.05, key, 8, color=GREY)

    return Block(STRIP_IN + len(key) * leading(8) + 0.13, draw)


def _passages(dancer: Dancer, others: Sequence[Dancer], floor: Floor) -> Iterator[Block]:
    for passage in dancer.passages:
        parts: list[list[Row]] = [[]]
        for when, what in calls_in(dancer, passage):
            lines = wrapped(what, RIGHT - WHAT_X, SIZE)
            if parts[-1] and sum(len(each) for _, each in parts[-1]) + len(lines) > MOST_LINES:
                parts.append([])
            parts[-1].append((when, lines))
        for rows in parts:
            text = 0.55 + sum(len(lines) * leading(SIZE) + GAP_IN for _, lines in rows)
            height = max(min(floor.height_at(PLAN_IN[0]), PLAN_IN[1]) + 0.3, text + 0.05)
            yield Block(height, partial(_draw, dancer, passage, others, floor, rows))


def _draw(
    dancer: Dancer,
    passage: Passage,
    others: Sequence[Dancer],
    floor: Floor,
    rows: Sequence[Row],
    sheet: Sheet,
    top: float,
) -> None:
    sheet.rule(top)
    plan = FloorPlan(sheet, floor, (LEFT, top + 0.21, *PLAN_IN))
    plan.draw_floor(6.5)
    if others:
        marks = np.array([each.place_at(passage.to_s) for each in others])
        plan.draw_others(marks, min(0.035, 0.3 * plan.scale))
    plan.draw_route(dancer, passage.route, 0.075)
    plan.draw_mark(dancer, passage.route[-1], 0.075)

    title = phrases.numbered(passage.number, passage.title)
    sheet.write(WHEN_X, top + 0.17, cut(title, RIGHT - WHEN_X, 12, True), 12, True)
    span = phrases.span(passage.from_s, passage.to_s, dancer.bundle.tempo)
    sheet.write(WHEN_X, top + 0.37, span, 8, color=GREY)
    top += 0.5
    for when, lines in rows:
        sheet.write(WHEN_X, top + leading(SIZE) / 2, when, 8, True)
        sheet.lines(WHAT_X, top, lines, SIZE)
        top += len(lines) * leading(SIZE) + GAP_IN
