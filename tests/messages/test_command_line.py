"""The command line in Chinese, and the messages in its JSON."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest
from rich.cells import cell_len

from archive import Archive
from archive.cli.answers import as_answer
from archive.cli.main import cli
from archive.errors import ArchiveError
from archive.messages import Message, Phrase
from archive.messages.language import is_chinese, use_language
from tests.conftest import Shell, stock


@pytest.fixture
def shell(sqlite_places):
    return Shell(sqlite_places.new(stock))


def english_in(text, *but):
    """Return its words, less commands to type, ids and digests."""
    text = re.sub(r"archive \w+ \S+|--[a-z-]+|[0-9a-f-]{8,}|sha256|UTC", "", text)
    return {*re.findall("[A-Za-z]{3,}", text)} - {"run", "turn", "greeting", "tester", *but}


def commands(command=cli, words=()):
    yield words
    for name in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(None, name), (*words, name))


def test_a_days_work_has_no_english_left(shell):
    shell("export", "run", "跑.bvh", "--plain")
    for words in (
        ["import", "跑.bvh", "--set", "滚灯", "--performer", "张三"],
        ["list"],
        ["trim", "turn", "--to", "1s", "--name", "转"],
        ["check", "转"],
        ["trace", "转", "--at", "0.5s"],
        ["performer", "edit", "张三", "--access", "internal"],
        ["performer", "show", "张三"],
        ["consent"],
        ["verify"],
        ["pack", "包"],
    ):
        said = shell("--lang", "zh", *words).output.replace(str(Path.cwd()), "")
        joints = re.findall(r"\b(?:Left|Right|Hips|Spine|Chest|Neck|Head)\w*", said)
        assert said and english_in(said, "bvh", "stand", "toml", *joints) == set(), said


def test_a_chinese_locale_is_enough_and_lang_overrules_it(shell, monkeypatch):
    monkeypatch.delenv("LANGUAGE")
    monkeypatch.setenv("LC_ALL", "zh_CN.UTF-8")
    assert shell("list", "nothing").stdout == "没有匹配的片段。\n"
    assert shell("--lang", "en", "list", "nothing").stdout == "No clip matches.\n"


@pytest.mark.parametrize("attempt", range(2))
def test_a_language_ends_with_its_test(shell, attempt):
    assert not is_chinese()
    shell("--lang", "zh", "list")


def test_every_commands_help_is_chinese_and_fits(shell):
    for words in commands():
        said = shell("--lang", "zh", *words, "--help").stdout
        assert said.startswith("用法：") and "\n选项：\n" in said
        assert not re.search(r"\b(the|is|default|required)\b|`", said), said
        assert all(cell_len(line) <= 80 for line in said.splitlines() if not line.isascii()), said
    assert "用法" in shell("--help", "--lang", "zh").stdout


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--dbb"], "没有“--dbb”这个选项。你是指 --db 吗？"),
        (["verfy"], "没有“verfy”这个命令。你是指 verify 吗？"),
        (["clip", "x"], "没有“x”这个命令。"),
        (["show"], "缺少参数 'REF'。"),
        (["trace", "run"], "缺少选项 '--at'。"),
        (["show", "run", "turn"], "多余的参数（turn）"),
        (["show", "run", "password=secret"], "多余的参数（password=***"),
        (["list", "--limit"], "选项“--limit”需要一个值。"),
        (["list", "--json=1"], "选项“--json”不带值。"),
        (["list", "--limit", "0"], "'--limit' 的值无效：请给出不小于 1 的整数。"),
        (["consent", "--state", "x"], "请使用 missing、refused、ending 或 ended。"),
        (["check"], "请指定 REF，或给出 --query。"),
    ],
    ids=range(12),
)
def test_wrong_usage_is_told_in_chinese(shell, words, complaint):
    last = shell("--lang", "zh", *words, status=2).stderr.splitlines()[-1]
    assert last.startswith("错误：") and last.endswith(complaint)


def test_json_is_english_in_any_language(shell):
    for words, status in ((["show", "run"], 0), (["show", "nothing"], 1)):
        answer = shell.json(*words, status=status)
        assert shell.json("--lang", "zh", *words, status=status) == answer
    assert answer["code"] == answer["message"]["code"] == "not-found"
    assert answer["message"]["values"]["name"] == "nothing"


def test_each_failure_in_a_batch_has_its_code(shell):
    Path("empty.bvh").write_text("")
    (failure,) = shell.json("import", "empty.bvh", status=1)["failures"]
    assert "empty.bvh" in failure["error"] and failure["code"] == failure["message"]["code"]


def test_messages_stand_beside_warnings_at_any_depth():
    warning = Message("a-code", "{advice}", advice=Phrase("Give `up=z`.")).during(1, 2)
    answer = as_answer({"versions": [{"warnings": (warning, "Stored as text.")}]})
    (version,) = json.loads(json.dumps(answer))["versions"]
    assert version["warnings"] == ["Give --up z.", "Stored as text."]
    assert version["messages"][0] == {
        "code": "a-code",
        "values": {"advice": "Give --up z."},
        "span": [1, 2],
        "dancers": [],
        "field": None,
    }
    assert version["messages"][1]["code"] == "text"


def test_values_hold_no_password_and_no_number_that_json_lacks():
    url = "postgresql://me:secret@host/db"
    error = ArchiveError("a-code", "{url} {size}", url=url, size=float("nan")).within(
        Phrase("At {place}", place="password=secret")
    )
    text = json.dumps(as_answer({"error": error}), allow_nan=False)
    assert "secret" not in text and "me:***@host" in text


@pytest.mark.parametrize("name", ["a.html", "a.glb", "a.bvh"])
def test_an_export_is_the_same_in_any_language(sqlite_places, name):
    with Archive(sqlite_places.new(stock)) as archive:
        archive.versions.export("run", name)
        english = Path(name).read_bytes()
        use_language("zh")
        archive.versions.export("run", name, force=True)
    assert Path(name).read_bytes() == english


@pytest.mark.slow
def test_english_does_not_load_the_catalogue(shell):
    command = [sys.executable, "-X", "importtime", "-m", "archive", "--db", shell.location, "list"]
    environment = os.environ | {"LANGUAGE": "en"}
    done = subprocess.run(command, capture_output=True, text=True, check=True, env=environment)
    assert "archive.messages.language" in done.stderr and "polib" not in done.stderr
