"""Saying who holds on to whom."""

from typing import Any

from archive.engine.staging import neighbours
from archive.errors import ArchiveError
from archive.messages.language import _
from archive.piece.holding import spacing_advised
from archive.piece.sections import Hold
from archive.piece.sequence import Sequence
from archive.piece.words import who_words
from archive.tui.dialogs.pickers import pick_by_number
from archive.tui.piece.marks import START
from archive.tui.piece.screen import PieceScreen


def _own_hold(screen: PieceScreen) -> Hold | None:
    """Return the hold that just the chosen dancers have."""
    plan, chosen = screen.plan, set(screen.plan.members(screen.cursor.chosen))
    return next((h for h in screen.section.holds if set(plan.members(h.who)) == chosen), None)


def _stand_in_rings(screen: PieceScreen) -> bool:
    """Whether the lines that a hold would make of the chosen dancers are all round."""
    cursor = screen.cursor
    if len(screen.plan.members(cursor.chosen)) < 3:
        return False
    trial = cursor.moved(
        plan=screen.plan.with_hold(cursor.index, cursor.named, by="hands", ring=True)
    )
    marks, hold = trial.marks, trial.section.holds[-1]
    own = (line for each, line in marks.joining.lines if each == hold)
    return all(neighbours.is_ring(marks.routes[[*line.rows], -1, :2]) for line in own)


def _facing_inwards(screen: PieceScreen) -> Sequence:
    """Turn a circle that still faces the audience to its centre, so that all stand side by side."""
    marks = screen.cursor.marks
    if [(each.shape, each.facing) for each in marks.formations] == [("circle", 0)]:
        return marks.facing("centre")
    return screen.plan


async def hold(screen: PieceScreen) -> None:
    """Ask for a hold. A new one closes if the dancers stand in a ring."""
    cursor, now = screen.cursor, _own_hold(screen)
    is_ring = now.ring if now and now.by != "both-hands" else _stand_in_rings(screen)
    choices: list[tuple[str, dict[str, Any]]] = [
        (_("hands"), {"by": "hands", "height": "low", "ring": is_ring}),
        (_("hands, held high"), {"by": "hands", "height": "high", "ring": is_ring}),
        (_("both hands, face to face"), {"by": "both-hands", "height": "low"}),
        (_("both hands, held high"), {"by": "both-hands", "height": "high"}),
        (_("elbows"), {"by": "elbows", "height": "low", "ring": is_ring}),
        (_("shoulders"), {"by": "shoulders", "height": "low", "ring": is_ring}),
        (_("waists"), {"by": "waist", "height": "low", "ring": is_ring}),
    ]
    chosen = set(screen.plan.members(cursor.chosen))
    if any(chosen.intersection(screen.plan.members(each.who)) for each in screen.section.holds):
        choices.append((_("no hold: they let go"), {}))
    if now and now.by != "both-hands":
        choices.append(
            (_("open the ring") if now.ring else _("close the ring"), {"ring": not now.ring})
        )
    title = f"{_('Hold each other')} · {who_words(screen.plan, cursor.chosen)}"
    place = await pick_by_number(screen, title, [said for said, _changes in choices])
    if changes := choices[place][1]:
        plan = _facing_inwards(screen) if changes.get("ring") and not now else screen.plan
        screen.save(plan.with_hold(cursor.index, cursor.named, **changes))
    else:
        screen.save(screen.plan.without_hold(cursor.index, cursor.named))


def close_up(screen: PieceScreen) -> None:
    """Take the spacings that this section's refusals name, or else those of the first that has any.

    With no refusal, the chosen dancers take the usual one for their hold.
    """
    plan, cursor = screen.plan, screen.cursor
    refused = [each for each in screen.cautions if spacing_advised(each.text)]
    here = [each for each in refused if each.section == cursor.index]
    for each in here or refused[:1]:
        plan = plan.closed_up(each.section or 0, each.dancers, spacing_advised(each.text))
    if not refused and cursor.index == START:
        raise ArchiveError("at-the-start", "These are the starting places. Go to a section first.")
    if not refused:
        plan = plan.closed_up(cursor.index, cursor.named)
    screen.save(plan)
