"""Command-line options made from a record's fields. The record itself parses their values."""

from collections.abc import Collection, Mapping
from typing import Any, get_origin

import click

from archive.cli.call import option
from archive.records import Record, choices

REPEATED = {"performers": "performer", "teachers": "teachers", "extra": "field"}
"""Fields whose option may be given several times, each with that option's name."""
METAVARS = {"performers": "NAME", "teachers": "NAME", "extra": "NAME=VALUE"}


def options_for(record: type[Record], skip: Collection[str] = ()) -> list[click.Option]:
    """A `list` field may be given several times, and a `bool` field is a switch."""
    options = []
    for name, field in record.model_fields.items():
        if name in skip or (name == "performer" and "performers" in record.model_fields):
            continue
        spelled = "--" + REPEATED.get(name, name).removesuffix("_").replace("_", "-")
        settings: dict[str, Any] = {"help": " ".join((field.description or "").split())}
        if field.annotation is bool:
            spelled, settings["default"] = f"{spelled}/--no-{spelled[2:]}", None
        else:
            settings["metavar"] = "|".join(choices(field.annotation)) or METAVARS.get(
                name, name.strip("_").upper()
            )
            settings["multiple"] = get_origin(field.annotation) is list or name in REPEATED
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
