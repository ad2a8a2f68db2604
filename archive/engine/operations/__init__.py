"""The registry: every way to make a version. Naming an operation here loads none of its code."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from archive.errors import InvalidError, NotFoundError
from archive.messages import listed

if TYPE_CHECKING:
    from archive.engine.operations.base import Operation

OPERATIONS = {
    "import": "Read capture files into the archive.",
    "estimate": "Give a clip that has only a video its motion, as an estimate.",
    "keyframes": "Sketch a synthetic clip from a file of key poses.",
    "join": "Make an ensemble of the clips of dancers who were captured together.",
    "splice": "Join clips end to end, with a blend at each seam.",
    "arrange": "Render a sequence, with a version for each dancer.",
    "blend": "Mix two takes, or take one body part from a second clip.",
    "trim": "Cut a part out of a take.",
    "repeat": "Loop a step.",
    "retime": "Change the speed, the duration, the rhythm or the frame rate.",
    "place": "Set the position and the facing on the stage.",
    "path": "Lay a travelling clip on an arc, a shape or through given points.",
    "pose": "Change the pose at some moments, fading in and out.",
    "drag": "Move a body part at one moment, and let its trajectory follow.",
    "mirror": "Swap left and right.",
    "smooth": "Remove jitter, soften or exaggerate, by frequency band.",
    "retarget": "Move a clip to another clip's skeleton.",
    "revert": "Make an earlier version the latest again, as a new version.",
    "prop": "Give the dancer something to carry, and say what holds it when.",
    "toss": "Throw a prop up, and catch it.",
    "roll": "Roll a prop round the body, along the arms or along the floor.",
    "spin": "Spin a prop on one hand.",
    "swing": "Swing a prop in circles at arm's length.",
    "push": "Simulate a push: the dancer gives way, and comes back to the dance.",
    "level": "Make the floor level, at height zero.",
    "plant": "Take out foot skate and sinking.",
    "correct": "Correct balance, free fall and angular momentum.",
}
"""Each name with its summary."""
MODULES = {
    "import": "intake.read",
    "estimate": "intake.estimate",
    "keyframes": "intake.keyframes",
    "join": "intake.join",
    "splice": "timing.splice",
    "blend": "timing.blend",
    "trim": "timing.trim",
    "repeat": "timing.repeat",
    "retime": "timing.retime",
    "revert": "timing.revert",
    "place": "placing.place",
    "path": "placing.path",
    "level": "placing.level",
    "plant": "placing.plant",
    "pose": "shaping.pose",
    "drag": "shaping.drag",
    "mirror": "shaping.mirror",
    "smooth": "shaping.smooth",
    "retarget": "shaping.retarget",
    "prop": "shaping.prop",
    "toss": "handling.toss",
    "roll": "handling.roll",
    "spin": "handling.spin",
    "swing": "handling.swing",
    "push": "handling.push",
    "correct": "correct",
    "arrange": "arrange",
}
"""The module that holds each one's `OPERATION`."""
TOGETHER = {
    "trim": "together.timing",
    "revert": "together.timing",
    "retime": "together.timing",
    "splice": "together.timing",
    "repeat": "together.timing",
    "place": "together.placing",
    "path": "together.placing",
    "level": "together.placing",
    "plant": "together.placing",
    "roll": "together.shaping",
    "pose": "together.shaping",
    "drag": "together.shaping",
    "prop": "together.shaping",
    "push": "together.shaping",
    "mirror": "together.shaping",
    "smooth": "together.shaping",
    "retarget": "together.shaping",
    "correct": "together.correct",
}
"""The operations that work on an ensemble, and the module whose `OPERATIONS` has that form."""


def operation(name: str) -> "Operation[Any, Any]":
    if name not in OPERATIONS:
        raise NotFoundError(
            "no-such-operation",
            "There is no operation '{name}'. Use: {operations}.",
            name=name,
            operations=listed(OPERATIONS),
        )
    found: Operation[Any, Any] = import_module(f"{__name__}.{MODULES[name]}").OPERATION
    return found


def ensemble_operation(name: str) -> "Operation[Any, Any]":
    """Return the form of an operation that works on an ensemble. It takes the same request."""
    operation(name)
    if name not in TOGETHER:
        raise InvalidError(
            "not-for-an-ensemble",
            "'{name}' works on one dancer, and this is an ensemble. Use a dancer's own clip.",
            name=name,
        )
    found: Operation[Any, Any] = import_module(f"{__name__}.{TOGETHER[name]}").OPERATIONS[name]
    return found
