from tests.motions import CLEAN, DIALECTS


def roles_of(imported):
    return imported.derivation.parameters["roles"]


def test_corrected_roles_are_used_for_the_next_file_on_that_skeleton(archive):
    versions, same = archive.versions, DIALECTS / "same"
    found = roles_of(versions.import_file(CLEAN, name="secret", access="restricted"))
    corrected = roles_of(versions.reimport("secret", {"role": ["head=neck", "neck="]}))
    assert corrected["head"] == found["neck"] and "neck" not in corrected

    second = versions.import_file(same / "crlf.bvh")
    assert roles_of(second) == corrected
    assert "corrected for an earlier file" in second.derivation.warnings[0]
    assert "secret" not in str(second)
    assert roles_of(versions.import_file(same / "tabs.bvh", {"body": "find"})) == found
    assert "neck" in roles_of(versions.import_file(same / "names-with-spaces.bvh"))

    assert roles_of(versions.reimport("crlf", {"body": "find"})) == found
    assert roles_of(versions.import_file(same / "bom.bvh")) == found
    assert archive.audit.verify(replay=True).ok


def test_a_withdrawn_clip_takes_its_correction_with_it(archive):
    archive.versions.import_file(CLEAN, {"role": ["neck="]})
    assert "neck" not in roles_of(archive.versions.import_file(DIALECTS / "same/bom.bvh"))
    archive.consent.withdraw(clip="clean", reason="asked for")
    assert "neck" in roles_of(archive.versions.import_file(DIALECTS / "same/crlf.bvh"))


def test_one_finger_can_be_corrected_over_an_earlier_correction(archive, captures):
    first = {"role": ["head=mixamorig:Neck"]}
    archive.versions.import_file(captures / "exporters/mixamo.bvh", first, name="take")
    archive.versions.reimport("take", {"role": ["left-index-1=mixamorig:LeftHandIndex2"]})
    skeleton = archive.versions.motion("take").skeleton
    assert skeleton.names[skeleton["left-index-1"]] == "mixamorig:LeftHandIndex2"
