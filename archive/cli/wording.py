"""How the command line puts phrases into words. It spells a setting as its option."""

from archive.messages import Wording
from archive.messages.language import translated_template


def _as_an_option(name: str, given: str | None) -> str:
    return f"--{name}" if given is None else f"--{name} {given}"


for_people = Wording(translated_template, _as_an_option)
for_programs = Wording(setting=_as_an_option)
"""JSON is in English, whatever the user's language."""
