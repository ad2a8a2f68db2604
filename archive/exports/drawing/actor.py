"""A dancer's figure and props, ready to be drawn at any moment."""

from dataclasses import replace

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.props import prop_positions, prop_rotations
from archive.engine.kinematics.vectors import Array, Indices, length
from archive.exports.drawing.picture import Solid
from archive.exports.figure import figure_for, lantern_mesh, palette_for


class Actor:
    def __init__(self, motion: Motion, dancer_index: int = 0) -> None:
        self.motion = motion
        self.palette = palette_for(dancer_index)
        self.figure = figure_for(motion)
        self.pose = self.figure.pose(motion)
        self.props = [
            (prop.radius_m, prop_positions(motion, prop), prop_rotations(motion, prop))
            for prop in motion.props
        ]

    def frames_at(self, seconds: Array | float) -> Indices:
        """Return the frame nearest to each time, or the last frame for a time after the end."""
        frames = np.round(np.asarray(seconds) / self.motion.frame_time)
        return np.asarray(np.minimum(frames, len(self.motion) - 1), int)

    def solids(self, seconds: float) -> list[Solid]:
        """Return the posed body at a time, followed by each prop that is present."""
        frame = self.frames_at(seconds)
        meshes = [self.figure.posed(self.pose.positions[frame], self.pose.rotations[frame])]
        for radius, places, turns in self.props:
            if np.isfinite(places[frame]).all():
                mesh = lantern_mesh(radius)
                turn = quat.to_matrix(turns[frame]).T
                vertices = mesh.vertices @ turn + places[frame]
                meshes.append(replace(mesh, vertices=vertices, normals=mesh.normals @ turn))
        return [Solid(mesh, self.palette) for mesh in meshes]

    def bounds(self, times: Array) -> tuple[Array, Array]:
        """Return spheres that together enclose the body and its props at each time.

        They are given as centres (times, spheres, 3), NaN for an absent prop, and radii.
        """
        figure = self.figure
        frames = self.frames_at(times)
        bones = np.unique(figure.bones[:, 0])
        skins = [figure.mesh.vertices[figure.bones[:, 0] == bone] for bone in bones]
        middles = np.array([(skin.min(0) + skin.max(0)) / 2 for skin in skins])
        radii = [length(skin - middle).max() for skin, middle in zip(skins, middles, strict=True)]
        places, turns = (part[frames][:, bones] for part in self.pose)
        centres: list[Array] = [places + quat.rotate(turns, middles - figure.bind[bones])]
        centres += [places[frames, None] for _, places, _ in self.props]
        return np.concatenate(centres, 1), np.array([*radii, *(prop[0] for prop in self.props)])
