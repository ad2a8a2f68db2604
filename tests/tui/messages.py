"""The sentences that the layers below the TUI can say, found in their source.

`python -m tests.tui.messages` prints those that zh-messages.po lacks. With `--update` it adds them
there with empty translations, drops those that are no longer said, and sorts the file.
"""

import ast
import itertools
import re
import sys
from functools import cache
from pathlib import Path

import polib

import archive

PACKAGE = Path(archive.__file__).parent
CATALOGUE = PACKAGE / "tui" / "zh-messages.po"
UNSEEN = ("cli", "tui", "models", "store/demo.py", "store/db/policies.py")
RAISED_ONLY = (  # the rest of their text goes into files or tables, or to the command line
    *("exports/bundle.py", "exports/counts.py", "exports/words.py", "exports/language.py"),
    "exports/paper.py",
    *("exports/charts", "exports/cue_sheet", "exports/drawing", "exports/figure", "exports/page"),
    *("exports/site", "exports/film/frames.py", "exports/film/captions.py"),
    *("exports/film/over_video.py", "exports/writers/bvh.py", "engine/operations/__init__.py"),
    *("describe.py", "store/audit/provenance.py", "store/db/roles.py"),
    "store/catalog/kinds/sequence_states.py",
    *("store/ingest/sheets/headings.py", "store/publishing/records.py"),
)
CODE = re.compile(r"\b(SELECT|CASE|UPDATE|DELETE|INSERT|CREATE|ALTER|PRAGMA)\b|[\\\n|]|^-[a-z]")
SLOT = "\0"


def _spellings(node):
    """All that an expression may come to, with a slot for each part that is not written out."""
    match node:
        case ast.Constant(str() as text):
            return [re.sub(r"{\w*(:[^{}]*)?}|%[gs]\b", SLOT, text)]
        case ast.JoinedStr(values):
            return [*map("".join, itertools.product(*map(_spellings, values)))]
        case ast.FormattedValue(ast.IfExp(_, ast.Constant(str(a)), ast.Constant(str(b)))):
            return [a, b]
        case ast.FormattedValue(ast.BinOp(ast.Constant(str() as ending), ast.Mult())):
            return ["", ending]
    return [SLOT]


def _texts(node, raised=False):
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return  # a docstring
    children = ast.iter_child_nodes(node)
    if isinstance(node, ast.Constant | ast.JoinedStr):
        yield from ((text, raised) for text in _spellings(node))
        children = (child for child in children if isinstance(child, ast.FormattedValue))
    for child in children:
        yield from _texts(child, raised or isinstance(node, ast.Raise))


def _numbered(sentence):
    first, *rest = sentence.strip().removesuffix(".").split(SLOT)
    return first + "".join(f"{{{number}}}{part}" for number, part in enumerate(rest))


def templates(source, raised_only=False):
    """Each sentence or phrase, and whether it is surely one for users to read."""
    for text, raised in _texts(ast.parse(source)):
        for sentence in re.split(r"(?<=[.?]) ", text) * (not CODE.search(text)):
            words = re.findall(r"(?<![\w/.-])[A-Za-z][a-z]+\b", sentence)
            is_prose = len(words) > 2 or sentence.endswith((".", "?")) or raised
            is_seen = bool(words) and " " in sentence.strip() and (raised or not raised_only)
            yield _numbered(sentence), is_prose and is_seen


@cache
def in_source():
    """Every template, with a file that needs it translated, if one does."""
    found = {}
    for path in sorted(PACKAGE.rglob("*.py")):
        place = path.relative_to(PACKAGE)
        if not any(map(place.is_relative_to, UNSEEN)):
            raised_only = any(map(place.is_relative_to, RAISED_ONLY))
            for template, needed in templates(path.read_text("utf-8"), raised_only):
                found[template] = found.get(template) or (place.as_posix() if needed else None)
    return found


def missing(catalogue):
    """An entry with a comment and no translation is text that the TUI never shows."""
    known = {e.msgid for e in catalogue if (e.msgstr or e.comment) and not e.msgctxt}
    return {text: place for text, place in in_source().items() if place and text not in known}


def unused(catalogue):
    """A translation with a comment is for text that is not written out in the source."""
    return [e for e in catalogue if e.msgid not in in_source() and not (e.msgstr and e.comment)]


def read():
    return polib.pofile(CATALOGUE, wrapwidth=0)


def in_order(entry):
    return entry.msgctxt or "", entry.msgid


if __name__ == "__main__":
    catalogue = read()
    for text, place in missing(catalogue).items():
        print(f"missing ({place}): {text}")
        if not catalogue.find(text, msgctxt=None):
            catalogue.append(polib.POEntry(msgid=text))
    for entry in unused(catalogue):
        print(f"unused: {entry.msgid}\n        {entry.msgstr}")
        catalogue.remove(entry)
    if "--update" in sys.argv:
        catalogue.sort(key=in_order)
        catalogue.save(newline="\n")
