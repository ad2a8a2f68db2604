"""The whole job: a passage of a video, one dancer in it, and the camera."""

from collections import deque
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from archive.engine.fitting.video.landmarks import Landmarks
from archive.engine.kinematics.vectors import Array
from archive.errors import ArchiveError
from archive.media.footage import probe
from archive.media.tracking.blazepose import POINTS, BlazePose, PoseLandmarks, need_runtime
from archive.media.tracking.camera import CameraTracker
from archive.media.tracking.decoding import decode
from archive.media.tracking.following import SEARCH_S, Follower
from archive.media.tracking.passage import FEWEST_FRAMES, Passage, check_passage, choose_passage
from archive.media.tracking.people import Sighting, everywhere, pick, search
from archive.media.tracking.weights import DETECTOR, DIGESTS, LANDMARKS, load_weights

LONGEST_SIDE_PX = 1920  # enough for a dancer who fills a fifth of a wide picture's height


@dataclass(frozen=True, eq=False)
class Tracked:
    landmarks: Landmarks
    model_digest: str
    """The SHA-256 of the landmark network's weights."""


def track(
    path: Path,
    *,
    from_s: float | None = None,
    to_s: float | None = None,
    person: int | None = None,
    weights: Path | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Tracked:
    """Track one dancer through a passage of a video.

    `person` counts from 1 at the picture's left. `progress` gets frames done, and in all.
    """
    footage = probe(path)
    check_passage(footage, from_s, to_s)
    need_runtime()
    passage = choose_passage(footage, from_s, to_s)
    files = load_weights(weights)
    width = round(footage.size[0] * min(1, LONGEST_SIDE_PX / max(footage.size)))
    run = _Run(BlazePose(files[DETECTOR], files[LANDMARKS]), passage.times, person)
    camera = None
    with closing(decode(footage, passage.frames, width)) as frames:
        for done, pixels in enumerate(frames, 1):
            picture = Image.fromarray(pixels)
            run.add(picture)
            camera = camera or CameraTracker(picture.size)
            camera.add(picture, run.in_view())
            if progress:
                progress(done, len(passage.frames))
    if camera is None or sum(pose is not None for pose in run.poses) < FEWEST_FRAMES:
        raise ArchiveError(
            "nobody-found",
            "Nobody was found in '{name}' from {from_s:.1f} s to {to_s:.1f} s. Pick a "
            "passage that shows the dancer's whole body.",
            name=path.name,
            from_s=passage.times[0],
            to_s=passage.times[-1],
        )
    landmarks = _landmarks(passage, run.poses, camera, footage.size, footage.size[0] / width)
    return Tracked(landmarks, DIGESTS[LANDMARKS])


class _Run:
    """Waits for people, picks the dancer, and follows. Each find is also followed backwards."""

    def __init__(self, model: BlazePose, times: Array, person: int | None) -> None:
        self._model = model
        self._times = times
        self._person = person
        self.poses: list[PoseLandmarks | None] = []
        self._follower: Follower | None = None
        self._first: tuple[int, list[Sighting]] | None = None
        self._every = max(1, int(np.searchsorted(times, times[0] + SEARCH_S)))
        self._recent: deque[Image.Image] = deque(maxlen=2 * self._every + 1)

    def add(self, picture: Image.Image) -> None:
        frame = len(self.poses)
        self.poses.append(None)
        self._recent.append(picture)
        if self._follower:
            self._follow(self._follower, frame)
        elif frame % self._every == 0 or frame == len(self._times) - 1:
            self._survey(frame)

    def in_view(self) -> list[Array]:
        if self._follower:
            return [p.last.pose.image for p in (self._follower.dancer, *self._follower.others)]
        return [seen.pose.image for seen in self._first[1]] if self._first else []

    def _picture(self, frame: int) -> Image.Image:
        return self._recent[frame - len(self.poses)]

    def _survey(self, frame: int) -> None:
        """Look for people, and pick the dancer at the second look.

        People are counted twice, as one may be hidden or turned away at first.
        """
        picture = self._picture(frame)
        people = search(self._model, picture, everywhere(picture.size))
        if self._first is None and frame < len(self._times) - 1:
            self._first = (frame, people) if people else None
            return
        start, people = max(self._first or (frame, []), (frame, people), key=lambda at: len(at[1]))
        if people:
            dancer = pick(people, self._person, picture.size, self._times[start])
            others = [other for other in people if other is not dancer]
            self.poses[start] = dancer.pose
            self._follow_back(dancer, others, start)
            self._follower = Follower(self._model, dancer, others, self._times[start])
            for later in range(start + 1, frame + 1):
                self._follow(self._follower, later)

    def _follow(self, follower: Follower, frame: int) -> None:
        if seen := follower.step(self._picture(frame), self._times[frame]):
            self.poses[frame] = seen.pose
            self._follow_back(seen, [other.last for other in follower.others], frame)

    def _follow_back(self, dancer: Sighting, others: list[Sighting], start: int) -> None:
        follower = Follower(self._model, dancer, others, self._times[start], searches=False)
        for frame in range(start - 1, len(self.poses) - len(self._recent) - 1, -1):
            if self.poses[frame]:
                return
            if not (seen := follower.step(self._picture(frame), self._times[frame])):
                return
            self.poses[frame] = seen.pose


def _landmarks(
    passage: Passage,
    poses: list[PoseLandmarks | None],
    camera: CameraTracker,
    size: tuple[int, int],
    grow: float,
) -> Landmarks:
    cuts = camera.cuts()
    values = np.full((len(poses), POINTS, 6), np.nan)
    for frame, pose in enumerate(poses):
        if pose:
            values[frame] = np.column_stack([pose.image * grow, pose.relative, pose.visibility])
    values = passage.steady(values, cuts)
    return Landmarks(
        image=values[..., :2],
        relative=values[..., 2:5],
        visibility=np.nan_to_num(values[..., 5]),
        frame_time=passage.frame_time,
        size=size,
        video_frames=passage.frames[passage.nearest],
        video_times=passage.times[passage.nearest],
        camera_shift=camera.shifts()[passage.nearest] * grow,
        cuts=tuple(np.searchsorted(passage.nearest, cuts).tolist()),
        camera_zoom=camera.zooms()[passage.nearest],
    )
