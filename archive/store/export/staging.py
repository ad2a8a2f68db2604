"""What a sequence's plan tells those who rehearse it."""

from itertools import pairwise

from archive.render.bundle import Cue
from archive.store.catalog.sequence import Sequence as Plan


def sections_of(plan: Plan) -> tuple[Cue, ...]:
    if not plan.tempo:
        return ()
    spans = pairwise(passed * 60 / plan.tempo for passed in plan.starts)
    return tuple(
        Cue(*span, section.name or str(number))
        for number, (section, span) in enumerate(zip(plan.sections, spans, strict=True), 1)
    )
