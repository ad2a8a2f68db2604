"""The catalogue in and out as a spreadsheet."""

from asyncio import to_thread
from contextlib import suppress
from functools import partial
from typing import Any, Literal

from rich.text import Text

from archive import describe
from archive.engine.records import Record
from archive.errors import ArchiveError
from archive.messages.labels import label
from archive.messages.language import _, told
from archive.store.ingest.sheets.catalog import CatalogImport
from archive.store.ingest.sheets.columns import EXTRA, IGNORE, Column
from archive.tui.dialogs.forms import fields_of, fill_in
from archive.tui.dialogs.notices import Report
from archive.tui.dialogs.pickers import Picker, among, pick_file
from archive.tui.screen import ArchiveScreen
from archive.tui.tasks import files
from archive.tui.tasks.openings import open_or_keep_closed, opening_rows
from archive.tui.widgets.text import WARNING, text
from archive.tui.work import CancelledError, app_of


class SheetOptions(Record):
    kind: Literal["set", "performer", "movement", "clip"] | None = None
    """What the rows are, if the sheet does not say."""
    encoding: str = "utf-8"
    """A CSV file's text encoding, such as gbk."""
    date_order: Literal["day-first", "month-first"] | None = None
    """For dates such as 3/4/2006, if no other settles it."""


def _meaning(meaning: str) -> Text:
    if meaning == EXTRA:
        return text(_("a field of your own"), "italic")
    if meaning in (IGNORE, ""):
        return text(_("left out") if meaning else "?", WARNING)
    return text(_(label(meaning)[0]))


def _column(column: Column) -> Text:
    return text(f"{column.key}  ", "dim") + text(f"{column.heading} → ") + _meaning(column.meaning)


def _preview(found: CatalogImport) -> Report:
    rows: list[tuple[str, Text]] = [(_("warning"), text(told(n), WARNING)) for n in found.notes]
    for change in found.changes:
        row, what, name, fields = describe.change_row(change)
        line = text(f"{told(what)} ", "dim") + text(name, "bold") + text(f"  {told(fields)}")
        rows.append((row, line))
    rows += [(title, text(terms)) for title, terms in opening_rows(found.opened, found.held)]
    title = _("Changes: {count}", count=len(found.changes))
    return Report(title, rows, _("Apply") if found.changes else "")


async def sheet_in_task(screen: ArchiveScreen) -> None:
    app = app_of(screen)
    catalog = screen.archive.catalog
    path = await pick_file(screen, _("Import a catalogue sheet"), [".csv", ".tsv", ".txt", ".xlsx"])
    mapped: dict[str, str] = {}

    def columns_for(asked: SheetOptions, mapping: dict[str, str]) -> Any:
        how = asked.model_dump(exclude={"date_order"})
        return to_thread(catalog.columns, path, **how, columns=mapping)

    async def start(typed: dict[str, Any]) -> tuple[SheetOptions, tuple[Column, ...]]:
        return SheetOptions.of(typed), await columns_for(SheetOptions.of(typed), {})

    asked, columns = await fill_in(screen, path.name, fields_of(SheetOptions), start)
    read = partial(catalog.import_file, path, **asked.model_dump())

    async def apply(loosen: bool) -> None:
        await screen.with_progress(
            _("Importing"), lambda p: read(columns=mapped, loosen=loosen, progress=p)
        )

    while True:
        choices: list[tuple[Any, Text]] = [("", text(_("Go on to the changes"), "bold"))]
        choices += [(column, _column(column)) for column in columns]
        column = await app.ask(Picker(_("Columns: pick one to change its meaning"), among(choices)))
        with suppress(CancelledError):  # back to the columns
            try:
                if column:
                    meanings = among([(each, _meaning(each)) for each in column.choices[::-1]])
                    meaning = await app.ask(Picker(column.heading or column.key, meanings))
                    columns = await columns_for(asked, mapped | {column.key: meaning})
                    mapped[column.key] = meaning
                    continue
                found = await screen.with_progress(
                    _("Importing"), lambda p: read(columns=mapped, dry_run=True, progress=p)
                )
                await app.ask(_preview(found))
                loosen = bool(found.held) and await open_or_keep_closed(screen, found.held)
                if found.changes or loosen:
                    await apply(loosen)
                return
            except ArchiveError as error:
                await app.ask(Report(path.name, [(told(error),)]))


async def sheet_out_task(screen: ArchiveScreen) -> None:
    title = _("Export the catalogue as a sheet")

    def write(path: str, **how: Any) -> list[str]:
        done = screen.archive.catalog.write(path, **how)
        left_out = _(
            "Restricted entries left out: {entries}. Performers whose personal details are left "
            "out: {performers}. They need a reason, and a login that may see them.",
            entries=done.left_out,
            performers=done.withheld,
        )
        return [left_out, *done.warnings] if done.left_out or done.withheld else [*done.warnings]

    await files.write_out(screen, title, "catalogue.xlsx", write, files.Release)
