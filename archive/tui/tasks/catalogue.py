"""Forms for the catalogue, and attachments."""

from asyncio import to_thread
from typing import Any

from archive.store.access.rights import cautions
from archive.store.archive import Archive
from archive.store.catalog.repository import Repository
from archive.tui.dialogs.forms import fields_of, fill_in
from archive.tui.dialogs.pickers import Picker, among, pick_file
from archive.tui.language import _
from archive.tui.screen import ArchiveScreen
from archive.tui.tasks import files
from archive.tui.widgets.text import text
from archive.tui.work import app_of

KINDS = ("performer", "set", "movement", "clip")


def _repository(archive: Archive, kind: str) -> Repository[Any, Any]:
    repo: Repository[Any, Any] = getattr(archive, f"{kind}s")
    return repo


async def known_names(screen: ArchiveScreen) -> dict[str, list[str]]:
    return await to_thread(
        lambda: {k: [*_repository(screen.archive, k).names()] for k in KINDS[:3]}
    )


async def _pick_kind(screen: ArchiveScreen, kinds: tuple[str, ...]) -> str:
    return await app_of(screen).ask(
        Picker(_("Which kind?"), among([(k, text(_(k))) for k in kinds]))
    )


async def pick_entry(screen: ArchiveScreen, kind: str, retired: bool = False) -> str:
    names = await to_thread(_repository(screen.archive, kind).names, retired, True)
    find = among([(name, text(name)) for name in names])
    return await app_of(screen).ask(Picker(_(kind), lambda typed: find(typed)[:200]))


async def edit_entry(screen: ArchiveScreen, kind: str, name: str) -> None:
    repo = _repository(screen.archive, kind)
    entry = await to_thread(repo.get, name)
    own = dict(entry) | ({"access": entry.own_access} if hasattr(entry, "own_access") else {})

    def save(typed: dict[str, Any]) -> Any:
        repo.fields.of(typed)
        changes = {key: value for key, value in typed.items() if value != own[key]}
        return to_thread(repo.update, entry, **changes)

    title = f"{_(kind)}: {entry.name}"
    saved = await fill_in(
        screen, title, fields_of(repo.fields), save, own, await known_names(screen)
    )
    app_of(screen).tell(_("Saved '{name}'.", name=saved.name))


async def new_task(screen: ArchiveScreen) -> None:
    repo = _repository(screen.archive, kind := await _pick_kind(screen, KINDS))

    def add(typed: dict[str, Any]) -> Any:
        repo.fields.of(typed)
        return to_thread(repo.add, **typed)

    fields = fields_of(repo.fields, skip=("retired",))
    saved = await fill_in(screen, _(kind), fields, add, known=await known_names(screen))
    app_of(screen).tell(_("Saved '{name}'.", name=saved.name))


async def find_task(screen: ArchiveScreen) -> None:
    kind = await _pick_kind(screen, (*KINDS, "attachment"))
    await edit_entry(screen, kind, await pick_entry(screen, kind, retired=True))


async def attachments_task(screen: ArchiveScreen) -> None:
    app, attachments = app_of(screen), screen.archive.attachments
    choices = [
        (("add", kind), text(_("Attach a file to a {kind}…", kind=_(kind)), "italic"))
        for kind in ("clip", "set", "performer")
    ]
    choices += [
        (("save", a.name), text(f"{a.name}  ").append(text(f"{a.owner}  {a.description}", "dim")))
        for a in await to_thread(attachments.list)
    ]
    way, name = await app.ask(Picker(_("Attachments"), among(choices)))
    if way == "save":

        def save(path: str, **how: Any) -> tuple[str, ...]:
            attachments.save(name, path, **how)
            return cautions(attachments.rights(name))

        await files.write_out(screen, name, name, save, files.Release)
        return
    owner = (
        screen.version.clip if name == "clip" and screen.version else await pick_entry(screen, name)
    )
    path = await pick_file(screen, _("Attach to {name}", name=owner))
    added = await screen.with_progress(
        _("Attachments"), lambda progress: attachments.add(path, **{name: owner})
    )
    await edit_entry(screen, "attachment", added.name)
