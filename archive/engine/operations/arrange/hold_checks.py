"""Finds the holds that cannot be danced, and says why."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.props import holders
from archive.engine.kinematics.signals import interpolate, spans
from archive.engine.kinematics.vectors import FLAT, Array, Mask, length, lerp
from archive.engine.operations.arrange.records import DancerCues, JoinedArms, Placement, TimedArms
from archive.engine.staging.holds.joining import Tear
from archive.engine.staging.holds.links import Link, bearing_of, stance_of
from archive.engine.staging.holds.spacing import Spacing, build_of, spacing_for
from archive.engine.staging.pacing import Pace
from archive.errors import ArchiveError
from archive.messages import Message, Phrase, all_of

ON_MARKS_M, ON_THE_WAY_M = 0.01, 0.15  # by so much a spacing may miss
SETTING_OUT_S = 1.5  # steps with no route count as on their mark for this long


class Refused(NamedTuple):
    """One pair of arms that cannot be joined in one section."""

    arms: TimedArms
    section: int
    at_s: float
    code: str
    apart_m: float = 0
    spacing: Spacing | None = None
    """What the two bodies allow."""
    prop: str = ""

    @classmethod
    def at(
        cls, records: Sequence[TimedArms], starts: Sequence[float], at_s: float, code: str
    ) -> Self:
        """Refuse whichever of an unbroken run of records holds at a time."""
        at_s = min(max(at_s, records[0].from_s), records[-1].to_s - 0.005)
        arms = next(each for each in records if at_s < each.to_s)
        section = bisect_right(starts, at_s + 0.002) - 1
        return cls(arms, min(max(section, arms.start.section), arms.end.section), at_s, code)


class HoldsRefusedError(ArchiveError):
    """It says the first of its `messages`. A preview can go on without what is `refused`."""

    refused: Sequence[Refused] = ()
    messages: Sequence[Message] = ()

    @classmethod
    def of(cls, refused: Sequence[Refused], cast: Sequence[str]) -> Self:
        alike: dict[tuple[int, str, str], list[Refused]] = {}
        for each in sorted(refused, key=lambda each: each.section):
            alike.setdefault((each.section, each.code, each.arms.by), []).append(each)
        messages = [_message(group, cast) for group in alike.values()]
        error = cls(messages[0])
        error.refused, error.messages = refused, messages
        return error

    def others(self, holds: Sequence[JoinedArms]) -> tuple[JoinedArms, ...]:
        """Return these holds without the sections in which they are refused."""
        sections = {each.arms.asked: each.section for each in reversed(self.refused)}
        return tuple(
            part
            for arms in holds
            for part in (arms.without_section(sections[arms]) if arms in sections else [arms])
        )


def _message(group: Sequence[Refused], cast: Sequence[str]) -> Message:
    """Return one refusal for all who share its cause, with the figures of the worst of them."""
    names = [name for name in cast if any(name in each.arms.dancers for each in group)]
    worst = (min if group[0].code == "hold-too-tight" else max)(group, key=lambda r: r.apart_m)
    who, at_s = all_of(names), round(worst.at_s, 1)
    if worst.code == "hold-hand-busy":
        message = Message(
            "hold-hand-busy",
            "Dancers {names} cannot hold on to each other with a hand that carries the {prop}. "
            "Put it down first, or carry it with `prop-on` elsewhere.",
            names=who,
            prop=worst.prop,
        )
    elif worst.code == "hold-turned-away":
        message = Message(
            "hold-turned-away",
            "Dancers {names} turn too far from each other to keep their hold, at {at_s:g}s. Choose "
            "a step that turns less, or travel with `travel=sideways`.",
            names=who,
            at_s=at_s,
        )
    else:
        message = _about_spacing(worst, who, at_s)
    place = Phrase("Section {section}", section=worst.section + 1)
    return message.within(place).during(worst.at_s).about(names)


def _about_spacing(worst: Refused, who: Phrase, at_s: float) -> Message:
    assert worst.spacing
    least, usual, greatest = worst.spacing
    if worst.code == "hold-too-tight":
        return Message(
            "hold-too-tight",
            "Dancers {names} are {apart_m:.2f} m apart at {at_s:g}s, which is too tight for their "
            "hold. It needs {least_m:.2f} m, and a spacing of {usual_m:.2f} m would do.",
            names=who,
            apart_m=worst.apart_m,
            at_s=at_s,
            least_m=least,
            usual_m=usual,
        )
    if worst.apart_m < greatest:
        return Message(
            "hold-out-of-reach",
            "The steps of dancers {names} take them out of each other's reach at {at_s:g}s. Choose "
            "steps that bend or sink alike, or another hold.",
            names=who,
            at_s=at_s,
        )
    return Message(
        "hold-out-of-reach",
        "Dancers {names} are {apart_m:.2f} m apart at {at_s:g}s, which is out of reach for their "
        "hold. It spans {greatest_m:.2f} m, and a spacing of {usual_m:.2f} m would do.",
        names=who,
        apart_m=worst.apart_m,
        at_s=at_s,
        greatest_m=greatest,
        usual_m=usual,
    )


class Steps(NamedTuple):
    """What decides a dancer's marks."""

    asked: DancerCues
    timings: tuple[Pace, ...]
    placements: tuple[Placement | None, ...]


class Marks(NamedTuple):
    """Where the plan has a dancer in each frame."""

    places: Array
    """(frames, 2), and NaN where only the steps decide."""
    on_the_way: Mask


