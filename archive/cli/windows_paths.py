"""Windows' shells leave `~`, variables and wildcards to the program. Only paths get them here."""

import glob
import os
import re
from pathlib import Path
from typing import Any

import click

from archive.messages import Phrase
from archive.store.db.conninfo import is_conninfo

SHELL_EXPANDS = os.name != "nt"
PATHS_AS_TEXT = ("db", "figure", "location", "marker_map", "weights")
"""Options that name a file, and whose value stays text."""


def expanded(typed: str) -> list[str]:
    """Expand variables, ~ and wildcards in a path, which Windows shells leave to the program.

    Only * and ? are wildcards: no Windows name has them, while many have brackets.
    """
    if os.path.lexists(typed):
        return [typed]
    text = os.path.expandvars(typed)
    if re.match(r"~([/\\]|$)", text):
        text = os.path.expanduser(text)  # noqa: PTH111 (pathlib's raises)
    if not re.search(r"[*?]", os.path.splitdrive(text)[1]):
        return [text]
    return sorted(glob.glob(text.replace("[", "[[]"), recursive=True)) or [text]  # noqa: PTH207


def expand_paths(context: click.Context) -> None:
    if SHELL_EXPANDS:
        return
    for parameter in context.command.params:
        if value := context.params.get(name := str(parameter.name)):
            context.params[name] = _value(context, parameter, value)


def _value(context: click.Context, parameter: click.Parameter, value: Any) -> Any:
    if isinstance(value, tuple) and isinstance(value[0], Path):
        return tuple(Path(found) for path in value for found in expanded(str(path)))
    is_named = parameter.name in PATHS_AS_TEXT and isinstance(value, str) and not is_conninfo(value)
    if not (is_named or isinstance(value, Path)):
        return value
    first, *others = expanded(str(value))
    if others:
        several = Phrase("{count} files match. Name one.", count=len(others) + 1)
        raise click.BadParameter(several, context, parameter)
    return type(value)(first)
