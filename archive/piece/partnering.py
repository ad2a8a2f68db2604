"""Who dances an ensemble with whom, where a part is one."""

from archive.engine.staging import neighbours
from archive.errors import ArchiveError
from archive.messages import Term
from archive.piece.sections import Part, Section
from archive.piece.standing import Standing

OF_A_SOLO = ("arms", "prop", "step_counts", "first_foot", "technique")
"""The keys that would change each dancer by themselves, and so part them."""


def groups_in(standing: Standing, section: Section, part: Part) -> list[tuple[str, ...]]:
    """Divide a part's dancers into those who dance its ensemble together, in their order.

    Couples are those who were partners last, or else those who stand nearest to each other. Larger
    groups go by the order of the names. Any who are left over come last, in a smaller group.
    """
    names, size = standing.plan.dancers_of(section, part), part.ensemble
    if size != 2:
        return [names[first : first + size] for first in range(0, len(names), size)]
    if all(standing.partners.get(name) in names for name in names):
        partners = [names.index(standing.partners[name]) for name in names]
    else:
        partners = neighbours.partners(standing.places(names))
    couples = [(names[a], names[b]) for a, b in enumerate(partners) if a < b]
    return couples + [(names[a],) for a, b in enumerate(partners) if a == b]


def check_part(section: Section, part: Part, group: tuple[str, ...]) -> None:
    """Refuse what cannot be danced as an ensemble."""
    if not section.counts:
        raise ArchiveError(
            "ensemble-needs-counts",
            "{ref} is an ensemble, which needs a section with counts.",
            ref=part.ref,
        )
    if key := next((key for key in OF_A_SOLO if getattr(part, key)), None):
        raise ArchiveError(
            "key-with-ensemble",
            "{ref} is an ensemble, so '{key}' does not apply. Clear that.",
            ref=part.ref,
            key=Term(key),
        )
    if len(group) < part.ensemble:
        raise ArchiveError(
            "no-partner",
            "{ref} is for {dancers} dancers at a time, and too few are left for this one. Give "
            "them another part.",
            ref=part.ref,
            dancers=part.ensemble,
        )


def role_of(part: Part, place: int) -> str:
    """Return the version of one dancer of a part's ensemble, by their place from 0."""
    return f"{part.ref}/{place + 1}"
