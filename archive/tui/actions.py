"""Every action, once. Keys, the key bar, the command palette and the help screen read this."""

from dataclasses import dataclass

from textual.binding import Binding, BindingType
from textual.keys import key_to_character

KEY_NAMES = {"left": "←", "right": "→", "up": "↑", "down": "↓", "escape": "esc", "pagedown": "pgdn"}
KEY_NAMES |= {
    "pageup": "pgup",
    "space": "space",
    "enter": "enter",
    "backspace": "bksp",
    "tab": "tab",
    "slash": "/",
    "plus": "+",
    "minus": "-",
    "delete": "del",
}


@dataclass(frozen=True)
class Action:
    keys: str
    """As Textual names them, with commas between. Empty leaves it to the palette."""
    action: str
    title: str
    short: str = ""
    """Its name in the key bar. Empty keeps it out of there."""

    @property
    def key_names(self) -> list[str]:
        def name(key: str) -> str:
            return KEY_NAMES.get(key) or key_to_character(key) or key

        return ["+".join(map(name, key.split("+"))) for key in self.keys.split(",") if key]


A = Action
ACTIONS = {
    "Search": (
        A("enter,down,escape", "leave_search", "Go to the list", "List"),
        A("tab", "complete", "Complete a filter, such as set: or duration>", "Complete"),
    ),
    "Library": (
        A("slash", "search", "Search the library", "Search"),
        A("i", "app.task('import')", "Import captures", "Import"),
        A("c", "describe", "Describe this clip, or the entry chosen in the tree", "Describe"),
        A("a", "add_step", "Add this version to the sequence", "Add"),
        A("n", "app.task('new')", "New performer, set, movement or clip", "New"),
        A("t", "tree", "Go to the tree of sets and performers, and back", "Tree"),
        A("S", "similar", "Find similar passages", "Similar"),
        A("v", "older", "Show the clip's previous version", "Version"),
        A("o", "order", "Sort by the next column", "Sort"),
        A("O", "reverse", "Reverse the order"),
        A("C", "app.task('find')", "Describe any entry, retired ones too"),
        A("m", "app.task('masses')", "Mass models"),
        A("A", "app.task('attachments')", "Attachments"),
        A("w", "app.task('open')", "Open a video or picture that is attached to this entry"),
        A(
            "P",
            "app.task('page')",
            "Show the page of this clip, or of the entry chosen in the tree",
        ),
        A("", "app.task('lines')", "Lines of transmission"),
        A("", "app.task('merge')", "Find and merge duplicates"),
        A("R", "app.task('reimport')", "Read the original again, with other options"),
        A("B", "app.task('body')", "See and correct which joints are the body"),
        A("", "app.task('sheet_in')", "Import a catalogue sheet"),
        A("", "app.task('sheet_out')", "Export the catalogue as a sheet"),
        A("", "app.task('publish')", "Publish a web site"),
        A("", "app.task('pack')", "Pack a bag"),
        A("", "app.task('unpack')", "Unpack a bag"),
        A("", "app.task('conflicts')", "Settle the conflicts of merged archives"),
        A("", "app.task('withdraw')", "Withdraw a clip or a performer"),
        A("escape", "clear", "Clear the search"),
    ),
    "Arrange": (
        A("a", "add_step", "Add a clip after this step", "Add"),
        A("enter", "edit_step", "Trim, face, count or hold this step", "Step"),
        A("g", "suggest", "Suggest what could come next, or a route across a bad seam", "Suggest"),
        A("x,delete", "remove_step", "Remove this step", "Remove"),
        A("w", "draw", "Place the dancer and draw a path on the stage", "Stage"),
        A("j", "edit_seam", "Adjust the seam before this step", "Seam"),
        A("d", "add_dancer", "Add a dancer with the same steps", "Dancer"),
        A("F", "spread", "Spread the dancers in a line or a circle", "Formation"),
        A("S", "to_sections", "Turn the sequence into sections", "Sections"),
        A("left", "select(0, -1)", "Previous step"),
        A("right", "select(0, 1)", "Next step"),
        A("up", "select(-1, 0)", "Previous dancer"),
        A("down", "select(1, 0)", "Next dancer"),
        A("less_than_sign,shift+left", "move_step(-1)", "Move this step earlier"),
        A("greater_than_sign,shift+right", "move_step(1)", "Move this step later"),
        A("plus,equals_sign", "repeat(1)", "Repeat it once more"),
        A("minus", "repeat(-1)", "Repeat it once less"),
        A("m", "mirror", "Mirror this step"),
        A("I", "trim('from_')", "Start this step at this moment"),
        A("O", "trim('to')", "End this step at this moment"),
        A("D", "edit_dancer", "This dancer's name, place and delay"),
        A("X", "remove_dancer", "Remove this dancer"),
        A("", "same_steps", "Give every dancer this dancer's steps"),
    ),
    "Sections": (
        A("a", "swap", "Give the chosen dancers a movement, or swap theirs", "Movement"),
        A("i", "insert(1)", "Insert a section after this one", "Insert"),
        A("w", "marking", "Move marks on the stage", "Marks"),
        A("plus,equals_sign", "lengthen(8)", "Eight counts longer", "Longer"),
        A("minus", "lengthen(-8)", "Eight counts shorter"),
        A("right_parenthesis", "lengthen(1)", "One count longer"),
        A("left_parenthesis", "lengthen(-1)", "One count shorter"),
        A("left", "select(-1)", "Previous section, or the starting places"),
        A("right", "select(1)", "Next section"),
        A("home", "select(-1000)", "Go to the starting places"),
        A("end", "select(1000)", "Go to the last section"),
        A("S", "edit_section", "This section's name and counts"),
        A("I", "insert(0)", "Insert a section before this one"),
        A("d", "copy", "Copy this section"),
        A("x,delete", "remove", "Delete this section"),
        A("less_than_sign,shift+left", "move(-1)", "Move this section earlier"),
        A("greater_than_sign,shift+right", "move(1)", "Move this section later"),
        A("vertical_line", "mirror_section", "Mirror this section, with its formation"),
        A("enter", "edit_part", "All the options of the chosen dancers' part"),
        A("h", "arms", "Take the arms from another movement"),
        A("m", "toggle_part('mirror')", "Mirror the chosen dancers' movement"),
        A("k", "canon", "Dance it in canon"),
        A("p", "prop", "Carry a prop, such as a lantern"),
        A("C", "toggle_part('correct')", "Correct this part's physics, or do not"),
        A("up", "next_dancers(-1)", "Choose the previous group or dancer"),
        A("down", "next_dancers(1)", "Choose the next group or dancer"),
        A("shift+up", "more_dancers(-1)", "Choose the previous dancer as well"),
        A("shift+down", "more_dancers(1)", "Choose the next dancer as well"),
    ),
    "Marks": (
        A("escape,w", "marking", "Go back to the timeline", "Done"),
        A("left", "move_marks(-0.25, 0)", "Move the marks towards stage right", "Move"),
        A("right", "move_marks(0.25, 0)", "Move the marks towards stage left"),
        A("up", "move_marks(0, -0.25)", "Move the marks upstage"),
        A("down", "move_marks(0, 0.25)", "Move the marks downstage"),
        A("shift+left", "move_marks(-1, 0)", "A metre towards stage right"),
        A("shift+right", "move_marks(1, 0)", "A metre towards stage left"),
        A("shift+up", "move_marks(0, -1)", "A metre upstage"),
        A("shift+down", "move_marks(0, 1)", "A metre downstage"),
        A("tab", "next_dancers(1)", "Choose the next group or dancer", "Dancer"),
        A("shift+tab", "next_dancers(-1)", "Choose the previous group or dancer"),
        A("plus,equals_sign", "widen(1)", "Stand further apart", "Wider"),
        A("minus", "widen(-1)", "Stand closer together"),
        A("left_parenthesis", "turn_shape(15)", "Turn the shape anticlockwise"),
        A("right_parenthesis", "turn_shape(-15)", "Turn the shape clockwise"),
        A("less_than_sign", "turn(15)", "Turn the dancers to their left"),
        A("greater_than_sign", "turn(-15)", "Turn the dancers to their right"),
        A("pageup", "select(-1)", "Previous section, or the starting places"),
        A("pagedown", "select(1)", "Next section"),
    ),
    "Formations": (
        A("F", "shape", "Form a line, a circle or another shape, or go to the wings", "Formation"),
        A("j", "facing", "Say which way they face"),
        A("O", "wheel", "Wheel round a centre"),
        A("P", "draw", "Draw points to pass on the way"),
        A("K", "edit_formation", "All the options of this formation"),
    ),
    "Route": (
        A("u,ctrl+z", "history('undo')", "Undo", "Undo"),
        A("escape,P", "draw", "Stop drawing points", "Done"),
    ),
    "Dancers": (
        A("v", "pick_dancers", "Choose dancers by name or by group", "Dancers"),
        A("A", "everyone", "Choose everyone"),
        A("g", "group", "Make a group of the chosen dancers, or change it"),
        A("D", "edit_dancer", "This dancer's name and starting place"),
        A("N", "add_dancer", "Add a dancer"),
        A("X", "remove_dancer", "Remove this dancer"),
    ),
    "Sequence": (
        A("u,ctrl+z", "history('undo')", "Undo", "Undo"),
        A("U,ctrl+y", "history('redo')", "Redo"),
        A("r", "app.task('render')", "Render a version for each dancer", "Render"),
        A("c", "app.task('render_corrected')", "Render, and correct the physics"),
        A("T", "app.task('settings')", "Tempo, name and stage size", "Tempo"),
        A("M", "app.task('music')", "Choose the music"),
        A("B", "app.task('beat')", "Find the tempo and first beat in the music"),
        A("t", "app.task('tap')", "Tap the tempo"),
        A("0", "app.task('mute')", "Turn the music off or on"),
        A("n", "app.task('next_warning')", "Jump to the next warning"),
        A("W", "app.task('warnings')", "List the warnings"),
        A("H", "app.task('states')", "History: compare, name or restore a state", "History"),
        A("ctrl+s", "app.task('name_state')", "Name this state"),
        A("o", "choose", "Open or start another sequence"),
        A("", "app.task('write_plan')", "Write the sequence as TOML"),
    ),
    "Stage": (
        A("left", "cursor(-1, 0)", "Move the cursor left"),
        A("right", "cursor(1, 0)", "Move the cursor right"),
        A("up", "cursor(0, -1)", "Move the cursor to the back"),
        A("down", "cursor(0, 1)", "Move the cursor to the front"),
        A("enter", "add_point", "Add a point to the path", "Point"),
        A("backspace", "drop_point", "Take the last point back", "Take back"),
    ),
    "Placing": (
        A("p", "place", "Start the dancer here", "Place"),
        A("less_than_sign", "turn(15)", "Turn the dancer to their left", "Turn left"),
        A("greater_than_sign", "turn(-15)", "Turn the dancer to their right", "Turn right"),
        A("tab", "select(1, 0)", "Next dancer", "Dancer"),
        A("u,ctrl+z", "history('undo')", "Undo", "Undo"),
        A("escape,w", "draw", "Go back to the timeline", "Done"),
    ),
    "Edit": (
        A("a,ctrl+s", "accept", "Accept the result, and store it", "Accept"),
        A("p", "direct('pose')", "Pose a joint with the arrow keys", "Pose"),
        A("d", "direct('drag')", "Drag a body part with the arrow keys", "Drag"),
        A("w", "direct('path')", "Draw a path", "Path"),
        A("c", "correcting", "Follow with a physics correction, or do not", "Correct"),
        A("o", "options", "Change the options", "Options"),
        A("u", "discard", "Discard the result", "Discard"),
    ),
    "Nudge": (
        A("left", "nudge(0, -1)", "Nudge left"),
        A("right", "nudge(0, 1)", "Nudge right"),
        A("up", "nudge(1, 1)", "Nudge up"),
        A("down", "nudge(1, -1)", "Nudge down"),
        A("pageup,shift+up", "nudge(2, -1)", "Nudge away"),
        A("pagedown,shift+down", "nudge(2, 1)", "Nudge nearer"),
        A("j", "joint", "Pick the joint", "Joint"),
        A("k", "moment", "Move the key to this moment", "Key here"),
        A("plus,equals_sign", "falloff(1)", "Widen the falloff", "Wider"),
        A("minus", "falloff(-1)", "Narrow the falloff", "Narrower"),
    ),
    "Lineage": (
        A("t", "trace", "Name the files and frames of this moment", "Trace"),
        A("m", "mark", "Lay this version over the others, or stop", "Overlay"),
        A("v", "verify", "Verify this lineage and make it again", "Verify"),
        A("c", "centre", "Walk on from this version", "Go here"),
        A("g", "clip_log", "Read this clip's log", "Log"),
        A("d", "diff", "Compare with the overlaid version, or with its source", "Diff"),
        A("", "export_lineage", "Export the lineage as Graphviz or PROV-JSON"),
    ),
    "Log": (
        A("slash", "filter", "Filter by clip, user, operation or date", "Filter"),
        A("m", "more", "Load earlier events", "Earlier"),
    ),
    "Player": (
        A("space", "player.play", "Play or pause", "Play"),
        A("comma", "player.step(-1)", "One frame back"),
        A("full_stop", "player.step(1)", "One frame on"),
        A("left_curly_bracket", "player.scrub(-1)", "Half a second back"),
        A("right_curly_bracket", "player.scrub(1)", "Half a second on"),
        A("left_square_bracket", "player.orbit(-1)", "Orbit left"),
        A("right_square_bracket", "player.orbit(1)", "Orbit right"),
        A("1", "player.look('orbit')", "Three-quarter view"),
        A("2", "player.look('front')", "Front view"),
        A("3", "player.look('side')", "Side view"),
        A("4", "player.look('top')", "Top view"),
        A("5", "player.overlay('centre')", "Centre of mass"),
        A("6", "player.overlay('balance')", "ZMP and support"),
        A("7", "trail", "A joint's trail"),
        A("8", "player.overlay('path')", "Floor path"),
        A("z", "player.slow", "Slow down"),
        A("y", "player.loop", "Loop, or stop at the end"),
        A("f", "player.fault", "Jump to the next physics fault"),
        A("Z", "enlarge", "Fill the screen with the player, or stop"),
    ),
    "Everywhere": (
        A("s", "app.go('Arrange')", "Arrange a sequence"),
        A("e", "app.go('Edit')", "Edit this version"),
        A("l", "app.go('Lineage')", "Walk this version's lineage"),
        A("G", "app.go('Log')", "Read the log"),
        A("b", "app.go('Library')", "Back to the library"),
        A("E", "export", "Export", "Export"),
        A("Y", "app.reason", "Say why you watch something restricted"),
        A("", "app.task('plot')", "Chart the physics"),
        A("V", "app.task('verify')", "Verify the whole archive"),
        A("", "app.task('seal')", "Write a seal"),
        A("", "app.task('identify')", "Identify a file"),
        A("escape", "back", "Go back"),
        A("ctrl+p,colon", "palette", "Find any action by its name", "Actions"),
        A("question_mark,f1", "help", "List the keys", "Help"),
        A("q", "app.leave", "Quit"),
    ),
}


def bindings() -> list[BindingType]:
    """Of those for one key, Textual takes the first that the screen's `check_action` allows."""
    keyed = [(group, a) for group, actions in ACTIONS.items() for a in actions if a.keys]
    return [Binding(a.keys, f"act({a.action!r}, {group!r})", priority=True) for group, a in keyed]
