"""Whom a dancer takes hold of and when, and when they let go."""

from collections.abc import Iterator, Sequence

from archive.engine.operations.arrange.hold_times import REACH_S, TAKE_COUNTS
from archive.exports import words
from archive.exports.counts import EARLY_S
from archive.exports.cue_sheet import phrases
from archive.exports.cue_sheet.episodes import CuedDancer, DanceCall, Episode
from archive.exports.directions import Holding
from archive.messages import all_of, plural
from archive.messages.language import _, told
from archive.piece.pulse import Pulse

ON_HANDS = ("hands", "both-hands")


def hold_calls(dancer: CuedDancer, episode: Episode) -> Iterator[DanceCall]:
    """Yield the calls for the holds that end, go on and start during an episode."""
    holds = dancer.performance.holds
    start, stop = episode.from_s - EARLY_S, episode.to_s - EARLY_S
    going_on = [h for h in holds if h.from_s < start and h.to_s > episode.from_s + EARLY_S]
    if names := _partners([each for each in going_on if each.side]):
        said = plural(
            "Keep hold of dancer {names}.",
            "Keep hold of dancers {names}.",
            len(names),
            names=all_of(names),
        )
        yield DanceCall(episode.from_s, told(said))
    for seconds in sorted({at for each in holds for at in (each.from_s, each.to_s)}):
        ending = [each for each in holds if each.to_s == seconds]
        starting = [each for each in holds if each.from_s == seconds]
        calls = [DanceCall(seconds, text) for text in _taking(ending, starting)]
        if seconds < dancer.bundle.duration - EARLY_S:  # a piece that ends in a hold ends joined
            calls[:0] = _letting_go(ending, starting, dancer.bundle.pulse)
        yield from (call for call in calls if start <= call.seconds < stop)


def hold_remarks(cast: Sequence[CuedDancer], from_s: float, to_s: float) -> Iterator[str]:
    """Say in a line for each kind of hold who has it during a span, and from when."""
    joined: dict[str, list[str]] = {}
    for dancer in cast:
        for hold in dancer.performance.holds:
            if hold.from_s < to_s - EARLY_S and hold.to_s > from_s + EARLY_S:
                said = phrases.listed(
                    words.holds()[hold.by], _("held high") if hold.is_high else ""
                )
                if hold.from_s > from_s + EARLY_S:
                    moment = phrases.moment(hold.from_s, dancer.bundle.pulse)
                    said = _("{length} from {moment}", length=said, moment=moment)
                joined.setdefault(said, []).append(dancer.performance.name)
    for said, names in joined.items():
        own = [*dict.fromkeys(names)]
        who = _("Everyone") if len(own) == len(cast) else told(all_of(own))
        yield _("{who}: {hold}.", who=who, hold=said)


def _partners(holds: Sequence[Holding]) -> list[str]:
    return [*dict.fromkeys(each.partner for each in holds)]


def _arms(hold: Holding) -> tuple[object, ...]:
    return hold.by, hold.side, hold.partner, hold.partner_side


def _letting_go(
    ending: Sequence[Holding], starting: Sequence[Holding], pulse: Pulse | None
) -> Iterator[DanceCall]:
    """Yield a call on the count on which the arms part, so that they are free as the holds end."""
    kept = {*map(_arms, starting)}
    parting = [each for each in ending if each.side and _arms(each) not in kept]
    if not parting:
        return
    from_s, to_s = max(each.from_s for each in parting), parting[0].to_s
    seconds = to_s - min(REACH_S, (to_s - from_s) / 3)
    if pulse:
        counts = max(pulse.counts_at(seconds), pulse.counts_at(to_s) - TAKE_COUNTS)
        seconds = pulse.seconds_at(round(counts))
    names = _partners(parting)
    said = plural(
        "Let go of dancer {names}.", "Let go of dancers {names}.", len(names), names=all_of(names)
    )
    yield DanceCall(seconds, told(said))


def _taking(ending: Sequence[Holding], starting: Sequence[Holding]) -> Iterator[str]:
    kept = {*map(_arms, ending)} & {*map(_arms, starting)}
    for is_high in sorted({each.is_high for each in starting if _arms(each) in kept and each.side}):
        yield (
            _("Keep hold, and raise your hands.")
            if is_high
            else _("Keep hold, and lower your hands.")
        )
    new = [each for each in starting if _arms(each) not in kept]
    for partner in _partners(new):
        own = [each for each in new if each.partner == partner]
        said = _with_both(own[0]) if len(own) > 1 else _with_one(own[0])
        height = _("held high") if own[0].is_high and own[0].by in ON_HANDS else ""
        yield _("{call}.", call=phrases.listed(said, height))


def _hand(side: str | None) -> str:
    return _("left hand") if side == "left" else _("right hand")


def _arm(side: str | None) -> str:
    return _("left arm") if side == "left" else _("right arm")


def _with_one(hold: Holding) -> str:
    name, own, theirs = hold.partner, hold.side, hold.partner_side
    if hold.by in ON_HANDS:
        return _(
            "Take dancer {name}'s {theirs} in your {own}",
            name=name,
            theirs=_hand(theirs),
            own=_hand(own),
        )
    if hold.by == "elbows":
        return _(
            "Link your {own} with dancer {name}'s {theirs}",
            name=name,
            theirs=_arm(theirs),
            own=_arm(own),
        )
    if not own:
        return _with_both(hold)
    if hold.by == "shoulders":
        return _("Lay your {own} on dancer {name}'s shoulder", name=name, own=_hand(own))
    return _("Put your {own} round dancer {name}'s waist", name=name, own=_arm(own))


def _with_both(hold: Holding) -> str:
    name = hold.partner
    if hold.by in ON_HANDS:
        return _("Take both of dancer {name}'s hands", name=name)
    if not hold.side and hold.by == "shoulders":
        return _("Dancer {name}, behind you, takes your shoulders", name=name)
    if not hold.side:
        return _("Dancer {name}, behind you, takes your waist", name=name)
    if hold.by == "shoulders":
        return _("Lay both hands on dancer {name}'s shoulders", name=name)
    return _("Put both hands on dancer {name}'s waist", name=name)
