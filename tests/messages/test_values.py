"""Messages as values: how they are made, worded, copied and stored."""

import copy
import json
import pickle

import pytest

from archive.cli.wording import for_people, for_programs
from archive.errors import ArchiveError, NotFoundError
from archive.formatting import help_phrase, inline, report_rows
from archive.messages import (
    Message,
    Phrase,
    Term,
    all_of,
    listed,
    one_of,
    plural,
    sentences,
    setting,
)
from archive.messages.language import _, told, use_language, written_in
from archive.messages.storing import described, from_stored, stored_warnings, to_stored

USERS_TEXT = [
    "turn",
    "a: b",
    "{0}",
    "{name}",
    "}{",
    "`up`",
    "Nothing was changed.",
    "[b]\\1",
    "滚灯",
]


def saved(name):
    return Message("saved", "Saved the {kind} '{name}'.", kind=Term("clip"), name=name)


def with_every_part():
    frames = plural("{count} frame", "{count} frames", 2)
    message = Message(
        "a-code", "{frames} of {names}: give `up=z`.", frames=frames, names=listed("ab")
    )
    return message.during(1, 2).about(["a"]).within("a.bvh").on_field("up")


def through_json(message):
    return json.loads(json.dumps(to_stored(message)))


@pytest.mark.parametrize(
    "again",
    [
        lambda message: pickle.loads(pickle.dumps(message)),
        copy.deepcopy,
        lambda message: from_stored(through_json(message)),
    ],
    ids=["pickled", "copied", "stored"],
)
def test_a_message_comes_back_whole(again):
    message = with_every_part()
    other = again(message)
    assert type(other) is Message and other == "a.bvh: 2 frames of a, b: give 'up' as z."
    assert described(other) == described(message)
    use_language("zh")
    assert told(other) == told(message) and "2 帧" in told(other)


def test_an_error_is_pickled_with_its_class_and_its_message():
    error = pickle.loads(pickle.dumps(NotFoundError(with_every_part())))
    assert (type(error), error.code, error.field) == (NotFoundError, "a-code", "up")
    assert str(error) == with_every_part()


def test_places_are_said_from_the_outermost_and_the_field_goes():
    row = Phrase("Row {row}", row=3)
    message = saved("a").on_field("name").within(row).within("a.csv")
    assert message == "a.csv: Row 3: Saved the clip 'a'."
    assert (message.code, message.field, message.place_value("row")) == ("saved", None, 3)
    assert described(message)["values"] == {"row": 3, "kind": "clip", "name": "a"}


def test_further_sentences_keep_the_code_and_the_values():
    message = saved("a").followed_by(None, Phrase("Nothing was changed."))
    assert message == "Saved the clip 'a'. Nothing was changed."
    assert (message.code, message.values["name"]) == ("saved", "a")
    use_language("zh")
    assert told(message) == "已保存片段“a”。未作任何更改。"


@pytest.mark.parametrize(
    ("count", "english"), [(0, "0 frames"), (1, "1 frame"), (1.5, "1.5 frames"), (2, "2 frames")]
)
def test_plurals(count, english):
    message = Message("frames", plural("{count} frame", "{count} frames", count))
    assert message == english
    use_language("zh")
    assert told(message) == f"{count} 帧"


def test_lists_of_any_length():
    assert [all_of("abc"[:length]) for length in (1, 2, 3)] == ["a", "a and b", "a, b and c"]
    assert one_of("ab") == "a or b" and listed([]) == sentences("", None) == ""


@pytest.mark.parametrize("name", USERS_TEXT)
def test_a_users_text_stays_as_it_is(name):
    assert saved(name) == for_programs(saved(name)) == f"Saved the clip '{name}'."
    use_language("zh")
    assert told(from_stored(through_json(saved(name)))) == f"已保存片段“{name}”。"
    assert told(name) == for_people(name) == name
    assert told(saved("a").within(name)).startswith(f"{name}：")


def test_each_interface_spells_a_setting_in_its_own_way():
    message = Message("a-code", "`force` `up={axis}`", axis="z")
    assert told(message) == "'force' 'up' as z"
    assert for_people(message) == "--force --up z"
    use_language("zh")
    assert told(message) == "“覆盖” “向上的轴”设为 z"
    assert for_people(message) == for_programs(message) == "--force --up z"


def test_a_setting_is_spelled_in_our_words_and_never_in_a_users():
    advice = Phrase("{name}: use `force`, or {other}.", name="`up`", other=setting("dry_run"))
    assert told(advice) == "`up`: use 'force', or 'dry-run'."
    assert for_people(advice) == "`up`: use --force, or --dry-run."


def test_help_may_name_a_setting_and_hold_braces():
    assert for_people(help_phrase("With `query`, out/{name}.glb")) == "With --query, out/{name}.glb"


@pytest.mark.parametrize(
    "template", ["{name.__class__}", "{name[0]}", "{name!r}", "{size:999999999}", "{size:{size}}"]
)
def test_a_stored_template_reaches_no_attribute_and_fills_no_memory(template):
    stored = {"kind": "message", "code": "a", "template": template}
    message = from_stored(stored | {"values": {"name": "secret", "size": 9}})
    assert len(message) <= len(template) and "secret" not in message and "class '" not in message


@pytest.mark.parametrize(
    "stored",
    [
        [{"kind": "message", "code": "a", "template": "Other words.", "values": {}}],
        [{"kind": "message", "code": "a", "template": "{lacking}", "values": {}}],
        [{"kind": "message", "code": "a", "template": "{a:.1f}", "values": {"a": "text"}}],
        [{"kind": "message", "template": 7, "values": []}],
        [{"kind": "other"}],
        [],
        7,
    ],
)
def test_the_stored_english_stands_where_its_message_is_wrong(stored):
    (warning,) = stored_warnings({"warnings": ["A warning."], "messages": stored})
    assert warning == "A warning." and described(warning)["code"] == "text"


def test_a_stored_warning_is_a_message_again():
    record = {"warnings": [str(saved("a"))], "messages": [through_json(saved("a"))]}
    assert [warning.code for warning in stored_warnings(record)] == ["saved"]


def test_an_error_among_the_values_is_translated_too():
    error = ArchiveError("not-confirmed", "Nothing was changed.")
    use_language("zh")
    assert told(Phrase("Error: {error}", error=error)) == "错误：未作任何更改。"


def test_the_locale_picks_the_language_and_one_task_may_have_another(monkeypatch):
    monkeypatch.setenv("LANGUAGE", "zh_CN")
    use_language(None)
    assert _("Library") == "资料库"
    with written_in("en"):
        assert _("Library") == "Library"
    assert _("Library") == "资料库"
    use_language("en")
    assert _("Library") == "Library"


def test_a_reports_words_are_translated_and_a_users_are_not():
    fault = {"kind": "sinking", "from_s": 1, "to_s": 2, "size": 9, "unit": "cm"}
    report = {"not_corrected": [fault | {"remedy": "archive plant REF"}], "access": "open"}
    report |= {"note": "Nothing was changed.", "extra": {"size": "open"}}
    rows = list(report_rows(report))
    assert rows[0] == ("not corrected", "sinking, 1s to 2s, 9 cm, archive plant REF")
    use_language("zh")
    assert [(_(name), told(value)) for name, value in rows] == [
        ("未能修正", "陷地、1 秒到 2 秒、9 cm、archive plant REF"),
        ("访问级别", "公开"),
        ("备注", "Nothing was changed."),
        ("size", "open"),
    ]
    assert told(inline({"grade": "poor", "mirror": True, "name": "poor"})) == (
        "评级 较差、镜像 是、名称 poor"
    )
