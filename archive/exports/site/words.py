"""The site's own words. Each page holds them in both languages."""

from archive.exports.bundle import SYNTHETIC
from archive.messages.language import chinese

LABELS = {
    "place": "Recorded at",
    "region": "Region",
    "community": "Community",
    "heritage_level": "Heritage listing",
    "heritage_code": "Heritage code",
    "heritage_year": "Listed in",
    "sources": "Sources",
    "group": "Group of movements",
    "troupe": "Troupe",
    "captured_on": "Recorded",
    "capture_system": "Recorded with",
    "tags": "Tags",
    "dancers": "Number of dancers",
    "tempo": "Counts a minute",
    "captured": "Captured",
    "edited": "Edited",
    "estimated": "Estimated from video, not captured",
    "synthetic": SYNTHETIC,
}
"""Of facts and origins. Any other word stands for itself."""


def in_both(key: str) -> tuple[str, str]:
    english = LABELS.get(key, key)
    return english, chinese().gettext(english) if english else ""
