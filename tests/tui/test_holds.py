"""Giving dancers a hold, by keys."""

import pytest

from archive.engine.staging.formations import circle
from tests.tui.pilots import drive

pytestmark = pytest.mark.slow


@pytest.fixture
def places(sqlite_places):
    return sqlite_places


def add_piece(archive, marks):
    dancers = [
        {"name": str(number), "position": (x, z), "facing": facing}
        for number, (x, z, facing) in enumerate(marks, 1)
    ]
    archive.sequences.add("piece", tempo=96, dancers=dancers, sections=[{"parts": ["greeting"]}])


def test_three_keys_give_a_hold_and_take_it_away(stocked):
    add_piece(stocked, circle(4, 0.9, 180))

    async def script(user):
        await user.press("s", "enter", "R", "2", "enter")
        assert "everyone: hand in hand, in a ring, held high" in user.sees and "∞" in user.sees
        (bars,) = user.screen.stage.route_shapes()
        assert bars.points.shape[1] == 4
        await user.press("right_curly_bracket", "right_curly_bracket", "right_curly_bracket")
        assert user.screen.stage.route_shapes()[1].points.shape[1] == 8
        await user.press("down", "R", "n", "enter")
        assert "2, 3, 4: hand in hand, held high" in user.sees
        await user.press("A", "R", "n", "enter")
        assert not user.screen.section.holds
        await user.press("u", "u")

    drive(stocked, script)
    (hold,) = stocked.sequences.get("piece").sections[0].holds
    assert hold.ring and not hold.who


def test_a_circle_that_takes_hands_faces_its_centre(stocked):
    dancers = [{"name": str(x), "position": (x, 0)} for x in range(4)]
    section = {"parts": ["greeting"], "formation": {"shape": "circle"}}
    stocked.sequences.add("piece", tempo=96, dancers=dancers, sections=[section])

    async def script(user):
        await user.press("s", "enter", "R", "enter")

    drive(stocked, script)
    (section,) = stocked.sequences.get("piece").sections
    assert section.holds[0].ring and section.formations[0].facing == "centre"


def test_one_key_takes_the_spacing_that_a_refusal_names(stocked):
    add_piece(stocked, [(-2, 0, 0), (0, 0, 0), (3, 0, 0)])

    async def script(user):
        await user.press("s", "enter", "v", *"1 2", "enter", "R", "enter")
        assert [each.text.code for each in user.screen.cautions] == ["hold-out-of-reach"]
        assert "Press *" in " ".join(user.sees.split())
        await user.press("asterisk")
        assert user.screen.preview and not any(each.refused for each in user.screen.cautions)

    drive(stocked, script)
    first, second, third = (each.position[0] for each in stocked.sequences.get("piece").dancers)
    assert (first + second, third) == pytest.approx((-2, 3)) and second - first < 1
