"""The ground force and the zero moment point, one row a frame."""

from collections.abc import Iterator, Sequence

import numpy as np

from archive.engine.physics.check import Check
from archive.engine.physics.partners.company import Company

HEADER = "time_s,fx_bw,fy_bw,fz_bw,zmp_x_m,zmp_z_m"
TOGETHER = "dancer,partners_fx_bw,partners_fy_bw,partners_fz_bw,group_zmp_x_m,group_zmp_z_m"
LIGHTEST_LOAD = 0.1  # body weights; under this the point has no meaning


def write_forces(check: Check) -> bytes:
    return "\n".join([HEADER, *_rows(check), ""]).encode()


def write_forces_together(company: Company, dancers: Sequence[int]) -> bytes:
    """Write some dancers one after another, with what partners give and their group's ZMP."""
    lines = [f"{HEADER},{TOGETHER}"]
    for dancer in dancers:
        check = company.checks[dancer]
        points = np.full(len(check.motion), ",", object)
        for group in (group for group in company.groups if dancer in group.dancers):
            own = [f"{x:z.4f},{z:z.4f}" for x, _, z in group.zmp]
            points[group.frames] = np.where(group.loaded, own, ",")
        given = check.from_partners.force / check.gravity
        for row, (x, y, z), point in zip(_rows(check), given, points, strict=True):
            lines.append(f"{row},{dancer + 1},{x:z.4f},{y:z.4f},{z:z.4f},{point}")
    return "\n".join([*lines, ""]).encode()


def _rows(check: Check) -> Iterator[str]:
    force = check.ground.force / check.gravity
    grounded = np.asarray(check.contacts.in_contact.any(1))
    for time, (x, y, z), zmp, down in zip(
        check.motion.times, force, check.zmp, grounded, strict=True
    ):
        point = f"{zmp[0]:z.4f},{zmp[2]:z.4f}" if down and y > LIGHTEST_LOAD else ","
        yield f"{time:.6f},{x:z.4f},{y:z.4f},{z:z.4f},{point}"
