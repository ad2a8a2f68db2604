"""How a piece's tempo goes with its music: the changes to either, and where they part."""

import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import Field

from archive.engine.operations.options.steps import Tempo
from archive.engine.records import Record
from archive.errors import InvalidError
from archive.messages import Message, Phrase
from archive.piece.pulse import LAST_BEATS, followed, pace_of_music, tempos_of
from archive.piece.sequence import Sequence

FAR_PACE = 1.5  # music that is played further from its speed than this, either way, is warned of
SAME_TEMPO = 0.02  # counts a minute: a tempo cannot be found more exactly
TEMPOS_DROPPED = Message(
    "section-tempos-dropped", "The music now sets the tempo, so the sections' own were taken out."
)


class Following(Record):
    music_from: Annotated[float, Field(ge=0, le=100_000)] | None = None
    """Count 1 is the beat that is nearest to this second of the music."""
    about: Tempo | None = None
    """Roughly the counts a minute at the music's start, to tell counts from half counts."""


def at_tempo(plan: Sequence, tempo: float | None) -> Sequence:
    """Return the same dance at another tempo. Sections with their own change in proportion."""
    changed = plan.changed(tempo=tempo)
    if not (plan.tempo and changed.tempo):
        return changed
    share = changed.tempo / plan.tempo
    sections = [
        section.model_dump() | {"tempo": round(section.tempo * share, 3)}
        if section.tempo
        else section
        for section in plan.sections
    ]
    return changed.changed(sections=sections)


def with_old_beat_forgotten(music: str | None, changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return changes to a piece, which clear what was known of its music if they give it other."""
    is_other = changes.get("music") not in (None, "", music)
    return {"music_tempo": None, "beats": (), **changes} if is_other else dict(changes)


def with_settings(plan: Sequence, /, **changes: Any) -> Sequence:
    """Change a piece's own fields, with what must change along with its tempo or its music."""
    changes = {key: value for key, value in changes.items() if value != getattr(plan, key)}
    changes = with_old_beat_forgotten(plan.music, changes)
    if plan.beats and "music_from" in changes and "beats" not in changes:
        raise InvalidError(
            "beats-start-on-count-one",
            "The beats that it follows start on count 1. To move that, follow the music again.",
        ).on_field("music_from")
    if changes.get("tempo") and "sections" not in changes:
        plan = at_tempo(plan, changes["tempo"])
    return plan.changed(**changes)


def _at_the_musics_speed(plan: Sequence) -> Sequence:
    return at_tempo(plan, plan.music_tempo) if pace_of_music(plan) != 1 else plan


def with_steady_beat(plan: Sequence, tempo: float | None, from_s: float) -> Sequence:
    """Return it counted at the music's own steady tempo, from this second of the music."""
    own = tempo if plan.music else None
    return _at_the_musics_speed(plan).changed(
        tempo=tempo, music_tempo=own, music_from=max(from_s, 0), beats=()
    )


def counted_as(found: float, wanted: float | None) -> float:
    """Return the tempo that was found in music, or its half or double if that is nearer."""
    if not wanted:
        return found
    nearest = min((found, found / 2, found * 2), key=lambda own: abs(math.log(own / wanted)))
    return wanted if abs(nearest - wanted) <= SAME_TEMPO else nearest


def with_beats_followed(plan: Sequence, beats_s: tuple[float, ...], from_s: float) -> Sequence:
    """Return it with a count on each beat of its music, from the beat that is nearest `from_s`.

    Its tempo is then that of the first eight, and its sections have none of their own.
    """
    first = min(range(len(beats_s)), key=lambda place: abs(beats_s[place] - from_s))
    beats = tuple(round(beat - beats_s[first], 3) for beat in beats_s[first:])
    if len(beats) <= LAST_BEATS:
        raise InvalidError(
            "too-few-beats",
            "The music has less than an eight after {seconds:g} s. Start count 1 earlier.",
            seconds=from_s,
        ).on_field("music_from")
    for number, section in enumerate(plan.sections, 1):
        if not (section.counts and plan.tempo):
            raise InvalidError(
                "counts-needed",
                "To follow the music, each section needs counts. Section {number} has none.",
                number=number,
            )
    tempo = round(60 * LAST_BEATS / beats[LAST_BEATS], 1)
    sections = [section.model_copy(update={"tempo": None}) for section in plan.sections]
    return plan.changed(
        tempo=tempo, music_tempo=tempo, music_from=beats_s[first], beats=beats, sections=sections
    )


def without_beats(plan: Sequence) -> Sequence:
    """Return it at a steady tempo. Music that was followed has no one tempo of its own."""
    return plan.changed(beats=(), music_tempo=None) if plan.beats else plan


def beats_words(plan: Sequence) -> Phrase:
    """Say what the beats are that a piece follows."""
    return Phrase(
        "Found {count} beats, from {first:.0f} a minute at the start to {last:.0f} at the end.",
        count=len(plan.beats),
        first=plan.tempo,
        last=followed(plan).tempo,
    )


def music_words(plan: Sequence) -> str:
    """Name a piece's music, and say if it is followed or played at another speed."""
    if not plan.music:
        return ""
    said: str = Phrase("{music}, followed", music=plan.music) if plan.beats else plan.music
    if round(pace := pace_of_music(plan), 2) != 1:
        said = Phrase("{music} at {pace:.0%}", music=said, pace=pace)
    return said


def parted_from_music(plan: Sequence) -> tuple[Message, ...]:
    """Warn of each place at which the counts may not be the music's."""
    return tuple(_partings(plan, plan.tempo)) if plan.music and plan.tempo else ()


def _partings(plan: Sequence, tempo: float) -> Iterator[Message]:
    if not plan.music_tempo and not plan.beats:
        yield Message(
            "music-tempo-unknown",
            "The music's own tempo is not known, so it is played as it is, and may part from "
            "{tempo:g} counts a minute. Find its beat, follow it, or give `music-tempo`.",
            tempo=tempo,
        )
    if not 1 / FAR_PACE <= pace_of_music(plan) <= FAR_PACE:
        yield Message(
            "music-far-from-its-speed",
            "The music is played at {pace:.0%} of its speed. If it should be counted at "
            "{tempo:g} as it is, give `music-tempo={tempo:g}`.",
            pace=pace_of_music(plan),
            tempo=tempo,
        )
    if plan.beats:
        yield from _beyond_the_beats(plan)
        return
    before: float | None = tempo
    for number, own in enumerate(tempos_of(plan), 1):
        if own not in (before, tempo):
            yield Message(
                "tempo-parts-from-music",
                "At {own:g} counts a minute it parts from the music, which is played for "
                "{tempo:g}, unless that changes here too. Following the music keeps them together.",
                own=own,
                tempo=tempo,
            ).within(Phrase("Section {section}", section=number))
        before = own


def _beyond_the_beats(plan: Sequence) -> Iterator[Message]:
    beyond = sum(section.counts or 0 for section in plan.sections) - len(plan.beats)
    if beyond > 0:
        yield Message(
            "music-ends-early",
            "The music's beats end on count {count}. The rest keeps the tempo of its last eight.",
            count=len(plan.beats),
        )
