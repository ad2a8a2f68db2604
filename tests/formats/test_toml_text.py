import re
import tomllib
from pathlib import Path

import pytest

from archive import ArchiveError
from archive.engine.readers.toml_text import read_toml

AWKWARD = Path(__file__).parents[1] / "data" / "awkward"


@pytest.mark.parametrize("command", [["keyframes"], ["sequence", "read"]])
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("no-break-space.toml", "Line 2, column 9 has U+00A0 no-break space"),
        ("nested.toml", "nested more than 32 deep"),
    ],
)
def test_every_reader_refuses_in_one_line(shell, command, name, cause):
    (line,) = [
        s for s in shell(*command, AWKWARD / name, status=1).output.splitlines() if name in s
    ]
    assert cause in line


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a = [1，2]", "Line 2, column 7 has ， (U+FF0C fullwidth comma). Type , in"),
        ('a = ["甲"、"乙"]', "column 9 has 、 (U+3001 ideographic comma). Type , in"),
        ("a ＝ 1", "Type = in"),
        ("a = １", "Type 1 in"),
        ("a = −1", "Type - in"),
        ("a = 1。5", "Type . in"),
        ("【a】", "Type [ in"),
        ("a = “甲”", 'column 5 has “ (U+201C left double quotation mark). Type " in'),
        ('a = "甲，乙”', "column 9 has ”"),
        ("a = 'x’\nb = 'y'", "Line 2, column 7 has ’"),
        ("a =\u30001", "U+3000 ideographic space. Type a plain space"),
        ("a\u200b = 1", "column 2 has U+200B zero width space. It cannot be seen"),
        ("\ufeffa = 1", "U+FEFF"),
        ("a = 1\x00", "U+0000"),
        ("甲组 = 1", "in straight quotes"),
        (r'a = "C:\Users"', "in single quotes"),
        ('a = "甲" b # ，', "(at line 2, column 9)"),
        ('a = """\n甲\\q"""', "in single quotes"),
        ("a = " + "[" * 40 + "]" * 40, "nested"),
        ("a = " + "{a = " * 2000 + "1" + "}" * 2000, "nested"),
        ("[" + '"a".' * 50_000 + "a]", "nested"),
        ("a = " + "1" * 5000, "digits"),
    ],
    ids=lambda value: ascii(value[:16]),
)
def test_a_refusal_names_the_cause(line, cause):
    with pytest.raises(ArchiveError, match=re.escape(cause)):
        read_toml(f"# “注”\n{line}\n".encode())


def test_strings_and_comments_may_hold_anything():
    dots = "a." * 99
    text = f'a = \'“甲”，\u00a0{dots}\' # {dots}\nb = """\n{dots}"""\nc = [{"1.5, " * 99}]'
    assert read_toml(text.encode()) == tomllib.loads(text)
