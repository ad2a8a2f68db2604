"""Serves jobs from a pipe, on whichever engine is importable as `archive`.

It runs as a script beside that engine, so it may import nothing else of this package.
"""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from importlib import import_module
from importlib.util import find_spec
from traceback import format_exc
from typing import IO, Any

Packet = tuple[dict[str, Any], Sequence[bytes]]
"""JSON, and the bytes that go with it."""


def send(pipe: IO[bytes], packet: Packet) -> None:
    facts, blobs = packet
    line = json.dumps([facts, [*map(len, blobs)]], default=lambda number: number.item())
    pipe.writelines([line.encode(), b"\n", *blobs])
    pipe.flush()


def receive(pipe: IO[bytes]) -> Packet | None:
    """Read the next packet from a pipe. Returns None once the other end has gone."""
    if not (line := pipe.readline()).endswith(b"\n"):
        return None
    facts, sizes = json.loads(line)
    blobs = [pipe.read(size) for size in sizes]
    return (facts, blobs) if [*map(len, blobs)] == sizes else None


def make(job: Packet) -> Packet:
    """Run one job, whose bytes are the input motions and then any file with its companions.

    The answer is a time map and a motion for each output, or a refusal, or a crash.
    """
    from archive.errors import ArchiveError

    try:
        if not find_spec("archive.engine.job"):
            return _make_with_early_engine(*job)
        from archive.engine.job import run

        return run(*job)
    except ArchiveError as error:
        # An earlier engine's errors have no message. Through the pipe, a message becomes text.
        return {"refusal": getattr(error, "message", str(error))}, []
    except Exception as error:
        return {"crash": [f"{type(error).__name__}: {error}", format_exc()]}, []


def _make_with_early_engine(facts: dict[str, Any], blobs: Sequence[bytes]) -> Packet:
    """Run a job on the engine of release 411f2c8 or cfe746b, which has no `job` module."""
    names = "formats.mass_table", "formats.stored", "operations", "operations.base"
    masses, stored, operations, base = (import_module(f"archive.{name}") for name in names)
    motions = [stored.unpack_motion(data) for data in blobs[: facts["motions"]]]
    file, *companions = blobs[len(motions) :] or [b""]
    model = facts["mass_model"] and masses.model_from_json(facts["mass_model"])
    entry = operations.operation(facts["operation"])
    inputs = base.Inputs(motions, model, file, tuple(companions))
    result = entry.run(inputs, entry.parameters.of(facts["parameters"]))
    return {"time_maps": [[*map(asdict, result.time_map)]]}, [stored.pack_motion(result.motion)]


if __name__ == "__main__":
    while received := receive(sys.stdin.buffer):
        send(sys.stdout.buffer, make(received))
