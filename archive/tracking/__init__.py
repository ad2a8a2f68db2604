"""From a video file to the landmarks of one dancer. docs/video.md describes it."""

from archive.tracking.decoding import pictures
from archive.tracking.tracker import Tracked, track

__all__ = ["Tracked", "pictures", "track"]
