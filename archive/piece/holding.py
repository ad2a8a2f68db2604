"""Turns a piece's holds into the arms that `arrange` is asked to join."""

from collections.abc import Iterator, Sequence

from archive.engine.operations.arrange.records import JoinedArms, Moment
from archive.messages import Message, Phrase
from archive.piece.blocking import Blocking
from archive.piece.sequence import Sequence as Plan


def holds_of(plan: Plan, blockings: Sequence[Blocking]) -> tuple[JoinedArms, ...]:
    """Return the joined arms of a whole piece. Those that stay joined have one record."""
    found: list[JoinedArms] = []
    unbroken: dict[object, int] = {}
    for index, blocking in enumerate(blockings):
        before, unbroken = unbroken, {}
        for join in blocking.joining.joins:
            hold, link = join.hold, join.link
            key, end = (hold.by, hold.height, link), Moment(section=index, after=join.end)
            place = None if join.start else before.get(key)
            if place is None:
                place = len(found)
                arms = JoinedArms(
                    by=hold.by,
                    height=hold.height,
                    dancers=(plan.cast[link.rows[0]], plan.cast[link.rows[1]]),
                    sides=link.sides,
                    one_way=link.stance == "behind",
                    start=Moment(section=index, after=join.start),
                    end=end,
                )
                found.append(arms)
            found[place] = found[place].model_copy(update={"end": end})
            if join.end is None:
                unbroken[key] = place
    return tuple(found)


def facing_wrongly(plan: Plan, blockings: Sequence[Blocking]) -> Iterator[Message]:
    """Yield a refusal for each hold whose dancers never face as it needs."""
    for number, blocking in enumerate(blockings, 1):
        first_of_each = dict(reversed(blocking.joining.unfit))
        for link in first_of_each.values():
            first, second = (plan.cast[row] for row in link.rows)
            words = Phrase(
                "Dancers {first} and {second} do not stand side by side, as their hold needs. "
                "Change their facing, or the hold.",
                first=first,
                second=second,
            )
            if link.stance == "facing":
                words = Phrase(
                    "Dancers {first} and {second} do not face each other, as their hold needs. "
                    "Give them `facing=partner`.",
                    first=first,
                    second=second,
                )
            message = Message("hold-facing", words).about([first, second])
            yield message.within(Phrase("Section {section}", section=number))


def spacing_advised(refusal: Message) -> float | None:
    """Return the spacing that would do, if this refuses a hold for how far apart two stand."""
    is_of_spacing = refusal.code in ("hold-out-of-reach", "hold-too-tight")
    spacing = refusal.values.get("usual_m") if is_of_spacing else None
    return spacing if isinstance(spacing, float) else None
