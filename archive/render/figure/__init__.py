"""One skinned figure for any skeleton, and the lantern, made in code."""

from archive.render.figure.lantern import lantern_mesh
from archive.render.figure.mesh import Mesh
from archive.render.figure.palette import Material, palette_for
from archive.render.figure.skinned import Figure, figure_of

__all__ = ["Figure", "Material", "Mesh", "figure_of", "lantern_mesh", "palette_for"]
