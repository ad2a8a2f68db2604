"""Footfalls and accents on the counts."""

import numpy as np
import pytest
from scipy.signal import find_peaks

from archive import ArchiveError
from archive.engine.kinematics.ground.surface import FEET
from archive.engine.kinematics.signals import blur, spans
from archive.engine.kinematics.vectors import FLAT, length
from archive.engine.staging.resting import liveliness
from tests.motions import faults, read, run, stand_in
from tests.operations.test_staging import route

SWAY, GREETING = map(stand_in, ("sway-step", "greeting"))
FOLK_STEPS = (
    "ChanChuChiNam",
    "ChanDemGot",
    "ChanKhongLuuNu",
    "ChanLaoSay",
    "ChanNuLech",
    "ChanQuaTram",
    "ChanXien",
)


def danced(motion, metres, counts=16, tempo=96, **keys):
    way = route((0, 0), (0, metres)) if metres else [(0, 0, 0)]
    step = {"on": 1, "counts": counts, "route": way, "farthest": metres, **keys}
    return run("arrange", motion, steps=[step], tempo=tempo)


def footfalls(motion):
    """Return the seconds and the side of each landing: when an ankle has all but stopped."""
    found = []
    for side, foot in enumerate(FEET):
        speed = length(np.diff(motion.position(foot) * FLAT, axis=0)) / motion.frame_time
        speed = blur(speed, motion.frame_time, 0.02)  # captures jitter
        for swing in spans(speed > 0.1):
            if (fastest := speed[swing].max()) > 0.4:
                peak = swing.start + speed[swing].argmax()
                landed = peak + np.argmax(speed[peak:] < fastest / 4)
                found.append((landed * motion.frame_time, side))
    return np.array(sorted(found)).T


def off_the_count(counts, every=1):
    return np.abs((counts / every + 0.5) % 1 - 0.5) * every


@pytest.mark.parametrize("tempo", [72, 96, 132])
@pytest.mark.parametrize("metres", [2, 3.5])
def test_feet_land_on_the_counts_whatever_the_tempo_and_the_way(tempo, metres):
    seconds, _ = footfalls(danced(SWAY, metres, tempo=tempo).motion)
    assert len(seconds) >= 6 and off_the_count(seconds * tempo / 60).max() < 0.12


@pytest.mark.parametrize("step_counts", [1, 2, 3])
def test_step_counts_are_the_counts_between_footfalls(step_counts):
    result = danced(SWAY, 2.5, counts=24, tempo=110, step_counts=step_counts)
    seconds, _ = footfalls(result.motion)
    assert np.diff(seconds * 110 / 60) == pytest.approx(step_counts, abs=0.15)
    assert result.report["steps"][0]["step_counts"] == step_counts


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize(("foot", "side"), [("left", 0), ("right", 1)])
def test_a_part_says_which_foot_starts(foot, side, mirror):
    _, sides = footfalls(danced(SWAY, 3, first_foot=foot, mirror=mirror).motion)
    assert sides[0] == side


def test_footfalls_follow_beats_that_speed_up():
    beats = np.cumsum([0, *np.linspace(0.8, 0.5, 17)])
    tempo = 60 * 16 / beats[16]
    seconds, _ = footfalls(danced(SWAY, 4, tempo=tempo, beats_s=beats, step_counts=1).motion)
    assert len(seconds) >= 13 and np.abs(seconds[:, None] - beats).min(1).max() < 0.06


def test_a_movement_on_the_spot_has_its_accents_nearer_to_the_counts():
    def lulls_off(**keys):
        motion = danced(GREETING, 0, counts=9, tempo=104, **keys).motion
        speed = liveliness(motion)
        lulls = find_peaks(-speed, prominence=0.15 * np.percentile(speed, 95))[0]
        return off_the_count(lulls * motion.frame_time * 104 / 60)

    drawn, even = lulls_off(), lulls_off(fill="speed")
    assert (drawn < 0.1).sum() > (even < 0.1).sum()


def test_a_movement_with_no_steps_has_no_footfalls_to_count():
    with pytest.raises(ArchiveError, match="no footfalls to count"):
        danced(GREETING, 0, step_counts=1)


@pytest.mark.parametrize("name", FOLK_STEPS)
def test_folk_steps_that_were_shown_slowly_travel_four_metres(captures, name):
    motion = danced(read(captures / f"vietnamese-dance/{name}.bvh"), 4).motion
    assert motion.position("pelvis")[-1, ::2] == pytest.approx((0, 4), abs=0.05)


def test_a_shuffle_travels_by_small_steps_in_turn(captures):
    motion = danced(read(captures / "vietnamese-dance/ChanXien.bvh"), 4).motion
    assert faults(motion) == []
    assert length((motion.position(FEET[0]) - motion.position(FEET[1])) * FLAT).max() < 0.45


@pytest.mark.parametrize(("name", "tempo"), [("02_01", 96), ("16_15", 120), ("16_15", 84)])
def test_a_real_walk_lands_on_the_counts(captures, name, tempo):
    seconds, _ = footfalls(danced(read(captures / f"cmu/{name}.bvh"), 5, tempo=tempo).motion)
    assert len(seconds) >= 12 and off_the_count(seconds * tempo / 60).mean() < 0.08


@pytest.mark.parametrize("metres", [3, 3.5, 4, 4.5])
@pytest.mark.slow
def test_the_voices_of_a_canon_have_one_rhythm_on_beats_that_speed_up(metres):
    beats = np.cumsum([0, *np.linspace(0.9, 0.4, 21)])
    keys = {"counts": 20, "dances": 12, "tempo": 60 * 20 / beats[20], "beats_s": beats}
    reports = (danced(SWAY, metres, wait=wait, **keys).report["steps"][0] for wait in (0, 8))
    assert len({report["step_counts"] for report in reports}) == 1
