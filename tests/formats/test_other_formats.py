import numpy as np
import pytest

from archive import Archive, ArchiveError
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.vectors import UP
from archive.engine.readers.acclaim.motion import read_amc
from archive.engine.readers.fbx import read_fbx
from archive.engine.readers.gltf.read import read_gltf
from tests.formats.samples import AMC, ASF, FBX, gltf, skinned_fbx
from tests.formats.test_gltf import AWKWARD
from tests.motions import read


def test_a_bone_turns_in_its_own_axes():
    take = read_amc(AMC, ASF)
    assert take.unit_m == 1
    assert np.allclose(take.motion.world.positions[:, -1], [[1, 0, 3], [-1, 2, 3]])


def test_commas_are_white_space_and_the_root_starts_from_its_position():
    amc, asf = ((AWKWARD / f"root-offset.{suffix}").read_bytes() for suffix in ("amc", "asf"))
    for root in (b"1 2 3 0 0 0", b"1,2,3,0,0,0", b"(1, 2, 3), (0, 0, 0)", b"1,0 2,0 3,0 0 0 0"):
        take = read_amc(amc.replace(b"1 2 3 0 0 0", root), asf.replace(b"rx ry rz", b"rx,ry, rz"))
        assert np.allclose(take.motion.world.positions[0, [0, -1]], [[101, 2, 3], [111, 2, 3]])


def test_values_for_a_bone_with_no_dofs_are_not_dropped():
    with pytest.raises(ArchiveError, match="'root' moves, but"):
        read_amc(AMC, ASF.replace(b"order", b"odrer"))


def test_the_roots_orientation_turns_the_whole_motion():
    asf = ASF.replace(b"orientation 0 0 0", b"orientation 0 0 90")
    take = read_amc(AMC, asf.replace(b"direction 0 -1 0", b"direction 0 -3 0"))
    assert np.allclose(take.motion.world.positions[:, -1], [[0, 1, 3], [-2, -1, 3]])
    assert "orientation" in take.warnings[0]


@pytest.mark.parametrize(
    ("amc", "cause"),
    [
        (AMC.replace(b"thigh 0 0", b"thigh 0"), "Line 4 needs 2"),
        (AMC.replace(b"thigh 0 0", b"shin 0 0"), "Check that 'skeleton' names"),
        (AMC.replace(b"\n2\n", b"\n5\n"), "frame 5 follows frame 1"),
        (b"", "no frames"),
    ],
)
def test_a_bad_amc_names_the_cause(amc, cause):
    with pytest.raises(ArchiveError, match=cause):
        read_amc(amc, ASF)


@pytest.mark.parametrize(("mode", "half"), [("LINEAR", 45), ("STEP", 0), ("CUBICSPLINE", 45)])
def test_gltf_curves_are_sampled_and_scale_goes_into_the_bones(mode, half):
    motion = read_gltf(gltf(mode)[0], (), None, None).motion
    angles = np.radians([0, half, 90])
    expected = np.stack([np.cos(angles), 1 + np.sin(angles), 0 * angles], 1)
    assert len(motion) == 31
    assert np.allclose(motion.world.positions[[0, 15, 30], 1], expected, atol=1e-6)


def test_files_that_belong_together_are_stored_together(archive, tmp_path):
    tree, buffer = gltf(takes=("wave", "bow"), uri="the%20buffer.bin")
    files = {"7_01.amc": AMC, "7.asf": ASF, "a.gltf": tree, "the buffer.bin": buffer}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    with pytest.raises(ArchiveError, match="takes are wave, bow"):
        archive.versions.import_file("a.gltf")
    takes = [archive.versions.import_file("a.gltf", {"take": t}) for t in ("wave", "bow", "2")]
    assert [take.is_new for take in takes] == [True, True, False]
    assert archive.versions.import_file("7_01.amc").derivation.companions[0][0] == "7.asf"
    for name in files:
        (tmp_path / name).unlink()
    assert archive.audit.verify(replay=True).ok
    archive.versions.export("7_01", "7_01.amc", {"original": True})
    assert (tmp_path / "7.asf").read_bytes() == ASF


def test_a_buffer_outside_the_folder_is_not_read(shell, tmp_path):
    (tmp_path / "in").mkdir()
    tree, buffer = gltf(uri="../private.bin")
    (tmp_path / "in/a.gltf").write_bytes(tree)
    (tmp_path / "private.bin").write_bytes(buffer)
    assert "outside its own folder" in shell("import", "in", status=1).output


def test_what_is_no_fbx_is_refused():
    with pytest.raises(ArchiveError, match="not a whole FBX"):
        read_fbx(b"Kaydara FBX Binary  \0\x1a\0\x4c\x1d\0\0" + b"\xff" * 99, None, None)


def test_an_fbx_bone_turns_as_its_curve_says():
    at = read_fbx(FBX, None, None).motion.world.positions
    assert np.allclose(at[[0, -1], 1], [[100, 0, 0], [0, 100, 0]], atol=1e-4)


@pytest.mark.parametrize("animated", [True, False])
def test_an_fbx_rests_as_its_skin_was_bound(animated):
    take = read_fbx(skinned_fbx(animated), None, None)
    assert np.allclose(take.motion.skeleton.offsets[1], [0, 100, 0])
    assert np.allclose(take.motion.world.positions[0, 1], np.eye(3)[int(not animated)] * 100)
    assert take.skin_weights.tolist() == [1.5, 0, 0]
    assert len(take.motion) == (31 if animated else 1)


def test_one_command_takes_a_whole_drive_and_explains_the_rest(shell, captures):
    done = shell.json("import", captures, status=1)
    left = {entry["path"] for entry in done["failures"] + done["skipped"]}
    assert len(done["versions"]) + len(left) == sum(p.is_file() for p in captures.rglob("*"))
    failed = sorted(failure["path"].rpartition("/")[2] for failure in done["failures"])
    assert failed == ["Xbot.glb", "damaged-rows.bvh", "mannequiny.glb"]
    with Archive(shell.location) as archive:
        for made in done["versions"]:
            motion, name = archive.versions.motion(made["id"]), made["file_name"]
            assert 1.2 < motion.skeleton.height < 2, name
            upright = np.median(quat.rotate(motion.attitude("pelvis"), UP)[:, 1])
            assert upright > 0.6 or name in ("lying-on-back.bvh", "85_12.c3d"), name
            if name.endswith(".amc"):
                twin = read(captures / "cmu" / name.replace(".amc", ".bvh"))
                assert np.abs(motion.world.positions - twin.world.positions).max() < 1e-4
