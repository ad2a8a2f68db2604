"""`revert`: an earlier version again, as the latest."""

from archive.engine.operations.base import Inputs, NoOptions, Operation, Result, as_asked, in_place


def apply(inputs: Inputs, _: NoOptions) -> Result:
    return Result(inputs.motion, in_place(inputs.motion, []))


OPERATION = Operation(NoOptions, NoOptions, as_asked, apply, origin=None, room=None)
