"""The balance that an edited motion's sources had, which a correction is to restore."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import interpolate
from archive.engine.kinematics.vectors import Array, Indices
from archive.engine.physics.check import Margins, check_of
from archive.engine.physics.faults import PHRASE_SIGMA_S
from archive.engine.physics.mass import MassModel

CONTEXT_S = 2.0  # of a source on each side, by when its averages have died away


@dataclass(frozen=True)
class EditedSpan:
    """Edited frames of a motion, and the frames of the one source that they come from."""

    frames: Indices
    source: Motion
    source_frames: Array


def margins_of(frames: int, model: MassModel, edited_spans: Iterable[EditedSpan]) -> Margins:
    margins = Margins(np.zeros(frames, bool), np.zeros(frames), np.zeros(frames))
    for edited_span in (p for p in edited_spans if p.source.skeleton.is_body):
        context = edited_span.source.frames_in(CONTEXT_S)
        first = max(int(edited_span.source_frames.min()) - context, 0)
        stop = int(edited_span.source_frames.max()) + context
        source = check_of(edited_span.source, model)[first:stop]
        at = edited_span.source_frames - first
        margins.edited[edited_span.frames] = True
        margins.imbalance[edited_span.frames] = interpolate(source.imbalance(PHRASE_SIGMA_S), at)
        margins.sway[edited_span.frames] = interpolate(np.abs(source.sway), at)
    return margins
