"""No module reads the words of a message, and the engine knows no command-line option."""

import ast
import re

import pytest

from tests import catalogue
from tests.catalogue import name_called

READS_TEXT = {
    *("startswith", "endswith", "find", "rfind", "index", "count"),
    *("split", "rsplit", "splitlines", "partition", "rpartition"),
    *("replace", "removeprefix", "removesuffix", "strip", "lstrip", "rstrip"),
    *("lower", "upper", "casefold", "capitalize", "title"),
}
MATCHES = {"match", "fullmatch", "search", "findall", "finditer", "sub", "subn", "split"}
LISTS_OF_MESSAGES = {"warnings", "cautions"}
OPTION = re.compile(r"(?<![\w-])--[a-z]")


def _last_name(node):
    if isinstance(node, ast.Call):
        return name_called(node)
    return getattr(node, "id", None) or getattr(node, "attr", None)


def _holders_of_messages(scope):
    """Return the variables that hold a message or one of our errors, as far as the syntax shows."""
    kinds = {"Message", "Phrase", *catalogue.refusals()[0]}

    def is_ours(annotation):
        ways = [annotation] if isinstance(annotation, ast.Subscript) else ast.walk(annotation)
        return any(_last_name(way) in kinds for way in ways)

    names = {"warning"}
    for node in ast.walk(scope):
        if isinstance(node, ast.ExceptHandler) and node.type and is_ours(node.type):
            names.add(node.name)
        elif isinstance(node, ast.arg) and node.annotation and is_ours(node.annotation):
            names.add(node.arg)
        elif isinstance(node, ast.For | ast.comprehension):
            if _last_name(node.iter) in LISTS_OF_MESSAGES:
                names.add(_last_name(node.target))
        elif isinstance(node, ast.Assign) and _is_a_message(node.value, names):
            names.update(target.id for target in node.targets if isinstance(target, ast.Name))
    return names - {None}


def _is_a_message(node, holders):
    if isinstance(node, ast.Call) and name_called(node) in ("str", "told") and node.args:
        return _is_a_message(node.args[0], holders)
    if isinstance(node, ast.Call):
        return name_called(node) in ("Message", "Phrase")
    if isinstance(node, ast.Attribute):
        return node.attr == "message"
    return isinstance(node, ast.Name) and node.id in holders


def _texts_read_by(node):
    if isinstance(node, ast.Subscript):
        yield node.value
    elif isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.In | ast.NotIn):
        yield node.comparators[0]
    elif isinstance(node, ast.Compare) and catalogue.literal(node.comparators[0]):
        yield node.left
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        if node.func.attr in READS_TEXT:
            yield node.func.value
        if node.func.attr in MATCHES:
            yield from node.args


def lines_that_read_a_message(tree):
    lines = set()
    for scope in ast.walk(tree):
        if isinstance(scope, ast.FunctionDef | ast.AsyncFunctionDef):
            holders = _holders_of_messages(scope)
            for node in ast.walk(scope):
                if any(_is_a_message(text, holders) for text in _texts_read_by(node)):
                    lines.add(node.lineno)
    return sorted(lines)


def test_no_module_matches_or_splits_a_message():
    found = [
        f"{place}:{line}"
        for place, tree in catalogue.sources().items()
        for line in lines_that_read_a_message(tree)
    ]
    assert found == []


@pytest.mark.parametrize(
    ("body", "is_found"),
    [
        ("str(error).splitlines()", True),
        ("error.message.startswith('There is no')", True),
        ("'locked' in str(error)", True),
        ("re.search('[0-9]+', str(error))", True),
        ("text = str(error); text[0].lower()", True),
        ("error.message == 'There is none.'", True),
        ("[w for w in made.warnings if '--role' in w]", True),
        ("[FIGURES.sub('', said) for said in cautions(rights)]", True),
        ("error.code == 'no-body'", False),
        ("error.message.values['name'].lower()", False),
        ("[w for w in made.warnings if w not in seen]", False),
        ("'locked' in str(other)", False),
    ],
)
def test_reading_a_message_is_found(body, is_found):
    source = f"def f(other: OSError):\n  try: work()\n  except ArchiveError as error: {body}"
    assert bool(lines_that_read_a_message(ast.parse(source))) == is_found


def test_the_engine_names_no_option():
    """It names a setting in backticks, and each interface spells that."""
    found = [
        f"{place}:{node.lineno}"
        for place, tree in catalogue.sources().items()
        if place.startswith("archive/engine/")
        for node in ast.walk(tree)
        if OPTION.search(catalogue.literal(node))
    ]
    assert found == []