def marks_of(own: Steps, frame_time: float, times: Array) -> Marks:
    """Return a dancer's marks at these times. `frame_time` is that of their own motion."""
    frames, first = times / frame_time, 0
    places, on_the_way = np.full((len(times), 2), np.nan), np.zeros(len(times), bool)
    placements = {run.start: at for run, at in zip(own.asked.runs, own.placements, strict=True)}
    for index, (step, pace) in enumerate(zip(own.asked.steps, own.timings, strict=True)):
        later = frames > first - 0.25
        places[later], on_the_way[later] = np.nan, False
        if step.route and not step.shared:
            phases = (frames[later] - first - pace.wait) / max(pace.dance, 1)
            places[later] = interpolate(np.array(step.route), phases * (len(step.route) - 1))[:, :2]
            on_the_way[later] = (len(step.route) > 1) & (phases > 0) & (phases < 1)
        elif placement := placements.get(index):
            until = first + pace.wait + SETTING_OUT_S / frame_time
            places[later & (frames < until)] = placement.position
        first += pace.wait + pace.dance + pace.hold
    return Marks(places, on_the_way)


class Checked(NamedTuple):
    """A link with what is needed to judge it."""

    link: Link
    records: Sequence[TimedArms]
    motions: Sequence[Motion]
    starts: Sequence[float]
    """Of the sections."""

    def spacings(self) -> Array:
        """Return the least, the usual and the greatest spacing in each frame, (frames, 3)."""
        link = self.link
        first, second = (self.motions[arm.dancer] for arm in link.arms)
        builds = build_of(first.skeleton), build_of(second.skeleton)
        if link.by != "hands":
            frames = link.frames(first)
            stance = stance_of(link, first[frames], second[frames])
            return np.tile(spacing_for(link.by, stance, *builds), (len(first), 1))
        if all(arms.by == "both-hands" for arms in self.records):
            return np.tile(spacing_for("both-hands", "facing", *builds), (len(first), 1))
        # Hand in hand, dancers may turn from side by side to one behind the other.
        bearings = bearing_of(first, second, link.arms[0]), bearing_of(second, first, link.arms[1])
        beside, behind = (np.array(spacing_for("hands", s, *builds)) for s in ("beside", "behind"))
        return lerp(behind, beside, np.maximum(np.sin(bearings).mean(0), 0))

    def refused(self, code: str, at_s: float, apart_m: float = 0, prop: str = "") -> Refused:
        found = Refused.at(self.records, self.starts, at_s, code)
        frame = min(self.motions[0].frames_in(found.at_s), len(self.motions[0]) - 1)
        spacing = Spacing(*self.spacings()[frame].round(2).tolist())
        return found._replace(apart_m=apart_m, spacing=spacing, prop=prop)

    def torn(self, tear: Tear) -> Refused:
        first, second = (self.motions[arm.dancer].position("pelvis") for arm in self.link.arms)
        apart_m = float(length((second - first)[self.motions[0].frames_in(tear.at_s)] * FLAT))
        codes = {"far": "hold-out-of-reach", "near": "hold-too-tight", "turned": "hold-turned-away"}
        return self.refused(codes[tear.cause], tear.at_s, apart_m)

    def asked_m(self, marks: Sequence[Marks]) -> Array:
        """Return the spacing in each frame. Where only the steps decide, it is the last one."""
        first, second = self.link.dancers
        apart = length(marks[second].places - marks[first].places)
        if not np.isfinite(apart).any():
            return self.spacings()[:, 1]
        known = np.where(np.isfinite(apart), np.arange(len(apart)), np.isfinite(apart).argmax())
        return np.asarray(apart[np.maximum.accumulate(known)])

    def by_the_plan(self, marks: Sequence[Marks]) -> Iterator[Refused]:
        """Yield what is wrong before any arm is moved: a prop in the hand, or the marks."""
        link, times = self.link, self.motions[0].times
        is_closed = (times >= link.closed_s) & (times <= link.opens_s)
        for dancer, side in link.holding:
            for prop in self.motions[dancer].props:
                carried = holders(self.motions[dancer], prop).get(f"{side}-hand")
                if carried and (busy := (carried[0] > 0.4) & is_closed).any():
                    yield self.refused("hold-hand-busy", times[busy.argmax()], prop=prop.name)
        first, second = (marks[arm.dancer] for arm in link.arms)
        apart, on_the_way = (
            length(second.places - first.places),
            first.on_the_way | second.on_the_way,
        )
        is_asked = (times > self.records[0].from_s + 0.05) & (times < self.records[-1].to_s - 0.05)
        counts = np.where(on_the_way, is_closed, is_asked)
        least, _, greatest = self.spacings().T
        for code, excess in (
            ("hold-out-of-reach", apart - greatest),
            ("hold-too-tight", least - apart),
        ):
            # Marks that follow wandering steps start from wherever those led, which is made up for.
            for known in spans(np.isfinite(apart)):
                if times[known.start] > link.closed_s:
                    excess[known] -= max(excess[known.start], 0)
            over = np.nan_to_num(excess - np.where(on_the_way, ON_THE_WAY_M, ON_MARKS_M)) * counts
            if (over > 0).any():
                frame = int(over.round(2).argmax() if over.max() > 0.01 else (over > 0).argmax())
                yield self.refused(code, float(times[frame]), float(apart[frame]))
