"""From named points in time, markers or a video's landmarks, to a skeleton's motion."""
