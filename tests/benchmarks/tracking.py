"""Tracking a real video, beside its landmark network alone."""

import os
import time
from pathlib import Path

from PIL import Image

from archive.media.tracking import pictures, track
from archive.media.tracking.blazepose import BlazePose
from archive.media.tracking.people import everywhere, search
from archive.media.tracking.weights import DETECTOR, LANDMARKS, load_weights
from tests.benchmarks.measuring import row

RUNS = 50


def network_rate(path):
    files = load_weights()
    model = BlazePose(files[DETECTOR], files[LANDMARKS])
    picture = Image.fromarray(next(pictures(path, [0], 720)))
    (dancer,) = search(model, picture, everywhere(picture.size))
    start = time.process_time()
    for _ in range(RUNS):
        model.pose(picture, dancer.pose.crop)
    return RUNS / (time.process_time() - start)


def main():
    for name in ("squat", "walk"):
        path = Path(os.environ["ARCHIVE_TEST_DATA"], f"points/{name}.mp4")
        alone, start = network_rate(path), sum(os.times()[:4])  # with ffmpeg's
        frames = len(track(path).landmarks.image)
        rate = frames / (sum(os.times()[:4]) - start)
        row(
            f"Track `{path.name}`, {frames} frames",
            f"{rate:.1f} frames a processor second",
            f"the landmark network alone {alone:.1f}",
        )
