"""MuJoCo gets the same segments as rigid bodies on ball joints, and does its own sums."""

from dataclasses import replace

import mujoco
import numpy as np
import pytest
from scipy.ndimage import binary_erosion
from scipy.spatial.transform import Rotation

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.signals import lowpass
from archive.engine.kinematics.timeline import join, sample
from archive.engine.kinematics.vectors import UP, length
from archive.engine.physics.dynamics import CUTOFF_HZ, angular_momentum
from archive.engine.physics.mass import SEGMENTS, _layout, fit_body
from archive.engine.physics.simulation.forces import Force, pulse
from archive.engine.physics.simulation.response import respond
from archive.engine.physics.simulation.springs import DAMPING_S, joint_stiffness, simulated_dofs
from archive.engine.physics.torques import joint_torques
from tests.motions import MODEL, check, edit, read, stand_in


def add_ball_joint(link, joint):
    link.add_joint(type=mujoco.mjtJoint.mjJNT_BALL if joint else mujoco.mjtJoint.mjJNT_FREE)


def rigid_bodies(motion, add_joints=add_ball_joint):
    """Inertias come straight from the table's radii, not from the spokes that we sum over."""
    skeleton, spec = motion.skeleton, mujoco.MjSpec()
    spec.compiler.balanceinertia = False
    links, tiny = [], {"mass": 1e-9, "inertia": [1e-12] * 3, "explicitinertial": True}
    for joint, parent in enumerate(skeleton.parents):
        above = links[parent] if joint else spec.worldbody
        link = above.add_body(name=str(joint), pos=skeleton.offsets[joint], ipos=[0, 0, 0], **tiny)
        add_joints(link, joint)
        links.append(link)
    layout = _layout(skeleton)
    for name, joint in zip(SEGMENTS, fit_body(skeleton, MODEL).segment_joints, strict=True):
        segment, (_, start, end, across) = MODEL.segments[name], layout[name]
        back = Rotation.from_quat(skeleton.t_pose[joint].copy()).inv()
        axes, _ = Rotation.align_vectors([end - start, across], np.eye(3)[[2, 1]], [np.inf, 1])
        centre = start + segment.centre * (end - start) - skeleton.standing[joint]
        links[joint].add_body(
            mass=segment.mass_kg,
            ipos=back.apply(centre),
            iquat=(back * axes).as_quat(scalar_first=True),
            inertia=segment.mass_kg * np.square(segment.radii) * np.sum((end - start) ** 2),
            explicitinertial=True,
        )
    return spec.compile()


def differences(motion):
    """The largest miss of the centre in metres, and that of the momentum as a share of its peak."""
    model, dt = rigid_bodies(motion), motion.frame_time
    data, centres, momenta = mujoco.MjData(model), [], []
    turns = np.roll(motion.rotations, 1, -1).reshape(len(motion), -1)
    poses = np.hstack([motion.translation(0), turns])
    for before, now, after in zip(poses, poses[1:], poses[2:], strict=False):
        data.qpos = now
        mujoco.mj_differentiatePos(model, data.qvel, 2 * dt, before, after)
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel):
            stage(model, data)
        mujoco.mj_subtreeVel(model, data)
        centres.append(data.subtree_com[1].copy())
        momenta.append(data.subtree_angmom[1] / MODEL.mass_kg)
    links = fit_body(motion.skeleton, MODEL).links(motion)
    miss = np.linalg.norm(angular_momentum(links, dt)[1:-1] - momenta, axis=1)
    return np.abs(links.centre[1:-1] - centres).max(), miss.max() / np.abs(momenta).max()


@pytest.mark.parametrize("name", ["turn", "jump", "run"])
def test_centre_and_momentum_agree(name):
    centre, momentum = differences(edit("retime", stand_in(name), fps=120))
    assert centre < 1e-3 and momentum < 0.02


@pytest.mark.parametrize("name", ["49_06", "16_35", "16_03"])
def test_they_agree_on_real_captures(captures, name):
    # The two differentiate in different spaces, which marker jitter shows unless steps are short.
    motion = edit("retime", read(captures / f"cmu/{name}.bvh"), fps=960)
    centre, momentum = differences(motion)
    assert centre < 1e-3 and momentum < 0.02


def inverse_dynamics(motion, foot):
    """World torques (frames - 2, joints, 3). A foot, if given, takes what the root needs."""
    model, dt = rigid_bodies(motion), motion.frame_time
    model.opt.gravity, data, torques = [0, -9.81, 0], mujoco.MjData(model), []
    bodies = model.jnt_bodyid
    poses = np.hstack(
        [motion.translation(0), np.roll(motion.rotations, 1, -1).reshape(len(motion), -1)]
    )
    early, late, jacobian = np.zeros(model.nv), np.zeros(model.nv), np.zeros((6, model.nv))
    for before, now, after in zip(poses, poses[1:], poses[2:], strict=False):
        mujoco.mj_differentiatePos(model, early, dt, before, now)
        mujoco.mj_differentiatePos(model, late, dt, now, after)
        data.qpos, data.qvel, data.qacc = now, (early + late) / 2, (late - early) / dt
        mujoco.mj_inverse(model, data)
        forces = data.qfrc_inverse.copy()
        if foot:
            mujoco.mj_jacBody(
                model, data, jacobian[:3], jacobian[3:], bodies[motion.skeleton[foot]]
            )
            forces -= jacobian.T @ np.linalg.solve(jacobian[:, :6].T, forces[:6])
        frames = data.xmat[bodies].reshape(-1, 3, 3)
        torques.append(np.einsum("jab,jb->ja", frames, forces[3:].reshape(-1, 3)))
    return np.array(torques)


