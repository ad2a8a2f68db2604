"""`clip`, `performer`, `set` and `movement`, each with add, list, show and edit."""

from collections.abc import Callable, Sequence
from typing import Any

import click

from archive import formatting
from archive.cli.call import Call, argument, command, flag, option
from archive.cli.options import given, options_for
from archive.store.archive import Archive
from archive.store.catalog.clips import Clips
from archive.store.catalog.dance_sets import DanceSets
from archive.store.catalog.entries import Movement
from archive.store.catalog.movements import Movements
from archive.store.catalog.performers import Performers
from archive.store.catalog.repository import Repository

NAME = argument("name")
NESTED = "dancers", "groups", "sections"  # a sequence's fields that have commands of their own
RETIRED = flag("--retired", "List the retired ones too.")


def say_closed(call: Call, archive: Archive, kind: str) -> int:
    if count := archive.consent.closed().get(kind, 0):
        call.say(
            f"Closed to your login, and not listed: {count} of the archive's {kind}s.", dim=True
        )
    return count


def shown_fields(entry: Any, *but: str) -> dict[str, Any]:
    fields: dict[str, Any] = entry.model_dump(exclude={"name", "revision", *NESTED, *but})
    if fields.get("own_access") == fields.get("access"):
        fields.pop("own_access", None)
    return fields


def group_for(
    kind: type[Repository[Any, Any]],
    repo: Callable[[Archive], Repository[Any, Any]],
    columns: Sequence[str],
    more: Callable[[Call, Archive, Any], dict[str, Any]] = lambda call, archive, entry: {},
) -> click.Group:
    group, word = click.Group(kind.kind), kind.kind
    fields = options_for(kind.fields, skip=("name", *NESTED))

    @command("add", NAME, *(o for o in fields if o.name != "retired"), group=group)
    def add(call: Call, **values: Any) -> None:
        """Add one."""
        entry = repo(call.open()).add(**given(kind.fields, values))
        call.say(f"Added the {word} '{entry.name}'.")
        call.answer(**{word: entry})

    @command("list", RETIRED, group=group)
    def list_all(call: Call, retired: bool) -> None:
        """List them all."""
        entries = repo(archive := call.open()).list(retired)
        rows = [[formatting.inline(getattr(entry, c) or "") for c in columns] for entry in entries]
        call.rows(rows, header=[column.replace("_", " ") for column in columns])
        call.answer(**{f"{word}s": entries}, closed=say_closed(call, archive, word))

    @command("show", NAME, group=group)
    def show(call: Call, name: str) -> None:
        """Describe one."""
        archive = call.open()
        entry = repo(archive).get(name)
        call.say(entry.name, bold=True)
        call.details(shown_fields(entry))
        if kind is Performers and not archive.consent.sees_personal_details():
            call.say("Personal details are for archivists alone.", dim=True)
        call.answer(**{word: entry}, **more(call, archive, entry))

    rename = option("--name", help="A new name. No lineage or sequence breaks.")

    @command("edit", argument("current", metavar="NAME"), rename, *fields, group=group)
    def edit(call: Call, current: str, **values: Any) -> None:
        """Change, rename or retire one. An empty value clears a field."""
        entries, changes = repo(call.open()), given(kind.fields, values)
        old, entry = entries.get(current), entries.update(current, **changes)
        call.say(f"Saved the {word} '{entry.name}'.")
        for field in sorted(kind.fields.model_fields.keys() - changes.keys()):
            if (now := getattr(entry, field)) != (was := getattr(old, field)):
                call.say(f"With that, its {field} went from {was or 'none'} to {now or 'none'}.")
        if "access" in changes and entry.access != entry.own_access:
            call.say(f"It is {entry.access} all the same, by a date or by another entry's terms.")
        call.answer(**{word: entry})

    return group


def _say_movements(call: Call, movements: Sequence[Movement]) -> None:
    rows = [
        (m.set, m.position, m.group, m.name, m.reference or "no capture yet") for m in movements
    ]
    call.rows(rows, header=("set", "no.", "group", "movement", "reference"))


def _movements_of(call: Call, archive: Archive, dance: Any) -> dict[str, Any]:
    movements = archive.movements.list(set=dance.name)
    captured = sum(movement.reference is not None for movement in movements)
    call.say(f"{captured} of its {len(movements)} listed movements have a capture.", bold=True)
    if movements:
        _say_movements(call, movements)
    return {"movements": movements}


clip_command = group_for(
    Clips, lambda a: a.clips, ("name", "set", "movement", "performer", "access")
)
performer_command = group_for(
    Performers, lambda a: a.performers, ("name", "name_zh", "height_m", "mass_kg", "access")
)
set_command = group_for(
    DanceSets, lambda a: a.sets, ("name", "name_zh", "region", "access"), _movements_of
)
movement_command = group_for(Movements, lambda a: a.movements, ())


@command(
    "list",
    option("--set", "dance", help="Only those of this set."),
    RETIRED,
    group=movement_command,
)
def list_movements(call: Call, dance: str | None, retired: bool) -> None:
    """List them in the order of their dance."""
    movements = call.open().movements.list(retired, set=dance)
    _say_movements(call, movements)
    call.answer(movements=movements)
