from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.body.hands import hand_of
from archive.engine.kinematics.vectors import LEFT, UP, length, unit
from archive.exports.drawing.actor import Actor
from archive.exports.drawing.camera import Camera
from archive.exports.drawing.picture import Solid, draw
from archive.exports.drawing.scene import scene_of
from archive.exports.figure import Material, figure_of, lantern_mesh, palette_for
from tests.motions import read, stand_in

RIGS = ("amass", "axis-neuron", "cmu-asf-names", "makehuman-blender", "openni", "z-up-inches")


def skin(motion, frame=0):
    return Actor(motion).solids(frame * motion.frame_time)[0].mesh


def turned(motion, joint, by):
    rotations = motion.rotations.copy()
    rotations[:, joint] = quat.multiply(rotations[:, joint], by)
    return replace(motion, rotations=rotations)


def assert_is_sound(motion):
    figure = figure_of(motion.skeleton)
    mesh = figure.mesh
    assert len(figure.names) <= 96 and len(mesh.vertices) <= 4000
    assert figure.weights.min() >= 0 and figure.weights.sum(1) == pytest.approx(1)
    # Closed and wound one way: each edge is run once in each direction.
    place = np.unique(mesh.vertices, axis=0, return_inverse=True)[1].ravel()[mesh.triangles]
    edges = [*zip(place.flat, np.roll(place, 1, 1).flat, strict=True)]
    assert sorted(edges) == sorted(edge[::-1] for edge in edges)
    a, b, c = mesh.vertices[mesh.triangles.T]
    litres = 1000 * np.linalg.det([*zip(a, b, c, strict=True)]).sum() / 6
    assert 10 < litres / motion.skeleton.height**3 < 16  # 70 litres at 1.75 m would be 13
    frame = len(motion) // 2
    to_joints = length(skin(motion, frame).vertices[:, None] - motion.world.positions[frame])
    assert to_joints.min(1).max() < 0.2 * motion.skeleton.height


def test_the_skin_is_closed_and_of_a_persons_bulk():
    assert_is_sound(stand_in("lunge"))


@pytest.mark.parametrize("rig", RIGS)
def test_so_it_is_on_other_skeletons(captures, rig):
    assert_is_sound(read(captures / f"exporters/{rig}.bvh"))


def test_heels_and_toes_meet_the_floor():
    motion = stand_in("greeting")
    mesh, floor = skin(motion), scene_of([motion]).box[0, 1]
    assert mesh.vertices[:, 1].min() == pytest.approx(floor, abs=0.005)
    for side in (1, -1):
        x, y, z = mesh.vertices.T
        assert np.ptp(z[(y < floor + 0.005) & (side * x > 0)]) > 0.15


def test_a_rolled_wrist_turns_the_palm_over_and_keeps_the_forearm_thick():
    still = stand_in("greeting")[:1]
    flat = replace(still, rotations=quat.identity(1, len(still.skeleton)))
    wrist, elbow = (flat.skeleton[f"left-{part}"] for part in ("hand", "elbow"))
    axis = unit(flat.skeleton.offsets[wrist])
    assert axis == pytest.approx(LEFT, abs=0.01)
    plain, rolled = skin(flat), skin(turned(flat, wrist, quat.about(axis, np.radians(170))))
    at = flat.world.positions[0]
    palm = (plain.materials == Material.PALM) & (plain.vertices[:, 0] > at[wrist, 0])
    assert unit(plain.normals[palm].mean(0)) @ UP < -0.9
    assert unit(rolled.normals[palm].mean(0)) @ UP > 0.9
    forearm = (at[elbow, 0] < plain.vertices[:, 0]) & (plain.vertices[:, 0] < at[wrist, 0])
    before, after = (length((m.vertices[forearm] - at[wrist])[:, 1:]) for m in (plain, rolled))
    assert (after / before).min() > 0.85


def test_a_captured_finger_moves_its_own_skin_alone(captures):
    motion = read(captures / "exporters/mixamo.bvh")[:1]
    hand = hand_of(motion.skeleton, "left")
    joint = hand.fingers["index"].joints[1]
    hinge = quat.rotate(quat.inverse(motion.skeleton.t_pose[joint]), hand.thumbward)
    before = skin(motion).vertices
    moved = length(skin(turned(motion, joint, quat.about(hinge, 1.0))).vertices - before)
    assert moved.max() > 0.02
    assert length(before[moved > 1e-4] - motion.world.positions[0, joint]).max() < 0.08


def test_the_face_is_on_the_front():
    mesh = figure_of(stand_in("turn").skeleton).mesh
    eyes, hair = (mesh.vertices[mesh.materials == m] for m in (Material.EYES, Material.HAIR))
    assert eyes[:, 2].min() > hair[:, 2].mean() + 0.05


def test_the_lantern_has_its_size_and_shows_any_turn():
    mesh = lantern_mesh(0.5)
    assert length(mesh.vertices).max() == pytest.approx(0.5, rel=0.02)

    def red(turn):
        picture = Image.new("RGB", (100, 100))
        spun = replace(mesh, vertices=quat.rotate(turn, mesh.vertices))
        draw(picture, Camera(0, 0, np.zeros(3), 1.1), [Solid(spun, palette_for(0))])
        pixels = np.asarray(picture, int)
        return pixels[..., 0] > 3 * pixels[..., 1] + 20

    for axis in np.eye(3):
        for degrees in (72, 180):
            assert (red(quat.IDENTITY) ^ red(quat.about(axis, np.radians(degrees)))).sum() > 50
