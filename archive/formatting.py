"""Figures and users' text as words that are safe to show."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

from archive.messages import Phrase, Term, Wording, joined, listed
from archive.messages.labels import label

CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
EMPTY: tuple[object, ...] = (None, [], (), "", {})
HOLD_OUR_WORDS = {
    *("access", "own_access", "origin", "sex", "state", "grade", "kind"),
    *("weight_borne_by", "added_offsets", "hardest_joint"),
    *("way", "side", "plane", "hand"),
    *("consent", "agrees_to", "refuses", "not_asked", "not_agreed"),
    *("consent_web", "consent_likeness", "consent_teaching"),
    *("consent_research", "consent_partners"),
}
"""The fields whose values are translated. Any other may hold a user's own text."""


def plain(text: object) -> str:
    """Spell out the control characters in users' text, so that it cannot steer a terminal."""
    return CONTROLS.sub(lambda match: ascii(match[0])[1:-1], str(text))


class Homonym(Term):
    """A word that has several senses. It is translated as the term for the one that is meant."""

    sense: Term

    def __new__(cls, word: str, sense: Term) -> Self:
        return cls.with_parts(template=word, values={}, sense=sense)

    def worded(self, wording: Wording) -> str:
        translation = wording(self.sense)
        return self.template if translation == self.sense else translation


def operation_name(name: str) -> Term:
    """Return it to be translated as its title, since `place` and `level` name fields too."""
    return Homonym(name, Term(name.capitalize()))


class _Help(Phrase):
    def worded(self, wording: Wording) -> str:
        template = wording.template_of(self)
        return wording.filled(template.replace("{", "{{").replace("}", "}}"), {})


def help_phrase(text: str) -> Phrase:
    """Return help text as a phrase. It may name settings, and its braces stand for themselves."""
    return text if isinstance(text, Phrase) else _Help.with_parts(template=text, values={})


def field_name(key: str) -> Term:
    return Term(label(key)[0])


def with_semicolons(items: Iterable[object]) -> Phrase:
    return joined("{first}; {second}", items)


def named(name: str, value: object) -> Phrase:
    return Phrase("{name} {value}", name=name, value=value)


def captioned(caption: object, text: object) -> Phrase:
    return joined("{first}: {second}", [caption, text])


def before_and_after(before: object, after: object) -> Phrase:
    return Phrase("{before} → {after}", before=before, after=after)


def time_span(from_s: float, to_s: float) -> Phrase:
    return Phrase("{from_s:g}s to {to_s:g}s", from_s=from_s, to_s=to_s)


def inline(value: Any, unit: str = "") -> str:
    """Return a value in one line. It is a phrase wherever it holds words of ours."""
    if isinstance(value, Mapping):
        shown = {key: v for key, v in value.items() if v not in EMPTY}
        return listed(named(field_name(key), field_value(key, v)) for key, v in shown.items())
    if isinstance(value, list | tuple):
        is_nested = any(isinstance(item, Mapping | list | tuple) for item in value)
        items = [inline(item, unit) for item in value]
        if is_nested:
            return with_semicolons(items)
        return listed(items) if any(isinstance(v, str | bool) for v in value) else ", ".join(items)
    if isinstance(value, Phrase):
        return value
    if isinstance(value, bool):
        return Term("yes") if value else Term("no")
    if value is None:
        return "-"
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    return f"{text}{unit}" if unit in ("", "°", "%") else f"{text} {unit}"


def field_value(key: str, value: Any) -> str:
    """Return a field's value in one line, with its unit, or as a term if it is a word of ours."""
    if key in HOLD_OUR_WORDS and isinstance(value, str):
        return our_word(value)
    if key in HOLD_OUR_WORDS and isinstance(value, list | tuple):
        return listed(field_value(key, item) for item in value)
    if key == "extra" and isinstance(value, Mapping):  # the user's own names
        return ", ".join(f"{name} {inline(text)}" for name, text in value.items() if text)
    return inline(value, label(key)[1])


def our_word(word: str) -> Phrase:
    return word if isinstance(word, Phrase) else Term(word)


def fault_facts(fault: Mapping[str, Any]) -> tuple[str, str, str]:
    """Return a fault's kind, time and size."""
    when = time_span(fault["from_s"], fault["to_s"])
    return our_word(fault["kind"]), when, inline(fault["size"], fault["unit"])


def fault_row(fault: Mapping[str, Any]) -> tuple[str, ...]:
    return *fault_facts(fault), our_word(fault["remedy"])


def _hold(hold: Mapping[str, Any]) -> Phrase:
    arms = Phrase(
        "{arm} with dancer {name}'s {their_arm}",
        arm=our_word(f"{hold['side']} arm"),
        name=hold["with"],
        their_arm=our_word(f"{hold['their_side']} arm"),
    )
    return listed([our_word(hold["by"]), arms, time_span(hold["from_s"], hold["to_s"])])


def report_rows(report: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield a report as labels and texts. Figures before and after share a row."""
    for key, before in report.get("before", {}).items():
        after = report["after"][key]
        if (before, after) != (None, None):
            yield field_name(key), before_and_after(inline(before), field_value(key, after))
    for key, value in report.items():
        if key == "extra" and value:  # the user's own names, which no one may take for our labels
            yield from ((listed([name]), text) for name, text in value.items())
        elif key == "body" and isinstance(value, Mapping):
            yield from report_rows(value)
        elif key == "holds" and isinstance(value, list):
            yield from titled(field_name(key), map(_hold, value))
        elif isinstance(value, list) and value and all(isinstance(v, Mapping) for v in value):
            lines = (listed(fault_row(v)) if "remedy" in v else inline(v) for v in value)
            yield from titled(field_name(key), lines)
        elif key not in ("before", "after") and value not in EMPTY:
            yield field_name(key), field_value(key, value)


def titled(title: str, lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield a row for each line. Only the first has the title."""
    for index, line in enumerate(lines):
        yield "" if index else title, line
