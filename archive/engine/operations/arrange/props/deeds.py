"""Settles when and where each thing is done with a prop, or refuses it, before any body moves."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from archive.engine.edits.technique.flight import flight_between
from archive.engine.edits.technique.holding import heaviness
from archive.engine.edits.technique.palms import arm_length
from archive.engine.edits.technique.rolling import on_floor
from archive.engine.edits.technique.sending import STOOP_S, letting_go_place
from archive.engine.kinematics.ground.contacts import find_contacts, gravity_of
from archive.engine.kinematics.motion import Prop
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.vectors import FLAT, UP, Array, dot, length, unit
from archive.engine.operations.arrange.props.refusals import at_least, cannot, refused
from archive.engine.operations.arrange.props.stage import Stage
from archive.engine.operations.arrange.props.stories import LIFTS, Asked, Story
from archive.engine.operations.arrange.props.techniques import usual_s
from archive.engine.physics.typical import TYPICAL
from archive.engine.staging.carrying import bearings
from archive.engine.staging.handing import meeting_points
from archive.engine.staging.lifting import lying_place
from archive.messages import Message, Phrase

WIDEST = np.radians(115)  # from the hips' facing: the trunk turns by most of it, the arms the rest
LEAN_M, STOOP_M = 0.28, 0.2  # what the trunk adds to an arm's reach: upright, and on the floor
BODY_M = 0.14  # from the pelvis to a ball that is held against the body
THROWN_FROM_M = 0.21  # from between the shoulders to the ball, as it leaves the hands
SHORTEST_THROW_M, SHORTEST_ROLL_M = 0.3, 0.2
SHORTEST_FLIGHT_S, LONGEST_FLIGHT_S, FASTEST_THROW_M_S = 0.5, 2.0, 11.0
OVERHEAD_M = 0.2  # a throw clears others by this much
ROLL_M_S, FASTEST_ROLL_M_S = 1.5, 6.0
QUICKEST_LIFT_S = 0.7
GLANCE_S = 1.0  # of the dance on each side of a moment, so that filters have settled


@dataclass(frozen=True)
class Span:
    """A time in seconds that can be cut down to `least`."""

    wanted: float
    least: float

    def cut(self, share: float) -> "Span":
        return replace(self, wanted=self.least + share * (self.wanted - self.least))


AT_ONCE = Span(0, 0)


@dataclass(frozen=True, eq=False)
class Deed:
    """A handling as it is danced. For lifting, `leaves` and `arrives` are when the ball lies."""

    asked: Asked
    leaves: int
    arrives: int
    lead: Span
    """From the grip until it leaves."""
    tail: Span
    """From its arrival until it is in the grip. All of a technique is its tail."""
    frame_time: float
    places: tuple[Array, ...] = field(default=())
    """Where it lies, or where a roll starts and ends."""

    @property
    def first(self) -> int:
        return self.leaves - round(self.lead.wanted / self.frame_time)

    @property
    def last(self) -> int:
        return self.arrives + round(self.tail.wanted / self.frame_time)


def deeds_of(story: Story, stage: Stage) -> list[Deed]:
    deeds: list[Deed] = []
    for index, asked in enumerate(story.asked):
        if stage.frame_at(asked.at_s) >= stage.frames:
            raise _too_late(asked, story.prop, asked.at_s - stage.frames * stage.frame_time)
        if asked.technique:
            deed = _technique(asked, story.prop, stage)
        elif asked.kind in LIFTS:
            deed = _lift(story, index, stage, deeds[-1] if deeds else None)
        else:
            deed = PASSES[asked.kind](asked, story.prop, stage)
        deeds[-1:] = _fitted(deeds[-1] if deeds else None, deed, story.prop)
    if deeds:
        deeds[-1] = _before_the_end(deeds[-1], story.prop, stage)
    for deed in deeds:
        _check_hands_free(deed, story.prop, stage)
    return deeds


def _fitted(before: Deed | None, deed: Deed, prop: Prop) -> list[Deed]:
    """Return two deeds in a row, with the time between them shared out."""
    tail, dt = before.tail if before else AT_ONCE, deed.frame_time
    room_s = (deed.leaves - (before.arrives if before else 0)) * dt
    least_s, wanted_s = tail.least + deed.lead.least, tail.wanted + deed.lead.wanted
    if room_s < least_s - 2.5 * dt:  # each of the times was rounded to a frame
        reason = Phrase(
            "There is too little time to get ready for it. Have it {time} later.",
            time=at_least(deed.asked, least_s - room_s),
        )
        raise cannot(deed.asked, prop, "handling-too-soon", reason)
    share = float(np.clip((room_s - least_s) / max(wanted_s - least_s, dt), 0, 1))
    deed = replace(deed, lead=deed.lead.cut(share))
    return [replace(before, tail=tail.cut(share)), deed] if before else [deed]


def _before_the_end(deed: Deed, prop: Prop, stage: Stage) -> Deed:
    room_s = (stage.frames - 1 - deed.arrives) * stage.frame_time
    if room_s < deed.tail.least - 2.5 * stage.frame_time:
        raise _too_late(deed.asked, prop, deed.tail.least - room_s)
    return replace(deed, tail=replace(deed.tail, wanted=min(deed.tail.wanted, room_s)))


def _too_late(asked: Asked, prop: Prop, lacking_s: float) -> Exception:
    reason = Phrase(
        "The piece ends before that is done. Have it {time} sooner, or make the piece longer.",
        time=at_least(asked, lacking_s),
    )
    return cannot(asked, prop, "handling-too-late", reason)


def _check_hands_free(deed: Deed, prop: Prop, stage: Stage) -> None:
    """Refuse what a dancer would do while they are joined to another."""
    asked, busy = deed.asked, stage.frame_at(SHORTEST_FLIGHT_S)
    spans = {asked.dancer: (deed.first, deed.last)}
    if asked.to:
        spans = {
            asked.dancer: (deed.leaves - stage.frame_at(deed.lead.least), deed.leaves + busy),
            asked.to: (deed.arrives - busy, deed.arrives + stage.frame_at(deed.tail.least)),
        }
    for name, (first, last) in spans.items():
        for link, records in stage.holds_during(name, first, last):
            if last * stage.frame_time < (link.closed_s + link.opens_s) / 2:
                advice = Phrase(
                    "Take hold {time} later.",
                    time=at_least(asked, last * stage.frame_time - link.closed_s),
                )
            else:
                advice = Phrase("Let go before then, or leave the dancer out of the hold.")
            reason = Phrase(
                "Dancer {name} is in a hold with dancer {other}. {advice}",
                name=name,
                other=next(other for other in records[0].dancers if other != name),
                advice=advice,
            )
            raise cannot(asked, prop, "handling-in-hold", reason)


def _on_a_count(asked: Asked, seconds: float, step: float = 1) -> float:
    """Return the nearest time that is some steps of so many counts."""
    if asked.count_s is None:
        return seconds
    return max(round(seconds / asked.count_s / step), 1) * step * asked.count_s


def _technique(asked: Asked, prop: Prop, stage: Stage) -> Deed:
    assert asked.technique
    frame = stage.frame_at(asked.at_s)
    least_s, wanted_s = usual_s(asked.technique, prop, asked.count_s)
    lasts = Span(max(_on_a_count(asked, wanted_s), least_s), least_s)
    if asked.lasts_s:
        lasts = Span(asked.lasts_s, asked.lasts_s)
    return Deed(asked, frame, frame, AT_ONCE, lasts, stage.frame_time)


def _lift(story: Story, index: int, stage: Stage, before: Deed | None) -> Deed:
    asked, prop = story.asked[index], story.prop
    assert asked.lasts_s
    if asked.lasts_s < QUICKEST_LIFT_S:
        reason = Phrase("Give it at least {time}.", time=at_least(asked, QUICKEST_LIFT_S))
        raise cannot(asked, prop, "handling-too-quick", reason)
    body, half = stage.bodies[asked.dancer], Span(asked.lasts_s / 2, asked.lasts_s / 2)
    touch = min(stage.frame_at(asked.at_s + half.wanted), stage.frames - 1)
    if asked.kind == "put-down":
        later = story.asked[index + 1 : index + 2]
        until = stage.frame_at(later[0].at_s) if later else stage.frames
        place = lying_place(body, prop.radius_m, touch, stage.on_the_floor(touch, until))
    elif before:
        place = before.places[0]
    elif story.position:
        floor = find_contacts(body).floor
        place = on_floor(floor, np.insert(np.array(story.position), 1, 0.0), prop.radius_m)
    else:
        place = lying_place(body, prop.radius_m, touch, stage.on_the_floor(0, touch))
    deed = Deed(asked, touch, touch, half, half, stage.frame_time, (place,))
    if asked.kind == "pick-up":
        _check_within_reach(deed, prop, stage, before)
    return deed


def _check_within_reach(deed: Deed, prop: Prop, stage: Stage, before: Deed | None) -> None:
    asked, place = deed.asked, deed.places[0]
    body = stage.bodies[asked.dancer]
    away_m = float(length((place - body.position("pelvis")[deed.leaves]) * FLAT)) - prop.radius_m
    reach_m = arm_length(body, SIDES[0]) + STOOP_M
    is_behind = abs(_bearing(stage, asked.dancer, deed.leaves, place)) > WIDEST
    if away_m <= reach_m and not is_behind:
        return
    if before and before.asked.dancer == asked.dancer:
        message = Message(
            "prop-kept",
            "Dancer {name} keeps '{prop}' in hand from {from_s:g}s to {to_s:g}s, as it would be "
            "out of reach if it were put down.",
            name=asked.dancer,
            prop=prop.name,
            from_s=round(before.asked.at_s, 1),
            to_s=round(asked.at_s, 1),
        )
        raise refused(asked, message, before.asked)
    _check_in_front(asked, prop, stage, asked.dancer, deed.leaves, place)
    reason = Phrase(
        "It lies {away_m:.2f} m away, and the dancer reaches {reach_m:.2f} m. Bring them nearer "
        "to it first.",
        away_m=away_m,
        reach_m=reach_m,
    )
    raise cannot(asked, prop, "prop-out-of-reach", reason)


def _bearing(stage: Stage, name: str, frame: int, point: Array) -> float:
    body = stage.bodies[name]
    return float(bearings(body[frame : frame + 1], point, body.facing[frame : frame + 1])[0])


def _check_in_front(
    asked: Asked, prop: Prop, stage: Stage, name: str, frame: int, point: Array
) -> None:
    bearing = _bearing(stage, name, frame, point)
    if abs(bearing) > WIDEST:
        facing = math.degrees(stage.bodies[name].facing[frame] + bearing)
        reason = Phrase(
            "That would be behind the back of dancer {name}. Have them face about {facing:g}° by "
            "then.",
            name=name,
            facing=(5 * round(facing / 5) + 180) % 360 - 180,
        )
        raise cannot(asked, prop, "handling-behind", reason)


def _pelvises(asked: Asked, stage: Stage, leaves: int, arrives: int) -> tuple[Array, Array]:
    """Return where the one dancer is as the ball leaves, and the other as it arrives."""
    assert asked.to
    start = stage.bodies[asked.dancer].position("pelvis")[leaves]
    return start, stage.bodies[asked.to].position("pelvis")[min(arrives, stage.frames - 1)]


def _check_facing(asked: Asked, prop: Prop, stage: Stage, leaves: int, arrives: int) -> None:
    assert asked.to
    start, end = _pelvises(asked, stage, leaves, arrives)
    _check_in_front(asked, prop, stage, asked.dancer, leaves, end)
    _check_in_front(asked, prop, stage, asked.to, min(arrives, stage.frames - 1), start)


def _too_near(asked: Asked, prop: Prop, apart_m: float, least_m: float) -> Exception:
    if asked.kind == "hand":
        words = Phrase(
            "They are {apart_m:.2f} m apart, which leaves it no room. Set them {least_m:.1f} m "
            "apart.",
            apart_m=apart_m,
            least_m=math.ceil(least_m * 10 + 1) / 10,
        )
    else:
        words = Phrase(
            "They are only {apart_m:.2f} m apart. Set them {least_m:.1f} m apart, or pass it with "
            "`by=hand`.",
            apart_m=apart_m,
            least_m=math.ceil(least_m * 10 + 1) / 10,
        )
    return cannot(asked, prop, "pass-too-near", words)


def _by_hand(asked: Asked, prop: Prop, stage: Stage) -> Deed:
    assert asked.to
    frame, glance = stage.frame_at(asked.at_s), stage.frame_at(GLANCE_S)
    around = slice(max(frame - glance, 0), frame + glance)
    pair = [stage.bodies[name][around] for name in asked.dancers]
    meeting = meeting_points(pair[0], pair[1], prop.radius_m)[frame - around.start]
    pelvises = np.array(_pelvises(asked, stage, frame, frame))
    apart_m = float(length((pelvises[1] - pelvises[0]) * FLAT))
    gaps = length((meeting - pelvises) * FLAT) - prop.radius_m
    over_m = gaps.mean() - np.mean([arm_length(each, SIDES[0]) for each in pair]) - LEAN_M
    if over_m > 0:
        reason = Phrase(
            "They are {apart_m:.2f} m apart, which is too far. Set them {most_m:.1f} m apart, or "
            "pass it with `by=throw` or `by=roll`.",
            apart_m=apart_m,
            most_m=math.floor((apart_m - 2 * over_m) * 10 - 2) / 10,
        )
        raise cannot(asked, prop, "pass-too-far", reason)
    for name in asked.dancers:
        _check_in_front(asked, prop, stage, name, frame, meeting)
    if gaps.min() < BODY_M:
        raise _too_near(asked, prop, apart_m, 2 * (prop.radius_m + BODY_M))
    heavy = heaviness(prop, TYPICAL.mass_kg)
    usual = Span(1.1 + 0.5 * heavy, 0.55)
    if asked.lasts_s and asked.lasts_s < usual.least:
        reason = Phrase("Give it at least {time}.", time=at_least(asked, usual.least))
        raise cannot(asked, prop, "handling-too-quick", reason)
    lead = Span(asked.lasts_s, usual.least) if asked.lasts_s else usual
    return Deed(asked, frame, frame, lead, usual, stage.frame_time)


def _by_throw(asked: Asked, prop: Prop, stage: Stage) -> Deed:
    leaves = stage.frame_at(asked.at_s)
    start, end = _pelvises(asked, stage, leaves, leaves + stage.frame_at(SHORTEST_FLIGHT_S))
    apart_m, held_m = float(length((end - start) * FLAT)), 2 * (prop.radius_m + THROWN_FROM_M)
    if apart_m < held_m + SHORTEST_THROW_M:
        raise _too_near(asked, prop, apart_m, held_m + SHORTEST_THROW_M)
    gravity = gravity_of(stage.bodies[asked.dancer])
    if apart_m - held_m > FASTEST_THROW_M_S**2 / gravity:
        reason = Phrase(
            "They are {apart_m:.1f} m apart, which is too far. Pass it with `by=roll`.",
            apart_m=apart_m,
        )
        raise cannot(asked, prop, "pass-too-far", reason)
    # A throw at 45° takes the least speed.
    easiest_s = max(math.sqrt(2 * (apart_m - held_m) / gravity), SHORTEST_FLIGHT_S)
    flight_s = asked.lasts_s or _clearing_s(asked, prop, stage, easiest_s)
    speed = math.hypot((apart_m - held_m) / flight_s, gravity * flight_s / 2)
    if asked.lasts_s and (speed > FASTEST_THROW_M_S or flight_s < SHORTEST_FLIGHT_S / 2):
        reason = Phrase(
            "Nobody could keep it in the air for {flight_s:.2f} s over that distance. Give it "
            "{time}, or leave `counts` out.",
            flight_s=flight_s,
            time=at_least(asked, _on_a_count(asked, easiest_s)),
        )
        raise cannot(asked, prop, "handling-impossible", reason)
    arrives = stage.frame_at(asked.at_s + flight_s)
    _check_facing(asked, prop, stage, leaves, arrives)
    heavy = heaviness(prop, TYPICAL.mass_kg)
    stroke = Span(1.0 + 0.7 * heavy, 0.6 + 0.5 * heavy)
    return Deed(asked, leaves, arrives, stroke, stroke, stage.frame_time)


def _clearing_s(asked: Asked, prop: Prop, stage: Stage, easiest_s: float) -> float:
    """Return the time of the lowest flight that clears all others, and ends on a half count."""
    assert asked.to
    step_s = asked.count_s / 2 if asked.count_s else SHORTEST_FLIGHT_S / 2
    shortest_s = step_s * math.ceil(round(0.9 * easiest_s / step_s, 3))
    leaves, thrower = stage.frame_at(asked.at_s), stage.bodies[asked.dancer]
    others = [name for name in stage.cast if name not in asked.dancers]
    for flight_s in np.arange(shortest_s, LONGEST_FLIGHT_S + step_s / 100, step_s):
        arrives = min(stage.frame_at(asked.at_s + flight_s), stage.frames - 1)
        if arrives <= leaves:
            break
        start = thrower.position("left-shoulder")[leaves]
        end = stage.bodies[asked.to].position("left-shoulder")[arrives]
        first, last = _pelvises(asked, stage, leaves, arrives)
        out = unit((last - first) * FLAT) * (prop.radius_m + THROWN_FROM_M)
        start, end = first * FLAT + start * UP + out, last * FLAT + end * UP - out
        frames = np.linspace(leaves, arrives, 30)
        centres = flight_between(thrower, leaves, start, arrives, end, np.zeros(3)).centres(frames)
        gaps = [stage.clearance(name, frames, centres, prop.radius_m).min() for name in others]
        if min(gaps, default=np.inf) > OVERHEAD_M:
            return float(flight_s)
        if min(gaps) > 0 and flight_s > 2 * shortest_s:  # a neighbour is near whatever the height
            return float(flight_s)
    return shortest_s


def _by_roll(asked: Asked, prop: Prop, stage: Stage) -> Deed:
    assert asked.to
    leaves, roll_s = stage.frame_at(asked.at_s), asked.lasts_s or 0.0
    for _ in range(2):  # where it arrives depends on when, if the other dancer travels
        arrives = min(stage.frame_at(asked.at_s + roll_s), stage.frames - 1)
        first, last = _pelvises(asked, stage, leaves, arrives)
        start = letting_go_place(stage.bodies[asked.dancer], prop.radius_m, leaves, last)
        end = letting_go_place(stage.bodies[asked.to], prop.radius_m, arrives, first)
        way_m = float(dot(end - start, unit((last - first) * FLAT)))
        roll_s = asked.lasts_s or _on_a_count(asked, max(way_m / ROLL_M_S, SHORTEST_FLIGHT_S))
    arrives = stage.frame_at(asked.at_s + roll_s)
    at_the_end = min(arrives, stage.frames - 1)
    end = letting_go_place(stage.bodies[asked.to], prop.radius_m, at_the_end, start)
    if way_m < SHORTEST_ROLL_M:
        apart_m = float(length((last - first) * FLAT))
        raise _too_near(asked, prop, apart_m, apart_m + SHORTEST_ROLL_M - way_m)
    least_s = max(way_m / FASTEST_ROLL_M_S, SHORTEST_FLIGHT_S / 2)
    if roll_s < least_s:
        reason = Phrase("Give it at least {time}.", time=at_least(asked, least_s))
        raise cannot(asked, prop, "handling-too-quick", reason)
    _check_facing(asked, prop, stage, leaves, arrives)
    stoop = Span(STOOP_S, 0.9)
    return Deed(asked, leaves, arrives, stoop, stoop, stage.frame_time, (start, end))


PASSES = {"hand": _by_hand, "throw": _by_throw, "roll": _by_roll}
