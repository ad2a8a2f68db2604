"""Command-line options made from a record's fields. The record itself parses their values."""

from collections.abc import Collection, Mapping
from typing import Any, get_origin

import click

from archive.cli.call import option
from archive.records import Record, choices


def options_for(record: type[Record], skip: Collection[str] = ()) -> list[click.Option]:
    """A `list` field may be given several times, and a `bool` field is a switch."""
    options = []
    for name, field in record.model_fields.items():
        if name in skip:
            continue
        spelled = "--" + name.removesuffix("_").replace("_", "-")
        settings: dict[str, Any] = {"help": " ".join((field.description or "").split())}
        if field.annotation is bool:
            spelled, settings["default"] = f"{spelled}/--no-{spelled[2:]}", None
        else:
            settings["metavar"] = "|".join(choices(field.annotation)) or name.strip("_").upper()
            settings["multiple"] = get_origin(field.annotation) is list
            if field.is_required():
                settings["help"] += "  [required]"
            elif field.default and isinstance(field.default, str | int | float):
                settings["help"] += f"  [default: {field.default}]"
        options.append(option(spelled, name, **settings))
    return options


def given(record: type[Record], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The record's fields that were on the command line. An empty value clears one."""
    return {
        name: field.default
        if value == "" and not field.is_required() and not field.default_factory
        else value
        for name, field in record.model_fields.items()
        if (value := arguments.get(name)) not in (None, ())
    }
