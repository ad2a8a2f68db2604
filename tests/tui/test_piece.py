"""Staging a piece in sections, by keys and by mouse."""

import asyncio
import threading

import numpy as np
import pytest

from archive.piece.blocking import blocking_of
from archive.store.editing.sequences import Sequences
from archive.tui.dialogs.forms import Form
from archive.tui.widgets.player import Player
from tests.tui.pilots import drive
from tests.tui.test_app import every_key

pytestmark = pytest.mark.slow


@pytest.fixture
def places(sqlite_places):
    return sqlite_places


def add_piece(archive, *sections):
    dancers = [{"name": name, "position": (2 * n - 2, 0)} for n, name in enumerate("123")]
    return archive.sequences.add("piece", tempo=120, dancers=dancers, sections=sections or [{}])


def marks_in(archive, index):
    sequences = archive.sequences
    return blocking_of(sequences.get("piece"))[index].marks[:, :2].round(2).tolist()


def test_a_piece_is_started_and_its_parts_are_shaped(stocked):
    async def script(user):
        await user.press("s", *"piece", "enter")
        await user.fill(dancers="3", tempo="120")
        await user.press("a", *"greet")
        assert user.screen.query_one(Player).show and "greeting@1" in user.sees
        await user.press("enter", "k", "enter", "v", *"2-3", "enter", "g", *"two", "enter")
        await user.press("g", *"pair", "enter")
        await user.press("m", "h", *"turn", "enter", "C", "C", "up", "p", "enter", "enter")
        await user.fill(arms="nobody")
        assert isinstance(user.screen, Form) and "nobody" in user.sees
        await user.press("escape", "down", "down", "a", "enter")
        assert "1: at rest" in user.sees and "pair: greeting, arms of turn, mirrored" in user.sees

    drive(stocked, script)
    plan = stocked.sequences.get("piece")
    (part,) = plan.sections[0].parts
    assert (plan.tempo, plan.cast, plan.groups) == (120, ("1", "2", "3"), {"pair": ("2", "3")})
    assert (part.who, part.ref, part.arms) == (("pair",), "greeting@1", "turn@1")
    assert (part.mirror, part.canon, part.prop, part.correct) == (True, 1, "lantern", False)


def test_sections_are_copied_moved_mirrored_lengthened_and_deleted(stocked):
    add_piece(
        stocked, {"name": "a", "formation": {"shape": "line", "centre": "1,0"}}, {"name": "b"}
    )

    async def script(user):
        await user.press("s", "enter", "d", "|", "+", ")", ">", "left", "x", "I", "enter", "(")
        await user.press("right")
        assert "17 counts from second eight, count 8" in user.sees

    drive(stocked, script)
    sections = stocked.sequences.get("piece").sections
    assert [(s.name, s.counts) for s in sections] == [("a", 8), ("", 7), ("a", 17)]
    assert sections[2].formation.centre == (-1, 0)


def test_marks_move_as_a_shape_singly_and_at_the_start(stocked):
    add_piece(stocked)

    async def script(user):
        await user.press("s", "enter", "F", *"line", "enter", "w", "shift+up", "right", "+")
        formation = user.screen.section.formation
        assert (formation.shape, formation.centre, formation.spacing) == ("line", (0.25, -1), 1.75)
        assert "upstage centre" in user.sees
        await user.press("tab", "shift+down", "P", "left", "enter", "escape", "j", *"90", "enter")
        await user.press("pageup", "left", "<")

    drive(stocked, script)
    plan = stocked.sequences.get("piece")
    assert marks_in(stocked, 0) == [[-1.5, 0], [0.25, -1], [2, -1]]
    first, second = (plan.formation_of(plan.sections[0], name) for name in "12")
    assert (first.routes, first.facing, second.facing) == ({"1": ((-2.25, 0),)}, 90, 0)
    assert [(d.position[0], d.facing) for d in plan.dancers] == [(-2.25, 15), (0, 0), (2, 0)]


def test_a_shape_for_some_leaves_the_others_on_their_marks(stocked):
    add_piece(stocked, {"formation": {"marks": "-3,2 0,0 3,0"}}, {})

    async def script(user):
        await user.press("s", "enter", "v", *"2 3", "enter", "F", *"line", "enter", "right")
        await user.press("O", *"180", "enter", "A", "home", "F", *"wings left", "enter")

    drive(stocked, script)
    first, second, third = marks_in(stocked, 0)
    assert (first, sorted([second, third])) == ([-3, 2], [[0.75, 0], [2.25, 0]])
    assert marks_in(stocked, 1) == [first, third, second]
    assert {(d.position[0], d.facing) for d in stocked.sequences.get("piece").dancers} == {
        (5.75, -90)
    }


