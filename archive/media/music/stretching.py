"""Sound at another speed and at its own pitch, as filters for ffmpeg and ffplay."""

SLOWEST, FASTEST = 0.5, 2  # of one atempo filter. Any faster, it skips samples.


def stretched(speed: float) -> list[str]:
    """Return the filters that play sound at so many times its speed. At 1 there are none."""
    filters = []
    while not SLOWEST <= speed <= FASTEST:
        most = SLOWEST if speed < SLOWEST else FASTEST
        filters.append(f"atempo={most}")
        speed /= most
    return filters if speed == 1 else [*filters, f"atempo={speed:.9g}"]
