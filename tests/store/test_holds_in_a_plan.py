"""Who holds whom in a piece, as the plan alone tells it."""

import numpy as np
import pytest

from archive.engine.staging.formations import circle
from archive.engine.staging.holds.spacing import spacing_for
from archive.errors import InvalidError, NotFoundError
from archive.piece.blocking import blocking_of
from archive.piece.differences import differences
from archive.piece.fitting import fitted
from archive.piece.holding import facing_wrongly, holds_of
from archive.piece.sequence import Sequence
from archive.piece.sequence_toml import read_plan, write_plan
from archive.piece.steps import with_a_section_for_each_step

HANDS, RING = {"by": "hands"}, {"by": "hands", "ring": True}
STAMP = {"id": "0" * 32, "revision": 1}


def piece(marks, *sections, **fields):
    dancers = [
        {"name": str(number), "position": (round(x, 3), round(z, 3)), "facing": facing}
        for number, (x, z, facing) in enumerate(marks, 1)
    ]
    sections = [{"counts": 16, "parts": ["walk"], **section} for section in sections]
    own = {"name": "piece", "tempo": 96, "dancers": dancers, "sections": sections}
    return Sequence.of(STAMP | own | fields)


def line(count, spacing=0.9, facing=0, z=0):
    return [(spacing * place, z, facing) for place in range(count)]


def ring(count, spacing=1.0, turn=180):
    return circle(count, spacing, turn)


def holds(plan):
    return holds_of(plan, blocking_of(plan))


def arms(plan):
    """Each as "1l-2r", for dancer 1's left arm and dancer 2's right."""
    return sorted(
        "-".join(name + side[0] for name, side in zip(each.dancers, each.sides, strict=True))
        for each in holds(plan)
    )


def times(plan):
    return {
        (each.start.section, each.start.after, each.end.section, each.end.after)
        for each in holds(plan)
    }


THROUGHOUT = {(0, 0, 0, None)}


@pytest.mark.parametrize(
    ("marks", "hold", "expected"),
    [
        (line(3), HANDS, "1l-2r 2l-3r"),
        (line(3, facing=180), HANDS, "1r-2l 2r-3l"),
        ([(0, 0, 0), (1.8, 0, 0), (0.9, 0, 0)], HANDS, "1l-3r 2r-3l"),
        ([(0, 0, 0), (0.9, 0, 180), (1.8, 0, 0)], HANDS, "1l-2l 2r-3r"),
        (line(3, facing=90), HANDS, "1r-2l 2r-3l"),
        (line(2) + line(2, z=-1), HANDS, "1l-2r 3l-4r"),
        (ring(4), RING, "1l-4r 1r-2l 2r-3l 3r-4l"),
        (ring(4, turn=0), RING, "1l-2r 1r-4l 2l-3r 3l-4r"),
        (ring(3), RING, "1l-3r 1r-2l 2r-3l"),
        (ring(5), HANDS, "1r-2l 2r-3l 3r-4l 4r-5l"),
        (ring(2), RING, "1l-2r 1r-2l"),
        (line(2), RING, "1l-2r"),
        (ring(2), HANDS, "1r-2r"),
        ([(0, 0, 90), (0.8, 0, -90), (1.5, 0, 90)], "both-hands", "1l-2r 1r-2l"),
        (line(3, 0.55), {"by": "Elbows", "who": "2,3"}, "2l-3r"),
    ],
)
def test_neighbours_join_by_the_sides_that_they_stand_on(marks, hold, expected):
    plan = piece(marks, {"holds": [hold]})
    assert arms(plan) == expected.split()
    assert times(plan) == THROUGHOUT


def test_in_a_column_each_lays_both_hands_on_the_one_ahead():
    plan = piece(line(3, 0.55, facing=-90), {"holds": "shoulders"})
    assert arms(plan) == ["2l-1l", "2r-1r", "3l-2l", "3r-2r"]
    assert all(each.one_way for each in holds(plan))


@pytest.mark.parametrize("travel", [None, "sideways"])
@pytest.mark.parametrize(("by", "spacing"), [("hands", 1.0), ("shoulders", 0.7)])
@pytest.mark.parametrize("wheel", [120, -360])
def test_a_ring_wheels_and_goes_on_in_one_unbroken_hold(wheel, by, spacing, travel):
    held = {"holds": [{"by": by, "ring": True}]}
    formation = {"wheel": wheel, "facing": "centre", "travel": travel}
    plan = piece(ring(6, spacing), held | {"formation": formation}, held, {})
    assert len(holds(plan)) == 6
    assert times(plan) == {(0, 0, 1, None)}


def test_turning_pairs_keep_facing_each_other():
    marks = [(0, 0, 90), (0.75, 0, -90), (3, 0, 90), (3.75, 0, -90), (-3, 0, 0)]
    formation = {"split": "pairs", "wheel": 360, "facing": "partner"}
    plan = piece(marks, {"formation": formation, "holds": "both hands"})
    assert arms(plan) == ["1l-2r", "1r-2l", "3l-4r", "3r-4l"]
    assert times(plan) == THROUGHOUT


