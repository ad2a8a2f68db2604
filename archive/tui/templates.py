"""Finds the template that a finished English text was made from, and fills in its translation.

A template is one sentence without its full stop, or a phrase, with `{0}`, `{1}`, … for its values.
The translation says what each value is:

    {0}          a user's own text, which stays as it is
    {0:number}   a number
    {0:list}     single words with commas between, which stay as they are
    {0:names}    names with "and" or "or" between
    {0:rest}     a user's text that runs to the end of the message, over any full stops
    {0:term}     one of our own terms, such as "performer"
    {0:field}    the way to a field, such as "dancers 2 name"
    {0:message}  another template's text
    {0:words}    a message, or terms with commas between; what is not known stays
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Self

PLACEHOLDER = re.compile(r"{(\d)(?::(\w+))?}")
SHAPES = {"number": r"[-+]?\d[\d.]*(e[-+]?\d+)?", "list": r"\S+(, \S+)*"}
JOINING = {" and ": " 与 ", " or ": " 或 "}
DEEPEST = 6  # messages within messages
MOST_ENDS = 8  # places that are tried as the end of a value or a sentence, as names hold stops too


@dataclass(frozen=True)
class Template:
    literals: tuple[str, ...]
    """What stands before, between and after the values."""
    kinds: tuple[str, ...]
    translation: str

    @classmethod
    def of(cls, english: str, translation: str) -> Self:
        literals, kinds = re.split(r"{\d}", english), dict(PLACEHOLDER.findall(translation))
        own = (kinds.get(str(number), "") for number in range(len(literals) - 1))
        return cls(tuple(literals), tuple(own), translation)

    @property
    def rank(self) -> tuple[bool, int]:
        """A known place with a message after it, as in "Step 2: …", is tried first, or another
        template would take the place for part of a name. Then the one with the most words."""
        is_known = bool(self.literals[0]) or self.kinds[0] == "term"
        return is_known and self.kinds[-1:] == ("message",), len("".join(self.literals))

    def may_fit(self, text: str) -> bool:
        first, *_, last = *self.literals, self.literals[-1]
        return text.startswith(first) and text.endswith(last)

    def filled(self, values: tuple[str, ...]) -> str:
        return PLACEHOLDER.sub(lambda place: values[int(place[1])], self.translation)


class Templates:
    def __init__(self, translations: Mapping[str, str], term: Callable[[str], str | None]) -> None:
        every = (Template.of(*each) for each in translations.items())
        self._templates = sorted(every, key=lambda each: each.rank, reverse=True)
        self._open_ended = [each for each in self._templates if "rest" in each.kinds]
        self._term = term
        self.phrase = lru_cache(4096)(self._phrase)
        self._values = lru_cache(4096)(self._read_values)

    def translated(self, text: str) -> str:
        """Sentence by sentence. One that is not known stays as it is."""
        pieces, done = re.split(r"((?<=[.?]) |\n)", text), ""
        while pieces:
            taken, said = next(self._first_sentence(pieces), (1, pieces[0]))
            gap, pieces = "".join(pieces[taken : taken + 1]), pieces[taken + 1 :]
            done += said + ("" if gap == " " and said.endswith(("。", "？")) else gap)
        return done

    def _first_sentence(self, pieces: list[str]) -> Iterator[tuple[int, str]]:
        """A name may hold a full stop, so a sentence may take several pieces."""
        for template in self._open_ended:
            if template.may_fit(pieces[0]) and (said := self._fill(template, "".join(pieces), 0)):
                yield len(pieces), said
        for taken in range(1, min(len(pieces), 2 * MOST_ENDS) + 1, 2):
            sentence = "".join(pieces[:taken])
            if said := self.phrase(sentence.removesuffix("."), 0):
                yield taken, said + "。" * sentence.endswith(".")

    def _phrase(self, text: str, depth: int) -> str | None:
        fitting = (each for each in self._templates if depth < DEEPEST and each.may_fit(text))
        return next(filter(None, (self._fill(each, text, depth) for each in fitting)), None)

    def _fill(self, template: Template, text: str, depth: int) -> str | None:
        values = self._values(template, text.removeprefix(template.literals[0]), 0, depth)
        return None if values is None else template.filled(values)

    def _read_values(
        self, template: Template, text: str, index: int, depth: int
    ) -> tuple[str, ...] | None:
        """Those from `index` on, translated, if the text is the rest of this template."""
        if index == len(template.kinds):
            return None if text else ()
        kind, after = template.kinds[index], template.literals[index + 1]
        end_of_text = r"\Z" if index + 1 == len(template.kinds) else ""
        found = re.finditer(f"(?={re.escape(after)}{end_of_text})", text)
        ends = [each.start() for each in islice(found, MOST_ENDS)]
        # "music from" is a term, and so is "music".
        for end in reversed(ends) if kind == "term" else ends:
            value, leads = text[:end], index == 0 and not template.literals[0]
            # What stands before a colon or a full stop is a place or a sentence of its own.
            if leads and kind != "message" and re.search("[:.] ", value):
                continue
            later = self._values(template, text[end + len(after) :], index + 1, depth)
            if later is not None and (said := self._value(kind, value, depth + 1)) is not None:
                return said, *later
        return None

    def _value(self, kind: str, text: str, depth: int) -> str | None:
        match kind:
            case "number" | "list":
                return text if re.fullmatch(SHAPES[kind], text) else None
            case "names":
                return re.sub("|".join(JOINING), lambda word: JOINING[word[0]], text)
            case "term":
                return self._term(text)
            case "field":
                return " ".join(self._term(step) or step for step in text.split(" "))
            case "message":
                return self.phrase(text, depth)
            case "words":
                items = text.split(", ")
                each = [self._term(item) or self.phrase(item, depth) or item for item in items]
                listed = text if each == items else "、".join(each)
                return self._term(text) or self.phrase(text, depth) or listed
        return text
