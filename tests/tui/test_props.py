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
