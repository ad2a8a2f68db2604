"""Every action, once. Keys, the footer, the command palette and the help screen read this."""

from dataclasses import dataclass

from textual.binding import Binding, BindingType


@dataclass(frozen=True)
class Action:
    keys: str
    action: str
    title: str
    footer: str = ""
    """Its short name in the footer. Empty keeps it out of there."""


ACTIONS = {
    "Library": (
        Action("slash", "search", "Search the library", "Search"),
        Action("a", "add_step", "Add this version to the sequence", "Add"),
        Action("s", "sequence", "Open the sequence", "Sequence"),
        Action("l", "lineage", "Trace this version's lineage", "Lineage"),
        Action("v", "older", "Show the clip's previous version", "Version"),
        Action("escape", "leave_search", "Go from the search to the list"),
    ),
    "Sequence": (
        Action("a", "add_step", "Add a clip after this step", "Add"),
        Action("x,delete", "remove_step", "Remove this step", "Remove"),
        Action("K,shift+up", "move_step(-1)", "Move this step earlier", "Up"),
        Action("J,shift+down", "move_step(1)", "Move this step later", "Down"),
        Action("r", "render(False)", "Render into a new version", "Render"),
        Action("c", "render(True)", "Render, then correct the physics", "+Correct"),
        Action("l", "lineage", "Trace the lineage of what is playing"),
        Action("o", "choose", "Open or start another sequence"),
        Action("escape", "app.pop_screen", "Back to the library", "Back"),
    ),
    "Lineage": (
        Action("v", "verify", "Verify this lineage and make it again", "Verify"),
        Action("escape", "app.pop_screen", "Go back", "Back"),
    ),
    "Player": (
        Action("p", "player('toggle')", "Play or pause"),
        Action("comma", "player('back')", "Step back"),
        Action("full_stop", "player('forward')", "Step forward"),
        Action("left_square_bracket", "player('orbit_left')", "Orbit left"),
        Action("right_square_bracket", "player('orbit_right')", "Orbit right"),
    ),
    "Everywhere": (
        Action("question_mark", "app.help", "List the keys", "Help"),
        Action("q", "app.quit", "Quit", "Quit"),
    ),
}


def actions_of(screen: str) -> dict[str, tuple[Action, ...]]:
    return {name: ACTIONS[name] for name in (screen, "Player", "Everywhere")}


def bindings(screen: str) -> list[BindingType]:
    return [
        Binding(a.keys, a.action, a.footer or a.title, show=bool(a.footer), tooltip=a.title)
        for group in actions_of(screen).values()
        for a in group
    ]
