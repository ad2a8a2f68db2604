"""Sound at another speed and at its own pitch, as filters for ffmpeg and ffplay."""

SLOWEST, FASTEST = 0.5, 2  # of one atempo filter. Any faster, it skips samples.
# atempo brings a sharp sound forward, by about so many seconds of the recording. Measured on clicks
# and drums at 0.5 to 2 times their speed.
EARLY_IF_SLOWER_S, EARLY_IF_FASTER_S = 0.016, 0.008


def stretched(speed: float) -> list[str]:
    """Return the filters that play sound at so many times its speed. At 1 there are none."""
    filters = []
    while not SLOWEST <= speed <= FASTEST:
        most = SLOWEST if speed < SLOWEST else FASTEST
        filters.append(f"atempo={most}")
        speed /= most
    return filters if speed == 1 else [*filters, f"atempo={speed:.9g}"]


def stretched_in_time(speed: float) -> list[str]:
    """Return those filters, with a delay that puts the beats back where they belong."""
    if speed == 1:
        return []
    early_s = EARLY_IF_SLOWER_S if speed < 1 else EARLY_IF_FASTER_S
    return [*stretched(speed), f"adelay={round(1000 * early_s / speed)}:all=1"]
