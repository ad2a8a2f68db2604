"""A piece's tempo against its music's: what changes with each, and what is warned of."""

from pathlib import Path

import pytest

from archive import InvalidError
from archive.exports.words import moment_words, tempo_words
from archive.piece import music
from archive.piece.layout import Layout
from archive.piece.pulse import pace_of_music, tempos_of
from tests.conftest import need
from tests.music.synthetic import as_wav, band, beats_of, played


@pytest.fixture
def places(sqlite_places):
    return sqlite_places


@pytest.fixture
def plan(archive):
    return archive.sequences.add("piece", tempo=100, sections=[{}, {"tempo": 120}, {}])


def codes(plan):
    return [warning.code for warning in music.parted_from_music(plan)]


def test_counts_go_on_through_a_change_of_tempo(plan):
    pulse = Layout.planned(plan).pulse(plan)
    assert moment_words(8 * 0.6 + 10 * 0.5, pulse) == "third eight, count 3"
    assert tempo_words(pulse, 12.8) == "100 to 120 counts a minute"


def test_another_tempo_takes_the_sections_and_the_music_with_it(plan):
    slower = music.with_settings(plan.changed(music="song", music_tempo=100), tempo=80)
    assert tempos_of(slower) == [80, 96, 96] and pace_of_music(slower) == 0.8
    assert tempos_of(music.with_steady_beat(slower, 100, 0)) == [100, 120, 120]


def test_each_way_of_parting_from_the_music_is_warned_of(plan):
    steady = plan.with_section(1, tempo=None).changed(music="song", music_tempo=110)
    assert codes(plan) == codes(steady) == []
    assert codes(steady.changed(music_tempo=None)) == ["music-tempo-unknown"]
    assert codes(steady.changed(music_tempo=200)) == ["music-far-from-its-speed"]
    assert codes(steady.changed(beats=range(12))) == ["music-ends-early"]
    (warning,) = music.parted_from_music(steady.with_section(2, tempo=90))
    assert (warning.code, warning.place_value("section")) == ("tempo-parts-from-music", 3)


def test_following_starts_on_the_nearest_beat_and_needs_counts(plan):
    beats = tuple(1 + 0.5 * n for n in range(30))
    followed = music.with_beats_followed(plan, beats, 2.1)
    assert (followed.music_from, followed.tempo, followed.beats[:2]) == (2, 120, (0, 0.5))
    with pytest.raises(InvalidError, match="follow the music again"):
        music.with_settings(followed, music_from=3)
    with pytest.raises(InvalidError, match="less than an eight"):
        music.with_beats_followed(plan, beats, 14)
    with pytest.raises(InvalidError, match="Section 1 has none"):
        music.with_beats_followed(plan.with_section(0, counts=None), beats, 0)


@pytest.mark.slow
def test_commands_record_the_musics_tempo_follow_it_and_warn(shell):
    def sequence(*words):
        return shell("sequence", words[0], "piece", *words[1:])

    def stored():
        return shell.json("sequence", "show", "piece")["sequence"]

    need("ffmpeg")
    Path("steady.wav").write_bytes(as_wav(played(band, 120, 15, 1)))
    Path("live.wav").write_bytes(as_wav(played(band, 90, 30, 1, to_tempo=130)))
    sequence("add", "--tempo", 96)
    sequence("section", "--counts", 16)
    assert "played at 80% of its speed" in sequence("music", "steady.wav").output
    assert "parts from the music" in sequence("section", "--counts", 8, "--tempo", 110).stderr

    assert "sequence follow" in sequence("music", "live.wav").output
    assert stored()["music_tempo"] is None
    assert "own tempo is not known" in sequence("edit", "--tempo", 90).stderr
    assert "sections' own were taken out" in sequence("follow").stderr
    plan = stored()
    assert len(plan["beats"]) == len(beats_of(30, [0, 30], [90, 130], 1)) - 1 and plan[
        "music_from"
    ] == pytest.approx(1, abs=0.02)
    assert sequence("tempo", "--tempo", 80).stderr == "" and stored()["beats"] == plan["beats"]
    assert "own tempo is not known" in sequence("follow", "--stop").stderr
    sequence("follow")
    sequence("edit", "--music", "steady.wav")
    assert (stored()["beats"], stored()["music_tempo"]) == ([], None)
