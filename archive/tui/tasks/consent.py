"""Who has agreed to what."""

from asyncio import to_thread

from rich.text import Text

from archive.errors import ArchiveError
from archive.messages.language import _
from archive.store.catalog.entry.entries import ConsentFields
from archive.store.preservation.consent import Standing
from archive.tui.dialogs.pickers import Picker, among
from archive.tui.screen import ArchiveScreen
from archive.tui.tasks.catalogue import edit_entry
from archive.tui.widgets.text import WARNING, consent_words, text
from archive.tui.work import app_of

FIELDS = (*ConsentFields.model_fields, "consent_scope", "consent_date", "consent_evidence")


def _line(each: Standing) -> Text:
    answers = [f"✓ {_(use)}" for use in each.agrees_to] + [f"✗ {_(use)}" for use in each.refuses]
    line = text(f"{each.name}  ") + text(consent_words(each.states), WARNING)
    return line + text("  ".join([*answers, each.until or ""]), "dim")


async def consent_task(screen: ArchiveScreen) -> None:
    """List the performers, those who need attention first, and record one after another."""
    while True:
        found = await to_thread(screen.archive.consent.list)
        if not found:
            raise ArchiveError("no-performers", "There is no performer yet.")
        choices = [(each.name, _line(each)) for each in sorted(found, key=lambda s: not s.states)]
        name = await app_of(screen).ask(
            Picker(_("Consent: who has agreed to what"), among(choices))
        )
        await edit_entry(screen, "performer", name, only=FIELDS)
