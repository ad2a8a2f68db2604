"""The commands under `sequence` that give it music and a tempo."""

from pathlib import Path
from typing import Any

from archive.cli import studio
from archive.cli.call import DRY_RUN, Call, argument, command, flag, option
from archive.cli.catalogue import NAME
from archive.cli.options import given, options_for
from archive.engine.records import number_in
from archive.errors import ArchiveError, InvalidError
from archive.messages import Message, Phrase
from archive.piece.fields import SequenceFields
from archive.piece.music import (
    TEMPOS_DROPPED,
    Following,
    beats_words,
    parted_from_music,
    with_settings,
    with_steady_beat,
    without_beats,
)
from archive.piece.pulse import pace_of_music
from archive.piece.sequence import Sequence

OVERRULE = options_for(
    SequenceFields, skip=SequenceFields.model_fields.keys() - {"tempo", "music_from", "music_tempo"}
)
FOLLOW_IT = Phrase("If the music changes its pace, use 'sequence follow'.")


def _say_tempo(call: Call, sequence: Sequence, dry_run: bool = False) -> None:
    if not sequence.tempo:
        return
    rate = Phrase("{tempo:g} a minute", tempo=sequence.tempo)
    if sequence.beats:
        rate = Phrase("{rate} to begin with", rate=rate)
    if sequence.music:
        rate = Phrase(
            "{rate}, with count 1 at {seconds:g} s", rate=rate, seconds=sequence.music_from
        )
    if dry_run:
        call.say(Phrase("'{name}' would be counted at {rate}.", name=sequence.name, rate=rate))
    else:
        call.say(Phrase("'{name}' is counted at {rate}.", name=sequence.name, rate=rate))
    if sequence.music and round(pace := pace_of_music(sequence), 2) != 1:
        call.say(Phrase("The music is played at {pace:.0%} of its speed, at its pitch.", pace=pace))
    for warning in parted_from_music(sequence):
        call.warn(warning)


@command("music", NAME, argument("file", type=Path), *OVERRULE)
def music(call: Call, name: str, file: Path, **rest: Any) -> None:
    """Attach a sound file, and dance to it. A sequence with no tempo takes the music's."""
    archive = call.open()
    old = archive.sequences.get(name)
    asked = given(SequenceFields, rest)
    old.changed(**asked)  # first, so that a mistake attaches nothing
    sequence = with_settings(old, music=archive.attachments.add(file, sequence=name).name)
    sequence = archive.sequences.with_music(with_settings(sequence, **asked), str(sequence.music))
    try:
        beat = archive.sequences.beat(sequence)
    except ArchiveError as error:  # a browser may still play it in an exported page
        beat = None
        call.warn(Message("beat-unknown", "Its beat is not known.").followed_by(error))
    if beat and not beat.problem and not old.tempo:
        found = {"tempo": sequence.music_tempo, "music_from": old.music_from or beat.first_s}
        sequence = sequence.changed(**found | asked)
    if "tempo" in asked and not sequence.music_tempo:  # it is given in place of one that is found
        sequence = sequence.changed(music_tempo=sequence.tempo)
    sequence = archive.sequences.save(sequence)
    call.say(Phrase("'{name}' is danced to {music}.", name=sequence.name, music=sequence.music))
    if beat:
        call.say(beat.problem or Phrase("The music has {beat}.", beat=studio.beat(beat)))
    if beat and beat.problem:
        call.say(FOLLOW_IT)
    _say_tempo(call, sequence)
    if beat and not beat.problem and old.tempo and not asked:
        call.say(Phrase("That is as it was. 'sequence tempo' takes the music's."))
    call.answer(sequence=sequence, beat=beat and beat._asdict())


@command(
    "tempo",
    NAME,
    option("--taps", metavar="SECONDS", help='When beats fall in the music, as "1.2 1.8 2.4".'),
    *OVERRULE,
    DRY_RUN,
)
def tempo(call: Call, name: str, taps: str | None, dry_run: bool, **rest: Any) -> None:
    """Take the tempo and count 1 from the music, or from taps. With --tempo, nothing is found.

    A --tempo that is not the music's own is for rehearsal: the music is played to fit it.
    """
    sequences = call.open().sequences
    sequence = sequences.get(name)
    changes, beat = given(SequenceFields, rest), None
    is_given = changes.keys() & {"tempo", "music_tempo"}
    if sequence.beats and sequence.music_tempo and taps is None and not is_given:
        changes["tempo"] = sequence.music_tempo
    elif taps is not None or not is_given:
        beat = sequences.beat(sequence, None if taps is None else _seconds(taps))
        if beat.problem:
            none = Message(
                "no-steady-beat", "No steady beat was found. Give --tempo, or five --taps or more."
            )
            raise ArchiveError(none.followed_by(FOLLOW_IT) if taps is None else none)
        call.say(Phrase("Found {beat}.", beat=studio.beat(beat)))
        sequence = with_steady_beat(sequence, beat.tempo, beat.first_s)
    sequence = with_settings(sequence, **changes)
    if not dry_run:
        sequence = sequences.save(sequence)
    _say_tempo(call, sequence, dry_run)
    call.answer(sequence=sequence, beat=beat and beat._asdict(), dry_run=dry_run)


@command(
    "follow",
    NAME,
    *options_for(Following),
    flag("--stop", "Go back to a steady tempo."),
    DRY_RUN,
)
def follow(call: Call, name: str, stop: bool, dry_run: bool, **rest: Any) -> None:
    """Put a count on each beat of the music, where that speeds up or slows down."""
    sequences = call.open().sequences
    old, asked = sequences.get(name), Following.of(given(Following, rest))
    if stop:
        sequence = without_beats(old)
    else:
        sequence = sequences.following_music(old, **dict(asked))
        call.say(beats_words(sequence))
        if any(section.tempo for section in old.sections):
            call.warn(TEMPOS_DROPPED)
    if not dry_run:
        sequence = sequences.save(sequence)
    _say_tempo(call, sequence, dry_run)
    call.answer(sequence=sequence, dry_run=dry_run)


def _seconds(taps: str) -> list[float]:
    try:
        return [number_in(word.rstrip(",").removesuffix("s")) for word in taps.split()]
    except ValueError as error:
        raise InvalidError(
            "bad-taps", "--taps needs seconds with spaces between, but {error}.", error=error
        ) from None


COMMANDS = music, tempo, follow
