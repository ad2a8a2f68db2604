"""Who has a piece's props when, as the plan alone tells it."""

import numpy as np
import pytest

from archive.errors import InvalidError, NotFoundError
from archive.piece import prop_edits
from archive.piece.blocking import blocking_of
from archive.piece.custody import custody_of
from archive.piece.differences import differences
from archive.piece.fitting import fitted
from archive.piece.sequence import Sequence
from archive.piece.sequence_toml import read_plan, write_plan
from tests.store.test_holds_in_a_plan import STAMP, piece

THREE = [(-1.5, 0, 90), (1.5, 0, -90), (0, -3, 0)]
BIG = {"name": "big", "mass": 2, "size": 0.6, "with": 1}
THROW, ROLL = {"to": 2, "on": 9, "by": "throw"}, {"to": 3, "on": 5, "by": "roll", "counts": 4}


def staged(*sections, marks=THREE, props=(BIG,)):
    return piece(marks, *sections, props=props)


def carrying(who, **keys):
    return {"parts": [{"ref": "walk", "who": who, "prop": "lantern", **keys}]}


def deeds(plan):
    """Return each prop's first holder, and then what is done with it, by whom and when."""
    custody = custody_of(plan)
    assert not custody.refusals
    return [
        [own.dancer]
        + [(h.kind, h.dancer, h.to, h.start.section, h.start.after) for h in own.handlings]
        for own in custody.records
    ]


def refused(plan):
    return [message.code for message in custody_of(plan).refusals]


def test_a_prop_goes_from_whoever_has_it():
    plan = staged({"passes": [THROW]}, {"passes": [{"to": 1, "on": 13}, ROLL]})
    assert deeds(plan) == [
        ["1", ("throw", "1", "2", 0, 8), ("roll", "2", "3", 1, 4), ("throw", "3", "1", 1, 12)]
    ]
    assert not custody_of(piece(THREE, {})).records


@pytest.mark.parametrize(
    ("apart", "mass", "way"), [(1.5, 2, "hand"), (3, 2, "throw"), (3, 50, "roll"), (8, 2, "roll")]
)
def test_a_key_that_goes_to_another_dancer_is_one_prop_passed_as_it_can_be(apart, mass, way):
    keys = {"prop_mass": mass, "prop_size": 0.9}
    plan = piece([(0, 0, 90), (apart, 0, -90)], carrying("1", **keys), carrying("2", **keys))
    assert deeds(plan) == [["1", (way, "1", "2", 1, 0)]]


def test_dancers_who_have_the_key_at_once_each_have_their_own():
    marks = [(-3, 0, 0), (3, 0, 0), (3, 1.4, 180), (-3, 1.4, 180)]
    assert deeds(piece(marks, carrying("1,2"), carrying("3,4"))) == [
        ["1", ("hand", "1", "4", 1, 0)],
        ["2", ("hand", "2", "3", 1, 0)],
    ]
    apart = piece(THREE, carrying("1", put_down=True), carrying("2", pick_up=True))
    assert deeds(apart) == [
        ["1", ("put-down", "1", None, 0, 14)],
        [None, ("pick-up", "2", None, 1, 0)],
    ]


def test_lifting_takes_the_counts_that_it_is_given_and_follows_a_canon():
    keys = {
        "pick_up_counts": 3,
        "put_down_counts": 4,
        "canon": 2,
        "technique": {"do": "spin", "on": 5},
    }
    first, second = deeds(piece(THREE, {}, carrying("1,2", **keys), {}))
    assert [each[-1] for each in first[1:]] == [0, 4, 10]
    assert [each[-1] for each in second[1:]] == [2, 6, 12]
    on_counts = piece(THREE, carrying("1", pick_up_on=3, put_down_on=9))
    assert deeds(on_counts) == [[None, ("pick-up", "1", None, 0, 2), ("put-down", "1", None, 0, 8)]]


def test_a_prop_that_would_be_left_out_of_reach_is_carried_along():
    away = {"formation": {"who": "1", "marks": "0,3"}}
    assert deeds(piece(THREE, carrying("1"), away, carrying("1"))) == [["1"]]
    assert len(deeds(piece(THREE, carrying("1"), {}, carrying("1")))[0]) == 3


def test_steps_that_only_the_motion_can_time_keep_their_own_prop():
    steps = {"counts": None, "parts": [{"steps": ["walk", {"ref": "walk", "prop": "lantern"}]}]}
    assert deeds(piece(THREE, steps)) == []


@pytest.mark.parametrize(
    ("section", "words"),
    [
        ({"passes": [THROW | {"prop": "small"}]}, "no prop 'small'"),
        ({"passes": [THROW | {"to": 7}]}, "no dancer '7'"),
        ({"passes": [THROW | {"on": 17}]}, "past the section's 16"),
        ({"passes": [THROW | {"counts": 9}]}, "past the section's 16"),
        ({"passes": [THROW], "counts": None}, "needs counts"),
        ({"parts": [{"ref": "walk", "technique": {"do": "toss", "on": 15, "counts": 4}}]}, "past"),
        ({"parts": [{"ref": "walk", "prop": "big", "prop_size": 1}]}, "another mass or size"),
        ({"parts": [{"ref": "walk", "pick_up_on": 2}]}, "no prop to pick up"),
    ],
)
def test_what_no_holder_could_do_is_no_plan(section, words):
    with pytest.raises(InvalidError, match=words):
        staged(section)


