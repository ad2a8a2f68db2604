import zlib
from pathlib import Path

import pytest

from archive import ArchiveError, ConflictError
from tests.motions import CLEAN, sketch_file
from tests.store.raw import sql

NAME = "Zq-test-performer"


@pytest.fixture
def entangled(stocked):
    """The performer's `run` is in a splice and a sequence, and shares one attachment."""
    stocked.performers.add(
        NAME, name_zh="测试者甲", mass_kg=61.5, height_m=1.7, teacher="Zq-teacher"
    )
    stocked.masses.add(NAME)
    stocked.clips.update("run", performer=NAME, place="Zq-village", description="Zq-secret")
    stocked.clips.update("greeting", description=f"Taught by {NAME}.")
    stocked.clips.update("greeting", description=f"After {NAME}.")
    stocked.versions.derive("splice", ["run", "turn"], name="Zq-both", note="Zq-note")
    stocked.sequences.add("suite", dancers=[{"steps": ["run", "turn"]}])
    for name, owners in {
        "Zq-form": [{"performer": NAME}],
        "tune": [{"clip": "run"}, {"clip": "turn"}],
    }.items():
        Path(name).write_text(f"bytes of {name}")
        for owner in owners:
            stocked.attachments.add(name, **owner)
    stocked.versions.export("Zq-both", "Zq-out.bvh", reason="Zq-reason")
    stocked.catalog.export("all.csv")
    stocked.audit.export_lineage(stocked.audit.lineage("turn"), "turn.dot")
    return stocked


def test_the_list_comes_first_and_changes_nothing(entangled):
    going = entangled.consent.withdraw(performer=NAME, dry_run=True)
    assert (going.versions, going.clips) == (("Zq-both@1", "run@1"), ("Zq-both", "run"))
    assert (going.attachments, going.mass_models) == (("Zq-form", "tune"), 1)
    assert (going.sequences, going.mentions) == (("suite",), ("clip 'greeting'",))
    assert "tune-2" in going.kept[0] and going.logged_mentions == 2
    assert [copy.split()[0] for copy in going.copies] == ["Zq-out.bvh", "all.csv", "turn.dot"]
    entangled.versions.derive("mirror", "run")
    with pytest.raises(ConflictError, match="Nothing was erased"):
        entangled.consent.withdraw(performer=NAME, expect=going)
    assert entangled.versions.motion("run")


def test_all_of_it_goes_and_the_chain_still_verifies(entangled, location):
    run, numbers = entangled.versions.get("run"), entangled.versions.motion("run").rotations[9]
    entangled.consent.withdraw(performer=NAME, reason="asked")
    assert entangled.audit.verify(replay=True).faults == ()
    assert entangled.versions.get(run).withdrawn
    first = entangled.audit.log(clip="greeting", operation="edit")[0].details["new"]
    assert first["description"].startswith("Taught by withdrawn-")
    assert [c.latest.clip for c in entangled.clips.search()] == ["greeting", "turn"]
    assert [match.version.clip for match in entangled.versions.similar("turn", to="1s")] == [
        "greeting"
    ]
    assert entangled.attachments.save("tune-2", "copy").read_text() == "bytes of tune"
    assert entangled.audit.identify("Zq-out.bvh").versions[0].withdrawn
    for refused in (
        lambda: entangled.versions.motion(run),
        lambda: entangled.versions.import_file("Zq-out.bvh"),
        lambda: entangled.versions.import_file(sketch_file("run"), operation="keyframes"),
        lambda: entangled.attachments.add("Zq-form", clip="turn"),
        lambda: entangled.sequences.render("suite"),
    ):
        with pytest.raises(ArchiveError, match="withdrawn"):
            refused()
    chunks = sql(location, "SELECT codec, data FROM content_chunks")
    left = b"".join(zlib.decompress(d) if codec == "zlib" else d for codec, d in chunks)
    left += b"" if "://" in location else Path(location).read_bytes()
    for word in ("teacher", "village", "secret", "note", "both", "form", "out", "reason", "test"):
        assert f"zq-{word}".encode() not in left.lower() and f"zq {word}".encode() not in left
    assert "测试者甲".encode() not in left and numbers.tobytes() not in left


def test_only_the_name_itself_is_erased_and_that_can_be_declined(stocked):
    for name, chinese in (("Ab Cd", "测甲"), ("Ab Cd Ef", "测甲乙"), ("open", "")):
        stocked.performers.add(name, name_zh=chinese)
    stocked.performers.update("Ab Cd", name="Gh")
    stocked.clips.update("run", description="AB_CD, Ab Cd Ef, Ab Cde, Gh, 测甲与测甲乙, open")
    stocked.versions.derive("mirror", "run", note="for ab cd")
    stocked.consent.withdraw(performer="open", keep_mentions=True)
    gone = f"withdrawn-{stocked.performers.get('Gh').id.hex[:12]}"
    assert stocked.consent.withdraw(performer="Gh").frozen_mentions == ("run@2",)
    left = stocked.clips.get("run").description.replace(gone, "X")
    assert left == "X, Ab Cd Ef, Ab Cde, X, X与测甲乙, open" and stocked.audit.verify().ok


def test_a_clip_goes_without_its_performer_or_an_equal_motion(archive):
    Path("twin.bvh").write_bytes(CLEAN.read_bytes() + b"\n")
    archive.versions.import_file(CLEAN, performer=NAME, set="dance", movement="step")
    twin = archive.versions.import_file("twin.bvh", set="dance", movement="step").derivation.version
    assert twin.digest == archive.versions.get("clean").digest
    assert archive.consent.withdraw(clip="clean").kept
    assert archive.performers.get(NAME) and archive.versions.motion("twin")
    assert archive.movements.get("step").reference == "twin@1"
    assert archive.audit.verify(replay=True).ok


def test_the_command_asks(shell):
    shell("import", CLEAN)
    assert "clean@1" in shell("withdraw", "clean", status=1).stdout
    assert shell.json("withdraw", "clean", "--yes")["versions"] == ["clean@1"]
    assert "withdrawn" in shell("identify", CLEAN).stdout
