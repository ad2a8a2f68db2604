"""What the solver and the correction need of a term."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.vectors import Array
from archive.engine.physics.check import Check
from archive.engine.physics.faults import Kind
from archive.engine.physics.problem import Problem
from archive.engine.physics.state import BodyState


class SolverTerm:
    """Part of the least-squares cost. Its residuals are scaled so that 1 just matters."""

    stiff: bool = False
    """A stiff term would lock in the first step's errors, so it counts less in the first pass."""
    one_sided: bool = False
    """Its Jacobian is zero wherever its residual is, so the solver may skip those rows."""
    diagonal: ClassVar[bool] = False
    """It has one residual for each DOF, and its Jacobian has one row with all of them."""


class BodyTerm(SolverTerm, ABC):
    """A term of one body, which builds itself from that body's problem."""

    corrects: ClassVar[tuple[Kind, ...]] = ()
    """A fault of these kinds sets the solver to work on its span."""
    dynamic: ClassVar[bool] = False
    """It is about forces, and so left out where only the shape of the motion is at issue."""

    @abstractmethod
    def __init__(self, problem: Problem) -> None: ...

    @staticmethod
    def applies(problem: Problem) -> bool:
        return True

    @abstractmethod
    def residuals(self, state: BodyState) -> Array:
        """Return (samples - width + 1, rows). Row i depends on the `width` samples from i on."""

    @abstractmethod
    def jacobian(self, state: BodyState) -> Array:
        """Return the residuals' derivatives, (samples - width + 1, rows, width, dofs)."""

    def calibrate(self, state: BodyState, motion: Motion) -> None:
        """Adjust the term between passes to `motion`, which is the state at every frame."""

    @staticmethod
    def is_worse(before: Check, after: Check, span: slice) -> bool:
        """Tell whether a result has lost what this term protects. That span is then taken back."""
        return False


class PairTerm(SolverTerm, ABC):
    """A term between two bodies. The caller builds it, with a row of its data for each frame."""

    @abstractmethod
    def __getitem__(self, frames: slice) -> Self:
        """Return the term for some of its frames: those of a window, or the solver's samples."""

    @property
    @abstractmethod
    def bodies(self) -> tuple[int, int]:
        """The places of its two bodies among the problems that are being solved."""

    @property
    @abstractmethod
    def is_active(self) -> bool:
        """Whether it asks for anything in its frames. If not, it does not join its bodies."""

    @abstractmethod
    def residuals(self, first: BodyState, second: BodyState) -> Array:
        """Return (samples - width + 1, rows). Row i depends on the `width` samples from i on."""

    @abstractmethod
    def jacobian(self, first: BodyState, second: BodyState) -> Array:
        """Return (samples - width + 1, rows, width, dofs), with the first body's DOFs first."""
