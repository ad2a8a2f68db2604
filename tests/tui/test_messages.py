"""Errors and warnings in Chinese."""

import re
from pathlib import Path

import pytest

from archive.errors import ArchiveError
from archive.messages.language import told, use_language
from archive.piece.fields import SequenceFields
from archive.store.catalog.entry.entries import ClipFields, PerformerFields
from archive.store.catalog.kinds.sequence_states import differences
from tests.tui.pilots import drive


@pytest.fixture(autouse=True)
def chinese():
    use_language("zh")


@pytest.mark.parametrize(
    ("record", "values"),
    [
        (PerformerFields, {}),
        (PerformerFields, {"name": "", "mass_kg": "重", "height_m": "-1"}),
        (PerformerFields, {"name": "甲", "mass_kg": "1e9", "height_m": "inf"}),
        (ClipFields, {"name": "甲@1", "captured_on": "昨天", "retired": "或许"}),
        (SequenceFields, {"name": "甲", "dancers": []}),
        (SequenceFields, {"name": "甲", "dancers": [{"steps": [{"ref": "乙", "repeat": "1.5"}]}]}),
    ],
)
def test_a_records_refusals_have_no_english_left(record, values):
    with pytest.raises(ArchiveError) as refusal:
        record.of(values)
    said = re.sub(r'"[^"]*"', "", told(refusal.value))  # less what the user gave
    assert not re.search("[a-z]{4}", said)


def test_a_sequences_changes():
    def piece(tempo, *sections):
        fields = {"name": "piece", "dancers": [{"name": "a"}], "sections": sections}
        return SequenceFields.of(fields | {"tempo": tempo})

    old = piece(100, {"counts": 8, "parts": [{"ref": "turn@1"}]})
    part = {"ref": "run@1", "mirror": True}
    new = piece(120, {"counts": 16, "parts": [part]}, {"name": "circle", "counts": 8})
    assert {*map(told, differences(old, new))} == {
        "速度由 100 改为 120",
        "舞段 1：8 拍改为 16 拍",
        "舞段 1，分部 1：turn@1 改为 run@1",
        "舞段 1，分部 1：开启镜像",
        "添加舞段 2（circle）",
    }


@pytest.mark.slow
def test_the_screens_show_them(stocked):
    stocked.versions.export("run", "whole.bvh")
    Path("drive").mkdir()
    Path("drive/cut.bvh").write_text(Path("whole.bvh").read_text()[:-40])
    Path("drive/empty.bvh").write_text("")
    Path("drive/notes.txt").write_text("no capture")
    dancers = [{"name": name, "steps": ["turn"]} for name in ("front", "back")]
    stocked.sequences.add("piece", dancers=dancers)

    async def script(user):
        await user.press("/", *"colour:red")
        assert "没有筛选条件“colour”" in user.sees
        await user.press("escape", "i", *"drive", "enter", "enter", "ctrl+s")
        assert all(said in user.sees for said in ("文件是空的", "中断", "这不是动捕文件"))
        await user.press("escape", "/", *"cut", "enter", "c")
        await user.fill(name="turn")
        assert "已经有片段“turn”了。请换一个名称。" in user.sees
        await user.press("escape", "E")
        await user.fill(file="whole.bvh")
        assert "“覆盖”" in user.sees and "--force" not in user.sees
        await user.press("escape", "s", "enter")
        await user.press("n")
        assert "舞者 front 和 back 从 0 秒到 4.8 秒相撞" in user.notices
        await user.press("u")
        assert user.notices == "没有可撤销的操作。"

    drive(stocked, script, language="zh")
    assert "The file is cut off" in " ".join(stocked.versions.derivation("cut").warnings)
