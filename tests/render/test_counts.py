import pytest

from archive.exports.counts import count_at
from archive.piece.pulse import Pulse


def test_the_fourth_step_of_eight_counts_starts_on_25():
    count = count_at(13.083, Pulse.steady(110))  # the nearest frame at 60 to 24 counts, 13.091 s
    assert (count.number, count.eight, count.beat) == (25, 4, 1)


@pytest.mark.parametrize("fps", [20, 24, 29.97, 60, 120])
def test_a_count_holds_from_its_nearest_frame_until_the_next_is_near(fps):
    for tempo in (10, 96, 110, 133.3, 400):
        for passed in range(300):
            start = round(round(passed * 60 / tempo * fps) / fps, 3)
            assert count_at(start, Pulse.steady(tempo)).number == passed + 1
            assert count_at((passed + 0.8) * 60 / tempo, Pulse.steady(tempo)).number == passed + 1
