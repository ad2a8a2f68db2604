"""Leaves a prop that was read with each dancer of a take with one of them at a time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.prop_tracks import PropTrack, track_of, with_prop, without_prop
from archive.engine.kinematics.props import ON_STAGE
from archive.engine.kinematics.vectors import Indices, least

SAME_M = 0.001


def with_props_shared(cast: Sequence[Motion]) -> list[Motion]:
    """Give a prop that all dancers have in the same place to whoever holds it, or last did."""
    shared = [*cast]
    for prop in (prop for prop in cast[0].props if all(prop in other.props for other in cast)):
        tracks = [track_of(motion, prop) for motion in cast]
        if all(np.allclose(own.centres, tracks[0].centres, 0, SAME_M, True) for own in tracks):
            owners = _owners(tracks)
            for dancer, own in enumerate(tracks):
                centres = np.where((owners == dancer)[:, None], own.centres, np.nan)
                shared[dancer] = (
                    with_prop(shared[dancer], replace(own, centres=centres))
                    if dancer in owners
                    else without_prop(shared[dancer], prop)
                )
    return shared


def _owners(tracks: Sequence[PropTrack]) -> Indices:
    """Return the dancer that has a prop in each frame. It stays with one while they bear it."""
    none = np.zeros(len(tracks[0].centres))
    borne = np.array(
        [sum((w for role, w in own.holders.items() if role != ON_STAGE), none) for own in tracks]
    ).T
    held = np.flatnonzero(borne.max(1) > 0.5)
    owners = np.full(len(borne), least(-borne[held[0]]) if len(held) else 0)
    for frame in held:
        if borne[frame, owners[frame]] <= 0.5:
            owners[frame:] = least(-borne[frame])
    return owners
