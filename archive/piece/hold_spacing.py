"""Gives a shape the spacing of the holds that are danced in it, unless it states its own."""

import math
from collections.abc import Callable, Iterable, Iterator

from archive.piece.sections import LEAST_SPACING_M, SPACING_M, Formation, Hold, Section

Members = Callable[[Iterable[str]], tuple[str, ...]]
Place = tuple[int, int]
"""Of a formation: its section, and which of that section's it is."""


def spacings_wanted(sections: tuple[Section, ...], members: Members) -> dict[Place, float]:
    """Return the spacing for each shape that has a hold. Of several, the closest decides."""
    wanted: dict[Place, float] = {}
    for index, section in enumerate(sections):
        for hold in section.holds:
            for place, spacing in _wanted_by(hold, sections, index, members):
                wanted[place] = min(spacing, wanted.get(place, math.inf))
    return wanted


def with_spacings(sections: tuple[Section, ...], members: Members) -> tuple[Section, ...]:
    wanted, spaced = spacings_wanted(sections, members), []
    for index, section in enumerate(sections):
        formations = tuple(
            _spaced(formation, wanted.get((index, number)))
            for number, formation in enumerate(section.formations)
        )
        if formations != section.formations:
            section = section.model_copy(update={"formations": formations})
        spaced.append(section)
    return tuple(spaced)


def _spaced(formation: Formation, wanted: float | None) -> Formation:
    is_stated = formation.spaced == "as-given" or (
        formation.spaced is None and formation.spacing != SPACING_M
    )
    if wanted is None:
        spacing = formation.spacing if is_stated else SPACING_M
        return formation.model_copy(update={"spacing": spacing, "spaced": None})
    if is_stated:
        return formation
    return formation.model_copy(update={"spacing": wanted, "spaced": "for-hold"})


def _wanted_by(
    hold: Hold, sections: tuple[Section, ...], index: int, members: Members
) -> Iterator[tuple[Place, float]]:
    from archive.engine.staging.holds.spacing import spacing_for  # late, as it needs the numerics

    for name in members(hold.who):
        taken = [*_formations_back_from(sections, index, name, members)]
        for place in _shapes_danced_in(taken, index):
            own = [each for at, each in taken if at >= place]
            spacings = [spacing_for(hold.by).usual]
            if any(map(_is_in_file, own)):
                spacings.append(spacing_for(hold.by, "behind").usual)
            if own[0].facing == "partner":
                spacings.append(spacing_for(hold.by, "facing").usual)
            yield place, max(min(spacings), LEAST_SPACING_M)


def _formations_back_from(
    sections: tuple[Section, ...], index: int, name: str, members: Members
) -> Iterator[tuple[Place, Formation]]:
    """Yield a dancer's formation in this section and in each before it, the latest first."""
    for earlier in range(index, -1, -1):
        for number, formation in enumerate(sections[earlier].formations):
            if name in members(formation.who):
                yield (earlier, number), formation


def _shapes_danced_in(taken: list[tuple[Place, Formation]], index: int) -> Iterator[Place]:
    """Yield the shape that a section ends in, and the one that it starts in if they travel so.

    They travel in it when they follow a leader, or when both shapes are the same.
    """
    ends_in: Formation | None = None
    for place, formation in taken:
        if formation.marks:
            return
        if not formation.shape:
            continue
        if ends_in is None or ends_in.leader or ends_in.shape == formation.shape:
            yield place
        if place[0] < index:
            return
        ends_in = formation


def _is_in_file(formation: Formation) -> bool:
    if formation.leader or (formation.wheel and formation.facing == "onwards"):
        return True
    if formation.shape != "line" or isinstance(formation.facing, str):
        return False
    return 45 < (formation.facing - formation.turn) % 180 < 135
