"""A sequence's music and tempo: typed, found in the music, followed, or tapped."""

from asyncio import to_thread
from typing import Any

from archive.errors import ArchiveError
from archive.media.music.beat import tapped
from archive.messages import sentences
from archive.messages.language import _
from archive.piece.fields import SequenceFields
from archive.piece.music import (
    TEMPOS_DROPPED,
    Following,
    beats_words,
    with_settings,
    with_steady_beat,
    without_beats,
)
from archive.piece.sequence import Sequence
from archive.tui.dialogs.forms import fields_of, fill_in
from archive.tui.dialogs.pickers import pick_file
from archive.tui.dialogs.tapping import Tapping
from archive.tui.piece.screen import PieceScreen
from archive.tui.work import app_of

BEAT = ("tempo", "music_from")


async def _offer(screen: PieceScreen, title: str, tempo: float, first_s: float) -> None:
    """Put what was found into a form, where it can be overruled."""
    values = {"tempo": round(tempo, 2), "music_from": round(max(first_s, 0), 3)}
    fields = fields_of(SequenceFields, only=BEAT)

    def change(**typed: Any) -> Sequence:
        asked = screen.plan.changed(beats=(), **typed)
        return with_steady_beat(screen.plan, asked.tempo, asked.music_from)

    await screen.form(title, fields, values, change)


async def settings(screen: PieceScreen) -> None:
    fields = fields_of(SequenceFields, only=(*BEAT, "music_tempo"))
    fields |= fields_of(SequenceFields, skip=("dancers", "groups", "sections", "beats", "props"))
    values = dict(screen.plan)
    await screen.form(
        _("Sequence"), fields, values, lambda **typed: with_settings(screen.plan, **typed)
    )


async def choose(screen: PieceScreen) -> None:
    path, sequences = await pick_file(screen, _("Choose the music")), screen.archive.sequences
    await screen.saver.after(lambda plan: sequences.set_music(plan.name, path))
    await find_beat(screen)


async def find_beat(screen: PieceScreen) -> None:
    plan, sequences = screen.plan, screen.archive.sequences
    if not (music := await to_thread(sequences.music, plan)):
        raise ArchiveError("no-music", "There is no music yet. Press M to choose it.")
    beat = await screen.with_progress(_("Listening for the beat"), lambda progress: music.beat())
    title = _("Found in the music, with confidence {share:.0%}", share=beat.confidence)
    if beat.problem:
        title = _("No steady beat. Type the tempo, or press esc: ctrl+t follows it, and t taps it")
    await _offer(screen, title, beat.tempo, beat.first_s)


async def follow(screen: PieceScreen) -> None:
    sequences, app = screen.archive.sequences, app_of(screen)
    if not screen.plan.music:
        raise ArchiveError("no-music", "There is no music yet. Press M to choose it.")

    async def submit(typed: dict[str, Any]) -> None:
        old, asked = screen.plan, dict(Following.of(typed))
        plan = await screen.with_progress(
            _("Listening for the beat"), lambda progress: sequences.following_music(old, **asked)
        )
        screen.save(plan)
        had_tempos = any(section.tempo for section in old.sections)
        app.tell(sentences(beats_words(plan), TEMPOS_DROPPED if had_tempos else None))

    plan = screen.plan
    values = {"music_from": plan.music_from, "about": plan.music_tempo or plan.tempo}
    await fill_in(screen, _("Follow the music's beats"), fields_of(Following), submit, values)


def stop_following(screen: PieceScreen) -> None:
    screen.save(without_beats(screen.plan))


async def tap(screen: PieceScreen) -> None:
    screen.player.playing = False
    beat = tapped(await app_of(screen).ask(Tapping(screen.sound)))
    first_s = beat.first_s if screen.sound.music else screen.plan.music_from
    await _offer(screen, _("As tapped"), beat.tempo, first_s)


async def mute(screen: PieceScreen) -> None:
    screen.sound.muted = not screen.sound.muted
    app_of(screen).tell(_("The music is off.") if screen.sound.muted else _("The music is on."))
