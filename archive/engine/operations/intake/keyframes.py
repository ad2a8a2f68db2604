"""`keyframes`: a file of key poses becomes a synthetic clip."""

from archive.engine.edits.keyframes import animate
from archive.engine.operations.base import Inputs, Operation, Result, as_asked
from archive.engine.operations.reporting.reports import footing_report
from archive.engine.readers.key_poses import read_key_poses
from archive.engine.records import Record


class Keyframes(Record):
    encoding: str = "utf-8"
    """The file's text encoding, such as gbk."""


def apply(inputs: Inputs, parameters: Keyframes) -> Result:
    footing = animate(read_key_poses(inputs.file, parameters.encoding))
    return Result(footing.motion, [], *footing_report(footing))


OPERATION = Operation(
    Keyframes,
    Keyframes,
    as_asked,
    apply,
    sources=(),
    takes_file=True,
    starts_clip=True,
    origin="synthetic",
)
