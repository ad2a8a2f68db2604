"""From a video file to the landmarks of one dancer. docs/video.md describes it."""

from archive.media.tracking.decoding import pictures
from archive.media.tracking.tracker import Tracked, track

__all__ = ["Tracked", "pictures", "track"]
