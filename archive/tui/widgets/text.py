"""Users' text made safe to show, and facts as a table."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.table import Table
from rich.text import Text
from textual.widgets import DataTable

from archive.formatting import plain
from archive.messages import plural
from archive.messages.language import _, told
from archive.store.graph.versions import Version

ORIGIN_STYLES = {
    "captured": "#6fdc8c",
    "edited": "#f2c94c",
    "estimated": "#ff9f5a",
    "synthetic": "#f48fd8",
}
HOLDING_STYLES = {"captured": "#6fdc8c", "filmed": "#7cc4ff", "described": "", "missing": "dim"}
WARNING = "#ffb454"


def text(value: object, style: str = "") -> Text:
    """Translate a phrase, and keep other text. It is never markup, and never an escape code."""
    return Text(plain("" if value is None else told(value)), style)


def origin_text(origin: str, withdrawn: bool = False) -> Text:
    return text(_("withdrawn"), "red") if withdrawn else text(_(origin), ORIGIN_STYLES[origin])


def state_text(version: Version) -> Text:
    """Return a version's origin, and its access unless that is open."""
    origin = origin_text(version.origin, version.withdrawn)
    if version.access == "open" or version.withdrawn:
        return origin
    return origin + Text(" ") + text(_(version.access), WARNING)


def version_text(version: Version, *more: str, alone: bool = False) -> Text:
    """Name a version. A dancer stands for the whole ensemble, unless they are meant `alone`."""
    if version.dancer and not alone:
        more = plural("{count} dancer", "{count} dancers", version.dancers), *more
    rest = (text(words, "dim") for words in more)
    ref = version.ref if alone else version.whole_ref
    return Text("  ").join([text(ref), state_text(version), *rest])


def grid(rows: Iterable[Sequence[str | Text]]) -> Table:
    """Make a table whose first column is dim. The last takes the room that is left, and wraps."""
    cells = [[c if isinstance(c, Text) else text(c) for c in row] for row in rows]
    table = Table.grid(padding=(0, 2, 0, 0), expand=True)
    *columns, _last = [*zip_longest(*cells, fillvalue=Text())] or [()]
    for index, column in enumerate(columns):
        width = min(max(cell_len(cell.plain) for cell in column), 24 if columns[1:] else 20)
        table.add_column(style="dim" if not index else "", max_width=max(width, 1), overflow="fold")
    table.add_column(ratio=1, overflow="fold")
    for row in cells:
        table.add_row(*row)
    return table


def start_table(
    table: DataTable[Text], headings: Sequence[str], rows: Sequence[Sequence[Text]], least: int = 0
) -> None:
    """Clear a table, and add columns that are wide enough for these rows.

    The widths are given outright: a table that works them out itself can be drawn too early.
    """
    table.clear(columns=True)
    for index, heading in enumerate(headings):
        width = max([cell_len(heading), *(row[index].cell_len for row in rows)])
        if index == 0:
            width = max(width, least)
        table.add_column(heading, width=width)


def consent_words(states: Iterable[str]) -> str:
    """Name each state of consent that needs attention, with a space after it."""
    words = {
        "missing": _("no consent"),
        "refused": _("has refusals"),
        "ending": _("consent ending"),
        "ended": _("consent ended"),
    }
    return "".join(f"[{words[state]}] " for state in states)
