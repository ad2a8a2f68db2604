"""Finds one skeleton among a scene's nodes, and the pose that its skin was bound in."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from archive.engine import limits
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.vectors import Array, length
from archive.engine.readers.nodes.transform import Transform, is_invertible, rotation_of
from archive.engine.readers.take import distinct, pick
from archive.engine.readers.text import LARGEST_VALUE
from archive.errors import ArchiveError

SAME_MATRIX = 1e-3  # well above the rounding of a chain of single-precision transforms


@dataclass(frozen=True)
class SceneNode:
    name: str
    parent: int
    saved: Transform
    """The pose that the file was saved in, which may be any frame of any take."""
    skin_weight: float = 0.0


@dataclass(frozen=True)
class Skin:
    bound: Mapping[int, Array]
    """(4, 4) for each node: where it was when the skin was bound, in the skin's own space."""
    mesh: int | None = None
    """The node of a mesh that wears it, or -1. None if its space is known to be the scene's."""


@dataclass(frozen=True)
class JointNodes:
    nodes: Sequence[SceneNode]
    order: Sequence[int]
    """The skeleton's nodes, depth first."""
    skins: Sequence[Skin] = ()
    root: str | None = None
    """Which skeleton this is, where the scene holds several."""
    _saved: dict[int, Array] = field(default_factory=lambda: {-1: np.eye(4)})

    @cached_property
    def above(self) -> list[int]:
        """The nodes that carry the skeleton, from the top of the scene down."""
        return chain_to(self.nodes, self.order[0])[:-1]

    def saved(self, node: int) -> Array:
        """Return a node's place in the scene (4, 4), as the file was saved."""
        if node in self._saved:
            return self._saved[node]
        for step in chain_to(self.nodes, node):
            if step not in self._saved:
                own = self.nodes[step]
                self._saved[step] = self._saved[own.parent] @ usable(own.saved, own.name).matrix
        return self._saved[node]

    @cached_property
    def rest(self) -> dict[int, Array]:
        """The places (4, 4) in the bind pose of the skeleton's nodes, and of what carries them.

        A node that no skin binds follows its parent as it was saved.
        """
        bound: dict[int, Array] = {}
        rest = self._following(bound)
        for skin in sorted(self.skins, key=lambda skin: -len(skin.bound)):
            if not (own := self._meant(skin)):
                continue
            first = next((node for node in own if node in bound), next(iter(own)))
            if not is_invertible(space := rest[first] @ np.linalg.inv(own[first])):
                continue
            if skin.mesh is None and _alike(space.T @ space, np.eye(4)):
                space = np.eye(4)
            elif not bound and not all(_alike(space @ own[n], rest[n]) for n in own):
                mesh = -1 if skin.mesh is None else skin.mesh
                space = _upright(space, own[first], [np.eye(4), self.saved(mesh)])
            bound = {node: space @ matrix for node, matrix in own.items()} | bound
            rest = self._following(bound)
        return rest

    def _following(self, bound: Mapping[int, Array]) -> dict[int, Array]:
        world = {node: self.saved(node) for node in (-1, *self.above)}
        for node in self.order:
            own = self.nodes[node]
            local = usable(own.saved, own.name).matrix
            world[node] = bound[node] if node in bound else world[own.parent] @ local
        return world

    def _meant(self, skin: Skin) -> dict[int, Array]:
        """Return the bind matrices that a skin really states.

        Exporters write the identity for a joint whose bind pose they do not know.
        """
        own = {n: skin.bound[n] for n in self.order if n in skin.bound}
        blank = {node for node, matrix in own.items() if (matrix == np.eye(4)).all()}
        if len(blank) == len(own):
            return {}
        meant: dict[int, Array] = {}
        away: set[int] = set()  # nodes at or below one that is not at the origin
        for node in self.order:
            below = self.nodes[node].parent in away
            if node in own and is_invertible(own[node]) and not (below and node in blank):
                meant[node] = own[node]
            if below or (node in meant and own[node][:3, 3].any()):
                away.add(node)
        return meant


def _alike(a: Array, b: Array) -> bool:
    return bool(np.abs(a - b)[:3, :3].max() <= SAME_MATRIX * np.abs(a[:3, :3]).max())


def _upright(space: Array, first: Array, usual: Sequence[Array]) -> Array:
    """Return where a skin's space lies in the scene, less its first joint's lean as saved.

    No format says. It is the scene's own space or the mesh's, in some unit, as exporters differ.
    """
    turn = rotation_of(space)
    if np.abs(quat.to_matrix(turn)).max(0).min() > 1 - 1e-6:
        return space  # no lean: the first joint is a root on the floor
    undo = [quat.multiply(rotation_of(matrix), quat.inverse(turn)) for matrix in usual]
    nearest = int(np.argmin(quat.angle(np.array(undo))))
    upright = np.eye(4)
    upright[:3, :3] = quat.to_matrix(undo[nearest]) @ space[:3, :3]
    if _alike(upright, usual[nearest]):
        return usual[nearest]
    upright[:3, 3] = (space @ first - upright @ first)[:3, 3]
    return upright


def usable(transform: Transform, name: str) -> Transform:
    small = all((np.abs(part) < LARGEST_VALUE).all() for part in transform)
    if not (small and length(transform.rotation).min() > 0.1):
        raise ArchiveError(
            "not-a-number", "'{name}' has values that are not usable numbers.", name=name
        )
    return transform


def find_rig(
    nodes: Sequence[SceneNode], bones: Collection[int], skins: Sequence[Skin], root: str | None
) -> JointNodes:
    """Find the skeleton that the user names, or the only one, or the only one that wears a skin."""
    chains = {bone: chain_to(nodes, bone) for bone in sorted(bones)}
    top_of = {bone: next(n for n in chain if n in bones) for bone, chain in chains.items()}
    # Rigs keep lone helper bones beside the skeleton.
    tops = sorted({top for bone, top in top_of.items() if top != bone} or bones)
    names = distinct([nodes[top].name for top in tops])
    skinned = {top for bone, top in top_of.items() if nodes[bone].skin_weight and top in tops}
    if root is None and len(skinned) == 1:
        root = names[tops.index(*skinned)]
    which = pick(names, root, "root")
    top = tops[which]
    below = {n: tuple(c[: i + 1]) for c in chains.values() if top in c for i, n in enumerate(c)}
    order = sorted((n for n, chain in below.items() if top in chain), key=below.__getitem__)
    limits.check_motion_size(0, len(order))
    return JointNodes(nodes, order, skins, names[which] if len(names) > 1 else None)


def chain_to(nodes: Sequence[SceneNode], node: int) -> list[int]:
    """List the nodes from the top of the scene down to this one."""
    chain = {node: None}
    while (node := nodes[node].parent) >= 0:
        if node in chain:
            raise ArchiveError(
                "nodes-form-cycle",
                "The nodes form a cycle: '{name}' hangs below itself. Export the file again.",
                name=nodes[node].name,
            )
        chain[node] = None
        limits.check_motion_size(0, len(chain))
    return [*reversed(chain)]
