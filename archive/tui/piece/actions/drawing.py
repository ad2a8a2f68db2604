"""Drawing on the stage: a path for steps to follow, or points to pass on the way to a mark."""

from archive.errors import ArchiveError
from archive.piece.sections import Section
from archive.tui.piece.screen import PieceScreen
from archive.tui.widgets.stage import Point


def toggle(screen: PieceScreen) -> None:
    cursor, stage = screen.cursor, screen.stage
    if not stage.drawing:
        marks = cursor.marks
        if not cursor.is_on_steps:
            marks.passing(marks.points)  # it refuses if they have nowhere to go
        stage.put_cursor(*(_points(screen) or [marks.own[:, 0, :2].mean(0)])[-1])
    stage.drawing = not stage.drawing
    screen.show_mode()


def _points(screen: PieceScreen) -> tuple[Point, ...]:
    cursor = screen.cursor
    if not cursor.is_on_steps:
        return cursor.marks.points
    return cursor.parts[cursor.lead].path if cursor.lead in cursor.parts else ()


def _save_points(screen: PieceScreen, points: tuple[Point, ...]) -> None:
    cursor, plan = screen.cursor, screen.plan
    if not cursor.is_on_steps:
        screen.save(cursor.marks.passing(points))
        return
    if not plan.sections:
        plan = plan.changed(sections=[Section(counts=None)])
    screen.save(plan.with_part(cursor.index, [cursor.lead], path=points))


def add_point(screen: PieceScreen) -> None:
    _save_points(screen, (*_points(screen), screen.stage.cursor))


def drop_point(screen: PieceScreen) -> None:
    _save_points(screen, _points(screen)[:-1])


def next_dancer(screen: PieceScreen) -> None:
    cast = screen.plan.cast
    screen.choose((cast[(screen.cursor.lead_place + 1) % len(cast)],))
    start = screen.cursor.marks.routes[screen.cursor.lead_place, 0, :2]
    screen.stage.put_cursor(*(_points(screen) or [start])[-1])


def _check_first_section(screen: PieceScreen) -> None:
    if screen.cursor.index > 0:
        raise ArchiveError(
            "not-the-start", "They start this section where the one before leaves them."
        )


def place(screen: PieceScreen) -> None:
    _check_first_section(screen)
    screen.save(screen.plan.with_dancer(screen.cursor.lead_place, position=screen.stage.cursor))


def turn(screen: PieceScreen, degrees: float) -> None:
    _check_first_section(screen)
    lead = screen.cursor.lead_place
    facing = (screen.plan.dancers[lead].facing + degrees + 180) % 360 - 180
    screen.save(screen.plan.with_dancer(lead, facing=facing))
