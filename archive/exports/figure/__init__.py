"""One skinned figure for any skeleton, and the lantern, made in code."""

from archive.exports.figure.lantern import lantern_mesh
from archive.exports.figure.mesh import Mesh
from archive.exports.figure.palette import Material, palette_for
from archive.exports.figure.skinned import SkinnedFigure, figure_for, figure_of

__all__ = [
    "Material",
    "Mesh",
    "SkinnedFigure",
    "figure_for",
    "figure_of",
    "lantern_mesh",
    "palette_for",
]
