"""The site's own words. Their Chinese is in the table that the player's page uses."""

from archive.exports.bundle import SYNTHETIC
from archive.exports.page.words import chinese

LABELS = {
    "place": "Recorded at",
    "region": "Region",
    "community": "Community",
    "heritage_level": "Heritage listing",
    "heritage_code": "Heritage code",
    "heritage_year": "Listed in",
    "sources": "Sources",
    "group": "Group",
    "troupe": "Troupe",
    "captured_on": "Recorded",
    "capture_system": "Recorded with",
    "tags": "Tags",
    "dancers": "Dancers",
    "tempo": "Counts a minute",
    "captured": "Captured",
    "edited": "Edited",
    "estimated": "Estimated from video, not captured",
    "synthetic": SYNTHETIC,
}
"""Of facts and origins. Any other word stands for itself."""


def in_both(key: str) -> tuple[str, str]:
    english = LABELS.get(key, key)
    return english, chinese().get(english, english)
