"""A performer's mass models."""

from asyncio import to_thread
from typing import Any

from archive import formatting
from archive.messages import Term
from archive.messages.language import _, told
from archive.store.catalog.entry.entries import PerformerFields
from archive.tui.dialogs.forms import fields_of, fill_in
from archive.tui.dialogs.notices import Report
from archive.tui.dialogs.pickers import Picker, among, pick_file
from archive.tui.screen import ArchiveScreen
from archive.tui.tasks.catalogue import pick_entry
from archive.tui.tasks.sheets import SheetOptions
from archive.tui.widgets.text import text
from archive.tui.work import app_of


async def masses_task(screen: ArchiveScreen) -> None:
    app = app_of(screen)
    masses = screen.archive.masses
    who = await pick_entry(screen, "performer")
    ways = {
        "show": _("Show the model in use"),
        "de-leva": _("Add one from de Leva's tables"),
        "thesis": _("Add one from the thesis's table"),
        "table": _("Add one from your own table…"),
        "check": _("Test the model against the captures"),
        "fit": _("Fit the masses to the captures"),
    }
    way = await app.ask(Picker(who, among([(key, text(words)) for key, words in ways.items()])))
    if way == "check":
        found = await screen.with_progress(
            ways[way], lambda progress: masses.check(who, progress=progress)
        )
        rows = [(ref, formatting.inline(figures)) for ref, figures in found.items()]
    elif way == "fit":
        fit = await screen.with_progress(
            ways[way], lambda progress: masses.fit(who, progress=progress)
        )
        rows = [(_("stored") if fit.stored else _("not stored"), told(fit.verdict))]
        rows += [(Term(name), f"{a:.2f} → {b:.2f} kg") for name, (a, b) in fit.masses_kg.items()]
    else:
        rows = []
        if way == "table":
            table = await pick_file(screen, ways[way])

            def add(typed: dict[str, Any]) -> Any:
                return to_thread(masses.add, who, table=table, **typed)

            added = await fill_in(
                screen, table.name, fields_of(SheetOptions, only=("encoding",)), add
            )
            rows += [
                (_("warning"), _("The column '{heading}' is unknown, and left out.", heading=h))
                for h in added.ignored_columns
            ]
        elif way != "show":
            if not (await to_thread(screen.archive.performers.get, who)).mass_kg:
                body = {
                    k: f
                    for k, f in fields_of(PerformerFields).items()
                    if k in ("mass_kg", "height_m", "sex")
                }
                update = screen.archive.performers.update
                known = screen.archive.performers.get
                now = dict(await to_thread(known, who))
                await fill_in(screen, who, body, lambda typed: to_thread(update, who, **typed), now)
            await to_thread(masses.add, who, way)
        model = await to_thread(masses.get, who)
        rows += [(f"{model.mass_kg:.1f} kg", formatting.our_word(model.source))]
        rows += [
            (Term(n), f"{s['mass_kg']:5.2f} kg  {s['length_m']:.3f} m")
            for n, s in model.segments.items()
        ]
    await app.ask(Report(who, rows))
