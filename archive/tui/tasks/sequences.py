"""Choosing a sequence to arrange, and a clip to use."""

from asyncio import to_thread
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Annotated, Any

from pydantic import Field
from rich.text import Text

from archive.engine.operations.options.steps import Manner, Tempo
from archive.engine.records import Record
from archive.errors import InvalidError, NotFoundError
from archive.exports.counts import EIGHT
from archive.messages.language import _
from archive.piece.fields import MOST_DANCERS, Size
from archive.piece.sections import SPACING_M, Section
from archive.piece.sequence import Sequence
from archive.store.archive import Archive
from archive.store.graph.versions import Version, joint_ref
from archive.tui.dialogs.forms import fields_of, fill_in
from archive.tui.dialogs.movements import MovementPicker
from archive.tui.dialogs.pickers import Choices, Picker, among, pick_file
from archive.tui.screen import ArchiveScreen
from archive.tui.widgets.text import text, version_text
from archive.tui.work import app_of

SHOWN = 100
USUAL_TEMPO, USUAL_CAST = 96.0, 6


class NewPiece(Record):
    dancers: Annotated[int, Field(ge=1, le=MOST_DANCERS)] = USUAL_CAST
    """How many dancers there are. They start in a line."""
    tempo: Tempo = USUAL_TEMPO
    """Counts a minute."""
    stage: Size = (10, 8)
    """The stage's width and depth in metres, as 10,8."""


def arrival(
    screen: ArchiveScreen, plan: Sequence, section: int, who: tuple[str, ...]
) -> Callable[[Version], Text | None]:
    """Return a remark for the picker, on whether a movement would reach a section's marks."""

    @cache
    def remark(id: str) -> Text | None:
        arrives = screen.archive.sequences.would_arrive(plan, section, id, who)
        if arrives is None:
            return None
        return text(_("arrives"), "green") if arrives else text(_("falls short"), "dim")

    return lambda version: remark(version.id.hex)


async def pick_movement(
    screen: ArchiveScreen,
    title: str,
    none: str = "",
    remark: Callable[[Version], Text | None] | None = None,
) -> Version | None:
    """Ask for a version. Any query will do, and NAME@ lists a clip's versions.

    `none` offers to take no version.
    """
    clips = screen.archive.clips
    others: Choices[Version | str] = [(none, text(none, "italic"))] if none else []

    def find(typed: str) -> Choices[Version | str]:
        name, at, number = typed.strip().partition("@")
        if at:
            whole = (v for v in clips.versions(name) if v.dancer <= 1)
            found = [v for v in whole if str(v.number).startswith(number)]
        else:
            found = [listing.latest for listing in clips.search(typed, SHOWN) if listing.latest]
            found.sort(key=lambda version: version.clip.casefold() != name.casefold())
        versions = [(v, version_text(v, f"{v.duration:.1f} s")) for v in found if not v.withdrawn]
        return [*versions, *among(others)(typed)] if name else [*others, *versions]

    hint = _("Type to search, or NAME@ for earlier versions")
    picker = MovementPicker(title, find, hint)
    picker.remark = remark
    chosen = await app_of(screen).ask(picker)
    return None if isinstance(chosen, str) else chosen


async def pick_version(screen: ArchiveScreen, title: str) -> Version:
    version = await pick_movement(screen, title)
    assert version
    return version


def section_of(
    plan: Sequence, version: Version | None, who: tuple[str, ...] = (), alone: bool = False
) -> Section:
    """Make a section of as many eights as come nearest to the movement's own length.

    In a piece with no tempo, it lasts as long as the movement does. A dancer stands for the
    whole ensemble, unless they are meant `alone`.
    """
    ref = version and (version.ref if alone else version.whole_ref)
    if not plan.tempo:
        parts = [{"steps": [ref], "who": who}] if version else []
        return Section.of({"counts": None, "parts": parts})
    if version is None:
        return Section()
    eights = max(round(version.duration * plan.tempo / 60 / EIGHT), 1)
    return Section.of({"counts": eights * EIGHT, "parts": [{"ref": ref, "who": who}]})


def check_sources(archive: Archive, values: Mapping[str, Any]) -> dict[str, str]:
    """Pin the versions that a form names, and refuse times that lie outside the clip."""
    found = {k: archive.versions.get(values[k]) for k in ("ref", "arms", "body") if values.get(k)}
    if version := found.get("ref"):
        times = Manner.of({key: values.get(key) for key in ("from_", "to")})
        for key, time in (("from_", times.from_), ("to", times.to)):
            unit = version.frame_time if time and time.endswith("f") else 1
            if time and float(time[:-1]) * unit > version.duration + version.frame_time:
                raise InvalidError(
                    "time-outside-clip",
                    "{time} is outside the clip, which lasts {seconds:.2f} s.",
                    time=time,
                    seconds=version.duration,
                ).on_field(key)
    return {key: joint_ref(archive.versions.named(values[key])) for key in found}


async def _start_piece(screen: ArchiveScreen, name: str) -> Sequence:
    async def submit(typed: dict[str, Any]) -> Sequence:
        new = NewPiece.of(typed)
        apart = min(SPACING_M, new.stage[0] / new.dancers)
        dancers = [
            {"name": str(n + 1), "position": (round((n - (new.dancers - 1) / 2) * apart, 3), 0)}
            for n in range(new.dancers)
        ]
        fields = dict(new) | {"dancers": dancers, "sections": [{}]}
        return await to_thread(screen.archive.sequences.add, name, **fields)

    return await fill_in(screen, _("A new piece"), fields_of(NewPiece), submit)


async def current_sequence(screen: ArchiveScreen) -> Sequence:
    """Return the sequence that is being arranged, after asking which if need be."""
    if name := app_of(screen).sequence_name:
        with suppress(NotFoundError):
            return await to_thread(screen.archive.sequences.get, name)
    return await choose_sequence(screen)


async def choose_sequence(screen: ArchiveScreen) -> Sequence:
    app, sequences = app_of(screen), screen.archive.sequences
    names = [sequence.name for sequence in await to_thread(sequences.list)]
    known = among([(("open", name), text(name)) for name in names])

    def find(typed: str) -> Choices[tuple[str, str]]:
        ways = {"file": _("Read a TOML file…")}
        if (name := typed.strip()) and name not in names:
            ways = {
                "piece": _("Start '{name}' as a piece in sections…", name=name),
                "empty": _("Start '{name}' with steps for each dancer", name=name),
                "set": _("Start '{name}' from a set's traditional order…", name=name),
            }
        return [
            *known(name),
            *(((way, name), text(words, "italic")) for way, words in ways.items()),
        ]

    way, name = await app.ask(Picker(_("Which sequence?"), find, _("Pick one, or type a new name")))
    if way == "file":
        plan = await to_thread(
            sequences.read_file, await pick_file(screen, _("Read a TOML file…"), [".toml"])
        )
    elif way == "piece":
        plan = await _start_piece(screen, name)
    elif way == "set":
        sets = [(s.name, text(s.name)) for s in await to_thread(screen.archive.sets.list)]
        plan = await to_thread(
            sequences.add_from_set, name, await app.ask(Picker(_("Sets"), among(sets)))
        )
    else:
        plan = await to_thread(sequences.add if way == "empty" else sequences.get, name)
    app.sequence_name = plan.name
    return plan