def test_what_the_holder_cannot_do_is_refused_and_left_out():
    toss = {"ref": "walk", "technique": {"do": "toss", "on": 8, "counts": 4}}
    assert refused(staged({"passes": [THROW]}, {"passes": [THROW]})) == ["pass-to-holder"]
    assert refused(staged({"parts": [toss | {"who": "2"}]})) == ["technique-without-prop"]
    assert refused(staged({"parts": [toss], "passes": [THROW]})) == ["prop-busy"]
    assert refused(staged({"parts": [{"ref": "walk", "prop": "big"}]})) == ["prop-contested"]
    lying = staged({"passes": [THROW]}, props=[{"name": "big", "position": (0, 0)}])
    assert refused(lying) == ["pass-from-floor"] and not custody_of(lying).records[0].handlings
    shared = staged({"parts": [toss]}).with_part(0, ["3"], ref="turn")
    assert deeds(shared) == [["1", ("technique", "1", None, 0, 7)]]
    with pytest.raises(InvalidError, match="has it already"):
        prop_edits.with_pass(shared, 0, None, to="1")
    with pytest.raises(NotFoundError):
        prop_edits.without_technique(shared, 0, (), 1)


def test_props_follow_a_new_cast_a_new_name_and_a_mirror():
    spin = {"ref": "walk", "technique": [{"do": "spin"}]}
    plan = staged({"passes": [THROW], "parts": [spin]}, {"passes": [ROLL, {"to": 1, "on": 13}]})
    assert deeds(plan.with_dancer(1, name="b"))[0][2] == ("throw", "1", "b", 0, 8)
    assert [each[1:3] for each in deeds(plan.without_dancer(1))[0][2:]] == [("1", "3"), ("3", "1")]
    assert deeds(plan.without_dancer(0))[0][0] == "2"
    assert not any(s.passes for s in plan.without_dancer(2).without_dancer(1).sections)
    assert staged({}).without_dancer(0).props[0].position == (-1.5, 0)

    mirrored = plan.with_section_mirrored(0)
    assert mirrored.sections[0].parts[0].technique[0].side == "left"
    assert mirrored.with_section_mirrored(0) == plan
    assert plan.with_section_moved(0, 1).sections[1].passes == plan.sections[0].passes

    renamed = prop_edits.with_prop(plan, "big", name="red")
    assert deeds(renamed) == deeds(plan) and renamed.sections[0].passes[0].prop == "red"
    assert prop_edits.without_prop(plan, "big") == piece(THREE, {}, {})


def test_a_fit_keeps_a_prop_within_reach_of_who_picks_it_up():
    props = [{"name": "lantern", "position": (-1, 0)}, {"name": "spare", "position": (4, 2)}]
    small = fitted(staged(carrying("1"), props=props), "5,4")
    assert small.props[0].position[0] - small.dancers[0].position[0] == pytest.approx(0.5)
    assert small.props[1].position == (2, 1)


def test_the_file_gives_the_props_back_and_changes_are_told():
    plan = staged({"passes": [THROW], "parts": [{"ref": "walk", "technique": "toss"}]})
    assert b'with = "1"' in write_plan(plan)
    assert Sequence.of(STAMP | dict(read_plan(write_plan(plan), "", None))) == plan
    changed = prop_edits.with_prop(prop_edits.with_pass(plan, 0, 0, by="roll"), "big", mass=3)
    assert differences(plan, changed) == (
        "section 1, pass 1: by throw to roll",
        "prop 1: mass 2 to 3",
    )


def test_routes_go_round_a_prop_that_lies_or_rolls():
    crossing = {"formation": {"who": "3", "marks": "0,3"}}
    marks = [(-3, 0, 90), (3, 0, -90), (0, -3, 0)]
    lying = staged(crossing, marks=marks, props=[{"position": (0, 0), "size": 1}])
    assert np.hypot(*blocking_of(lying)[0].routes[2, :, :2].T).min() > 0.85

    def route(on):
        roll = {"to": 2, "on": on, "by": "roll", "counts": 4}
        (blocking,) = blocking_of(staged(crossing | {"passes": [roll]}, marks=marks))
        assert not blocking.blocked
        return blocking.routes[2, :, :2]

    (plain,) = blocking_of(piece(marks, crossing))
    assert np.array_equal(route(1), plain.routes[2, :, :2])
    middle = route(7)[len(route(7)) // 2]  # the prop is then at the stage's centre
    assert np.hypot(*middle) > 0.65


def test_a_prop_that_keys_made_stays_as_it_was_when_it_becomes_the_pieces_own():
    plan = piece(THREE, carrying("2", prop_mass=7, prop_size=0.9))
    own = prop_edits.with_prop(plan, "lantern")
    assert [(prop.mass, prop.size, prop.with_) for prop in own.props] == [(7, 0.9, "2")]
    passed = prop_edits.with_pass(own, 0, None, to="1", on=9, by="throw")
    assert deeds(passed) == [["2", ("throw", "2", "1", 0, 8)]]
    (lying,) = prop_edits.with_prop(plan, "lantern", position=(0, 1)).props
    assert (lying.with_, lying.position) == (None, (0, 1))
