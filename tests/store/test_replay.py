"""Versions whose rows, digests and log all agree, and which are still not what they say."""

from dataclasses import replace

import pytest

from archive import describe
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Prop
from archive.engine.operations.placing import path
from archive.replay import engines
from tests.conftest import error_log


@pytest.fixture
def places(sqlite_places):
    return sqlite_places


def forge(archive, monkeypatch, change):
    with monkeypatch.context() as patch:
        forged = replace(path.OPERATION, apply=lambda *given: change(path.apply(*given)))
        patch.setattr(path, "OPERATION", forged)
        archive.versions.derive("path", "run", {"arc": 4})


def motion(**changes):
    return lambda r: replace(
        r, motion=replace(r.motion, **{k: f(r.motion) for k, f in changes.items()})
    )


def time_map(**changes):
    return lambda r: replace(r, time_map=[replace(line, **changes) for line in r.time_map])


def head_twisted(m):
    rotations, head = m.rotations.copy(), m.skeleton["head"]
    rotations[:, head] = quat.multiply(rotations[:, head], quat.yaw(0.01))
    return rotations


FORGERIES = {
    "place": (motion(translations=lambda m: {0: m.translations[0] + 2e-4}), "0.20 mm off"),
    "twist": (motion(rotations=head_twisted), "joint turned"),
    "gravity": (motion(tracks=lambda m: {"gravity": m.times[:, None] * 0 + 0.1}), "gravity track"),
    "prop": (motion(props=lambda m: (Prop("ball", 1, 1),)), "other frames, joints or props"),
    "no time map": (lambda r: replace(r, time_map=[]), "another time map"),
    "source": (time_map(source_first=0.1), "another time map"),
    "untouched": (time_map(changed=False), "another time map"),
    "endless": (time_map(last=10**12), "another time map"),
    "no number": (time_map(first="x"), "another time map"),
}


@pytest.mark.parametrize("case", FORGERIES)
def test_what_was_altered_before_it_was_sealed_does_not_replay(stocked, monkeypatch, case):
    change, reason = FORGERIES[case]
    forge(stocked, monkeypatch, change)
    assert stocked.audit.verify().ok
    found = stocked.audit.verify("run", replay=True)
    assert (found.ok, found.replayed, [m.ref for m in found.not_replayed]) == (False, 1, ["run@2"])
    assert reason in found.not_replayed[0].reason and reason in found.faults[0]
    assert "1 could NOT be replayed" in describe.verdict(found)


@pytest.mark.slow
def test_naming_an_engine_that_nobody_has_proves_nothing(stocked, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(engines, "live_digest", lambda: "f" * 64)
        stocked.versions.derive("mirror", "run")
        forge(stocked, monkeypatch, time_map(changed=False))
    found = stocked.audit.verify("run", replay=True)
    assert not found.ok and found.replayed == 2
    assert "ffffffffffff, is neither here nor in the archive" in found.not_replayed[0].reason
    assert stocked.bags.pack("bag").engines_lacking == ("f" * 64,)


def test_an_engine_that_crashes_is_logged_and_is_no_pass(stocked, monkeypatch):
    stocked.versions.derive("path", "run", {"arc": 4})
    monkeypatch.setattr(path, "lay_on", None)
    found = stocked.audit.verify("run", replay=True)
    assert not found.ok and "errors.log" in found.not_replayed[0].reason
    assert "in apply" in error_log()


def test_what_rests_on_a_withdrawn_mass_model_is_counted_and_is_no_fault(stocked):
    stocked.performers.add("performer-a", mass_kg=60)
    stocked.masses.add("performer-a")
    stocked.clips.update("run", performer="performer-a")
    stocked.versions.derive("plant", "run")
    stocked.clips.update("run", performer=None)
    stocked.consent.withdraw(performer="performer-a")
    found = stocked.audit.verify(replay=True)
    assert found.ok and [(m.ref, m.withdrawn) for m in found.not_replayed] == [("run@2", True)]
    assert describe.verdict(found).startswith("Verified in part")


def test_the_log_says_what_passed_and_under_which_libraries(stocked):
    made = stocked.versions.derivation("run")
    stocked.audit.verify("run", replay=True)
    details, ids = stocked.audit.log(limit=1)[0].details, [str(made.version.id)]
    assert (details["passed"], details["engines"]) == (ids, {made.engine: ids})
    assert details["libraries"] == made.libraries and "numpy" in made.libraries
