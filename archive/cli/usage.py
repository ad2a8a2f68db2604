"""Click's complaints about usage, in Chinese. They are told apart by class and by parameter."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from archive.cli.wording import for_people
from archive.messages import Phrase, one_of, sentences
from archive.messages.language import is_chinese

WRONG_USAGE = 2
"""Click's exit status for it."""


class UsageError(click.UsageError):
    """Wrong usage that we have words of our own for."""

    def __init__(self, words: str, ctx: click.Context) -> None:
        super().__init__(words, ctx)
        self.words = words


@contextmanager
def usage_in_the_users_language(root: click.Context) -> Iterator[None]:
    """Print click's usage errors in Chinese if that is the language. In English, click does."""
    try:
        yield
    except (click.Abort, KeyboardInterrupt):
        if not is_chinese():
            raise
        click.echo("\n" + for_people(Phrase("Aborted!")), err=True)
        root.exit(1)
    except click.UsageError as error:
        if not is_chinese() or isinstance(error, click.exceptions.NoArgsIsHelpError):
            raise
        from archive.crashes import without_passwords

        context = error.ctx or root
        advice = Phrase("Try '{command} --help' for help.", command=context.command_path)
        complaint = Phrase("Error: {error}", error=_complaint(error, context))
        click.echo(f"{context.get_usage()}\n{for_people(advice)}\n", err=True)
        click.echo(without_passwords(for_people(complaint)), err=True)
        root.exit(WRONG_USAGE)


def _complaint(error: click.UsageError, context: click.Context) -> str:
    if isinstance(error, UsageError):
        return error.words
    if isinstance(error, click.BadParameter) and error.param:
        name = error.param.get_error_hint(context)
        if not isinstance(error, click.MissingParameter):
            needed = _needed(error.param.type) or error.message
            return Phrase("Invalid value for {name}: {needed}", name=name, needed=needed)
        if isinstance(error.param, click.Argument):
            return Phrase("Missing argument {name}.", name=name)
        return Phrase("Missing option {name}.", name=name)
    if isinstance(error, click.NoSuchOption):
        unknown = Phrase("No such option '{name}'.", name=error.option_name)
        return with_suggestions(unknown, error.possibilities or [])
    if isinstance(error, click.BadOptionUsage):
        for option in context.command.get_params(context):
            if error.option_name in (*option.opts, *option.secondary_opts):
                if isinstance(option, click.Option) and option.is_flag:
                    return Phrase("Option '{name}' does not take a value.", name=error.option_name)
                return Phrase("Option '{name}' requires an argument.", name=error.option_name)
    return error.format_message()


def with_suggestions(complaint: Phrase, names: list[str]) -> Phrase:
    if not names:
        return complaint
    return sentences(complaint, Phrase("Did you mean {names}?", names=one_of(names)))


def _needed(kind: object) -> Phrase | None:
    if isinstance(kind, click.Choice):
        return Phrase("Use {choices}.", choices=one_of(kind.choices))
    if isinstance(kind, click.IntRange) and kind.min is not None:
        if kind.max is None:
            return Phrase("Give a whole number of {least} or more.", least=kind.min)
        return Phrase("Give a whole number from {least} to {most}.", least=kind.min, most=kind.max)
    if kind is click.INT:
        return Phrase("Give a whole number.")
    return Phrase("Give a number.") if kind is click.FLOAT else None
