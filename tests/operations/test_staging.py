"""One dancer's steps on marks and on the count."""

import re

import numpy as np
import pytest

from archive import ArchiveError
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.ground.surface import FEET
from archive.engine.kinematics.props import prop_positions
from archive.engine.kinematics.vectors import FLAT, length, wrapped
from archive.engine.staging import routes
from archive.engine.staging.resting import unrest
from tests.motions import apart, bone_lengths, dragged, edit, faults, read, run, sharpest, stand_in

GREETING, SWAY, TURN, LUNGE = map(stand_in, ("greeting", "sway-step", "turn", "lunge"))


def route(start, end, first=0.0, last=0.0, travel=None):
    way = routes.through(np.array([start, end], float))
    return routes.with_facing(way, first, last, travel).tolist()


def on_marks(*steps, **more):
    """Each step is a motion, its counts, its route, and any other options. A count is 0.5 s."""
    starts = np.cumsum([1, *(step[1] for step in steps)])
    asked = [
        {"on": on, "counts": counts, "route": way, **dict(*options)}
        for on, (_, counts, way, *options) in zip(starts.tolist(), steps, strict=False)
    ]
    return run("arrange", *(step[0] for step in steps), steps=asked, tempo=120, **more)


@pytest.mark.parametrize(
    ("end", "last", "travel"),
    [((3, 2), -1.5, None), ((1.5, 0), 0, "sideways"), ((0, -2), 0, "backwards"), ((0, 0), 3, None)],
    ids=["forwards", "sideways", "backwards", "turning"],
)
@pytest.mark.slow
def test_a_journey_ends_on_its_mark_with_planted_feet(end, last, travel):
    way = route((0, 0), end, 0, last, travel)
    result = on_marks((SWAY, 20, way), (GREETING, 8, [(*end, last)]))
    motion, arrival = result.motion, result.motion.frames_in(10)
    assert motion.duration == pytest.approx(14) and not result.warnings
    assert motion.position("pelvis")[arrival, ::2] == pytest.approx(end, abs=0.06)
    assert abs(wrapped(motion.facing[arrival] - last)) < 0.15
    assert faults(motion) == [] and dragged(motion) < 0.25 and sharpest(motion) < 2 * sharpest(SWAY)
    assert np.ptp(bone_lengths(motion), axis=0).max() < 1e-9
    if travel:  # the dancer keeps facing the front
        assert np.abs(motion.facing).max() < 0.5
    contacts = find_contacts(motion)
    assert all(contacts.standing_on(foot)[0] for foot in FEET)


def test_a_step_that_was_captured_going_nowhere_travels(captures):
    step = read(captures / "vietnamese-dance/ChanNuLech.bvh")
    motion = on_marks((step, 24, route((0, 0), (3, 3)))).motion
    assert motion.position("pelvis")[-1, ::2] == pytest.approx((3, 3), abs=0.03)
    assert length(np.diff(motion.position("pelvis")[::30] * FLAT, axis=0)).max() < 0.5


def test_what_cannot_get_there_is_refused_with_the_counts_that_will_do():
    far = route((0, 0), (0, 9))
    with pytest.raises(ArchiveError, match="It needs") as refusal:
        on_marks((SWAY, 8, far))
    needed = int(re.search(r"needs (\d+)", str(refusal.value))[1])
    assert on_marks((SWAY, needed, far)).motion.position("pelvis")[-1, 2] == pytest.approx(
        9, abs=0.03
    )
    with pytest.raises(ArchiveError, match=f"It needs {needed}"):
        on_marks((SWAY, needed - 1, far))
    with pytest.raises(ArchiveError, match="does not step with both feet"):
        on_marks((edit("trim", GREETING, to="0.5s"), 8, far))


@pytest.mark.parametrize("counts", [4, 9, 13, 40])
def test_a_part_fills_any_counts_on_its_mark_at_a_modest_speed(counts):
    result = on_marks((SWAY, counts, [(1, 2, 0)]))
    assert result.motion.duration == pytest.approx(counts / 2)
    assert 0.8 <= result.report["steps"][0]["speed"] <= 1.25
    assert length((result.motion.position("pelvis") - [1, 0, 2]) * FLAT).max() < 0.35


@pytest.mark.parametrize("way", [{}, {"route": [(0, 0, 0)]}], ids=["steps", "marks"])
@pytest.mark.slow
def test_unison_does_not_depend_on_what_comes_next_or_on_a_delay(way):
    def danced(then, late=0):
        steps = [{"on": 1 + late, "counts": 11, **way}, {"on": 12 + late, "counts": 8, **way}]
        return edit("arrange", SWAY, then, steps=steps, tempo=120)

    first, second, late = danced(GREETING), danced(LUNGE), danced(TURN, late=3)
    middle, lag = slice(first.frames_in(0.65), first.frames_in(4)), first.frames_in(1.5)
    assert np.array_equal(first.rotations[middle], second.rotations[middle])
    assert np.allclose(first.rotations[middle, 1:], late.rotations[lag:][middle, 1:], atol=1e-9)


@pytest.mark.parametrize(("fill", "rests"), [(None, True), ("freeze", False)])
def test_nobody_waits_in_mid_stride_unless_asked_to(fill, rests):
    stride = edit("trim", SWAY, to="2.45s")
    motion = edit("arrange", stride, GREETING, steps=[{"fill": fill}, {"on": 13}], tempo=96)
    waiting = motion.frames_in(5)
    feet = motion.position(FEET[0])[waiting] - motion.position(FEET[1])[waiting]
    assert unrest(stride)[-1] > 1 and (abs(feet[2]) < 0.1) == rests


def test_arms_come_from_a_second_clip_and_are_traced_to_it():
    steps = [{"on": 1, "counts": 16, "route": route((0, 0), (2, 0)), "arms": True}]
    result = run("arrange", SWAY, GREETING, steps=steps, tempo=120)
    plain = edit("arrange", SWAY, steps=[steps[0] | {"arms": False}], tempo=120)
    hand, foot = (plain.skeleton[role] for role in ("left-hand", "left-foot"))
    assert (
        apart(result.motion, plain)[:, hand].max()
        > 0.3
        > 0.02
        > apart(result.motion, plain)[:, foot].max()
    )
    assert {stretch.input for stretch in result.time_map} == {0, 1}


@pytest.mark.slow
def test_a_lantern_is_picked_up_carried_and_left_where_it_is_put_down():
    here, there, lantern = [(0, 0, 0)], [(2, 0, 0)], {"prop": "lantern"}
    steps = [(GREETING, 8, here), (SWAY, 28, route((0, 0), (2, 0)), lantern), (GREETING, 8, there)]
    motion = on_marks(*steps).motion
    at = prop_positions(motion, motion.props[0])
    before, after = at[: motion.frames_in(4.5)], at[motion.frames_in(17.5) :]
    assert np.ptp(before, axis=0).max() < 1e-6 and np.ptp(after, axis=0).max() < 1e-6
    assert (before[0, 1], after[0, 1]) == pytest.approx((0.2, 0.2), abs=0.03)
    assert after[0, 0] - before[0, 0] == pytest.approx(2, abs=0.1) and at[len(at) // 2, 1] > 0.7
    assert length(np.diff(at, axis=0)).max() < 0.05
    lifted = at[:, 1] > 0.25
    assert length(motion.position("left-hand") - at)[lifted].max() < 0.2 + 0.08
