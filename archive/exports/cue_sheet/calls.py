"""What one dancer is told in one episode, and when."""

from collections.abc import Iterator
from itertools import groupby

from archive.engine.kinematics.vectors import Array
from archive.engine.staging.formations import bearing
from archive.exports import words
from archive.exports.bundle import Bundle, Cue
from archive.exports.counts import EARLY_S
from archive.exports.cue_sheet import phrases
from archive.exports.cue_sheet.episodes import CuedDancer, DanceCall, Episode
from archive.exports.cue_sheet.handling import prop_calls, props_at_the_start
from archive.exports.cue_sheet.holding import hold_calls
from archive.exports.directions import Direction
from archive.messages.language import _

SHORTEST_REST_S = 0.5  # a shorter one is lost in the seam, unless it was asked for


def calls_in(dancer: CuedDancer, episode: Episode) -> list[tuple[str, str]]:
    """Return a dancer's calls in an episode, as pairs of when and what, in order.

    A moment is named once, for all that happens on it.
    """
    pulse = dancer.bundle.pulse
    rows = []
    if episode is dancer.episodes[0]:
        opening = [*props_at_the_start(dancer)]
        if dancer.bundle.stage:
            opening.insert(0, _("Stand {stance}.", stance=_stance(dancer, dancer.place_at(0))))
        rows += [(_("to begin"), text) for text in opening]
    calls = [
        *_setting_out(dancer, episode),
        *hold_calls(dancer, episode),
        *_dancing(dancer, episode),
    ]
    calls += prop_calls(dancer, episode)
    calls.sort(key=lambda call: call.seconds)
    rows += [(phrases.moment(call.seconds, pulse), call.text) for call in calls]
    end = phrases.deadline(episode.to_s, pulse)
    rows.append((end, _arrival(dancer, episode)))
    if _ends_frozen(dancer, episode):
        rows.append((end, _("Freeze, and hold the last pose.")))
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
        _(
            "as its dancer {role}, together with {partners}",
            role=direction.role,
            partners=phrases.listed(*direction.partners),
        )
        if direction.partners
        else "",
    )


def _setting_out(dancer: CuedDancer, episode: Episode) -> Iterator[DanceCall]:
    """Yield a new tempo, and the section's note, where a section begins."""
    bundle, own = dancer.bundle, episode.direction
    if not dancer.performance.directions:  # edited since, so episodes need not match the sections
        for section, note in zip(bundle.sections, bundle.notes, strict=False):
            if episode.from_s - EARLY_S <= section.from_s < episode.to_s - EARLY_S:
                yield from _of_a_section(bundle, section, note)
    elif episode is next(each for each in dancer.episodes if each.direction.section == own.section):
        whole = Cue(0, bundle.duration, "")
        section = bundle.sections[own.section] if bundle.sections else whole
        yield from _of_a_section(bundle, section, bundle.notes[own.section])


def _of_a_section(bundle: Bundle, section: Cue, note: str) -> Iterator[DanceCall]:
    said = phrases.new_tempo(section.from_s, section.to_s, bundle.pulse), phrases.note(note)
    return (DanceCall(section.from_s, text) for text in said if text)


def _ends_frozen(dancer: CuedDancer, episode: Episode) -> bool:
    """Whether a movement that freezes takes all its counts, so that its hold comes after them."""
    own = episode.direction
    if not (own.movement and own.freezes) or own.hold_s:
        return False
    later = dancer.episodes[dancer.episodes.index(episode) + 1 :]
    return not later or not later[0].direction.movement


def _dancing(dancer: CuedDancer, episode: Episode) -> Iterator[DanceCall]:
    own = episode.direction
    pulse = dancer.bundle.pulse
    ready = own.from_s + own.wait_s
    stop = own.to_s - own.hold_s
    start = ready + own.lifting_s
    if not own.movement:
        length = phrases.length(ready, own.to_s, pulse)
        if own.freezes:
            yield DanceCall(ready, _("Go on holding the pose, for {length}.", length=length))
        else:
            yield DanceCall(ready, _("Rest for {length}.", length=length))
        return
    if episode.from_s > start + EARLY_S:
        start = episode.from_s
        if start < stop:
            yield DanceCall(start, _("Go on with {movement}.", movement=own.movement))
    else:
        if ready - episode.from_s > 2 * EARLY_S:
            wait = phrases.length(episode.from_s, ready, pulse)
            yield DanceCall(episode.from_s, _("Wait for {length}.", length=wait))
        if own.lifting_s:
            yield DanceCall(ready, _("Settle, and crouch."))
        yield DanceCall(
            start, _("Dance {what}.", what=phrases.listed(movement_words(own), _often(own)))
        )
        if note := phrases.note(own.note):
            yield DanceCall(start, note)
    if own.canon:
        rank = own.canon.index(dancer.performance.name)
        lag = phrases.length(own.from_s, own.from_s + own.lag_s, pulse)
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
        length = phrases.length(stop, own.to_s, pulse)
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
