"""Tells a file's subjects, and the marker set of each, by their labels."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from archive.engine.fitting.body import BodySite
from archive.engine.fitting.markers.sets import SETS

FEWEST = 7  # a pelvis of three, two knees and two ankles. With fewer it is a prop, or chance.
OWN_MAP = "mapped"


class LabelledMarker(NamedTuple):
    column: int
    label: str
    """Without its subject's prefix."""
    site: BodySite


class Subject(NamedTuple):
    name: str
    marker_set: str
    markers: list[LabelledMarker]


def key_of(label: str) -> str:
    """Return a label without its case and punctuation, so that LAnkle matches l_ankle."""
    return re.sub(r"[\W_]", "", label).casefold()


_KEYED = {name: {key_of(label): site for label, site in own.items()} for name, own in SETS.items()}


def known_site(label: str) -> BodySite | None:
    return next((own[key_of(label)] for own in _KEYED.values() if key_of(label) in own), None)


def readings(label: str) -> list[tuple[str, str]]:
    """List each way to part a label into a subject and the rest, as in Anna:LKNE or Anna_LKNE."""
    cuts = [(label[: mark.start()], label[mark.end() :]) for mark in re.finditer("[:_ ]", label)]
    return [("", label), *cuts]


def subjects_in(labels: Sequence[str], mapped: Mapping[str, BodySite | None]) -> list[Subject]:
    """Return the subjects that the labels show, in the file's order.

    `mapped` adds to each marker set, and overrules it. A blank label is unused.
    """
    own = {key_of(label): site for label, site in mapped.items()}
    best: dict[str, Subject] = {}
    for name, known in {OWN_MAP: {}, **_KEYED}.items():
        for subject, markers in _grouped(labels, {**known, **own}).items():
            needed = len(best[subject].markers) + 1 if subject in best else FEWEST
            if len(markers) >= needed:
                best[subject] = Subject(subject, name, markers)
    return sorted(best.values(), key=lambda subject: subject.markers[0].column)


def _grouped(
    labels: Sequence[str], sites: Mapping[str, BodySite | None]
) -> dict[str, list[LabelledMarker]]:
    """Group the known markers by subject.

    Where labels come twice with no prefix to tell them apart, the second are another subject.
    """
    groups: dict[str, list[LabelledMarker]] = {}
    times = Counter[tuple[str, str]]()
    for column, label in enumerate(labels):
        known = (pair for pair in readings(label) if key_of(pair[1]) in sites)
        prefix, rest = next(known, ("", ""))
        if rest and (site := sites[key_of(rest)]):
            times[prefix, key_of(rest)] += 1
            name = prefix or "unnamed"
            count = times[prefix, key_of(rest)]
            name = f"{name} ({count})" if count > 1 else name
            groups.setdefault(name, []).append(LabelledMarker(column, rest, site))
    return groups
