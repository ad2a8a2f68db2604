"""Contacts as the user overrules them."""

import re
from dataclasses import replace

import numpy as np
from pydantic import Field

from archive.engine.kinematics.ground.contacts import override_track
from archive.engine.kinematics.ground.surface import body_surface
from archive.engine.kinematics.motion import Motion
from archive.engine.operations.options.values import Frames, SpanRequest, resolve_span
from archive.engine.records import Record
from archive.errors import InvalidError
from archive.messages import listed


class ContactRequest(Record):
    contact: list[str] = Field(default_factory=list)
    """Overrule a contact, as "left-knee=on 2s-4.5s" or "right-foot=off". May be given several
    times."""


class Override(Frames):
    part: str
    on: bool


def resolve_overrides(motion: Motion, request: ContactRequest) -> tuple[Override, ...]:
    parts = sorted(set(body_surface(motion.skeleton).parts))
    overrides = []
    for text in request.contact:
        match = re.fullmatch(
            r"([a-z-]+)\s*=\s*(on|off)(?:[\s:,]+(\S+?)\s*-\s*(\S+))?", text.strip().lower()
        )
        if not match or match[1] not in parts:
            raise InvalidError(
                "bad-contact-override",
                "'{text}' is not PART=on or PART=off, with a span such as 2s-4.5s or none. The "
                "parts are {parts}.",
                text=text,
                parts=listed(parts),
            )
        span = resolve_span(motion, SpanRequest.of({"from_": match[3], "to": match[4]}))
        overrides.append(Override(part=match[1], on=match[2] == "on", **dict(span)))
    return tuple(overrides)


def overruled(motion: Motion, overrides: tuple[Override, ...]) -> Motion:
    tracks = dict(motion.tracks)
    for override in overrides:
        name = override_track(override.part)
        rows = np.array(tracks.get(name, np.zeros((len(motion), 1))))
        rows[override.slice] = 1 if override.on else -1
        tracks[name] = rows
    return replace(motion, tracks=tracks)
