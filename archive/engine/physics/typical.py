"""The body that an edit assumes when it shapes a transition, whoever the performer is."""

from functools import lru_cache

from archive.engine.kinematics.skeleton import Skeleton
from archive.engine.physics.mass import SEGMENTS, LinkedBody, MassModel, Segment, fit_body

# The mean of de Leva's (1996) male and female tables. It is here, and not read from the starter
# data, because a frozen engine must give the same result with nothing but its own code.
_ROWS = {
    "head": Segment(4.59, 0.492, (0.287, 0.305, 0.261)),
    "upper-trunk": Segment(10.59, 0.506, (0.486, 0.317, 0.457)),
    "mid-trunk": Segment(10.45, 0.451, (0.458, 0.368, 0.442)),
    "lower-trunk": Segment(7.97, 0.552, (0.524, 0.477, 0.516)),
    "upper-arm": Segment(1.77, 0.576, (0.281, 0.264, 0.153)),
    "forearm": Segment(1.01, 0.457, (0.269, 0.261, 0.107)),
    "hand": Segment(0.39, 0.353, (0.266, 0.222, 0.169)),
    "thigh": Segment(9.76, 0.385, (0.349, 0.346, 0.155)),
    "shank": Segment(3.08, 0.437, (0.259, 0.255, 0.097)),
    "foot": Segment(0.90, 0.421, (0.278, 0.262, 0.132)),
}
TYPICAL = MassModel({n: _ROWS[n.removeprefix("left-").removeprefix("right-")] for n in SEGMENTS})


@lru_cache(16)
def typical_body(skeleton: Skeleton) -> LinkedBody:
    return fit_body(skeleton, TYPICAL)
