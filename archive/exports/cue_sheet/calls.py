"""What one dancer is told in one episode, and when."""

from collections.abc import Iterator
from itertools import groupby

from archive.engine.kinematics.vectors import Array
from archive.engine.staging.formations import bearing
from archive.exports import words
from archive.exports.counts import EARLY_S
from archive.exports.cue_sheet import phrases
from archive.exports.cue_sheet.episodes import CuedDancer, DanceCall, Episode
from archive.exports.cue_sheet.handling import held_at_the_start, prop_calls
from archive.exports.directions import Direction
from archive.messages.language import _

SHORTEST_REST_S = 0.5  # a shorter one is lost in the seam, unless it was asked for


def calls_in(dancer: CuedDancer, episode: Episode) -> list[tuple[str, str]]:
    """Return a dancer's calls in an episode, as pairs of when and what, in order.

    A moment is named once, for all that happens on it.
    """
    tempo = dancer.bundle.tempo
    rows = []
    if episode is dancer.episodes[0]:
        opening = [*held_at_the_start(dancer)]
        if dancer.bundle.stage:
            opening.insert(0, _("Stand {stance}.", stance=_stance(dancer, dancer.place_at(0))))
        rows += [(_("to begin"), text) for text in opening]
    calls = [*_dancing(dancer, episode), *prop_calls(dancer, episode)]
    calls.sort(key=lambda call: call.seconds)
    rows += [(phrases.moment(call.seconds, tempo), call.text) for call in calls]
    rows.append((phrases.deadline(episode.to_s, tempo), _arrival(dancer, episode)))
    return [
        ("" if index else when, text)
        for _when, own in groupby(rows, lambda row: row[0])
        for index, (when, text) in enumerate(own)
    ]


def movement_words(direction: Direction) -> str:
    return phrases.listed(
        direction.movement,
        _("mirrored") if direction.mirror else "",
        direction.arms and _("with the arms of {movement}", movement=direction.arms),
    )


def _dancing(dancer: CuedDancer, episode: Episode) -> Iterator[DanceCall]:
    own = episode.direction
    tempo = dancer.bundle.tempo
    ready = own.from_s + own.wait_s
    stop = own.to_s - own.hold_s
    start = ready + own.lifting_s
    if not own.movement:
        yield DanceCall(
            ready, _("Rest for {length}.", length=phrases.length(own.to_s - ready, tempo))
        )
        return
    if episode.from_s > start + EARLY_S:
        start = episode.from_s
        if start < stop:
            yield DanceCall(start, _("Go on with {movement}.", movement=own.movement))
    else:
        if ready - episode.from_s > 2 * EARLY_S:
            wait = phrases.length(ready - episode.from_s, tempo)
            yield DanceCall(episode.from_s, _("Wait for {length}.", length=wait))
        if own.lifting_s:
            yield DanceCall(ready, _("Settle, and crouch."))
        yield DanceCall(
            start, _("Dance {what}.", what=phrases.listed(movement_words(own), _often(own)))
        )
    if own.canon:
        rank = own.canon.index(dancer.performance.name)
        lag = phrases.length(own.lag_s, tempo)
        name = own.canon[rank - 1 if rank else 1]
        if rank:
            text = _("In canon: start {lag} after dancer {name}.", lag=lag, name=name)
        else:
            text = _(
                "In canon: you lead, and dancer {name} starts {lag} later.", lag=lag, name=name
            )
        yield DanceCall(ready, text)
    if way := phrases.travel(episode.route, own):
        yield DanceCall(
            start, _("Travel {way}.", way=phrases.listed(way, _heading(dancer, episode)))
        )
    elif turn := phrases.turn(episode.route):
        yield DanceCall(start, _("Make {turn}, on the spot.", turn=turn))
    shortest = 0 if own.freezes else SHORTEST_REST_S
    if own.hold_s > shortest and episode.from_s <= stop < episode.to_s:
        length = phrases.length(own.hold_s, tempo)
        if own.freezes:
            text = _("Hold the last pose for {length}.", length=length)
        else:
            text = _("Come to rest, and stay for {length}.", length=length)
        yield DanceCall(stop, text)


def _often(direction: Direction) -> str:
    if direction.repeats:
        return _("over and over")
    if direction.times > 2:
        return _("{n} times", n=direction.times)
    return _("twice") if direction.times == 2 else ""


def _heading(dancer: CuedDancer, episode: Episode) -> str:
    route = episode.route
    if phrases.is_curved(route):
        return ""
    way = phrases.compass(float(bearing(route[-1, :2] - route[0, :2])), dancer.bundle.stage)
    return _("towards {way}", way=way)


def _stance(dancer: CuedDancer, mark: Array, direction: Direction | None = None) -> str:
    stage = dancer.bundle.stage
    return phrases.listed(phrases.place(mark, stage), phrases.facing(mark[2], stage, direction))


def _arrival(dancer: CuedDancer, episode: Episode) -> str:
    own = episode.direction
    mark = episode.route[-1]
    if episode.metres:
        stance = _stance(dancer, mark, own)
    else:
        facing = phrases.facing(mark[2], dancer.bundle.stage, own)
        stance = phrases.listed(_("on the same spot"), facing)
    shape = _("in {shape}", shape=words.shapes()[own.shape]) if own.shape else ""
    return _("Be {stance}.", stance=phrases.listed(stance, shape))