def test_a_pair_links_elbows_while_it_swings():
    formation = {"wheel": 360, "facing": "partner"}
    plan = piece(ring(2, 0.58), {"formation": formation, "holds": "elbows"})
    ((_, start, _, end),) = times(plan)
    assert arms(plan) == ["1l-2l"]
    assert 0 < start < 4 and 12 < end < 16


def test_dancers_take_hold_when_they_reach_the_shape():
    formation = {"shape": "circle", "facing": "centre"}
    plan = piece(line(6, 1.5, z=-3), {"formation": formation, "holds": [RING]}, {"holds": [RING]})
    ((section, count, *end),) = times(plan)
    assert (section, end) == (0, [1, None])
    assert 10 <= count < 16


@pytest.mark.parametrize(("by", "spacing"), [("hands", 0.9), ("shoulders", 0.7)])
def test_a_chain_follows_its_leader_joined_and_closes_its_ring_on_arriving(by, spacing):
    formation = {"shape": "circle", "facing": "centre", "leader": "5", "via": [(4, -1), (2, 2)]}
    section = {"counts": 32, "formation": formation, "holds": [{"by": by, "ring": True}]}
    plan = piece(line(5, spacing, z=-3), section)
    late = [each.dancers for each in holds(plan) if each.start.after]
    assert len(holds(plan)) == 5
    assert late == [("1", "5")]


def test_a_line_that_goes_backwards_does_not_turn_round():
    formation = {"shape": "line", "centre": (0.9, -3)}
    plan = piece(line(3), {"formation": formation, "holds": [HANDS]})
    assert times(plan) == THROUGHOUT
    assert not blocking_of(plan)[0].routes[..., 2].any()


def test_a_ring_that_turns_outwards_changes_hands():
    plan = piece(ring(5), {"holds": [RING]}, {"formation": {"facing": "out"}, "holds": [RING]})
    assert len(holds(plan)) == 10
    for name in plan.cast:
        left = [h for h in holds(plan) if (name, "left") in zip(h.dancers, h.sides, strict=True)]
        first, second = left
        assert (first.end.section, first.end.after or 0) < (1, second.start.after)
        assert (first.end.after or 0) < 8  # before they have turned half way


def test_two_circles_side_by_side_are_two_rings():
    formation = {"shape": "circle", "split": "halves", "facing": "centre"}
    plan = piece(line(8, z=-2), {"formation": formation}, {"holds": [RING]})
    assert {frozenset(own.rows) for _, own in blocking_of(plan)[1].joining.lines} == {
        frozenset(range(4)),
        frozenset(range(4, 8)),
    }


def test_a_later_hold_takes_its_arms_from_an_earlier_one():
    plan = piece(line(4, 0.6), {"holds": [HANDS, {"by": "elbows", "who": "2,3"}]})
    assert {each.dancers: each.by for each in holds(plan)} == {
        ("1", "2"): "hands",
        ("2", "3"): "elbows",
        ("3", "4"): "hands",
    }


def test_what_cannot_be_held_is_refused():
    with pytest.raises(InvalidError, match="two dancers at least"):
        piece(line(2), {"holds": [{"who": "1"}]})
    with pytest.raises(InvalidError, match="make no ring"):
        piece(line(2), {"holds": [{"by": "both-hands", "ring": True}]})
    for facing, by, said in ((0, "both-hands", "face each other"), (90, "elbows", "side by side")):
        plan = piece(line(2, 0.6, facing), {"holds": by})
        (refusal,) = facing_wrongly(plan, blocking_of(plan))
        assert said in refusal and not holds(plan)


def spacings(plan):
    return [section.formation.spacing for section in plan.sections if section.formation]


def test_a_shape_takes_the_spacing_of_a_hold_for_as_long_as_it_has_one():
    plan = piece(line(4), {"formation": "v"}, {"formation": "line"}, {"holds": "elbows"})
    assert spacings(plan) == [1.5, spacing_for("elbows").usual]
    assert spacings(plan.with_section(2, holds="hands")) == [1.5, spacing_for("hands").usual]
    assert spacings(plan.with_section_moved(2, 1)) == [spacing_for("elbows").usual, 1.5]
    never_held = piece(line(4), {"formation": "v"}, {"formation": "line"}, {})
    assert plan.with_section(2, holds=()) == never_held


@pytest.mark.parametrize("stated", [{}, {"spacing": 1.5}, {"spacing": 1.2}])
def test_a_file_keeps_the_holds_and_whether_a_spacing_was_stated(stated):
    hold = {"by": "SHOULDERS", "height": "High", "who": ["1", "2"]}
    plan = piece(line(3), {"formation": {"shape": "line", **stated}, "holds": [hold]})
    written = write_plan(plan)
    assert read_plan(written, "piece", None).sections == plan.sections
    assert (b"spacing" in written) == bool(stated)
    assert spacings(plan) == [stated.get("spacing", spacing_for("shoulders").usual)]


