"""Errors and warnings in Chinese."""

import re
from pathlib import Path

import pytest
from archive.tui.templates import PLACEHOLDER, Template

from archive.errors import ArchiveError
from archive.formatting import report_rows
from archive.messages.language import told, use_language
from archive.piece.sequence import SequenceFields
from archive.store.catalog.entry.entries import ClipFields, PerformerFields
from archive.store.catalog.kinds.sequence_states import differences
from archive.tui.messages import change_told, rows_told
from archive.tui.widgets.details import MESSAGES
from tests.tui import messages
from tests.tui.pilots import drive


@pytest.fixture(autouse=True)
def chinese():
    use_language("zh")
    yield
    use_language("en")


def test_the_catalogue_has_what_the_source_says():
    """`python -m tests.tui.messages --update` makes the entries to fill in."""
    catalogue = messages.read()
    assert messages.missing(catalogue) == {}
    assert [entry.msgid for entry in messages.unused(catalogue)] == []
    keys = [*map(messages.in_order, catalogue)]
    assert keys == sorted(set(keys))


def test_sentences_are_found_in_source():
    source = '''
def f(name, n):
    """Not this, which is a docstring."""
    run("SELECT name FROM all of them")
    raise ArchiveError(f"'{name}' has {n} step{'s' * (n > 1)}. Add one. {hint}")
'''
    found = {text for text, needed in messages.templates(source) if needed}
    assert found == {"'{0}' has {1} step", "'{0}' has {1} steps", "Add one"}


def test_each_template_is_told_by_its_own_translation_with_all_its_values():
    for entry in messages.read().translated_entries():
        template = Template.of(entry.msgid, entry.msgstr)
        inner = ("started", "新建") if entry.msgctxt else ("It is not signed", "它没有签名")
        known = {"term": ("performer", "表演者"), "message": inner}
        assert {*template.kinds} <= {
            "",
            "number",
            "list",
            "names",
            "rest",
            "field",
            "words",
            *known,
        }
        values = [known.get(kind, (f"7{i}", f"7{i}")) for i, kind in enumerate(template.kinds)]
        english = entry.msgid.format(*(value for value, _ in values))
        said = (change_told if entry.msgctxt else told)(english)
        assert said == template.filled(tuple(value for _, value in values))
        if "after validation" not in english:  # those leave out the name of a Python type
            used = {int(number) for number, _ in PLACEHOLDER.findall(entry.msgstr)}
            assert used == {*range(len(values))}, english


@pytest.mark.parametrize(
    "name",
    ["turn", "Mr. Li", "a: b", "{0}", "it's", "滚灯", "x. Nothing was changed. y", "[b]\\1"],
)
def test_a_users_name_stays_as_it_is(name):
    said = told(f"There is already a performer '{name}'. Pick another name.")
    assert said == f"已经有表演者“{name}”了。请换一个名称。"
    assert told(f"name old to {name}") == f"名称由 old 改为 {name}"


@pytest.mark.parametrize(
    ("english", "expected"),
    [
        (
            "a.bvh: Line 7: a stray brace. Mend the braces there.",
            "a.bvh: 第 7 行：多余的花括号。请修正该处的花括号。",
        ),
        (
            "Dancers 1, 2: Section 3: 9s is outside the clip.",
            "舞者 1, 2：第 3 段：9s 超出了片段的范围。",
        ),
        ("Dancers 1 and 2 collide from 1s to 2.5s.", "从 1 秒到 2.5 秒，舞者 1 与 2 相撞。"),
        ("Not mended: balance, free fall.", "未能修正：平衡、自由落体。"),
        ("Use a new thing. Nothing was changed.", "Use a new thing. 未作任何更改。"),
        ("Nothing was changed.\nAnd 3 more.", "未作任何更改。\n另有 3 处。"),
        ("Keep to the consent of a: Class. Use VR.", "请遵守授权范围：a: Class. Use VR."),
        ("x: " * 600, "x: " * 600),
        ("", ""),
    ],
    ids=range(9),
)
def test_nested_unknown_and_older_messages(english, expected):
    assert told(english) == expected
    use_language("en")
    assert told(english) == english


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
    assert {*map(change_told, differences(old, new))} == {
        "速度由 100 改为 120",
        "舞段 1：8 拍改为 16 拍",
        "舞段 1，分部 1：turn@1 改为 run@1",
        "舞段 1，分部 1：开启镜像",
        "添加舞段 2（circle）",
    }


@pytest.mark.parametrize(
    ("english", "expected"),
    [
        ("dancer turn, step 2 (run@1) added", "舞者 turn，添加舞步 2（run@1）"),
        ("dancer a, step 1: prop fan to none", "舞者 a，舞步 1：清除道具（原为 fan）"),
        ("section 2, formation: shape line to circle", "舞段 2，队形：形状由横排改为圆形"),
        ("section 2, formation: 3 of 6 marks moved", "舞段 2，队形：6 个点位中移动了 3 个"),
        ("music from 0 to 1.5", "音乐起点由 0 改为 1.5"),
    ],
    ids=range(5),
)
def test_where_a_change_is_stays_apart_from_what_it_is(english, expected):
    assert told(english) == expected


def test_a_reports_faults_are_told_and_a_users_note_is_not():
    fault = {"from_s": 1, "to_s": 2, "size": 9, "unit": "cm", "remedy": "archive plant REF"}
    faults = [fault | {"kind": kind} for kind in ("sinking", "free fall")]
    rows = report_rows({"not_corrected": faults, "note": "Nothing was changed."})
    assert [value for _, value in rows_told(rows, MESSAGES)] == [
        "陷地，1 秒到 2 秒，9 cm，archive plant REF",
        "自由落体，1 秒到 2 秒，9 cm，archive plant REF",
        "Nothing was changed.",
    ]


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
        assert "或用 '覆盖' 覆盖" in user.sees
        await user.press("escape", "s", "enter")
        await user.press("n")
        assert "舞者 front 与 back 相撞" in user.notices
        await user.press("u")
        assert user.notices == "没有可撤销的操作。"

    drive(stocked, script, language="zh")
    assert "The file is cut off" in " ".join(stocked.versions.derivation("cut").warnings)
