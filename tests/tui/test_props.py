"""Giving a piece a lantern, passes and technique, by keys."""

import pytest

from tests.tui.pilots import drive
from tests.tui.test_holds import add_piece

pytestmark = pytest.mark.slow


@pytest.fixture
def places(sqlite_places):
    return sqlite_places


def test_a_few_keys_add_change_and_remove_a_prop_a_pass_and_a_technique(stocked):
    add_piece(stocked, [(-1.5, 0, 90), (1.5, 0, -90)])

    async def script(user):
        await user.press("s", "enter", "plus", "at", "enter")
        assert "lantern: with dancer 1" in user.sees and "◈" in user.sees
        await user.press("slash", "down", "ctrl+u", "9", "enter")
        assert "↷2" in user.sees and user.screen.stage.prop_places()[0][0] > 0
        await user.press("exclamation_mark", "enter")
        assert "✦toss" in user.sees
        await user.press("slash", "2", "enter", "down", "down", "r", "enter")
        assert "⇢2" in user.sees
        await user.press("at", "3", "enter")
        assert not user.screen.plan.has_props and "◈" not in user.sees
        await user.press("u")

    drive(stocked, script)
    (section,) = stocked.sequences.get("piece").sections
    assert [(each.to, each.on, each.by) for each in section.passes] == [("2", 9, "roll")]
    assert section.parts[0].technique[0].do == "toss"


def test_a_lantern_that_only_a_part_has_can_be_made_the_pieces_own_and_passed(stocked):
    dancers = [{"name": "1", "position": (-1.5, 0)}, {"name": "2", "position": (1.5, 0)}]
    part = {"ref": "greeting", "who": "2", "prop": "big", "prop_size": 0.6}
    stocked.sequences.add(
        "piece", tempo=96, dancers=dancers, sections=[{"counts": 16, "parts": [part]}]
    )

    async def script(user):
        await user.press("s", "enter", "slash")
        assert "'big' only follows the parts" in str(user.notices)
        await user.press("at", "enter", "slash", "down", "ctrl+u", "9", "enter")

    drive(stocked, script)
    plan = stocked.sequences.get("piece")
    assert [(prop.name, prop.size, prop.with_) for prop in plan.props] == [("big", 0.6, "2")]
    assert [(each.to, each.on) for each in plan.sections[0].passes] == [("1", 9)]
