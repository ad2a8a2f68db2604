"""Figures and users' text as words that are safe to show."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from archive.messages.labels import label

CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: object) -> str:
    """Users' text with control characters spelled out, so that it cannot steer a terminal."""
    return CONTROLS.sub(lambda match: ascii(match[0])[1:-1], str(text))


def counted(count: float, one: str, many: str = "") -> str:
    """1 fault, 2 faults. Give `many` where an s does not make the plural."""
    return f"{inline(count)} {one if count == 1 else many or one + 's'}"


def inline(value: Any, unit: str = "") -> str:
    if isinstance(value, Mapping):
        shown = {key: v for key, v in value.items() if v not in (None, [], (), "", {})}
        return ", ".join(f"{label(k)[0]} {inline(v, label(k)[1])}" for k, v in shown.items())
    if isinstance(value, list | tuple):
        nested = any(isinstance(item, Mapping | list | tuple) for item in value)
        return ("; " if nested else ", ").join(inline(item, unit) for item in value)
    if value is None or isinstance(value, bool):
        return {None: "-", True: "yes", False: "no"}[value]
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    return f"{text}{unit}" if unit in ("", "°", "%") else f"{text} {unit}"


def fault_row(fault: Mapping[str, Any]) -> tuple[str, str, str, str]:
    when = f"{fault['from_s']:g}s to {fault['to_s']:g}s"
    return fault["kind"], when, inline(fault["size"], fault["unit"]), fault["remedy"]


def report_rows(report: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """A report as label and text. Figures before and after share a row."""
    for key, before in report.get("before", {}).items():
        (words, unit), after = label(key), report["after"][key]
        if (before, after) != (None, None):
            yield words, f"{inline(before)} → {inline(after, unit)}"
    for key, value in report.items():
        words, unit = label(key)
        if key == "extra" and value:  # the user's own names, which are no figures
            yield from value.items()
        elif key == "body" and isinstance(value, Mapping):
            yield from report_rows(value)
        elif isinstance(value, list) and value and isinstance(value[0], Mapping):
            lines = (", ".join(fault_row(v)) if "remedy" in v else inline(v) for v in value)
            yield from ((words if i == 0 else "", line) for i, line in enumerate(lines))
        elif key not in ("before", "after") and value not in (None, [], (), "", {}):
            yield words, inline(value, unit)
