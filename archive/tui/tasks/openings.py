"""Shows what a change would open, and asks before it does."""

from collections.abc import Sequence

from archive import describe
from archive.messages.language import _, told
from archive.store.catalog.entry.loosening import Opening, WithOpenings
from archive.tui.dialogs.notices import Report
from archive.tui.dialogs.pickers import Picker, among
from archive.tui.screen import ArchiveScreen
from archive.tui.widgets.text import text
from archive.tui.work import app_of


def opening_rows(opened: Sequence[Opening], held: Sequence[Opening]) -> list[tuple[str, str]]:
    rows = describe.opening_rows(opened, held)
    return [(title, f"{told(entry)}  {told(terms)}") for title, entry, terms in rows]


async def open_or_keep_closed(screen: ArchiveScreen, openings: Sequence[Opening]) -> bool:
    """List these entries, and return whether the user lets them open."""
    app = app_of(screen)
    await app.ask(Report(_("These would open"), opening_rows(openings, ()), _("Choose…")))
    choices = [("keep", text(_("Keep them closed"))), ("open", text(_("Open them")))]
    return await app.ask(Picker(_("These would open"), among(choices))) == "open"


async def ask_before_opening(screen: ArchiveScreen, found: WithOpenings) -> bool:
    """Show what a dry run would open, and return whether the user lets side effects open too."""
    if found.opened[1:]:  # more than the entry whose own form this is
        rows = opening_rows(found.opened, ())
        await app_of(screen).ask(Report(_("Open all these?"), rows, _("Open them")))
    return bool(found.held) and await open_or_keep_closed(screen, found.held)
