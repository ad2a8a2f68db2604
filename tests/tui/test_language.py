import ast
import re
from importlib import import_module
from pathlib import Path

import polib
import pytest
from rich.cells import cell_len

from archive import tui
from archive.engine.operations import OPERATIONS, operation
from archive.engine.records import Record, choices
from archive.messages.labels import label
from archive.messages.language import _, use_language
from archive.piece.sequence import Dancer, SequenceFields, Spread, Step
from archive.store.audit.log import LogFilter
from archive.store.catalog.entry.entries import (
    ClipFields,
    DanceSetFields,
    MovementFields,
    PerformerFields,
)
from archive.store.catalog.kinds.attachments import AttachmentFields
from archive.store.export.export_options import ExportOptions
from archive.tui.actions import ACTIONS
from archive.tui.dialogs.forms import help_of
from tests.tui.pilots import drive

FOLDER = Path(tui.__file__).parent


def messages():
    """All that the UI can be seen to ask for. Labels that come from reports are not among them."""
    records = [ClipFields, DanceSetFields, MovementFields, PerformerFields, AttachmentFields]
    records += [Dancer, Spread, SequenceFields, Step, LogFilter, ExportOptions]
    records += [operation(name).request for name in OPERATIONS if name != "arrange"]
    for path in [*sorted(FOLDER.rglob("*.py")), FOLDER.parent / "exports" / "words.py"]:
        module = import_module(".".join(path.relative_to(FOLDER.parents[1]).with_suffix("").parts))
        records += [
            v for v in vars(module).values() if isinstance(v, type) and issubclass(v, Record)
        ]
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "_":
                yield getattr(node.args[0], "value", "")
    for name, field in (item for record in records for item in record.model_fields.items()):
        if field.description:
            yield from (label(name.strip("_"))[0], help_of(field))
            yield from (word for word in choices(field.annotation) if len(word) > 4)
    for group, actions in ACTIONS.items():
        yield from (group, *(words for a in actions for words in (a.title, a.short)))
    yield from (
        words for name, summary in OPERATIONS.items() for words in (name.capitalize(), summary)
    )


def test_every_message_is_translated_with_its_placeholders():
    entries = [*polib.pofile(FOLDER.parent / "exports" / "zh.po"), *polib.pofile(FOLDER / "zh.po")]
    known = {entry.msgid: entry.msgstr for entry in entries}
    assert [
        m for m in dict.fromkeys(messages()) if m and isinstance(m, str) and m not in known
    ] == []
    for english, chinese in known.items():
        assert sorted(re.findall("{.*?}", english)) == sorted(re.findall("{.*?}", chinese))


def test_the_locale_picks_the_language(monkeypatch):
    monkeypatch.setenv("LANGUAGE", "zh_CN")
    use_language(None)
    assert _("Library") == "资料库"
    use_language("en")
    assert _("Library") == "Library"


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
