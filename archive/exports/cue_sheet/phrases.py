"""Times, marks, facings and routes as they are called in rehearsal."""

import math

import numpy as np

from archive.engine.kinematics.vectors import Array
from archive.engine.staging.formations import bearing
from archive.exports import words
from archive.exports.bundle import Bundle
from archive.exports.counts import EARLY_S
from archive.exports.cue_sheet.episodes import metres_of
from archive.exports.directions import Direction
from archive.exports.drawing.scene import Stage
from archive.messages.language import _, is_chinese
from archive.piece.pulse import Pulse

QUARTERS = ("", "¼", "½", "¾")
CURVED = 1.03  # a route's length, over the distance between its ends
MOSTLY = 0.6  # the share of a route that must be forwards, say, for it to be called so


def listed(*said: str) -> str:
    return _(", ").join(each for each in said if each)


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds, 1), 60)
    return f"{minutes:.0f}:{rest:04.1f}"


def moment(seconds: float, pulse: Pulse | None) -> str:
    """Name a moment by the nearest half count, which is called "and", or else by the clock."""
    if not pulse:
        return clock(seconds)
    passed, half = divmod(round(2 * pulse.counts_at(seconds)), 2)
    count = words.count_words(passed)
    return _("{count}-and", count=count) if half else count


def deadline(to_s: float, pulse: Pulse | None) -> str:
    """Say by when something is done, naming the last count that is danced before `to_s`."""
    if not pulse:
        return _("by {time}", time=clock(to_s))
    last = words.count_words(pulse.counts_at(max(to_s - 2 * EARLY_S, 0)))
    return _("by the end of {count}", count=last)


def new_tempo(from_s: float, to_s: float, pulse: Pulse | None) -> str:
    """Say what the tempo becomes at the start of a span. It is empty where that does not change."""
    if not pulse or pulse.is_steady:
        return ""
    now = pulse.tempo_at(from_s + EARLY_S)
    before = pulse.tempo_at(from_s - 2 * EARLY_S)
    if pulse.follows_music:
        now = round(pulse.mean_tempo(from_s, to_s))
        return _("With the music: about {tempo:g} counts a minute.", tempo=now)
    if from_s < EARLY_S:
        return _("Start at {tempo:g} counts a minute.", tempo=round(now, 2))
    if math.isclose(now, before, rel_tol=1e-4):
        return ""
    if now > before:
        return _("Faster from here: {tempo:g} counts a minute.", tempo=round(now, 2))
    return _("Slower from here: {tempo:g} counts a minute.", tempo=round(now, 2))


def _quarters(count: int) -> str:
    return f"{count // 4 or ''}{QUARTERS[count % 4]}" or "0"


def length(from_s: float, to_s: float, pulse: Pulse | None) -> str:
    """Word a duration in half counts, in quarters if it is short, or in seconds with no tempo."""
    if not pulse:
        return _("{seconds:.1f} s", seconds=to_s - from_s)
    counts = pulse.counts_between(from_s, to_s)
    quarters = max(round(4 * counts), 1) if counts < 2 else 2 * round(2 * counts)
    number = _quarters(quarters)
    said = _("{n} counts", n=number) if quarters > 4 else _("{n} count", n=number)
    is_exact = abs(from_s + pulse.seconds_for(quarters / 4, from_s) - to_s) <= 2 * EARLY_S
    return said if is_exact else _("about {length}", length=said)


def span(from_s: float, to_s: float, pulse: Pulse | None) -> str:
    times = _("{start} to {stop}", start=clock(from_s), stop=clock(to_s))
    return listed(length(from_s, to_s, pulse), times)


def note(text: str) -> str:
    return _("Note: {text}", text=text) if text.strip() else ""


def numbered(number: int, name: str) -> str:
    """Return a section's title with its number. A section with no name has only its number."""
    return _("Section {number}", number=number) if name == str(number) else f"{number}. {name}"


def facts(bundle: Bundle) -> list[str]:
    said = [bundle.title] if bundle.stage else []
    if bundle.pulse:
        said.append(words.tempo_words(bundle.pulse, bundle.duration))
    if music := bundle.music:
        late = _("{music} from {time}", music=music.name, time=clock(music.from_s))
        said.append(late if music.from_s else music.name)
        if round(music.pace, 2) != 1:
            said.append(_("played at {pace:.0%}", pace=music.pace))
    return said


