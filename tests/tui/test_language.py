import pytest
from rich.cells import cell_len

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
