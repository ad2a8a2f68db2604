"""A program written against a release keeps working: additions pass, and losses fail."""

import lzma

import pytest

from tests.releases import surface
from tests.releases.specimen import KEPT

pytestmark = pytest.mark.slow

GIVEN_UP = (
    "call bags.pack has large_files=False",
    ".report.not_mended",
    *(
        f".parameters.{key}"
        for key in ("paces", "turn", "asked.counts", "asked.delay", "asked.path")
    ),
    *(
        f".{state}.dancers[].{key}"
        for state in ("old", "new")
        for key in ("steps", "options.delay", "options.path")
    ),
    "in-sections: .sequence.sections[].counts is number",
    "in_sections: .sections[].counts is number",
)
"""What was broken on purpose. CHANGELOG.md gives the step for each."""


def test_all_that_a_release_offered_is_still_there():
    today, releases = surface.describe(), sorted(KEPT.glob("*.public.txt.xz"))
    assert releases
    for path in releases:
        promised = lzma.decompress(path.read_bytes()).decode().splitlines()
        lost = {fact for fact in set(promised) - today if not any(g in fact for g in GIVEN_UP)}
        assert lost == set(), path.name
