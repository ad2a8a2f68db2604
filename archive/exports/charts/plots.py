"""A physics check as a chart: the floor from above, and force and momentum over time."""

import math
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from archive.engine.kinematics.ground.surface import FEET
from archive.engine.kinematics.signals import spans
from archive.engine.kinematics.vectors import FLAT, length
from archive.engine.physics.check import Check
from archive.engine.physics.partners.company import Group
from archive.exports import paper
from archive.exports.bundle import Bundle
from archive.exports.drawing import overlays
from archive.exports.drawing.paint import PAINT
from archive.exports.figure.palette import OWN_COLOURS

COLOURS = ("#d1495b", "#00798c", *OWN_COLOURS[3:6], OWN_COLOURS[0], *OWN_COLOURS[7:])
MOST_TITLES = 3
POLYGON_EVERY_S, GROUP_EVERY_S = 0.1, 0.5


def write_plot(bundle: Bundle, kind: str) -> bytes:
    members = [each.member for each in bundle.performances if each.member]
    names = ["up", "level", "tilt", "spin", *(["partners"] if members else [])]
    sheet = Figure((13, 9 if members else 7.5))
    cells = [["floor", name] for name in names]
    margins = {"left": 0.055, "right": 0.98, "top": 0.88, "bottom": 0.14, "hspace": 0.12}
    axes = sheet.subplot_mosaic(cells, gridspec_kw=margins)  # type: ignore[arg-type]
    for index, (each, colour) in enumerate(zip(bundle.performances, cycle(COLOURS))):
        check = each.check
        assert check
        if len(bundle.performances) <= MOST_TITLES:
            words = f"{each.ref} ({each.origin}), {each.id}"
            paper.write(sheet, 0.055, 0.965 - 0.035 * index, words, 11, color=colour)
        else:
            rows = math.ceil(len(bundle.performances) / 3)
            column, row = divmod(index, rows)
            words, step = f"{each.ref} ({each.origin}), {each.id}", min(0.035, 0.1 / rows)
            size = min(7, 500 * step)
            paper.write(sheet, 0.055 + 0.31 * column, 0.975 - step * row, words, size, color=colour)
        _from_above(axes["floor"], check, colour)
        force = check.ground.force / check.gravity
        curves = (
            force[:, 1],
            length(force * FLAT),
            length(check.momentum * FLAT),
            check.momentum[:, 1],
            length(check.from_partners.force) / check.gravity,
        )
        for name, curve in zip(names, curves, strict=False):
            axes[name].plot(
                check.motion.times, np.where(check.judged, curve, np.nan), color=colour, lw=1.2
            )
            for air in spans(check.contacts.flight):
                axes[name].axvspan(
                    *check.motion.times[[air.start, air.stop - 1]], color=colour, alpha=0.07, lw=0
                )
        for joined in spans(check.partners.joined) if check.partners else ():
            times = check.motion.times[[joined.start, joined.stop - 1]]
            axes["partners"].plot(times, [-0.02 * (index + 1)] * 2, color=colour, lw=3)
    groups = {
        id(group): (group, member.check.motion.frames_in(GROUP_EVERY_S))
        for member in members
        for group in member.company.groups
        if member.dancer in group.dancers
    }
    for group, every in groups.values():
        _group_from_above(axes["floor"], group, max(every, 1))
    labels: tuple[str, ...] = (
        "Ground force, up\n(body weights)",
        "Ground force, level\n(body weights)",
    )
    labels += "Pitch and roll\nmomentum (m²/s)", "Spin momentum\n(m²/s)"
    labels += ("Partners' force\n(body weights)",)
    for name, label in zip(names, labels, strict=False):
        axes[name].set_ylabel(label, size=9)
        axes[name].set_xlim(0, max(bundle.duration, 0.1))
        axes[name].tick_params(labelbottom=name == names[-1])
    caption = "Seconds. Flight is shaded, and momentum is per kilogram."
    if members:
        caption += " Bars show who is joined."
    axes[names[-1]].set_xlabel(caption, size=9)
    for panel in axes.values():
        panel.grid(color=PAINT["paper"])
        panel.set_axisbelow(True)
        panel.tick_params(labelsize=8)
    keys = {
        "left foot": {"color": PAINT["left"], "lw": 7, "alpha": 0.4},
        "right foot": {"color": PAINT["right"], "lw": 7, "alpha": 0.4},
        "support": {"color": PAINT["stage"], "lw": 0.6},
        "ZMP": {"color": PAINT["ink"], "lw": 0, "marker": "."},
        "centre of mass": {"color": PAINT["ink"], "lw": 0.8, "ls": ":"},
    }
    if members:
        keys["group's support"] = {"color": PAINT["ink"], "lw": 0.4, "ls": "--"}
        keys["group's ZMP"] = {"color": PAINT["ink"], "lw": 0, "marker": "+"}
    axes["floor"].legend([Line2D([], [], **key) for key in keys.values()], keys, fontsize=8)  # type: ignore[arg-type]
    axes["floor"].set(xlabel="x (m)", ylabel="z (m)", aspect="equal", adjustable="datalim")
    axes["floor"].invert_yaxis()
    paper.write(sheet, 0.055, 0.015, "\n".join(paper.lines_of(bundle.terms, 190)), 8, va="bottom")
    return paper.saved([sheet], kind, bundle)


def _from_above(axes: Axes, check: Check, colour: str) -> None:
    contacts = check.contacts
    every = max(1, check.motion.frames_in(POLYGON_EVERY_S))
    for foot in FEET:
        own = contacts.surface.of(foot)
        stances = spans(np.asarray(contacts.in_contact[:, own].any(1)))
        prints = [contacts.points[(s.start + s.stop) // 2, own, ::2] for s in stances]
        side = PAINT[foot.removesuffix("-foot")]
        axes.add_collection(LineCollection(prints, colors=side, lw=7, alpha=0.4, capstyle="round"))
        axes.add_collection(LineCollection(prints, colors=colour, lw=1))
    edges = overlays.hull_edges(contacts.points[::every], contacts.in_contact[::every])[..., ::2]
    lines = [edge for edge in edges.reshape(-1, 2, 2) if np.isfinite(edge).all()]
    axes.add_collection(LineCollection(lines, colors=PAINT["stage"], lw=0.4, alpha=0.6))
    axes.plot(*check.centre[:, ::2].T, color=colour, lw=0.8, ls=":")
    axes.plot(*check.zmp[check.loaded, ::2].T, ".", color=colour, ms=2.5)


def _group_from_above(axes: Axes, group: Group, every: int) -> None:
    some = slice(-group.frames.start % every, None, every)
    # One frame at a time, as the memory grows with the cube of the number of points.
    for points, in_contact in zip(group.points[some], group.in_contact[some], strict=True):
        edges = overlays.hull_edges(points[None], in_contact[None])[..., ::2]
        lines = [edge for edge in edges.reshape(-1, 2, 2) if np.isfinite(edge).all()]
        axes.add_collection(LineCollection(lines, colors=PAINT["ink"], lw=0.4, ls="--", alpha=0.4))
    axes.plot(*group.zmp[group.loaded, ::2].T, "+", color=PAINT["ink"], ms=3, mew=0.5)
