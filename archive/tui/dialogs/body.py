"""The figure with its body roles, which the user may change."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from rich.cells import cell_len, set_cell_size
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widget import Widget
from textual.widgets import OptionList, Static

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.skeleton import ARM, LEG, REQUIRED_ROLES, SIDES, other_side
from archive.exports.drawing.braille import Row, draw
from archive.exports.drawing.camera import Camera
from archive.exports.drawing.scene import COLOURS, Ball, Lines, Shape
from archive.formatting import plain
from archive.messages.language import _
from archive.tui.dialogs.base import Dialog
from archive.tui.widgets.canvas import Canvas, written
from archive.tui.widgets.text import WARNING, text

SHOWN = (
    *("pelvis", "spine", "chest", "neck", "head"),
    *(f"{side}-{part}" for parts in (ARM, (*LEG, "toe")) for side in SIDES for part in parts),
)
CHOSEN = "bold #ffe14d"
ROLE_WIDTH = 15
POSES = 8  # through the take


class RigView(Canvas):
    """Every bone: the limbs in their side's colour, and what has no role dimmed."""

    def __init__(self, motion: Motion, roles: dict[str, int]) -> None:
        super().__init__()
        skeleton = motion.skeleton
        self.roles = roles
        frames = np.linspace(0, len(motion) - 1, POSES).astype(int)
        rest = skeleton.pose(quat.identity(1, len(skeleton)), {}).positions[0]
        self._poses = [skeleton.standing if skeleton.is_body else rest]
        self._poses += list(motion.world.positions[frames])
        self._skeleton = skeleton
        self.pose = 0
        self.turn = 0
        self.chosen: int | None = None

    def _styles(self) -> list[str]:
        carries = self._skeleton.carries
        styles = np.full(len(carries), "stage")
        below = carries[self.roles.get("pelvis", 0)] & ~carries[:, self.roles.get("pelvis", 0)]
        styles[carries[:, list(self.roles.values())].any(1) & below] = "trunk"
        for side in SIDES:
            own = [joint for role, joint in self.roles.items() if role.startswith(side)]
            styles[carries[:, own].any(1) & carries[np.ix_(own, self._skeleton.parents)].any(0)] = (
                side
            )
        return [str(style) for style in styles]

    def draw(self, columns: int, rows: int) -> list[Row]:
        at = self._poses[self.pose % len(self._poses)]
        parents = self._skeleton.parents
        # A root that stays behind on the floor, and its IK helpers, would only hide the figure.
        holds_all = self._skeleton.carries[:, list(self.roles.values())].all(1)
        first = int(np.flatnonzero(holds_all)[-1]) if "pelvis" in self.roles else 0
        seen = at[self._skeleton.carries[first]]
        box = np.array([seen.min(0) - 0.05, seen.max(0) + 0.05])
        camera = Camera.fitting(box, self.turn * np.pi / 4, 0, columns / (2 * rows))
        shapes: list[Shape] = [
            Lines(style, at[None, None, [parents[joint], joint]])
            for joint, style in enumerate(self._styles())
            if joint != first and self._skeleton.carries[first, joint]
        ]
        if self.chosen is None:
            return draw(shapes, 0, camera, columns, rows)
        shapes.append(Ball("centre", at[None, self.chosen], radius=0.025 * camera.metres_high))
        picture = draw(shapes, 0, camera, columns, rows)
        x, y = camera.project(at[self.chosen], 2 * columns, 4 * rows)
        name = plain(self._skeleton.names[self.chosen])
        row = int(np.clip(y // 4 - 1, 0, rows - 1))
        column = int(x // 2) + (3 if x >= columns else -2 - cell_len(name))
        picture[row] = written(picture[row], column, name, CHOSEN)
        return picture


class BodyRoles(Dialog[str]):
    """A dialog that shows which joint has which role.

    It changes `roles` in place, and answers `save`, or the role whose joint is to be picked.
    """

    AUTO_FOCUS = "OptionList"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "confirm"),
        Binding("left", "step(-1)", priority=True),
        Binding("right", "step(1)", priority=True),
        Binding("x", "swap"),
        Binding("backspace,delete", "clear"),
        Binding("v", "turn"),
        Binding("space", "pose"),
    ]

    def __init__(
        self, title: str, motion: Motion, roles: dict[str, int], start: str, notice: str
    ) -> None:
        keys = _("^s save · enter ←→ joint · x swap sides · bksp none · v turn · space pose")
        super().__init__(title, keys, _("Save"))
        self.roles = roles
        self._start = start
        self._notice = notice
        self._skeleton = motion.skeleton
        self._view = RigView(motion, roles)
        self._list = OptionList()

    def body(self) -> Iterator[Widget]:
        yield Horizontal(self._list, self._view, classes="beside")
        if self._notice:
            yield Static(text(self._notice, WARNING))

    def on_mount(self) -> None:
        self._show(SHOWN.index(self._start))

    @property
    def _role(self) -> str:
        return SHOWN[self._list.highlighted or 0]

    def _show(self, row: int | None = None) -> None:
        def line(role: str) -> Text:
            colour = COLOURS.get(role.partition("-")[0], COLOURS["trunk"])
            joint = self._skeleton.names[self.roles[role]] if role in self.roles else "-"
            return text(set_cell_size(_(role), ROLE_WIDTH), colour) + text(joint)

        row = self._list.highlighted if row is None else row
        self._list.set_options(map(line, SHOWN)).highlighted = row
        self.on_option_list_option_highlighted()

    def on_option_list_option_highlighted(self) -> None:
        self._view.chosen = self.roles.get(self._role)
        self._view.redraw()

    def on_option_list_option_selected(self) -> None:
        self.finish(self._role)

    def action_step(self, way: int) -> None:
        self.roles[self._role] = (self.roles.get(self._role, 0) + way) % len(self._skeleton)
        self._show()

    def action_swap(self) -> None:
        swapped = {other_side(role): joint for role, joint in self.roles.items()}
        self.roles.clear()
        self.roles.update(swapped)
        self._show()

    def action_clear(self) -> None:
        if self._role not in REQUIRED_ROLES:
            self.roles.pop(self._role, None)
            self._show()

    def action_turn(self) -> None:
        self._view.turn += 1
        self._view.redraw()

    def action_pose(self) -> None:
        self._view.pose += 1
        self._view.redraw()

    def action_confirm(self) -> None:
        self.finish("save")
