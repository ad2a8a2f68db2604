"""The ground force and the zero moment point, one row a frame."""

import numpy as np

from archive.engine.physics.check import Check

HEADER = "time_s,fx_bw,fy_bw,fz_bw,zmp_x_m,zmp_z_m"
LIGHTEST_LOAD = 0.1  # body weights; under this the point has no meaning


def write_forces(check: Check) -> bytes:
    force = check.ground.force / check.gravity
    grounded = np.asarray(check.contacts.in_contact.any(1))
    lines = [HEADER]
    for time, (x, y, z), zmp, down in zip(
        check.motion.times, force, check.zmp, grounded, strict=True
    ):
        point = f"{zmp[0]:z.4f},{zmp[2]:z.4f}" if down and y > LIGHTEST_LOAD else ","
        lines.append(f"{time:.6f},{x:z.4f},{y:z.4f},{z:z.4f},{point}")
    return "\n".join([*lines, ""]).encode()
