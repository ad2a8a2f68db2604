"""Edits of an ensemble's time, which is the same for all its dancers."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from archive.engine.edits.seams.search import Seam
from archive.engine.edits.seams.shared import (
    NEW_FORMATION_M,
    Cast,
    find_shared_loop,
    find_shared_seams,
    seam_apart_m,
)
from archive.engine.operations.base import Inputs, Result
from archive.engine.operations.reporting.reports import centimetres
from archive.engine.operations.timing import repeat, retime, revert, splice, trim
from archive.engine.operations.timing.repeat import RepeatParameters, RepeatRequest
from archive.engine.operations.timing.splice import SeamFrames, SpliceParameters, SpliceRequest
from archive.engine.operations.together.base import Together, alike, each, on_ensemble, sources_of
from archive.engine.operations.together.relating import kept, related
from archive.messages import Message


def _resolve_splice(inputs: Inputs, request: SpliceRequest) -> list[SpliceParameters]:
    casts = sources_of(inputs, inputs.cast)
    seams = find_shared_seams(casts, splice.seam_options([cast[0] for cast in casts], request))
    own = SpliceParameters(seams=tuple(SeamFrames(**asdict(seam)) for seam in seams))
    return [own] * inputs.cast[0]


def _splice(inputs: Inputs, p: Together[SpliceParameters]) -> list[Result]:
    results = kept(each(splice.OPERATION)(related(inputs, p.cast, None), p))
    return _with_formation_warnings(results, sources_of(inputs, p.cast), p.outputs[0].seams)


def _resolve_repeat(inputs: Inputs, request: RepeatRequest) -> list[RepeatParameters]:
    seam = SeamFrames(**asdict(find_shared_loop(tuple(inputs.motions))))
    return [RepeatParameters(times=request.times, seam=seam)] * inputs.cast[0]


def _repeat(inputs: Inputs, p: Together[RepeatParameters]) -> list[Result]:
    results = kept(each(repeat.OPERATION)(related(inputs, p.cast), p))
    seams = [p.outputs[0].seam] if p.outputs[0].times > 1 else []
    return _with_formation_warnings(results, [inputs.motions] * 2, seams)


def _with_formation_warnings(
    results: Sequence[Result], casts: Sequence[Cast], seams: Sequence[SeamFrames]
) -> list[Result]:
    """Warn, with the first dancer, of each seam in which they must all find new places."""
    first, *others = results
    warnings = [*first.warnings]
    everyone = [str(number) for number in range(1, len(results) + 1)]
    for a, b, seam, made in zip(casts, casts[1:], seams, first.report["seams"], strict=False):
        if (apart := seam_apart_m(a, b, Seam(**dict(seam)))) > NEW_FORMATION_M:
            warning = Message(
                "places-differ-at-seam",
                "At the seam from {from_s} s the dancers stand otherwise to each other, by "
                "{apart_cm:.0f} cm, so their way there is invented. Look at it, or try other "
                "times.",
                from_s=made["from_s"],
                apart_cm=centimetres(apart),
            )
            warnings.append(warning.during(made["from_s"], made["to_s"]).about(everyone))
    return [replace(first, warnings=warnings), *others]


OPERATIONS = {
    "splice": on_ensemble(splice.OPERATION, _resolve_splice, _splice),
    "repeat": on_ensemble(repeat.OPERATION, _resolve_repeat, _repeat),
} | {
    name: on_ensemble(module.OPERATION, alike(module.OPERATION), each(module.OPERATION))
    for name, module in (("trim", trim), ("retime", retime), ("revert", revert))
}
