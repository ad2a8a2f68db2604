"""When each hold is taken and let go."""

from collections.abc import Sequence
from dataclasses import replace

from archive.engine.operations.arrange.records import JoinedArms, Moment, TimedArms
from archive.engine.staging.holds.links import Arm, Link

REACH_S = 1.1  # an arm takes this long to get into a hold, or out of one
TAKE_COUNTS = 1.9  # at a quick tempo it sets out early, to have hold within two counts
CLOSE_S = 0.9  # arms set out earlier where dancers stand too close for their own gestures
ROUND_S = 1.7  # and this long where it has to get round the other's arm
CHANGE_S = 0.85  # from one hold into the next, on either side of the change
BRIEF_S = 1.5  # an arm does not go back to the dance for so short a time
AT_ONCE_S = 0.01


def timed(arms: JoinedArms, starts: Sequence[float], tempos: Sequence[float | None]) -> TimedArms:
    """Give joined arms their seconds. `starts` ends with the end of the last section."""

    def count_s(moment: Moment) -> float:
        tempo = tempos[moment.section]
        return 60 / tempo if tempo else REACH_S

    def seconds(moment: Moment) -> float:
        end = starts[moment.section + 1]
        if moment.after is None:
            return round(end, 3)
        return round(min(starts[moment.section] + moment.after * count_s(moment), end), 3)

    most_s = REACH_S if _kind(arms) == "hands" else CLOSE_S
    take_s, release_s = (min(TAKE_COUNTS * count_s(at), most_s) for at in (arms.start, arms.end))
    return TimedArms(
        **dict(arms),
        from_s=seconds(arms.start),
        to_s=seconds(arms.end),
        take_s=round(take_s, 3),
        release_s=round(release_s, 3),
    )


def unbroken(holds: Sequence[TimedArms]) -> list[list[TimedArms]]:
    """Group the records whose arms stay joined from one to the next, in order of time."""

    def grip_of(arms: TimedArms) -> object:
        ends = [*zip(arms.dancers, arms.sides, strict=True)]
        return _kind(arms), arms.one_way, ends if arms.one_way else sorted(ends)

    runs: list[list[TimedArms]] = []
    for arms in sorted(holds, key=lambda arms: arms.from_s):
        if arms.to_s < arms.from_s + AT_ONCE_S:
            continue
        for run in runs:
            if grip_of(run[-1]) == grip_of(arms) and abs(run[-1].to_s - arms.from_s) < AT_ONCE_S:
                run.append(arms)
                break
        else:
            runs.append([arms])
    return runs


def _kind(arms: JoinedArms) -> str:
    return "hands" if arms.by == "both-hands" else arms.by


def links_of(runs: Sequence[Sequence[TimedArms]], names: Sequence[str], end_s: float) -> list[Link]:
    """Return a link for each unbroken run of records. A piece that ends in a hold ends joined."""
    links = [_alone(run, names, end_s) for run in runs]
    for earlier, before in enumerate(runs):
        for later, after in enumerate(runs[earlier + 1 :], earlier + 1):
            shares_an_arm = set(links[earlier].holding) & set(links[later].holding)
            if shares_an_arm and after[0].from_s - before[-1].to_s < BRIEF_S:
                opens_s = before[-1].to_s - min(CHANGE_S, before[-1].release_s, _third(before))
                closed_s = after[0].from_s + min(CHANGE_S, after[0].take_s, _third(after))
                opens_s = min(opens_s, closed_s - REACH_S)
                opens_s = max(opens_s, links[earlier].closed_s)
                links[earlier] = replace(links[earlier], opens_s=opens_s, to_s=closed_s)
                links[later] = replace(links[later], from_s=opens_s, closed_s=closed_s)
    return links


def _third(run: Sequence[TimedArms]) -> float:
    return (run[-1].to_s - run[0].from_s) / 3


def _alone(run: Sequence[TimedArms], names: Sequence[str], end_s: float) -> Link:
    first, last = run[0], run[-1]
    closed_s = first.from_s + min(first.take_s, _third(run))
    opens_s = last.to_s - min(last.release_s, _third(run))
    if first.from_s < AT_ONCE_S and _kind(first) != "hands":
        closed_s = 0  # they stand too close for the dance's own arms
    if last.to_s > end_s - AT_ONCE_S:
        opens_s = end_s + REACH_S
    reach_s = REACH_S if _kind(first) == "hands" else ROUND_S
    own, other = (Arm(names.index(n), s) for n, s in zip(first.dancers, first.sides, strict=True))
    high = tuple(
        (
            -float("inf") if arms is first else arms.from_s,
            float("inf") if arms is last else arms.to_s,
        )
        for arms in run
        if arms.height == "high"
    )
    return Link(
        by="hands" if first.by == "both-hands" else first.by,
        arms=(own, other),
        one_way=first.one_way,
        from_s=closed_s - reach_s,
        closed_s=closed_s,
        opens_s=opens_s,
        to_s=opens_s + reach_s,
        high=high,
    )
