"""`--help` in the user's language.

Help is written as plain English, in docstrings and in options. It is translated here, a paragraph
at a time, as it is shown.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import click

from archive.cli.usage import UsageError, with_suggestions
from archive.cli.wording import for_people
from archive.formatting import help_phrase
from archive.messages import Phrase, joined
from archive.messages.language import _, is_chinese

KEEPS_ITS_LINES = "\b"
"""Click's mark on the first line of a paragraph that is not to be wrapped."""
UNBROKEN = re.compile(r"[“（]?(?:[!-~]+|.)[，。、；：？”）]* *")
"""A line of Chinese may break between characters, but not inside a word or before a stop."""


def paragraphs_of(text: str) -> Iterator[list[str]]:
    """Yield the texts to translate in each paragraph: one, or else each line that it keeps."""
    for paragraph in filter(None, text.split("\n\n")):
        first, *others = paragraph.splitlines()
        yield others if first.strip() == KEEPS_ITS_LINES else [" ".join(paragraph.split())]


def _wrapped(text: str, cells: int) -> list[str]:
    """Wrap by the width on a terminal. Click counts a Chinese character as one cell."""
    from rich.cells import cell_len

    lines = [""]
    for piece in UNBROKEN.findall(text):
        if lines[-1] and cell_len(lines[-1] + piece.rstrip()) > cells:
            lines.append("")
        lines[-1] += piece
    return [line.rstrip() for line in lines]


class ChineseFormatter(click.HelpFormatter):
    def write_usage(self, prog: str, args: str = "", prefix: str | None = None) -> None:
        super().write_usage(prog, args, prefix or _("Usage: "))

    def write_heading(self, heading: str) -> None:
        self._write_lines([_("{heading}:", heading=_(heading))])

    def write_text(self, text: str) -> None:
        for index, paragraph in enumerate(paragraphs_of(text)):
            if index:
                self.write_paragraph()
            for english in paragraph:
                words = for_people(help_phrase(english))
                self._write_lines(_wrapped(words, self.width - self.current_indent))

    def write_dl(
        self, rows: Iterable[tuple[str, str]], col_max: int = 30, col_spacing: int = 2
    ) -> None:
        rows = list(rows)
        column = min(max(len(name) for name, _text in rows), col_max) + col_spacing
        for name, text in rows:
            lines = _wrapped(_(text), max(self.width - self.current_indent - column, 10))
            if len(name) + col_spacing > column:
                lines.insert(0, "")
            first, *others = lines
            self._write_lines([name.ljust(column) + first, *(" " * column + x for x in others)])

    def _write_lines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write((" " * self.current_indent + line).rstrip() + "\n")


class Context(click.Context):
    def make_formatter(self) -> click.HelpFormatter:
        if is_chinese():
            return ChineseFormatter(width=self.terminal_width, max_width=self.max_content_width)
        return super().make_formatter()


class Option(click.Option):
    def __init__(self, names: Sequence[str], remark: Phrase | None = None, **settings: Any) -> None:
        """Keep the option's help, and a `remark` that follows it in brackets as a default does."""
        super().__init__(names, **settings)
        self.words: str = settings.get("help") or ""
        """Its help as it was given, which may be a phrase."""
        self.remark = remark

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        if not (record := super().get_help_record(ctx)):
            return None
        words = for_people(help_phrase(self.words))
        if remarks := joined("{first}; {second}", self._remarks(ctx)):
            words = f"{words}  [{for_people(remarks)}]".lstrip()
        return record[0], words

    def _remarks(self, ctx: click.Context) -> Iterator[str]:
        extra = self.get_help_extra(ctx)
        if self.remark:
            yield self.remark
        if "default" in extra:
            yield Phrase("default: {default}", default=extra["default"])
        if "range" in extra:
            yield extra["range"]
        if "required" in extra:
            yield Phrase("required")


class Group(click.Group):
    context_class = Context

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.list_commands(ctx)
        if is_chinese() and args[0] not in names and not ctx.resilient_parsing:
            from difflib import get_close_matches

            unknown = Phrase("No such command '{name}'.", name=args[0])
            raise UsageError(with_suggestions(unknown, get_close_matches(args[0], names)), ctx)
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """In Chinese, show each first paragraph whole. A shortened one has no translation."""
        if not is_chinese():
            super().format_commands(ctx, formatter)
            return
        rows = []
        for name, command in sorted(self.commands.items()):
            summary, *_rest = next(paragraphs_of(command.help or ""), [""])
            rows.append((name, summary))
        with formatter.section(Phrase("Commands")):
            formatter.write_dl(rows)
