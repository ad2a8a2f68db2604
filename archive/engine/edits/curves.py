"""Curves on the floor, measured by their own length."""

from dataclasses import dataclass

import numpy as np
from scipy import special
from scipy.interpolate import CubicSpline

from archive.engine.kinematics.signals import interpolate
from archive.engine.kinematics.vectors import Array, dot, heading, length

SPACING_M = 0.01
MOST_POINTS = 200_000


def along(headings: Array) -> Array:
    """Return the level unit vectors with these headings."""
    return np.stack([np.sin(headings), np.zeros_like(headings), np.cos(headings)], -1)


@dataclass(frozen=True)
class Curve:
    """Evenly spaced points (count, 3) with their headings. It goes on straight past its ends."""

    points: Array
    headings: Array
    length: float

    def at(self, distances: Array) -> tuple[Array, Array]:
        """Return the points and headings at these distances from the start."""
        inside = np.clip(distances, 0, self.length)
        index = inside / self.length * (len(self.points) - 1)
        headings = interpolate(self.headings, index)
        beyond = (distances - inside)[:, None] * along(headings)
        return interpolate(self.points, index) + beyond, headings

    def distances(self, points: Array, near: Array) -> Array:
        """Return how far along the curve each point is, searching from a first guess."""
        for _ in range(4):
            foot, headings = self.at(near)
            near = near + dot(points - foot, along(headings))
        return near

    def tightest_radius(self) -> float:
        spacing = self.length / (len(self.points) - 1)
        return spacing / max(float(np.abs(np.diff(self.headings)).max()), 1e-12)

    def up_to(self, metres: float) -> "Curve":
        return Curve(*self.at(np.linspace(0, metres, _count(metres))), metres)

    def scaled(self, factor: float) -> "Curve":
        """Return the curve scaled about its start."""
        start = self.points[0]
        return Curve(start + (self.points - start) * factor, self.headings, self.length * factor)


def _count(metres: float) -> int:
    return int(np.clip(metres / SPACING_M, 200, MOST_POINTS))


def through(points: Array, closed: bool = False) -> Curve:
    """Return the smooth curve through points (count, 3). No two neighbours may be the same."""
    knots = np.append(0, np.cumsum(length(np.diff(points, axis=0))))
    spline = CubicSpline(knots, points, bc_type="periodic" if closed else "natural")
    fine = np.linspace(0, knots[-1], _count(knots[-1]))
    travelled = np.append(0, np.cumsum(length(np.diff(spline(fine), axis=0))))
    even = np.interp(np.linspace(0, travelled[-1], len(fine)), travelled, fine)
    return Curve(spline(even), np.unwrap(heading(spline(even, 1))), float(travelled[-1]))


def arc(start: Array, direction: float, radius: float, metres: float) -> Curve:
    """Return an arc of this length from a start and a heading. A positive radius turns left."""
    headings = direction + np.linspace(0, metres / radius, _count(metres))
    inward = along(headings + np.pi / 2)
    return Curve(start + radius * (inward[0] - inward), headings, metres)


def circle(start: Array, direction: float, radius: float) -> Curve:
    return arc(start, direction, radius, 2 * np.pi * abs(radius))


def eight(start: Array, direction: float, radius: float) -> Curve:
    """Return a figure of eight, with two loops of about this radius.

    It crosses itself at the start, where it runs straight.
    """
    count = _count(4 * np.pi * abs(radius))
    # A heading that swings by the first zero of the Bessel function J0 closes the curve.
    swing = np.sign(radius) * special.jn_zeros(0, 1)[0]
    headings = direction + swing * (1 - np.cos(np.linspace(0, 2 * np.pi, count)))
    metres = 2 * np.pi * abs(swing * radius)
    steps = along((headings[1:] + headings[:-1]) / 2) * metres / (count - 1)
    return Curve(start + np.vstack([np.zeros(3), np.cumsum(steps, axis=0)]), headings, metres)
