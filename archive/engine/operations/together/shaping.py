"""Edits of the dancers' poses and bodies, after which their hands must find each other again."""

from dataclasses import replace
from typing import Any

from archive.engine.edits.partners.keeping import Leader
from archive.engine.edits.partners.mirroring import mirror_together
from archive.engine.edits.partners.resizing import regrouped
from archive.engine.edits.path import middle_of
from archive.engine.edits.pose import posed_sides
from archive.engine.operations.base import Inputs, NoOptions, Operation, Result, in_place
from archive.engine.operations.handling import push, roll
from archive.engine.operations.reporting.reports import footing_report
from archive.engine.operations.shaping import drag, mirror, pose, prop, retarget, smooth
from archive.engine.operations.together.base import (
    Together,
    alike,
    as_outputs,
    each,
    inputs_of,
    on_ensemble,
    sources_of,
)
from archive.engine.operations.together.relating import keeping_relation, kept, related
from archive.engine.records import Record
from archive.errors import ArchiveError


def _mirror(inputs: Inputs, p: Together[NoOptions]) -> list[Result]:
    """Mirror all in one plane: through their middle, along the first dancer's facing."""
    guide = middle_of(inputs.motions) if p.chosen is None else inputs.motions[p.chosen]
    footings = mirror_together(inputs.motions, guide)
    return [Result(f.motion, in_place(f.motion), *footing_report(f)) for f in footings]


class NewBody(Record):
    body: int | None
    """Which of the motions has the dancer's new skeleton. None keeps their own."""


RetargetParameters = Together[NewBody]


def _resolve_retarget(inputs: Inputs, _: NoOptions) -> RetargetParameters:
    dancers, bodies = inputs.cast[0], range(inputs.cast[0], len(inputs.motions))
    places: list[int | None]
    if len(bodies) == dancers:
        places = [*bodies]
    elif len(bodies) == 1:
        places = [bodies[0] if inputs.chosen in (None, each) else None for each in range(dancers)]
    else:
        raise ArchiveError(
            "bodies-and-dancers-differ",
            "Give one body for all, or one for each of the {dancers} dancers, and not {bodies}.",
            dancers=dancers,
            bodies=len(bodies),
        )
    return RetargetParameters(cast=inputs.cast, outputs=tuple(NewBody(body=b) for b in places))


def _retarget(inputs: Inputs, p: RetargetParameters) -> dict[str, Result]:
    cast = sources_of(related(inputs, p.cast), p.cast)[0]
    results = [
        Result(motion, in_place(motion))
        if own.body is None
        else retarget.apply(Inputs([motion, inputs.motions[own.body]]), NoOptions())
        for motion, own in zip(cast, p.outputs, strict=True)
    ]
    motions = regrouped(cast, [result.motion for result in results])
    placed = [replace(result, motion=m) for result, m in zip(results, motions, strict=True)]
    return as_outputs(kept(placed), p.cast)


class Following(Record):
    """The parameters of a dancer who only follows another's pose or drag."""


def _of_one_dancer(solo: Operation[Any, Any]) -> Operation[Any, Any]:
    """Return the form of an edit that changes the chosen dancer, and that the others follow."""
    parameters = Together[solo.parameters | Following]  # type: ignore[name-defined]

    def resolve(inputs: Inputs, request: Record) -> Together[Any]:
        if inputs.chosen is None:
            raise ArchiveError(
                "dancer-needed",
                "Say which of the {dancers} dancers this is for, as NAME/1 or NAME/2.",
                dancers=inputs.cast[0],
            )
        outputs: list[Record] = [Following()] * inputs.cast[0]
        outputs[inputs.chosen] = solo.resolve(
            inputs_of(inputs, inputs.cast, inputs.chosen), request
        )
        return parameters(cast=inputs.cast, chosen=inputs.chosen, outputs=tuple(outputs))

    def apply(inputs: Inputs, p: Together[Any]) -> dict[str, Result]:
        assert p.chosen is not None
        inputs = related(inputs, p.cast)
        results = [Result(motion, in_place(motion, [])) for motion in inputs.motions[: p.cast[0]]]
        edited = solo.run(inputs_of(inputs, p.cast, p.chosen), p.outputs[p.chosen])
        leader = Leader(p.chosen, posed_sides(results[p.chosen].motion, edited.motion))
        results[p.chosen] = edited
        return as_outputs(kept(results, leader), p.cast)

    return replace(solo, parameters=parameters, resolve=resolve, apply=apply)


def _resolve_roll(inputs: Inputs, request: roll.RollRequest) -> roll.RollParameters:
    if request.through:
        raise ArchiveError(
            "roll-path-in-ensemble",
            "`through` would take this dancer away from the others. Lay them all on the way with "
            "'path', and then use `along=floor`.",
        )
    return roll.resolve(inputs, request)


OPERATIONS = {
    "mirror": on_ensemble(mirror.OPERATION, alike(mirror.OPERATION), keeping_relation(_mirror)),
    "smooth": on_ensemble(
        smooth.OPERATION, alike(smooth.OPERATION), keeping_relation(each(smooth.OPERATION))
    ),
    "retarget": Operation(
        NoOptions,
        RetargetParameters,
        _resolve_retarget,
        _retarget,
        sources=retarget.OPERATION.sources,
        more_sources=True,
        keeps_props=True,
    ),
    "push": _of_one_dancer(push.OPERATION),
    "roll": _of_one_dancer(replace(roll.OPERATION, resolve=_resolve_roll)),
    "pose": _of_one_dancer(pose.OPERATION),
    "drag": _of_one_dancer(drag.OPERATION),
    "prop": _of_one_dancer(prop.OPERATION),
}