def test_a_wheel_follows_an_earlier_move(stocked):
    add_piece(stocked)

    async def script(user):
        await user.press("s", "enter", "O", *"180", "enter", "O", *"90", "enter")
        await user.press("home", "w", "shift+up")

    drive(stocked, script)
    assert marks_in(stocked, 0) == [[0, 1], [0, -1], [0, -3]]


def test_a_drag_moves_the_chosen_dancer_in_one_change(stocked):
    add_piece(stocked)

    async def script(user):
        await user.press("s", "enter")
        stage, pilot = user.screen.stage, user.pilot
        grip, end = (tuple(n + 1 for n in stage.cell_of(*at)) for at in ((2, 0), (3, -2)))
        await pilot.click(stage, offset=grip)
        assert user.screen.cursor.chosen == ("3",)
        await pilot.mouse_down(stage, offset=grip)
        await pilot.hover(stage, offset=end)
        await pilot.mouse_up(stage, offset=end)
        await user.settle()

    drive(stocked, script)
    assert np.allclose(marks_in(stocked, 0), [[-2, 0], [0, 0], [3, -2]], atol=0.5)
    assert len(stocked.sequences.states("piece")) == 2


def test_keys_wait_for_neither_a_save_nor_a_preview_and_lose_nothing(stocked, monkeypatch):
    add_piece(stocked)
    go_on, save, preview = threading.Event(), Sequences.save, Sequences.preview
    monkeypatch.setattr(Sequences, "save", lambda *given: go_on.wait(60) and save(*given))
    monkeypatch.setattr(Sequences, "preview", lambda *given: go_on.wait(60) and preview(*given))

    async def script(user):
        await user.press("s", "enter", *"+" * 12, wait=False)
        await asyncio.wait_for(user.app.keys.join(), 20)
        while user.app.busy:
            await asyncio.sleep(0.01)
        assert user.screen.section.counts == 104
        assert stocked.sequences.get("piece").sections[0].counts == 8
        go_on.set()
        await user.press("u", "-")
        assert user.notices == ""

    try:
        drive(stocked, script)
    finally:
        go_on.set()
    assert stocked.sequences.get("piece").sections[0].counts == 88


def test_a_rival_change_is_kept_and_told(stocked):
    add_piece(stocked)

    async def script(user):
        await user.press("s", "enter")
        stocked.sequences.update("piece", tempo=70)
        await user.press("+")
        assert "Someone else" in user.notices
        assert (user.screen.plan.tempo, user.screen.section.counts) == (70, 8)

    drive(stocked, script)
    assert stocked.sequences.get("piece").tempo == 70


def test_a_refusal_is_one_warning_that_jumps_to_its_section(stocked):
    far = {"counts": 2, "parts": ["run"], "formation": {"shape": "line", "centre": "0,-30"}}
    add_piece(stocked, {"parts": ["greeting"]}, far)

    async def script(user):
        await user.press("s", "enter")
        (caution,) = user.screen.cautions
        await user.press("n")
        assert caution.refused and caution.dancers == ("1", "2", "3")
        assert (user.screen.cursor.index, user.screen.player.seconds) == (1, 4)
        assert user.notices.startswith("second eight, count 1")
        assert user.screen.player.show.scene.duration == pytest.approx(4, abs=0.1)
        await user.press("home")
        await user.pilot.click("Details Static", offset=(20, 3))
        await user.settle()
        assert user.screen.cursor.index == 1

    drive(stocked, script)


def test_a_named_state_is_compared_and_restored_after_a_restart(stocked):
    add_piece(stocked)

    async def yesterday(user):
        await user.press("s", "enter", "+", "ctrl+s", *"monday", "enter", "+", "T", *"90", "enter")

    async def today(user):
        await user.press("s", "enter", "H", *"monday", "enter", *"present", "enter")
        assert "section 1: 16 to 24 counts" in user.sees and "tempo 120" in user.sees
        await user.press("escape", "H", *"monday", "enter", "enter", "y")
        assert (user.screen.plan.tempo, user.screen.section.counts) == (120, 16)
        await user.press("u")
        assert (user.screen.plan.tempo, user.screen.section.counts) == (90, 24)

    drive(stocked, yesterday)
    drive(stocked, today)


