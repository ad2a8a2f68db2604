import numpy as np

from archive.exports.drawing.overlays import hull_edges


def test_the_support_polygon_is_the_hull_of_what_bears():
    points = np.array([[[0, 0, 0], [2, 0, 0], [1, 0, 0.5], [1, 0, 2], [9, 0, 9]]], float)
    edges = hull_edges(points, np.array([[True] * 4 + [False]]))[0]
    corners = {tuple(edge[0]) for edge in edges if np.isfinite(edge).all()}
    assert corners == {(0, 0, 0), (2, 0, 0), (1, 0, 2)}
