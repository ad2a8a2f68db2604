import numpy as np
import pytest

from archive import InvalidError
from archive.engine.kinematics.comparing.likeness import features_of, nearest
from archive.exports.writers.bvh import write_bvh
from tests.conftest import prepared
from tests.motions import CLEAN, edit, placed, read, stand_in


@prepared
def described(stocked):
    stocked.performers.add("Nguyễn Đ", name_zh="长袖")
    stocked.sets.add("My dance")
    stocked.clips.update(
        "run", set="Yuhang rolling lantern", tags="fast, à deux", captured_on="2006-05-20"
    )
    stocked.clips.update("turn", description="Gundeng practice", performer="Nguyễn Đ")
    stocked.clips.update("greeting", set="My dance", tags="faster", access="restricted")
    stocked.versions.import_file(CLEAN)
    stocked.versions.derive("mirror", "clean")


def test_queries(described):
    everything = "clean greeting run turn"
    expected = {
        **dict.fromkeys(
            ["滚灯", "滾燈", "gundeng", "gun deng", "GǓN DĒNG", "ｇｕｎｄｅｎｇ"], "run turn"
        ),
        **dict.fromkeys(
            ["set:滚灯", "set:gundeng", "set：滾燈", 'tag:"a deux"', "tag:fast"], "run"
        ),
        **dict.fromkeys(["nguyen d", "performer:changxiu", "长", 'performer="Nguyễn Đ"'], "turn"),
        **dict.fromkeys(["origin:edited", "op:mirror", "duration < 1", "versions>1"], "clean"),
        **dict.fromkeys(["date:2006", "date>=2006-05", "滚灯 -performer:nguyen"], "run"),
        **dict.fromkeys(['set:"my dance"', "access:res"], "greeting"),
        **dict.fromkeys(["", "set:", "%", "-", "duration>0s"], everything),
        **dict.fromkeys(["date>2006", "等", "'; drop table clips", "retired:yes"], ""),
        "-origin:synthetic fps:30": "clean",
        "-date:2006 -set=x": "clean greeting turn",
    }
    found = {q: " ".join(c.latest.clip for c in described.clips.search(q)) for q in expected}
    assert found == expected
    assert described.clips.search(order="-duration")[-1].latest.clip == "clean"
    assert described.clips.complete("a se") == ("a set:",)
    assert described.clips.complete("set:m") == ('set:"My dance"',)


@pytest.mark.parametrize(
    "query", ["colour:red", "duration>long", "origin:x", "tag>1", "date:1/2/2003"]
)
def test_a_wrong_filter_is_explained(shell, query):
    assert "Error" in shell("list", query, status=2).output


def test_a_wrong_order_is_explained(archive):
    with pytest.raises(InvalidError, match="duration"):
        archive.clips.search(order="size")


def test_a_passage_is_found_on_another_body_elsewhere(stocked, tmp_path):
    part = edit("retarget", placed(stand_in("turn")[70:190], 130, 4, -2), read(CLEAN))
    (tmp_path / "part.bvh").write_bytes(write_bvh(part))
    stocked.versions.import_file("part.bvh")
    best, second, *_ = stocked.versions.similar("part")
    assert best.version.ref == "turn@1" and best.from_s == pytest.approx(70 / 60, abs=0.1)
    assert best.distance_deg < 5 < second.distance_deg


def test_real_excerpts_find_their_source(captures):
    motions = [read(p) for p in sorted(captures.glob("*/*.bvh")) if "damaged" not in p.name]
    features = [features_of(motion).tobytes() for motion in motions]
    rng, ranks = np.random.default_rng(1), []
    for index, motion in enumerate(motions):
        if (room := len(motion) - motion.frames_in(2)) > 0:
            part = motion[(start := rng.integers(room)) : start + motion.frames_in(2)]
            body = motions[rng.integers(len(motions))]
            part = edit("retarget", placed(part, rng.uniform(0, 360), 3, -4), body)
            distances = [distance for distance, _ in nearest(part, features)]
            ranks.append(sum(distance < distances[index] for distance in distances))
    print(f"{sum(rank < 3 for rank in ranks)} of {len(ranks)} in the first three")
    assert np.mean(np.array(ranks) < 3) >= 0.9


@pytest.mark.parametrize("name", ['越南 "chèo" [bold]', "甲，乙（“丙”）", '"', "a-b:c"])
def test_any_name_completes_to_a_filter_that_finds_it(stocked, name):
    stocked.performers.add(name)
    stocked.clips.update("turn", performer=name)
    (query,) = stocked.clips.complete("performer=")
    assert [found.latest.clip for found in stocked.clips.search(query)] == ["turn"]
