"""Times, marks, facings and routes as they are called in rehearsal."""

import math

import numpy as np

from archive.engine.kinematics.vectors import Array
from archive.engine.staging.formations import bearing
from archive.render import words
from archive.render.bundle import Bundle
from archive.render.counts import EARLY_S
from archive.render.cue_sheet.passages import metres_of
from archive.render.directions import Direction
from archive.render.scene import Stage

CORNERS = {45: "downstage left", 135: "upstage left", -135: "upstage right", -45: "downstage right"}
OFF_STAGE = {
    0: "the front",
    45: "front left",
    90: "left",
    135: "back left",
    180: "the back",
    -135: "back right",
    -90: "right",
    -45: "front right",
}
TRAVEL = ("forwards", "sideways to your left", "backwards", "sideways to your right")
QUARTERS = ("", "¼", "½", "¾")
TURNS = {1: "a quarter turn", 2: "a half turn", 3: "a three-quarter turn", 4: "a full turn"}
CURVED = 1.03  # a route's length, over the distance between its ends


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds, 1), 60)
    return f"{minutes:.0f}:{rest:04.1f}"


def moment(seconds: float, tempo: float | None) -> str:
    """To the nearest half count, which is called "and"."""
    if not tempo:
        return clock(seconds)
    passed, half = divmod(round(seconds * tempo / 30), 2)
    return words.count_words(passed) + "-and" * half


def _quarters(count: int) -> str:
    return f"{count // 4 or ''}{QUARTERS[count % 4]}" or "0"


def length(seconds: float, tempo: float | None) -> str:
    """In halves of a count, or in quarters if it is short."""
    if not tempo:
        return f"{seconds:.1f} s"
    counts = seconds * tempo / 60
    quarters = max(round(4 * counts), 1) if counts < 2 else 2 * round(2 * counts)
    about = "about " * (abs(quarters / 4 - counts) * 60 / tempo > 2 * EARLY_S)
    return f"{about}{_quarters(quarters)} count{'s' * (quarters > 4)}"


def span(from_s: float, to_s: float, tempo: float | None) -> str:
    return f"{length(to_s - from_s, tempo)}, {clock(from_s)} to {clock(to_s)}"


def numbered(number: int, name: str) -> str:
    """A section with no name has its number for one."""
    return f"Section {number}" if name == str(number) else f"{number}. {name}"


def facts(bundle: Bundle) -> list[str]:
    said = [bundle.title] * bool(bundle.stage)
    said += [f"{bundle.tempo:g} counts a minute"] if bundle.tempo else []
    if music := bundle.music:
        said.append(f"{music.name} from {clock(music.from_s)}" if music.from_s else music.name)
    return said


def distances(mark: Array, stage: Stage | None) -> str:
    """From the stage's centre, or with no stage from the start."""
    ways = ("left", "right"), (("downstage", "upstage") if stage else ("forward", "back"))
    said = [
        f"{abs(metres):g} m {way[metres < 0]}"
        for metres, way in zip(mark[:2].round(1).tolist(), ways, strict=True)
        if metres
    ]
    return ", ".join(said)


def place(mark: Array, stage: Stage | None) -> str:
    away = distances(mark, stage)
    if not stage:
        return f"{away} of where you began" if away else "where you began"
    return words.place_words(mark[0], mark[1], stage) + f" ({away})" * bool(away)


def facing(angle: float, stage: Stage | None, direction: Direction | None = None) -> str:
    """The nearest of eight ways, after the formation's own word for it."""
    if math.isnan(angle):
        return ""
    degrees = 180 - (180 - 45 * round(math.degrees(angle) / 45)) % 360
    if not stage:
        return f"facing {OFF_STAGE[degrees]}"
    way = f"facing {CORNERS[degrees]}" if degrees in CORNERS else words.facing_words(degrees)
    if direction and direction.facing in ("centre", "outwards"):
        return f"{words.facing_words(direction.facing)} ({way.removeprefix('facing ')})"
    return way


def turn(route: Array) -> str:
    """Nothing, for less than an eighth of a turn."""
    quarters = round(float(np.nan_to_num(route[-1, 2] - route[0, 2])) / (np.pi / 2))
    side = "left" if quarters > 0 else "right"
    size = TURNS.get(abs(quarters)) or f"{_quarters(abs(quarters))} turns"
    return f"{size} to your {side}" if quarters else ""


def travel(route: Array, direction: Direction | None = None) -> str:
    """How far and in what manner, as "3.2 m forwards, on a curve"."""
    if not (metres := metres_of(route)):
        return ""
    steps = np.diff(route[:, :2], axis=0)
    said = f"{metres:.1f} m"
    if np.isfinite(route[:, 2]).all():
        ways = np.round((bearing(steps) - route[1:, 2]) / (np.pi / 2)).astype(int) % 4
        shares = np.bincount(ways, np.linalg.norm(steps, axis=1)) / metres
        said += f" {TRAVEL[shares.argmax()]}" * bool(shares.max() > 0.6)
        if not said.endswith(TRAVEL[::2]) and (turning := turn(route)):
            said += f", with {turning}"
    if direction and direction.wheel:
        return f"{said}, {words.wheel_words(direction.wheel)}"
    return said + ", on a curve" * (metres > CURVED * math.dist(route[0, :2], route[-1, :2]))