def torque_miss(motion, foot=None):
    """The largest miss at any joint as a share of the peak, in flight or on one foot."""
    # We filter positions and MuJoCo's side filters torques, which agree only on smooth motion.
    turns = lowpass(quat.continuous(motion.rotations), motion.frame_time, 2.0)
    root = lowpass(motion.translation(0), motion.frame_time, 2.0)
    smooth = replace(
        motion, rotations=turns / np.linalg.norm(turns, axis=-1)[..., None], translations={0: root}
    )
    found = replace(check(smooth), contacts=find_contacts(motion))
    contacts = found.contacts
    frames = contacts.flight
    if foot:
        alone = ~contacts.in_contact[:, ~contacts.surface.of(foot)].any(1)
        frames = alone & found.loaded & ~found.outside.any(1)
    frames = (binary_erosion(frames, iterations=motion.frames_in(0.06)) & found.judged)[1:-1]
    assert frames.sum() >= 10
    ours = joint_torques(found)
    theirs = lowpass(inverse_dynamics(smooth, foot), motion.frame_time, CUTOFF_HZ)[frames]
    theirs = theirs[:, [motion.skeleton[role] for role in ours]]
    miss = np.stack([*ours.values()], 1)[1:-1][frames] - theirs
    return np.linalg.norm(miss, axis=-1).max() / np.linalg.norm(theirs, axis=-1).max()


def test_torques_agree_in_flight():
    assert torque_miss(edit("retime", stand_in("jump"), fps=120)) < 0.05


@pytest.mark.parametrize(
    ("name", "foot"),
    [("16_03", None), ("16_05", None), ("02_01", "right-foot"), ("16_15", "left-foot")],
)
def test_torques_agree_on_real_captures(captures, name, foot):
    motion = edit("import", file=(captures / f"cmu/{name}.bvh").read_bytes(), unit="0.056444")
    assert torque_miss(motion[2:], foot) < 0.05


def jointed_bodies(motion, dofs):
    """The segments on the simulation's joints. The others keep the first frame's rotations."""
    stiffness = joint_stiffness(dofs, MODEL.mass_kg)

    def add_joints(link, joint):
        own = np.flatnonzero(dofs.joints == joint)
        if not joint:
            link.add_freejoint()
            return
        link.quat = np.roll(motion.rotations[0, joint], 1)
        if len(own):
            hinged = len(own) == 1
            kind = mujoco.mjtJoint.mjJNT_HINGE if hinged else mujoco.mjtJoint.mjJNT_BALL
            axis = quat.rotate(quat.inverse(motion.rotations[0, joint]), dofs.axes[own[0]])
            spring = stiffness[own[0]]
            link.add_joint(type=kind, axis=axis, stiffness=spring, damping=spring * DAMPING_S)

    return rigid_bodies(motion, add_joints)


def pushed_in_flight(pose, role, impulse, seconds=0.5):
    """How far a joint moved at most, and how far from MuJoCo's any joint ever is, in metres."""
    dt, joint = 1 / 120, pose.skeleton[role]
    count = round(seconds / dt) + 1
    falling = replace(sample(pose, np.zeros(count)), frame_time=dt)
    falling = falling.moved(quat.IDENTITY, np.outer(3 - 9.81 * falling.times**2 / 2, UP))
    body, newtons = fit_body(pose.skeleton, MODEL), pulse(np.array(impulse, float), 18, dt)
    # The floor is found where the clip stands first, and the fall never gets there.
    standing = replace(sample(pose, np.zeros(count)), frame_time=dt)
    clip = join([standing, falling])
    made = respond(clip, body, [Force(joint, count, newtons)]).motion[count:]

    model = jointed_bodies(pose, simulated_dofs(falling))
    substeps = 20
    model.opt.gravity, model.opt.timestep = [0, -9.81, 0], dt / substeps
    model.opt.integrator = mujoco.mjtIntegrator.mjINT_IMPLICIT
    data = mujoco.MjData(model)
    data.qpos[:7] = [*falling.translation(0)[0], *np.roll(falling.rotations[0, 0], 1)]
    links = [model.body(str(each)).id for each in range(len(pose.skeleton))]
    places = []
    for step in range((count - 1) * substeps + 1):
        mujoco.mj_forward(model, data)
        if step % substeps == 0:
            places.append(data.xpos[links].copy())
        data.qfrc_applied[:] = 0
        # Our force acts at a frame's instant, which is the middle of its time in MuJoCo.
        if (frame := (step + substeps // 2) // substeps) < len(newtons):
            point, link = data.xpos[links[joint]], links[joint]
            mujoco.mj_applyFT(
                model, data, newtons[frame], np.zeros(3), point, link, data.qfrc_applied
            )
        mujoco.mj_step(model, data)
    moved = length(made.world.positions - falling.world.positions).max()
    return moved, length(made.world.positions - places).max()


PUSHES = [
    ("chest", (10, 0, 0)),
    ("head", (0, 0, 20)),
    ("left-hand", (3, 3, 0)),
    ("right-foot", (0, 0, 8)),
]


@pytest.mark.slow
@pytest.mark.parametrize(("role", "impulse"), PUSHES)
def test_a_push_in_flight_agrees(role, impulse):
    lunge = stand_in("lunge")
    moved, miss = pushed_in_flight(lunge[len(lunge) // 2 :][:1], role, impulse)
    assert moved > 0.08 and miss < 0.04 * moved
