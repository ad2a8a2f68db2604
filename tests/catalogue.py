"""Keeps `archive/messages/zh.po` in step with the source.

`python -m tests.catalogue` lists what the catalogue lacks, and what it has to spare. With
`--update` it adds the former with empty translations, drops the latter, and sorts the file.
"""

import ast
import sys
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path

import polib

import archive
from archive.engine.operations import OPERATIONS
from archive.engine.records import Record, choices
from archive.errors import ArchiveError
from archive.messages.labels import label

PACKAGE = Path(archive.__file__).parent
CATALOGUE = PACKAGE / "messages" / "zh.po"
LOOKED_UP = "looked up"
"""The comment on an entry that the source does not spell out, such as the word of a `Term`."""


@dataclass(frozen=True)
class Wanted:
    template: str
    plural: str = ""
    code: str = ""
    place: str = ""


def _subclasses(kind):
    return {kind, *(each for own in kind.__subclasses__() for each in _subclasses(own))}


@cache
def sources():
    """Return the syntax tree of each module by its path, once all of them are imported."""
    trees = {}
    for path in sorted(PACKAGE.rglob("*.py")):
        place = path.relative_to(PACKAGE.parent)
        if path.stem != "__main__":
            import_module(".".join(place.with_suffix("").parts).removesuffix(".__init__"))
        trees[place.as_posix()] = ast.parse(path.read_text("utf-8"))
    return trees


def calls_in(tree):
    """Yield each call that makes words of ours, with its code's node and its templates' nodes."""
    with_codes = {"Message", *(kind.__name__ for kind in _subclasses(ArchiveError))}
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call) and node.args):
        name = getattr(call.func, "id", None) or getattr(call.func, "attr", None)
        if name in ("Phrase", "_", "joined"):
            yield call, None, call.args[:1]
        elif name == "plural":
            yield call, None, call.args[:2]
        elif name in with_codes:
            yield call, call.args[0], call.args[1:2]


def literal(node):
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return node.value if is_text else ""


def wanted_in(tree, place=""):
    for _, code, templates in calls_in(tree):
        if templates and all(map(literal, templates)):
            yield Wanted(*map(literal, templates), code=literal(code), place=place)


def _of_forms():
    """Yield the labels, help and choices of the records that forms and options are made from."""
    from archive.tui.dialogs.forms import help_of

    for record in sorted(_subclasses(Record), key=repr):
        if record.__module__.startswith("archive.") and _is_asked_for(record):
            for name, field in record.model_fields.items():
                if field.description:
                    yield from (label(name.strip("_"))[0], help_of(field))
                    yield from (word for word in choices(field.annotation) if len(word) > 4)


def _is_asked_for(record):
    from archive.engine.operations import operation

    if not record.__module__.startswith("archive.engine."):
        return True
    return any(record is operation(name).request for name in OPERATIONS if name != "arrange")


def _of_actions():
    from archive.tui.actions import ACTIONS

    for group, actions in ACTIONS.items():
        yield group
        for action in actions:
            yield from (action.title, action.short)
    for name, summary in OPERATIONS.items():
        yield from (name.capitalize(), summary)


@cache
def wanted():
    """Return all that needs a translation, by its English template."""
    found = {}
    for place, tree in sources().items():
        for each in wanted_in(tree, place):
            found.setdefault(each.template, each)
    for place, texts in (("a form", _of_forms()), ("an action", _of_actions())):
        for text in filter(None, texts):
            found.setdefault(text, Wanted(text, place=place))
    return found


def read():
    return polib.pofile(CATALOGUE, wrapwidth=0)


def translation_of(entry):
    return entry.msgstr_plural.get(0, "") if entry.msgid_plural else entry.msgstr


def missing(catalogue):
    known = {(e.msgid, e.msgid_plural) for e in catalogue if translation_of(e)}
    return [each for each in wanted().values() if (each.template, each.plural) not in known]


def unused(catalogue):
    return [e for e in catalogue if e.msgid not in wanted() and e.comment != LOOKED_UP]


def new_entry(each, translation=""):
    if each.plural:
        forms = {"msgid_plural": each.plural, "msgstr_plural": {0: translation}}
        return polib.POEntry(msgid=each.template, **forms)
    return polib.POEntry(msgid=each.template, msgstr=translation)


def save(catalogue):
    catalogue.sort(key=lambda entry: entry.msgid)
    catalogue.save(newline="\n")


if __name__ == "__main__":
    catalogue = read()
    for entry in unused(catalogue):
        print(f"unused: {entry.msgid}\n        {translation_of(entry)}")
        catalogue.remove(entry)
    for each in missing(catalogue):
        print(f"missing ({each.place}): {each.template}")
        if earlier := catalogue.find(each.template):
            catalogue.remove(earlier)
        catalogue.append(new_entry(each))
    if "--update" in sys.argv:
        save(catalogue)
