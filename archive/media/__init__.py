"""Video and sound, through ffmpeg. No replay needs any of it."""
