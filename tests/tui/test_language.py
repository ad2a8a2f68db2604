import pytest
from rich.cells import cell_len

from archive.engine.operations import operation
from archive.messages.language import told, written_in
from archive.tui.dialogs.forms import as_filled_in, fields_of
from tests.tui.pilots import drive


@pytest.mark.slow
def test_wide_characters_line_up(stocked):
    stocked.clips.update("run", name="跑步示意，不是真实的舞蹈")
    stocked.sequences.add(
        "组合", dancers=[{"name": "舞者甲乙", "steps": ["跑步示意，不是真实的舞蹈", "turn"]}]
    )

    async def script(user):
        for keys in ([], ["c"], ["escape", "s", "enter"], ["e"], ["l"], ["G"], ["?"]):
            await user.press(*keys)
            assert {cell_len(line) for line in user.sees.splitlines()} == {80}
            assert "资料库" in user.sees or "按键" in user.sees or "名称" in user.sees

    drive(stocked, script, (80, 24), "zh")


def test_what_was_asked_is_told_in_the_words_of_its_form():
    fields = fields_of(operation("roll").request)
    said = as_filled_in(fields, {"from_": "2s", "round": "knees", "side": "left", "prop": "waist"})
    assert said == "from 2s, rolls round knees, to the side left, prop waist"
    with written_in("zh"):
        assert told(said) == "起点 2s、绕何处滚 膝、先往哪侧 左侧、道具 waist"
