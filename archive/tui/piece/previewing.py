"""Makes a piece's preview behind the keys, and gives it to the player."""

import asyncio
from asyncio import to_thread
from collections.abc import Callable

from archive.messages.language import _
from archive.piece.sequence import Sequence
from archive.store.access.viewing import ViewingReasonNeededError
from archive.store.editing.sequences import Sequences
from archive.store.editing.staging.rehearsal import Preview
from archive.tui.widgets.player import Player
from archive.tui.widgets.show import show_of
from archive.tui.widgets.subjects import Previewed
from archive.tui.widgets.text import origin_text, text
from archive.tui.work import to_daemon_thread

PAUSE_S = 0.12  # before a preview, so that a run of keys starts one and not many


async def play_preview(
    sequences: Sequences,
    plan: Sequence,
    known: Preview | None,
    lead: int,
    player: Player,
    is_wanted: Callable[[], bool],
    on_preview: Callable[[Preview], None],
    on_playing: Callable[[], None],
) -> None:
    """Make the preview unless it is `known`, and play it. It stops once it is no longer wanted."""
    await asyncio.sleep(PAUSE_S)
    if not is_wanted():
        return
    try:
        preview = known or await to_daemon_thread(lambda: sequences.preview(plan))
    except ViewingReasonNeededError:
        player.border_title = _("Restricted: press Y to say why you watch it")
        player.play(None)
        raise
    if not is_wanted():
        return
    on_preview(preview)
    title = _("Preview")
    # Those whose hold is refused still dance, so all of that piece can be watched.
    missing = {part.dancer for part in preview.parts if not part.figure}
    stopping = (c for c in preview.cautions if c.refused and missing.intersection(c.dancers))
    refused = [c.section for c in stopping if c.section is not None]
    if first := min(refused, default=0):  # what comes before it can still be watched
        title = _("Preview up to section {number}, which is refused", number=first + 1)
        shorter = plan.changed(sections=plan.sections[:first])
        preview = await to_daemon_thread(lambda: sequences.preview(shorter))
        if not is_wanted():
            return
    figures = [part.figure for part in preview.parts if part.figure]
    own = preview.parts[lead].figure
    followed = figures.index(own) if own else 0
    origin = origin_text(figures[followed].origin) if figures else ""
    player.border_title = text(f"{title}  ") + origin
    subject = Previewed(shorter if first else plan, preview, is_whole=not first)
    for checked in (False, True):  # the figures play before their physics is known
        show = (
            await to_thread(show_of, figures, followed, plan.stage, checked, subject)
            if figures
            else None
        )
        if not is_wanted():
            return
        player.play(show, from_start=False)
        on_playing()
