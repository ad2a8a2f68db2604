"""What makes a piece's props, passes and technique consistent, whoever has a prop at the time."""

from collections.abc import Sequence

from archive.messages import Phrase, listed
from archive.piece.props import Pass, PieceProp
from archive.piece.sections import Part, Section


def check_props(props: Sequence[PieceProp], cast: Sequence[str]) -> None:
    if len({prop.name for prop in props}) < len(props):
        raise ValueError(Phrase("Each prop needs a name of its own"))
    for prop in props:
        if prop.with_ is not None and prop.with_ not in cast:
            raise ValueError(
                Phrase(
                    "The prop '{prop}' starts with '{name}', who is not in the cast: {cast}",
                    prop=prop.name,
                    name=prop.with_,
                    cast=listed(cast),
                )
            )


def with_props_checked(
    section: Section, props: Sequence[PieceProp], cast: Sequence[str]
) -> Section:
    """Check a section, and return it with its passes in order, each naming its prop."""
    for part in section.parts:
        _check_part(part, section, props)
    if not section.passes:
        return section
    passes = [_checked(each, section, props, cast) for each in section.passes]
    return section.model_copy(update={"passes": tuple(sorted(passes, key=lambda each: each.on))})


def _checked(own: Pass, section: Section, props: Sequence[PieceProp], cast: Sequence[str]) -> Pass:
    names = [prop.name for prop in props]
    if not names:
        raise ValueError(
            Phrase(
                "it has a pass, but the piece has no props of its own. Add one first. To pass the "
                "one that a part has, give it that name"
            )
        )
    if own.prop is None and len(names) > 1:
        raise ValueError(Phrase("a pass needs its `prop`. Use: {known}", known=listed(names)))
    if own.prop is not None and own.prop not in names:
        raise ValueError(
            Phrase(
                "there is no prop '{prop}' to pass. Use: {known}",
                prop=own.prop,
                known=listed(names),
            )
        )
    if own.to not in cast:
        raise ValueError(
            Phrase(
                "there is no dancer '{name}' to pass to. Use: {known}",
                name=own.to,
                known=listed(cast),
            )
        )
    _check_within(section, Phrase("a pass"), own.on, None if own.by == "hand" else own.counts)
    return own.model_copy(update={"prop": own.prop or names[0]})


def _check_part(part: Part, section: Section, props: Sequence[PieceProp]) -> None:
    for each in part.technique:
        _check_within(section, Phrase("a technique"), each.on, each.counts)
    if part.pick_up_on or part.pick_up_counts:
        _check_within(section, Phrase("picking up"), part.pick_up_on or 1, part.pick_up_counts)
    if part.put_down_on or part.put_down_counts:
        _check_within(section, Phrase("putting down"), part.put_down_on or 1, part.put_down_counts)
    for prop in props:
        for step in (step for step in part.as_steps if step.prop == prop.name):
            stated = step.model_dump(exclude_defaults=True)
            own = stated.get("prop_mass", prop.mass), stated.get("prop_size", prop.size)
            if own != (prop.mass, prop.size):
                raise ValueError(
                    Phrase(
                        "'{prop}' is one of the piece's props, so a part cannot give it another "
                        "mass or size",
                        prop=prop.name,
                    )
                )


def _check_within(section: Section, what: Phrase, on: float, counts: float | None) -> None:
    if not section.counts:
        raise ValueError(Phrase("{what} is on a count, so the section needs counts", what=what))
    if on - 1 >= section.counts or on - 1 + (counts or 0) > section.counts:
        raise ValueError(
            Phrase(
                "{what} on count {on:g} goes past the section's {counts:g} counts",
                what=what,
                on=on,
                counts=section.counts,
            )
        )