def test_a_render_asks_before_it_supersedes_an_edit(stocked):
    stocked.sequences.add("piece", tempo=120, sections=[{"parts": ["greeting"]}])
    clip = stocked.sequences.render("piece")[0].version.clip
    edited = stocked.versions.derive("mirror", clip) and stocked.versions.get(clip)

    async def script(user):
        await user.press("s", "enter", "+", "r")
        assert "supersedes" in user.sees and edited.ref in user.sees
        await user.press("escape")
        assert stocked.versions.get(clip) == edited
        await user.press("r", "y")

    drive(stocked, script)
    assert stocked.versions.get(clip).operation == "arrange"


def test_steps_turn_into_sections_and_undo_turns_them_back(stocked):
    stocked.sequences.add("piece", dancers=[{"steps": ["greeting", "turn"]}])

    async def script(user):
        await user.press("s", "enter", "S")
        assert "Sections" in user.screen.groups
        assert [s.parts[0].ref for s in user.screen.plan.sections] == ["greeting@1", "turn@1"]
        await user.press("u")
        assert "Steps" in user.screen.groups and len(user.screen.cursor.steps) == 2

    drive(stocked, script)


@pytest.mark.parametrize("keys", [[], ["home"]])
def test_no_action_crashes(stocked, keys):
    add_piece(stocked)

    async def script(user):
        await user.press("s", "enter")
        home = user.screen
        for group in ("Formations", "Marks", "Dancers", "Sections", "Sequence", "Player"):
            await every_key(user, group, before=lambda: home.select(-len(keys)))
        assert home.plan == stocked.sequences.get("piece")

    drive(stocked, script, (80, 24))


def test_rings_and_pairs_for_eight_are_the_same_dance_for_seven_on_a_smaller_stage(stocked):
    def turns(blocking):
        angles = np.unwrap(np.arctan2(blocking.routes[..., 0], blocking.routes[..., 1]))
        return sorted(np.degrees(angles[:, -1] - angles[:, 0]).round().tolist())

    async def script(user):
        await user.press("s", *"piece", "enter")
        await user.fill(dancers="8", tempo="96", stage="12,9")
        await user.press("F", *"two rings", "enter")
        await user.press("i", "enter", "&", *"inside", "enter", "O", *"90", "enter")
        await user.press("i", "enter", "&", *"pairs", "enter")
        assert "in pairs" in user.sees
        _, rings, pairs = blocking_of(user.screen.plan)
        assert turns(rings) == [-90] * 4 + [90] * 4
        assert pairs.metres == pytest.approx(np.pi * 0.75, abs=0.01)
        await user.press("v", "3", "enter", "X", "T")
        await user.fill(tempo="112", stage="8,6")
        assert "Fit the piece to it" in user.sees
        await user.press("enter")

    drive(stocked, script)
    plan = stocked.sequences.get("piece")
    assert (len(plan.cast), plan.tempo, plan.stage) == (7, 112, (8, 6))
    _, rings, pairs = blockings = blocking_of(plan)
    assert turns(rings) == [-90] * 3 + [90] * 4
    assert (pairs.metres > 1.5).sum() == 6 and all(pairs.travels)
    assert all((np.abs(each.routes[..., :2]) < (4, 3)).all() for each in blockings)
    assert not any(each.blocked for each in blockings)


def test_a_second_pair_is_wheeled_and_a_half_is_kept_as_a_half(stocked):
    stocked.sequences.save(add_piece(stocked, {}, {}).with_new_dancer(2))

    async def script(user):
        await user.press("s", "enter", "right", "v", *"left half", "enter", "a", *"turn", "enter")
        await user.press("left", "v", *"1 2", "enter", "O", *"180", "enter")
        await user.press("v", *"3 4", "enter", "O", *"-180", "enter", "K")
        await user.fill(facing="partner")
        assert marks_in(stocked, 0) == [[0, 0], [-2, 0], [3.5, 0], [2, 0]]
        await user.press("A", "F", *"no formation", "enter", "O", *"180", "enter", "right", "S")
        await user.fill(tempo="100", note="Softly")
        assert "the left half: turn" in user.sees and "Softly" in user.sees

    drive(stocked, script)
    section = stocked.sequences.get("piece").sections[1]
    assert (section.parts[0].who, section.tempo) == (("1", "2"), 100)


def test_a_file_and_a_weave_are_chosen_as_figures(stocked):
    add_piece(stocked, {}, {})

    async def script(user):
        await user.press("s", "enter", "&", *"leader", "enter", "P", "right", "right", "enter")
        assert "following 1" in user.sees
        await user.press("escape", "right", "&", *"weave", "enter")

    drive(stocked, script)
    file, chain = (section.formation for section in stocked.sequences.get("piece").sections)
    assert (file.leader, len(file.via), chain.weave) == ("1", 2, 3)
