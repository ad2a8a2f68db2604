"""Runs one operation from bytes and JSON. This is all that a replay asks of an engine."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from archive.engine.memo import Memo
from archive.engine.operations import ensemble_operation, operation
from archive.engine.operations.base import Inputs
from archive.engine.stored import model_from_json, pack_motion, unpack_motion


def run(facts: dict[str, Any], blobs: Sequence[bytes]) -> tuple[dict[str, Any], list[bytes]]:
    """Return the time maps and the motions that an operation makes, in the order of its outputs.

    `facts` has the `operation`, its `parameters`, any `mass_model`, and the number of `motions`.
    For an ensemble it has `mass_models`, one for each dancer, if the operation takes any.
    `blobs` has those motions, and then any file with its companions.
    """
    motions = [unpack_motion(data) for data in blobs[: facts["motions"]]]
    file, *companions = blobs[len(motions) :] or [b""]
    model = model_from_json(facts["mass_model"]) if facts["mass_model"] else None
    models = [model_from_json(rows) for rows in facts.get("mass_models", ())]
    is_ensemble = "cast" in facts["parameters"]
    entry = (ensemble_operation if is_ensemble else operation)(facts["operation"])
    inputs = Inputs(motions, model, file, tuple(companions), mass_models=models)
    with Memo().run():  # dancers in unison share their work
        results = entry.outputs(inputs, entry.parameters.of(facts["parameters"])).values()
    time_maps = [[asdict(stretch) for stretch in result.time_map] for result in results]
    return {"time_maps": time_maps}, [pack_motion(result.motion) for result in results]
