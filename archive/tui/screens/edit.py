"""Pose, drag and path, done directly with the arrow keys and the mouse."""

import math
from typing import Any

import numpy as np

from archive.engine.edits.drag import DRAGGABLE
from archive.engine.edits.path import middle_of
from archive.engine.kinematics.body.hands import with_fingers
from archive.engine.operations import operation
from archive.engine.operations.options.values import frame, seconds
from archive.exports.drawing.scene import Ball
from archive.messages.language import _
from archive.store.editing.workbench import Trial
from archive.tui.screens.trial import TrialScreen
from archive.tui.widgets.show import Show

NUDGES = {"pose": ("rotate", 5.0, "fade"), "drag": ("by", 0.02, "sigma")}
"""The option that the arrows change, its step, and the option for the falloff."""
WIDER = 1.25
USUAL_FALLOFF_S = 0.5


class EditScreen(TrialScreen):
    direct = ""

    @property
    def groups(self) -> tuple[str, ...]:
        own = {"": (), "path": ("Stage",)}.get(self.direct, ("Nudge",))
        return (*own, *super().groups)

    @property
    def is_complete(self) -> bool:
        if self.direct == "path":
            return len(self.request.get("through", ())) != 1
        return any(self._vector) if self.direct else super().is_complete

    @property
    def _vector(self) -> list[float]:
        return list(self._asked()[NUDGES[self.direct][0]] or (0, 0, 0))

    def _asked(self) -> dict[str, Any]:
        """Return the request with its values parsed, as a form may have left text in it."""
        return dict(operation(self.operation).request.of(self.request))

    def _enter(self, direct: str) -> None:
        self.direct = direct
        self.stage.drawing = direct == "path"
        self.player.extras = []
        self.set_class(bool(direct), "direct").set_class(direct == "path", "drawing")
        self.set_focus(None if direct else self.query_one("OptionList"))

    def action_discard(self) -> None:
        self._enter("")
        super().action_discard()

    async def action_back(self) -> None:
        if self.direct and not self.has_class("enlarged"):
            self._enter("")
        else:
            await super().action_back()

    async def action_direct(self, name: str) -> None:
        await self.may_leave()
        await self.choose_for(name)
        motion = self.bench.figure.motion
        if name == "path":
            if self.version.dancer:  # the path is that of the dancers' middle
                motion = middle_of([figure.motion for figure in self.bench.figures])
            x, _y, z = motion.position("pelvis")[0].round(2).tolist()
            self.request = {"through": ((x, z),)}
            self.stage.cursor = (x, z)
            self.stage.stage = None
            self.stage.border_title = _("Floor")
            self.stage.box = (
                self.original.scene.box + np.array([[-2, 0, -2], [2, 0, 2]])
                if self.original
                else self.stage.box
            )
            self.player.overlays.add("path")
        else:
            joint = await self._joint(name)
            vector, _step, falloff = NUDGES[name]
            self.player.playing = False
            at = f"{min(self.player.frame, len(motion) - 1)}f"
            self.request = {
                "joint": joint,
                "at": at,
                vector: (0, 0, 0),
                falloff: f"{USUAL_FALLOFF_S}s",
            }
        self.operation = name
        self.others = []
        self._enter(name)
        self._change()

    async def _joint(self, name: str) -> str:
        return await self.pick_joint(_("Which joint?"), DRAGGABLE if name == "drag" else ())

    def _change(self, **changes: object) -> None:
        self.request = {**self.request, **changes}
        if self.direct == "path":
            self.stage.points = self._points
            self.stage.redraw()
        else:
            motion = self.bench.figure.motion
            place = motion.world.positions[
                :, with_fingers(motion.skeleton).find(self.request["joint"])
            ]
            self.player.extras = [Ball("centre", place, motion.frame_time, radius=0.03)]
            self.player.seconds = frame(motion, self.request["at"]) * motion.frame_time
        self.retry()

    def present(self, trial: Trial | None, show: Show | None) -> None:
        super().present(trial, show)
        if self.direct == "path" and show:
            self.stage.shapes = [shape for shape in show.scene.shapes if shape.layer == "path"]
            self.stage.redraw()

    async def action_next_dancer(self) -> None:
        await super().action_next_dancer()
        if self.direct in NUDGES:
            skeleton = with_fingers(self.bench.figure.motion.skeleton)
            joint = self.request["joint"]
            has_joint = joint in skeleton.roles or joint in skeleton.names
            self._change(joint=joint if has_joint else "pelvis")

    async def action_joint(self) -> None:
        self._change(joint=await self._joint(self.direct))

    def action_moment(self) -> None:
        self._change(at=f"{self.player.frame}f")

    def action_falloff(self, by: int) -> None:
        name = NUDGES[self.direct][2]
        motion = self.bench.figure.motion
        now = seconds(motion, self._asked()[name] or f"{USUAL_FALLOFF_S}s")
        self._change(**{name: f"{max(now * WIDER**by, 0.05):.2f}s"})

    def action_nudge(self, axis: int, by: int) -> None:
        """Move the edit's vector one step along an axis.

        A drag goes along the stage's axis that lies nearest to the arrow on the screen.
        """
        name, step, _falloff = NUDGES[self.direct]
        vector = self._vector
        if self.direct == "drag":
            camera = self.player.camera(1, 1)
            quarter = round(camera.azimuth / (math.pi / 2)) * math.pi / 2
            right = np.array([math.cos(quarter), 0, -math.sin(quarter)])
            up = np.array([0, 1, 0])
            nearer = np.array([math.sin(quarter), 0, math.cos(quarter)])
            ways = (right, -nearer, up) if camera.elevation > math.pi / 4 else (right, up, nearer)
            way = ways[axis]
        else:
            way = np.eye(3)[(1, 0, 2)[axis]]
        self._change(**{name: tuple(((vector + by * step * way).round(3) + 0.0).tolist())})

    @property
    def _points(self) -> tuple[tuple[float, float], ...]:
        return tuple(self._asked()["through"])

    def action_cursor(self, x: int, z: int) -> None:
        self.stage.move_cursor(x, z)

    def action_add_point(self) -> None:
        self._change(through=(*self._points, self.stage.cursor))

    def action_drop_point(self) -> None:
        self._change(through=self._points[:-1] or self._points)
