"""Keeps a piece's props and passes as its dancers are renamed or leave."""

from collections.abc import Collection, Mapping, Sequence

from archive.piece.dancer import Dancer
from archive.piece.props import Pass, PieceProp
from archive.piece.sections import Section


def recast_props(
    props: Sequence[PieceProp],
    sections: Sequence[Section],
    old: Sequence[Dancer],
    cast: Collection[str],
    renamed: Mapping[str, str],
) -> tuple[list[PieceProp], list[Section]]:
    """Return the props and sections for a new cast.

    A prop skips a dancer who leaves. If that one had it first, the next to get it starts with it,
    or else it lies on their starting place.
    """
    starts = {prop.name: renamed.get(prop.with_ or "", prop.with_) for prop in props}
    holders, is_skipping = dict(starts), dict.fromkeys(starts, False)
    recast = []
    for section in sections:
        passes: list[Pass] = []
        for each in section.passes:
            name, to = each.prop or "", renamed.get(each.to, each.to)
            if to not in cast:
                is_skipping[name] = True
                continue
            if starts[name] is not None and starts[name] not in cast:
                starts[name] = to
            elif not (is_skipping[name] and to == holders[name]):
                passes.append(each.model_copy(update={"to": to}))
            holders[name], is_skipping[name] = to, False
        recast.append(section.model_copy(update={"passes": tuple(passes)}))
    places = {dancer.name: dancer.position for dancer in old}
    moved = []
    for prop in props:
        if (first := starts[prop.name]) is None:
            moved.append(prop)
        elif first in cast:
            moved.append(prop.changed(with_=first))
        else:
            moved.append(prop.changed(position=places[first]))
    return moved, recast
