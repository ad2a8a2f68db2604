import numpy as np
import pytest
from scipy.spatial.distance import pdist

from archive.engine.memo import Memo, remembered
from archive.engine.staging import routes
from archive.engine.staging.clearance import Room, cleared
from archive.engine.staging.formations import assigned, bearing, marks_of


@pytest.mark.parametrize("shape", ["line", "rows", "circle", "rings", "arc", "v", "diagonals"])
@pytest.mark.parametrize("count", [1, 2, 5, 6, 12])
def test_a_shape_has_a_mark_for_each_and_keeps_its_spacing(shape, count):
    marks = marks_of(shape, count, 1.5, 2)
    assert marks.shape == (count, 2) and np.abs(marks.mean(0)).max() < 1
    assert count == 1 or 1.49 < pdist(marks).min() < 1.7


def test_each_dancer_takes_the_nearest_free_mark():
    marks = marks_of("circle", 6, 2, 1)
    order = [3, 1, 4, 0, 5, 2]
    assert np.array_equal(assigned(0.5 * marks[order], marks), marks[order])


@pytest.mark.parametrize("seed", range(5))
def test_crossing_routes_keep_clear_and_keep_their_ends(seed):
    starts, rng = marks_of("circle", 7, 2, 1), np.random.default_rng(seed)
    ends = rng.permutation(marks_of("line", 7, 1.4, 1)) if seed else -starts
    ends[0] = starts[0] if seed else ends[0]  # one who stands is walked round
    plain = np.array([routes.through(np.array(pair)) for pair in zip(starts, ends, strict=True)])
    free = np.ptp(plain, axis=1).any(1)
    ways = cleared(plain, np.tile([0, 1], (7, 1)), (Room(),) * 7).ways
    assert np.allclose(ways[:, [0, -1]], plain[:, [0, -1]]) and np.array_equal(
        ways[~free], plain[~free]
    )
    assert min(pdist(places).min() for places in ways.swapaxes(0, 1)) > 0.9


def test_a_wheel_goes_round_and_faces_its_way():
    way = routes.wheeling(np.array([0, 2.0]), np.array([0, 2.0]), np.zeros(2), 2 * np.pi)
    assert np.allclose(np.hypot(*way.T), 2) and way[10, 0] > 0
    facing = routes.with_facing(way, 0, 0, None)[:, 2]
    assert np.cos(facing[20] - bearing(way[21] - way[19])) > 0.99 and np.cos(facing[-1]) > 0.99


def test_a_memo_keeps_the_last_two_runs_with_all_that_they_were_made_from():
    made, memo = [], Memo()
    inner = remembered(lambda n: made.append(("inner", n)))
    outer = remembered(lambda n, m: (inner(n), made.append(("outer", m))))
    for n, m in [(1, 1), (1, 1), (1, 1), (1, 2), (2, 2), (3, 3), (1, 1)]:
        with memo.run():
            outer(n, m)
    assert [n for kind, n in made if kind == "inner"] == [1, 2, 3, 1]
    assert [m for kind, m in made if kind == "outer"] == [1, 2, 2, 3, 1]
