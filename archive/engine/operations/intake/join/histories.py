"""Tells from their histories whether clips can still be one take."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from archive.engine.kinematics.motion import Motion
from archive.engine.operations.readings import History
from archive.errors import ArchiveError
from archive.messages import Message, Term, terms

KEEP_THE_MOTION = ("import", "trim", "retime", "revert", "prop", "join")
"""What these do to time is judged by the clock."""
RESHAPE_IN_PLACE = (
    *("pose", "drag", "smooth", "level", "plant", "correct", "push"),
    *("toss", "spin", "swing"),
)


def same_take_twice(first: str, second: str) -> ArchiveError:
    return ArchiveError(
        "same-take-twice",
        "{first} and {second} are the same dancer in the same take. Name each dancer once.",
        first=first,
        second=second,
    )


def refuse_unless_one_take(motions: Sequence[Motion], histories: Sequence[History]) -> None:
    for motion, history in zip(motions, histories, strict=True):
        if not motion.skeleton.is_body:
            raise ArchiveError(
                "dancer-is-no-body",
                "{name} has no body with two arms and two legs, so it is no dancer. If it has "
                "one, name its joints with 'archive reimport'.",
                name=history.name,
            )
    read = [(each.name, each.reading) for each in histories if each.reading]
    for (name, reading), (other_name, other) in combinations(read, 2):
        if reading.take == other.take:
            raise same_take_twice(name, other_name)
    if len(read) < 2:  # sketches have no place in a take that could be lost
        return
    sure_axes = [reading.up for _, reading in read if reading.up_is_sure]
    axes = sure_axes or [read[0][1].up]
    for name, reading in read:
        _refuse_if_moved(name, reading.edits)
        if reading.up not in axes:
            raise ArchiveError(
                "up-axes-differ",
                "{name} was read with {own} as a guess for up, and a partner with {up}. Read it "
                "again with 'archive reimport' and `up={up}`.",
                name=name,
                own=reading.up,
                up=axes[0],
            )


def _refuse_if_moved(name: str, edits: Sequence[str]) -> None:
    for edit in edits:
        if edit == "estimate":
            raise ArchiveError(
                "estimated-alone",
                "{name} is an estimate from video, which does not say where a dancer stands "
                "beside another. Join captures.",
                name=name,
            )
        if edit not in (*KEEP_THE_MOTION, *RESHAPE_IN_PLACE):
            raise ArchiveError(
                "moved-alone",
                "{name} has been through {operation} without the others, so it has lost its "
                "place among them. Join the versions as they were imported, and edit the "
                "ensemble.",
                name=name,
                operation=Term(edit.capitalize()),
            )


def doubts_about(history: History, histories: Sequence[History]) -> Iterator[Message]:
    """Yield the warnings that one dancer's history gives."""
    readings = [each.reading for each in histories if each.reading]
    if not history.reading or len(readings) < 2:
        return
    if edits := [edit for edit in RESHAPE_IN_PLACE if edit in history.reading.edits]:
        yield Message(
            "edited-alone",
            "Their own clip was edited without the others ({operations}), so hands that met may "
            "have parted.",
            operations=terms(edit.capitalize() for edit in edits),
        )
    if history.reading.up != readings[0].up:
        yield Message(
            "up-axes-differ",
            "Their file has {own} up, and a partner's has {up}. Check that they face each other "
            "as they danced.",
            own=history.reading.up,
            up=readings[0].up,
        )
