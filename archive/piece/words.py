"""Names some of a piece's dancers as briefly as it can."""

from collections.abc import Iterable

from archive.formatting import plain
from archive.messages.language import _
from archive.piece.sequence import Sequence


def who_words(plan: Sequence, who: Iterable[str]) -> str:
    """Name some dancers: as everyone, by their group, or one by one."""
    names = plan.members(who)
    if len(names) == len(plan.cast):
        return _("everyone")
    same = (group for group, members in plan.groups.items() if set(members) == set(names))
    return plain(next(same, ", ".join(names)))