def test_holds_follow_renaming_groups_and_those_who_leave():
    plan = piece(line(4), {"holds": [{"who": "pair"}, {"who": "3,4"}]}, groups={"pair": ["1", "2"]})

    def named(changed):
        return [hold.who for hold in changed.sections[0].holds]

    assert named(plan.with_dancer(2, name="c")) == [("pair",), ("c", "4")]
    assert named(plan.with_group("pair", ())) == [("1", "2"), ("3", "4")]
    assert named(plan.without_dancer(0)) == [("3", "4")]


def test_a_mirrored_section_hands_its_holds_over():
    formations = [{"who": "1,2", "shape": "line"}, {"who": "3,4", "marks": "3,1 4,-1"}]
    plan = piece(line(4), {"formations": formations, "holds": [{"who": "1,2"}]})
    assert set(plan.with_section_mirrored(0).sections[0].holds[0].who) == {"3", "4"}


def test_steps_that_are_split_into_sections_keep_one_hold():
    steps = {"counts": None, "parts": [{"steps": ["walk", "turn"]}], "holds": [HANDS]}
    plan = piece(line(2), steps)
    assert b"holds" in write_plan(plan)
    assert times(with_a_section_for_each_step(plan)) == {(0, 0, 1, None)}


def test_states_differ_by_their_holds():
    free = piece(line(3), {"formation": "line"})
    held = free.with_section(0, holds=[HANDS])
    assert differences(free, held) == ("section 1, hold 1 added",)
    changed = held.with_section(0, holds=[{"by": "waist"}])
    assert differences(held, changed) == ("section 1, hold 1: by hands to waist",)


def test_others_go_round_a_line_that_is_joined():
    marks = [*line(3), (0.9, 3, 180)]
    formations = [
        {"who": "1,2,3", "shape": "line", "centre": (0.9, 3), "spacing": 0.9},
        {"who": "4", "marks": "0.9,-1", "facing": 180},
    ]
    plan = piece(marks, {"formations": formations, "holds": [{"who": "1,2,3"}]})
    (blocking,) = blocking_of(plan)
    assert times(plan) == THROUGHOUT
    assert np.ptp(blocking.routes[:3, :, 0], axis=1).max() < 0.11


def gaps(plan, index=0):
    """Return the distance between each two who are joined as a section ends."""
    blocking = blocking_of(plan)[index]
    ends = np.array([blocking.marks[[*join.link.rows], :2] for join in blocking.joining.joins])
    return np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)


def test_a_hold_is_given_changed_and_taken_away():
    plan = piece(ring(6), {}).with_hold(0, ring=True).with_hold(0, height="high")
    assert [dict(hold) for hold in plan.sections[0].holds] == [
        {"by": "hands", "who": (), "ring": True, "height": "high"}
    ]
    assert arms(plan.without_hold(0, ["2", "5"])) == ["1l-6r", "3r-4l"]
    assert len(plan.with_hold(0, ["1", "2"], by="waist").with_hold(0).sections[0].holds) == 1
    assert not plan.with_hold(0, by="both-hands").sections[0].holds[0].ring
    with pytest.raises(NotFoundError, match="no hold"):
        plan.without_hold(0).without_hold(0)


@pytest.mark.slow
@pytest.mark.parametrize("in_a_section", [False, True])
@pytest.mark.parametrize(("marks", "hold"), [(ring(6), RING), (line(5, 1.0), HANDS)])
def test_those_on_their_own_marks_stay_in_reach_through_a_recast_and_a_fit(
    marks, hold, in_a_section
):
    facing = "centre" if hold is RING else 0
    formation = {"marks": [mark[:2] for mark in marks], "facing": facing} if in_a_section else None
    plan = piece(marks, {"formation": formation}, {"holds": [hold]})
    more = plan.with_new_dancer().with_new_dancer()
    for changed in (plan.without_dancer(2), more, fitted(plan, (16, 12))):
        assert gaps(changed, 1) == pytest.approx(
            [1] * (len(changed.cast) - (hold is HANDS)), abs=0.01
        )
        assert times(changed) == {(1, 0, 1, None)}
        assert {each.sides[0] != each.sides[1] for each in holds(changed)} == {True}


@pytest.mark.parametrize(
    "formation", [None, {"shape": "line", "spacing": 2}, {"marks": "0,1 2,1 4,2"}]
)
def test_dancers_close_up_where_their_places_were_given(formation):
    plan = piece(line(3, 2), {"formation": formation}, {"holds": [HANDS]})
    usual = spacing_for("hands").usual
    assert gaps(plan.closed_up(1), 1) == pytest.approx([usual] * 2, abs=0.01)
    assert gaps(plan.closed_up(1, spacing=0.7), 1) == pytest.approx([0.7] * 2, abs=0.01)
    assert not plan.closed_up(1).sections[1].formations