def distances(mark: Array, stage: Stage | None) -> str:
    """Say how far a mark is from the stage's centre, or with no stage from the start."""
    x, z = mark[:2].round(1).tolist()
    across = _("{m:g} m right", m=-x) if x < 0 else _("{m:g} m left", m=x)
    if stage:
        along = _("{m:g} m upstage", m=-z) if z < 0 else _("{m:g} m downstage", m=z)
    else:
        along = _("{m:g} m back", m=-z) if z < 0 else _("{m:g} m forward", m=z)
    return listed(across if x else "", along if z else "")


def place(mark: Array, stage: Stage | None) -> str:
    away = distances(mark, stage)
    if not stage:
        return _("{away} of where you began", away=away) if away else _("where you began")
    area = words.place_words(mark[0], mark[1], stage)
    return _("{area} ({away})", area=area, away=away) if away else area


def compass(angle: float, stage: Stage | None, briefly: bool = False) -> str:
    """Name the nearest of eight directions.

    Chinese studios number them clockwise, with 1 at the front.
    """
    if stage:
        ways = [_("the audience"), _("downstage right"), _("stage right"), _("upstage right")]
        ways += [_("upstage"), _("upstage left"), _("stage left"), _("downstage left")]
    else:
        ways = [_("the front"), _("front right"), _("right"), _("back right")]
        ways += [_("the back"), _("back left"), _("left"), _("front left")]
    index = round(-math.degrees(angle) / 45) % len(ways)
    if not is_chinese():
        return ways[index]
    point = _("point {number}", number=index + 1)
    return point if briefly else f"{point}（{ways[index]}）"


def faced(angle: float, stage: Stage | None, direction: Direction | None = None) -> str:
    """Say which way a dancer faces, with the formation's own word first.

    The angle is NaN for a skeleton that is no body, and then the text is empty.
    """
    if math.isnan(angle):
        return ""
    asked = direction and direction.facing
    way = compass(angle, stage, briefly=asked in ("centre", "outwards"))
    if direction and direction.partner and asked == "partner":
        return _("your partner, {name} ({way})", name=direction.partner, way=way)
    if asked == "centre":
        return _("the centre ({way})", way=way)
    return _("outwards ({way})", way=way) if asked == "outwards" else way


def facing(angle: float, stage: Stage | None, direction: Direction | None = None) -> str:
    way = faced(angle, stage, direction)
    return _("facing {way}", way=way) if way else ""


def turn(route: Array) -> str:
    """Word the turn along a route in quarters. The text is empty for less than an eighth."""
    quarters = round(float(np.nan_to_num(route[-1, 2] - route[0, 2])) / (np.pi / 2))
    if not quarters:
        return ""
    sizes = _("a quarter turn"), _("a half turn"), _("a three-quarter turn"), _("a full turn")
    size = abs(quarters)
    said = sizes[size - 1] if size <= len(sizes) else _("{n} turns", n=_quarters(size))
    if quarters > 0:
        return _("{turn} to your left", turn=said)
    return _("{turn} to your right", turn=said)


def travel(route: Array, direction: Direction | None = None) -> str:
    """Say how far a route goes and in what manner, as in "3.2 m forwards, on a curve"."""
    if not (metres := metres_of(route)):
        return ""
    steps = np.diff(route[:, :2], axis=0)
    said = _("{m:.1f} m", m=metres)
    sideways = True
    if np.isfinite(route[:, 2]).all():
        ways = np.round((bearing(steps) - route[1:, 2]) / (np.pi / 2)).astype(int) % 4
        shares = np.bincount(ways, np.linalg.norm(steps, axis=1)) / metres
        if shares.max() > MOSTLY:
            manners = (
                _("{m:.1f} m forwards", m=metres),
                _("{m:.1f} m sideways to your left", m=metres),
                _("{m:.1f} m backwards", m=metres),
                _("{m:.1f} m sideways to your right", m=metres),
            )
            said = manners[shares.argmax()]
            sideways = bool(shares.argmax() % 2)
    turning = turn(route) if sideways else ""  # else it follows from the route
    if direction and direction.wheel:
        line = words.wheel_words(direction.wheel)
    else:
        line = _("on a curve") if is_curved(route) else ""
    line = _with_others(direction, line) if direction else line
    return listed(said, turning and _("with {turn}", turn=turning), line)


def _with_others(direction: Direction, line: str) -> str:
    """Add to the words for a route's line whom the dancer goes with."""
    if direction.leads:
        return _("leading the file")
    if direction.follows:
        return _("following {name}", name=direction.follows)
    if direction.passes:
        return _("weaving, right shoulders first (passes: {count})", count=direction.passes)
    if direction.partner and direction.wheel:
        return _("{wheeling} with {name}", wheeling=line, name=direction.partner)
    return line


def is_curved(route: Array) -> bool:
    return metres_of(route) > CURVED * math.dist(route[0, :2], route[-1, :2])
