"""Puts an ensemble into the player: all its dancers on one floor, each under their name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from rich.text import Text

from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur
from archive.engine.kinematics.vectors import FLAT, UP, length
from archive.exports.drawing.scene import Scene, Shape
from archive.formatting import captioned
from archive.messages import Term
from archive.store.archive import Archive
from archive.store.editing.figures import Figure
from archive.store.graph.versions import Version
from archive.tui.widgets.show import FAULT, NameTag, Show, show_of
from archive.tui.widgets.subjects import Stored, Subject
from archive.tui.widgets.text import version_text

ARMS_M = 1.4  # beyond the outermost dancers, on both sides together
OVER_THE_HEAD = 0.6  # of the dancer's height, from the pelvis
STEADY_S = 0.4


def names_in(archive: Archive, version: Version) -> list[str]:
    """Return the dancers' names, each after the number that a REF knows them by."""
    return [
        each.name if each.name == str(each.number) else f"{each.number} {each.name}"
        for each in archive.versions.cast(version)
    ]


def chosen_text(version: Version, chosen: int | None) -> Text:
    """Name a version, or the dancer of it who is chosen."""
    if chosen is None or not version.dancer:
        return version_text(version)
    return version_text(replace(version, dancer=chosen + 1), alone=True)


def stored_show(
    archive: Archive, version: Version, chosen: int | None = None, checked: bool = True
) -> Show:
    """Load a version for the player, with any other dancers of it. This runs off the UI thread."""
    dancers = archive.versions.dancers(version) if version.dancer else [version]
    figures = [archive.versions.figure(each) for each in dancers]
    subject = Stored(tuple(each.id for each in dancers))
    names = names_in(archive, version) if version.dancer else []
    return ensemble_show(figures, names, chosen, checked, subject)


def ensemble_show(
    figures: Sequence[Figure],
    names: Sequence[str],
    chosen: int | None = None,
    checked: bool = True,
    subject: Subject | None = None,
) -> Show:
    """Prepare an ensemble, or one figure alone.

    The feet and the overlays are the chosen dancer's, or else the first's. The faults are the
    chosen one's, or else everyone's.
    """
    if len(figures) == 1:
        return show_of(figures, checked=checked, subject=subject)
    show = show_of(figures, chosen or 0, None, checked, subject, dims_others=chosen is not None)
    motions = [figure.motion for figure in figures]
    tags = tuple(
        NameTag(name, _over_the_head(motion), place == chosen)
        for place, (name, motion) in enumerate(zip(names, motions, strict=True))
    )
    show = replace(show, scene=_following(show.scene, motions), tags=tags)
    if not checked or chosen is not None:
        return show
    faults: list[dict[str, Any]] = [
        fault | {"dancer": name}
        for name, figure in zip(names, figures, strict=True)
        for fault in figure.faults
    ]
    marks = [mark for mark in show.marks if mark[2] != FAULT]
    marks += [
        (f["from_s"], f["to_s"], FAULT, captioned(f["dancer"], Term(f["kind"]))) for f in faults
    ]
    return replace(
        show, marks=tuple(marks), faults=tuple(sorted(faults, key=lambda f: f["from_s"]))
    )


def _over_the_head(motion: Motion) -> Shape:
    place = motion.position("pelvis") + OVER_THE_HEAD * motion.skeleton.height * UP
    return Shape("", place, motion.frame_time)


def _following(scene: Scene, motions: Sequence[Motion]) -> Scene:
    """Have the camera stay with the dancers' middle, and take in all of them."""
    places = np.stack([motion.position("pelvis") * FLAT for motion in motions], 1)
    middle = blur((places.min(1) + places.max(1)) / 2, scene.frame_time, STEADY_S)
    across = 2 * float(length(places - middle[:, None]).max())
    return replace(scene, focus=middle + scene.focus * UP, follows=True, width=across + ARMS_M)
