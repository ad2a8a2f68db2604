"""The catalogue has all that the source says. `python -m tests.catalogue` lists any gap."""

import ast
import re
from typing import get_args

import pytest

from archive.engine.operations.base import Origin
from archive.engine.physics.faults import Kind
from archive.engine.physics.mass import SEGMENTS
from archive.messages import SLOT, Term
from archive.messages.language import told, use_language
from archive.store.access.consent import STATES
from archive.store.access.terms import USES
from tests import catalogue
from tests.catalogue import calls_in, literal, name_called

KEBAB_CASE = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")
TAKE_A_VARIABLE = ("_", "Term")
"""They look up a word that a variable holds."""


def slots_in(template):
    """Return its values with their formats, and its settings, as they are written."""
    return {slot[0] for slot in SLOT.finditer(template) if slot["value"] or slot["setting"]}


def values_in(template):
    names = set()
    for slot in SLOT.finditer(template):
        names |= {slot["value"]} if slot["value"] else values_in(slot["given"] or "")
    return names


def is_put_together(node):
    if isinstance(node, ast.IfExp):
        return is_put_together(node.body) or is_put_together(node.orelse)
    if isinstance(node, ast.Call):
        return name_called(node) in ("format", "join", "str")
    return isinstance(node, ast.JoinedStr | ast.BinOp)


def is_hidden_from_the_catalogue(call, code, template):
    if literal(template):
        return False
    if name_called(call) == "Term":
        return isinstance(template, ast.JoinedStr)
    if name_called(call) in TAKE_A_VARIABLE and not call.keywords:
        return is_put_together(template)
    if code is not None and not call.keywords:  # it may be given a phrase
        is_a_choice = isinstance(template, ast.IfExp) and bool(literal(template.body))
        return is_put_together(template) or is_a_choice
    return True


def faults_of_calls(tree):
    """Yield the line and the fault of each call that makes a message in the wrong way."""
    for call, code, templates in calls_in(tree):
        if code is not None and (literal(code) or is_put_together(code)):
            if not KEBAB_CASE.fullmatch(literal(code)):
                yield call.lineno, "its code is not kebab-case"
            elif not templates:
                yield call.lineno, "it has no template"
        if any(is_hidden_from_the_catalogue(call, code, each) for each in templates):
            yield call.lineno, "its template is not a literal"
        elif templates and all(map(literal, templates)) and not has_its_values(call, templates):
            yield call.lineno, "its values are not those of its template"


def has_its_values(call, templates):
    needed = set().union(*(values_in(literal(each)) for each in templates))
    given = {keyword.arg for keyword in call.keywords}
    if name_called(call) == "joined":
        return needed == {"first", "second"}
    if name_called(call) in TAKE_A_VARIABLE and not given:
        return name_called(call) == "Term" or not needed
    if name_called(call) == "plural":
        needed.discard("count")
    if None in given:  # the syntax does not show what ** holds
        return given - {None} <= needed
    return given == needed


def test_every_template_has_a_translation():
    lacking = catalogue.missing(catalogue.read())
    assert [(each.place, each.code, each.template) for each in lacking] == []


def test_no_entry_is_unused_and_they_are_in_order():
    entries = catalogue.read()
    assert [entry.msgid for entry in catalogue.unused(entries)] == []
    templates = [entry.msgid for entry in entries]
    assert templates == sorted(set(templates))


def test_a_translation_has_the_values_and_the_settings_of_its_template():
    differing = [
        entry.msgid
        for entry in catalogue.read()
        if (translation := catalogue.translation_of(entry))
        and slots_in(translation) != slots_in(entry.msgid_plural or entry.msgid)
    ]
    assert differing == []


def test_the_words_that_variables_hold_have_translations():
    use_language("zh")
    words = [*get_args(Kind), *get_args(Origin), *SEGMENTS, *STATES, *USES, "good", "fair", "poor"]
    assert [word for word in words if told(Term(word)) == word] == []


def test_every_message_is_made_from_a_code_a_literal_and_its_values():
    faults = [
        f"{place}:{line}: {fault}"
        for place, tree in catalogue.sources().items()
        if not place.startswith("archive/messages/") and place != "archive/errors.py"
        for line, fault in faults_of_calls(tree)
    ]
    assert faults == []


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ('Phrase(f"Row {row}")', "literal"),
        ('Phrase("Row " + row)', "literal"),
        ("Phrase(words)", "literal"),
        ('_(f"{view} view")', "literal"),
        ('Message("a-code", "Row {}".format(row))', "literal"),
        ('InvalidError("a-code", "One." if one else "Two.")', "literal"),
        ('plural("a {kind}", f"{kind}s", 2, kind=kind)', "literal"),
        ('Phrase("Row {row}")', "values"),
        ('Phrase("Row {row}", row=1, column=2)', "values"),
        ('Message("a-code", "Give `up={axis}`.")', "values"),
        ('ArchiveError("There is none.")', "kebab"),
        ('ArchiveError(f"{name} is taken.")', "kebab"),
        ('Message("No_such", "There is none.")', "kebab"),
        ('NotFoundError("not-found")', "no template"),
    ],
)
def test_a_wrong_call_is_found(source, fault):
    tree = ast.parse(f"from archive.messages import plural\n{source}")
    assert [fault in found for _line, found in faults_of_calls(tree)] == [True]


def test_templates_are_found_in_source():
    source = '''
from archive.messages import plural
def f(name, n):
    """Not this, which is a docstring."""
    run("SELECT name FROM all of them")
    call.rows(rows, header=("name", "added" if n else "known"))
    raise ArchiveError("few-steps", plural("{count} step", "{count} steps", n))
    raise ArchiveError("taken", "'{name}' is taken.", name=name)
'''
    found = {(each.template, each.plural) for each in catalogue.wanted_in(ast.parse(source))}
    singular = {(text, "") for text in ("'{name}' is taken.", "name", "added", "known")}
    assert found == {("{count} step", "{count} steps"), *singular}
