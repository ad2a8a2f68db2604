"""`pose`: change the pose at some keys, and fade the change in and out."""

import math
import shlex
from collections import defaultdict
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from archive.engine.edits.blend import part_joints
from archive.engine.edits.pose import ChangeKey, displace
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.body.hands import with_fingers
from archive.engine.kinematics.body.ik_helpers import find_helpers
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.ground.footing import keep_feet
from archive.engine.kinematics.signals import spans
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.timeline import Stretch
from archive.engine.operations.base import Inputs, Operation, Result, in_place
from archive.engine.operations.options.spellings import BodyPart, Time, Vector
from archive.engine.operations.options.values import frame, seconds
from archive.engine.operations.reporting.reports import footing_report, refuse_a_slide
from archive.engine.records import Record
from archive.errors import ArchiveError
from archive.messages import Message, Phrase


class KeyRequest(Record):
    at: Time | None = None
    """The key's time."""
    joint: str | None = None
    """The joint to turn, by role (left-elbow, right-index-2) or by the file's name for it."""
    rotate: Vector | None = None
    """Degrees about the joint's own X, Y and Z axes, in that order."""
    shift: Vector | None = None
    """Metres to move the pelvis by, along the stage's X, Y and Z."""
    take: BodyPart | None = None
    """The body part whose pose to take from SOURCE."""
    take_at: Time | None = None
    """The time in SOURCE to take it from. The key's own, if not given."""
    fade: Time | None = None
    """How long the change fades for, before the first key and after the last: 0.5s if not given."""

    @property
    def changes_something(self) -> bool:
        return (self.rotate, self.shift, self.take) != (None, None, None)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.joint is None) != (self.rotate is None) and not (
            self.shift and self.joint == "pelvis"
        ):
            raise ValueError(
                Phrase("`joint` and `rotate` go together; `shift` moves the pelvis alone")
            )
        if self.changes_something and self.at is None:
            raise ValueError(Phrase("A key needs its time, `at`"))
        return self


def _key(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    pairs = [word.partition("=") for word in shlex.split(value)]
    return {name.lower().replace("-", "_"): setting for name, _, setting in pairs}


class PoseRequest(KeyRequest):
    key: list[Annotated[KeyRequest, BeforeValidator(_key)]] = Field(default_factory=list)
    """A further key, as "at=2s joint=head rotate=0,30,0". May be given several times."""
    free_feet: bool = False
    """Let planted feet leave their places, to lift a standing leg."""


class PoseKey(Record):
    joint: str | None
    """None for a shift of the pelvis."""
    frame: int
    fade: int
    change: tuple[float, ...]
    taken_from: int | None = None
    """The frame of the second clip that the pose is from."""


class PoseParameters(Record):
    keys: tuple[PoseKey, ...]
    free_feet: bool


def resolve(inputs: Inputs, request: PoseRequest) -> PoseParameters:
    motion = inputs.motion
    skeleton = with_fingers(inputs.motion.skeleton)
    keys = []
    asked = [key for key in (request, *request.key) if key.changes_something]
    if not asked:
        raise ArchiveError(
            "nothing-to-pose",
            "Say what to change: `joint` with `rotate`, `shift`, `take` or `key`.",
        )
    if any(key.take for key in asked) != (len(inputs.motions) == 2):
        raise ArchiveError(
            "take-needs-clip", "`take` and a second clip to take the pose from go together."
        )
    for key in asked:
        at = frame(motion, str(key.at))
        fade = max(1, motion.frames_in(seconds(motion, key.fade or request.fade or "0.5s")))
        changes: dict[str | None, Any] = {None: key.shift} if key.shift else {}
        taken = None
        if key.take:
            taken = frame(inputs.motions[1], str(key.take_at or key.at))
            other = inputs.motions[1].rotations[taken]
            turns = quat.multiply(quat.inverse(motion.rotations[at]), other)
            joints = set(np.flatnonzero(part_joints(skeleton, key.take))) - skeleton.end_sites
            changes |= {skeleton.names[joint]: turns[joint] for joint in sorted(joints)}
        if key.joint and key.rotate:
            if (joint := skeleton.find(key.joint)) in skeleton.end_sites:
                parent = skeleton.names[skeleton.parents[joint]]
                raise ArchiveError(
                    "tip-cannot-turn",
                    "'{joint}' is a tip, which cannot turn. Turn '{parent}'.",
                    joint=key.joint,
                    parent=parent,
                )
            if (link := find_helpers(motion).get(joint)) and link.turn is not None:
                raise ArchiveError(
                    "helper-cannot-turn",
                    "'{joint}' is an IK helper, and follows '{followed}'. Turn that instead.",
                    joint=key.joint,
                    followed=skeleton.names[link.joint],
                )
            changes[skeleton.names[joint]] = quat.from_euler("XYZ", np.radians(key.rotate))
        keys += [
            PoseKey(joint=j, frame=at, fade=fade, change=tuple(c), taken_from=taken)
            for j, c in changes.items()
        ]
    if len({(key.joint, key.frame) for key in keys}) < len(keys):
        raise ArchiveError(
            "two-keys-at-once",
            "A joint has two keys at one time. Give it one, or move one of them.",
        )
    return PoseParameters(keys=tuple(keys), free_feet=request.free_feet)


def apply(inputs: Inputs, parameters: PoseParameters) -> Result:
    motion = inputs.motion
    turns: dict[int, list[ChangeKey]] = defaultdict(list)
    shifts: list[ChangeKey] = []
    for key in parameters.keys:
        keys = shifts if key.joint is None else turns[motion.skeleton.names.index(key.joint)]
        keys.append(ChangeKey(key.frame, key.fade, np.array(key.change)))
    edited, inside = displace(motion, turns, shifts)
    kept = () if parameters.free_feet else SIDES
    footing = keep_feet(motion, edited, find_contacts(motion), kept, inside)
    report, warnings = footing_report(footing)
    refuse_a_slide(footing, Phrase("Use a smaller change, or let the feet go with `free-feet`."))
    keyed = [(key.frame, joint) for joint, keys in turns.items() for key in keys]
    undone = [
        quat.multiply(quat.inverse(edited.rotations[at]), footing.motion.rotations[at])
        for at in keyed
    ]
    missed = round(math.degrees(max(map(quat.angle, undone), default=0)), 1)
    report["key_missed_deg"] = missed
    if missed > 5:
        warnings.append(
            Message(
                "foot-kept",
                "A planted foot was kept in place, so its leg is {missed_deg}° from the key. To "
                "move a standing leg, use `free-feet`.",
                missed_deg=missed,
            )
        )
    time_map = [*in_place(motion, spans(inside > 0)), *_taken(parameters.keys, len(motion))]
    return Result(footing.motion, time_map, report, warnings)


def _taken(keys: tuple[PoseKey, ...], frames: int) -> list[Stretch]:
    """Return the time map of the poses that are taken from the second clip, each once."""
    found = []
    for key in keys:
        if key.taken_from is not None:
            first = max(key.frame - key.fade, 0)
            last = min(key.frame + key.fade, frames - 1)
            found.append(Stretch(1, first, last, key.taken_from, key.taken_from, changed=True))
    return list(dict.fromkeys(found))


OPERATION = Operation(
    PoseRequest,
    PoseParameters,
    resolve,
    apply,
    sources=("clip", "source"),
    optional_sources=1,
    converts_sources=True,
    keeps_props=True,
    poses=True,
)
