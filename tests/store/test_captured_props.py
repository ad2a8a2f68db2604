"""A prop that was captured with the dancer comes in as part of the record."""

from pathlib import Path

import numpy as np
import pytest

from archive import ArchiveError
from archive.engine.fitting.body import TEMPLATE
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Prop
from archive.engine.kinematics.prop_tracks import PropTrack, props_on_stage, track_of, with_prop
from archive.engine.kinematics.vectors import UP, length
from archive.engine.operations.intake.props.attaching import bearers_of
from tests import markers
from tests.joint_takes import FRAMES, dancer, in_one_fbx, written
from tests.motions import joined

slow = pytest.mark.slow
RADIUS = 0.2
ON_THE_BALL = RADIUS * np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [-1, 0, 0], [0, -0.6, -0.8]])
LABELS = [f"Ball{number}" for number in range(1, 6)]


@pytest.fixture
def places(sqlite_places):
    return sqlite_places


def marker_file(change=lambda points: points):
    """A ball that spins on a dancer's left hand, with its true centres and rotations."""
    points, joints = markers.take(frames=60)
    centres = joints[:, TEMPLATE["left-hand"]] + UP * (RADIUS + 0.03)
    turns = quat.from_vector(np.outer(np.linspace(0, 4, 60), [0.3, 1, 0]))
    ball = change(centres[:, None] + quat.rotate(turns[:, None], ON_THE_BALL))
    whole = 1000 * markers.z_up(np.concatenate([points, ball], 1))
    Path("take.trc").write_bytes(markers.trc([*markers.GAIT, *LABELS], whole))
    return centres, turns


def imported(archive, path, **options):
    made = archive.versions.import_file(path, options).derivation
    motion = archive.versions.motion(made.version)
    return made, motion, [track_of(motion, prop) for prop in motion.props]


def since_first(turns):
    return quat.multiply(turns, quat.inverse(turns[0]))


def test_a_cluster_gives_the_ball_s_centre_size_and_turning_and_it_replays(archive):
    def with_gaps(points):
        points[10:30, 1] = points[40:43, :3] = np.nan
        return points

    centres, turns = marker_file(with_gaps)
    made, _, (ball,) = imported(archive, "take.trc", prop="ball", prop_mass=3)
    assert ball.prop == Prop("Ball", 3, pytest.approx(RADIUS, abs=0.001))
    assert length(ball.centres - centres).max() < 0.005
    apart = quat.multiply(since_first(ball.rotations), quat.inverse(since_first(turns)))
    assert quat.angle(apart).max() < 0.01
    assert ball.holders["left-hand"].min() > 0.4
    assert made.version.origin == "captured"
    assert not made.report["labels_unused"]
    assert archive.audit.verify(replay=True).ok


@slow
def test_a_prop_that_is_left_out_is_named_and_can_be_read_later(archive):
    marker_file()
    made, _, none = imported(archive, "take.trc")
    assert not none
    assert "prop-left-out" in [warning.code for warning in made.warnings]
    archive.versions.reimport("take", {"prop": "Ball1, ball2,Ball3", "prop_size": 0.5})
    assert archive.versions.motion("take").props == (Prop("lantern", 1.5, 0.25),)
    assert "prop-mass-guessed" in [w.code for w in archive.versions.derivation("take").warnings]


@slow
def test_a_prop_is_absent_in_a_long_gap(archive):
    def hidden(points):
        points[10:50] = np.nan
        return points

    marker_file(hidden)
    made, _, (ball,) = imported(archive, "take.trc", prop="Ball", prop_mass=1)
    assert np.flatnonzero(~ball.is_present).tolist() == [*range(10, 50)]
    assert "prop-unseen" in [warning.code for warning in made.warnings]


@slow
@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"prop": "fan"}, "no-such-object"),
        ({"prop": "Ball1,Ball2,Ball9"}, "labels-absent"),
        ({"prop": "Ball1,Ball2"}, "too-few-prop-markers"),
        ({"prop": "Ball1,Ball2,Ball3"}, "prop-size-needed"),
        ({"prop": "Ball1,Ball2,LKNE", "prop_size": 1}, "prop-not-rigid"),
        ({"prop_mass": 2}, "option-needs-another"),
    ],
)
def test_what_is_no_prop_is_refused(archive, options, code):
    marker_file()
    with pytest.raises(ArchiveError) as refused:
        archive.versions.import_file("take.trc", options)
    assert refused.value.code == code


@slow
def test_an_exported_lantern_comes_back_and_stays_in_the_hands_of_a_smaller_body(archive):
    archive.versions.import_file(written("step.bvh", dancer(1)), {"unit": "cm"})
    archive.versions.import_file(written("small.bvh", dancer(2, 0.8)), {"unit": "cm"})
    archive.versions.derive("prop", "step", {"mass": 2, "size": 0.4, "grip": True})
    archive.versions.export("step", "held.glb")
    held = archive.versions.motion("step")
    _, _, (ball,) = imported(archive, "held.glb", prop="lantern", prop_mass=2)
    assert ball.prop.radius_m == pytest.approx(0.2, abs=0.01)
    assert length(ball.centres - track_of(held, held.props[0]).centres).max() < 0.02
    for edit in (("mirror", "held"), ("retarget", ["held", "small"])):
        motion = archive.versions.motion(archive.versions.derive(*edit)[0].version)
        centres = track_of(motion, motion.props[0]).centres
        for hand in ("left-hand", "right-hand"):
            assert length(motion.position(hand) - centres) - 0.2 == pytest.approx(0.03, abs=0.03)


@slow
def test_an_object_of_an_fbx_is_a_prop(archive):
    pytest.importorskip("ufbx")
    ball = """Objects: {
        Model: 900, "Model::Lamp", "Mesh" {
            Properties70: {
                P: "Lcl Translation", "Lcl Translation", "", "A",200,25,0
                P: "Lcl Scaling", "Lcl Scaling", "", "A",2,2,2
            }
        }
        Geometry: 901, "Geometry::", "Mesh" {
            Vertices: *9 { a: -10,-10,-10,10,15,10,0,0,0 }
            PolygonVertexIndex: *3 { a: 0,1,-3 }
        }
    """
    links = 'Connections: {\nC: "OO",900,0\nC: "OO",901,900\n'
    text = in_one_fbx(dancer(1)).decode().replace("Objects: {", ball)
    Path("take.fbx").write_text(text.replace("Connections: {", links))
    _, _, (lamp,) = imported(archive, "take.fbx", prop="lamp", prop_mass=5)
    assert lamp.prop == Prop("Lamp", 5, pytest.approx(0.2))
    assert lamp.centres == pytest.approx(np.tile([2, 0.3, 0], (len(lamp.centres), 1)))
    assert [*lamp.holders] == ["stage"]


@slow
def test_a_prop_of_two_dancers_is_one_that_goes_with_whoever_holds_it():
    pair = dancer(1), dancer(2)
    hands = [motion.position("left-hand") + UP * RADIUS for motion in pair]
    centres = np.where(np.arange(FRAMES)[:, None] < 20, *hands)
    ball, still = Prop("ball", 2, RADIUS), quat.identity(FRAMES)
    both = [
        with_prop(m, PropTrack(ball, centres, still, bearers_of(m, centres, RADIUS))) for m in pair
    ]
    cast = [result.motion for result in joined(*both)]
    (whole,) = props_on_stage(cast)
    assert whole.centres == pytest.approx(centres)
    first, second = (track_of(motion, ball).is_present for motion in cast)
    assert first[:18].all()
    assert second[22:].all()
