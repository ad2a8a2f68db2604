"""Gathers what it takes to lay a version over the video that it was estimated from."""

from collections.abc import Iterator
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from PIL import Image
from sqlalchemy.orm import Session

from archive.engine.fitting.video.landmarks import Landmarks
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.vectors import Indices
from archive.engine.readers.landmarks import unpack_landmarks
from archive.errors import ArchiveError
from archive.exports.bundle import Bundle
from archive.exports.drawing.camera import Pinhole
from archive.exports.film.encoding import need_ffmpeg, write_mp4
from archive.exports.film.over_video import MARKS, Moment, frames
from archive.exports.film.soundtrack import Soundtrack
from archive.messages import Message, listed
from archive.store.catalog.files.kept_video import KeptVideo
from archive.store.db import content
from archive.store.export.export_options import ExportOptions
from archive.store.export.writers import video_times
from archive.store.graph.lineage import ancestry
from archive.store.graph.time_maps import follow, nodes_of
from archive.store.graph.versions import Derivation, Progress

LONGEST_SIDE = 1280
MOVES_THE_FIGURE = ("place", "path", "mirror", "level", "retarget", "splice", "arrange")


@dataclass(frozen=True)
class Filmed:
    estimate: Derivation
    kept: KeptVideo
    landmarks: Landmarks
    frames: Indices
    """For each frame of the version, the estimate's."""
    warnings: tuple[Message, ...]

    @classmethod
    def of(cls, session: Session, id: UUID) -> "Filmed":
        above = ancestry(session, id)
        source, at, _ = follow(nodes_of(above), id)
        made, ref = [*above.values()][source[0]], above[id].version.ref
        estimates = [d.version.ref for d in above.values() if d.version.operation == "estimate"]
        if not estimates:
            raise ArchiveError(
                "not-from-video",
                "{ref} was not estimated from a video, so it has none to lie over.",
                ref=ref,
            )
        rows = at.round().astype(int)
        if made.version.ref not in estimates or np.ptp(source) or (np.diff(rows) < 0).any():
            raise ArchiveError(
                "not-one-video",
                "{ref} does not follow one video from start to end. Export what it was made from: "
                "{estimates}.",
                ref=ref,
                estimates=listed(estimates),
            )
        since = above.keys() - ancestry(session, made.version.id).keys()
        warnings = []
        if any(above[each].version.operation in MOVES_THE_FIGURE for each in since):
            warnings.append(
                Message(
                    "figure-moved",
                    "An edit has moved the figure since {ref}, so it may not lie on the dancer.",
                    ref=made.version.ref,
                )
            )
        landmarks, _ = unpack_landmarks(content.get(session, made.companions[0][1]))
        return cls(made, KeptVideo.behind(session, made), landmarks, rows, tuple(warnings))

    def written(self, bundle: Bundle, options: ExportOptions, progress: Progress) -> bytes:
        from archive.media.tracking import pictures

        need_ffmpeg()
        seen, motion = self.landmarks, bundle.performances[0].motion
        fps = options.fps or 1 / motion.frame_time
        times = video_times(motion, options, fps, ".mp4")
        rows = self.frames[
            np.minimum(np.round(times / motion.frame_time), len(motion) - 1).astype(int)
        ]
        marks = self._marks()
        moments = [
            Moment(time, int(seen.video_frames[row]), seen.video_times[row], marks[row])
            for time, row in zip(times, rows, strict=True)
        ]
        width = options.width or 2 * round(seen.size[0] * LONGEST_SIDE / max(seen.size) / 2)
        lens = self.estimate.report["camera"]
        axes = quat.to_matrix(np.array(lens["rotation"])).T
        camera = Pinhole(np.array(lens["position_m"]), axes, lens["focal_px"] / seen.size[1])
        with self.kept.on_disk() as path:

            def shots() -> Iterator[Image.Image]:
                for done, pixels in enumerate(pictures(path, seen.video_frames[rows], width)):
                    progress(done, len(rows))
                    yield Image.fromarray(pixels)

            return write_mp4(frames(bundle, camera, moments, shots()), fps, bundle, Soundtrack())

    def _marks(self) -> list[str]:
        marks, dt = np.full(len(self.landmarks.image), "", object), self.landmarks.frame_time
        for mark in MARKS:
            for span in self.estimate.report[mark.replace(" ", "_")]:
                marks[round(span["from_s"] / dt) : round(span["to_s"] / dt) + 1] = mark
        return [*marks]
