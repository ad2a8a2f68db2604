"""What a capture file holds, whatever its format."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.vectors import Array
from archive.errors import ArchiveError
from archive.messages import Message, Phrase, listed


@dataclass(frozen=True)
class Take:
    motion: Motion
    """In the file's own unit and axes. Position channels replace OFFSET."""
    warnings: tuple[Message, ...] = ()
    positioned: dict[int, Array] = field(default_factory=dict)
    """For each joint with BVH position channels, 1 on the axes that have one, else 0."""
    unit_m: float | None = None
    """Where the file states it."""
    root: str | None = None
    """Which skeleton this is, where the file holds several."""
    name: str | None = None
    """Which take this is, where the file holds several."""
    origin: str | None = None
    """Where the file says that it is no plain capture."""
    skin_weights: Array | None = None
    """(joints,): the sum of the skin's weights on each joint, where the file has a skinned mesh."""


def pick(names: Sequence[str], wanted: str | None, setting: str) -> int:
    """Find the `take`, `root` or `subject` that the user means, by name or by number from 1."""
    if wanted is None and len(names) == 1:
        return 0
    if wanted in names:
        return names.index(wanted)
    if wanted in (numbers := [str(number + 1) for number in range(len(names))]):
        return numbers.index(wanted)
    values = {"names": listed(names), "name": names[0], "setting": setting}
    refusal = {
        "take": Phrase(
            "The file's takes are {names}. Pick one with `take`, such as `take='{name}'`.", **values
        ),
        "root": Phrase(
            "The file's skeletons are {names}. Pick one with `root`, such as `root='{name}'`.",
            **values,
        ),
        "subject": Phrase(
            "The file's subjects are {names}. Pick one with `subject`, such as `subject='{name}'`.",
            **values,
        ),
    }[setting]
    raise ArchiveError(Message("choice-needed", refusal)).on_field(setting)


def choices_in(error: ArchiveError) -> tuple[str, list[str]] | None:
    """Return the setting and the names to choose from, if this is a refusal of `pick`."""
    if error.code != "choice-needed":
        return None
    return error.message.values["setting"], [*error.message.values["names"].items]


def distinct(names: Sequence[str]) -> list[str]:
    """Make names distinct. Of two alike, the second gets a suffix."""
    taken = set(names)
    seen = dict[str, int]()
    found = []
    for name in names:
        own = name
        seen[name] = seen.get(name, 0) + 1
        if seen[name] > 1:
            while (own := f"{name}_{seen[name]}") in taken:
                seen[name] += 1
            taken.add(own)
        found.append(own)
    return found
