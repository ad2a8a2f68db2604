"""A sequence's music and tempo: typed, found in the music, or tapped."""

from asyncio import to_thread

from archive.errors import ArchiveError
from archive.media.music.beat import tapped
from archive.messages.language import _
from archive.piece.sequence import SequenceFields
from archive.tui.dialogs.forms import fields_of
from archive.tui.dialogs.pickers import pick_file
from archive.tui.dialogs.tapping import Tapping
from archive.tui.screens.sequence import SequenceScreen
from archive.tui.work import app_of

BEAT = ("tempo", "music_from")


async def _offer(screen: SequenceScreen, title: str, tempo: float, first_s: float) -> None:
    """What was found goes into a form, where it can be overruled."""
    values = {"tempo": round(tempo, 2), "music_from": round(max(first_s, 0), 3)}
    fields = fields_of(SequenceFields, only=BEAT)
    await screen.form(title, fields, values, lambda **typed: screen.plan.changed(**typed))


async def settings_task(screen: SequenceScreen) -> None:
    fields = fields_of(SequenceFields, only=BEAT)
    fields |= fields_of(SequenceFields, skip=("dancers", "groups", "sections"))
    values = dict(screen.plan)
    await screen.form(_("Sequence"), fields, values, lambda **typed: screen.plan.changed(**typed))


async def music_task(screen: SequenceScreen) -> None:
    path, sequences = await pick_file(screen, _("Choose the music")), screen.archive.sequences
    await screen.saver.after(lambda plan: sequences.set_music(plan.name, path))
    await beat_task(screen)


async def beat_task(screen: SequenceScreen) -> None:
    plan, sequences = screen.plan, screen.archive.sequences
    if not (music := await to_thread(sequences.music, plan)):
        raise ArchiveError(_("There is no music yet. Press M to choose it."))
    beat = await screen.with_progress(_("Listening for the beat"), lambda progress: music.beat())
    title = _("Found in the music, with confidence {share:.0%}", share=beat.confidence)
    if beat.problem:
        title = _("No steady beat was found. Type the tempo, or press esc and tap it with t")
    await _offer(screen, title, beat.tempo, beat.first_s)


async def tap_task(screen: SequenceScreen) -> None:
    screen.player.playing = False
    beat = tapped(await app_of(screen).ask(Tapping(screen.sound)))
    first_s = beat.first_s if screen.sound.music else screen.plan.music_from
    await _offer(screen, _("As tapped"), beat.tempo, first_s)


async def mute_task(screen: SequenceScreen) -> None:
    screen.sound.muted = not screen.sound.muted
    app_of(screen).tell(_("The music is off.") if screen.sound.muted else _("The music is on."))
