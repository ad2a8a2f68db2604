"""The kill test at length. Ctrl-C stops it, and gives the count so far."""

import signal
import sys
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

from tests import postgres
from tests.benchmarks.measuring import row
from tests.store.killed_jobs import Databases, Files
from tests.store.kills import kill_in_turn, total, trials

KILLS = 2000


def main():
    with TemporaryDirectory() as name, postgres.running_cluster(postgres.find_programs()) as server:
        kinds = {"SQLite": Files(Path(name)), "PostgreSQL": Databases(server)}
        found = {kind: trials(places, Path(name)) for kind, places in kinds.items()}
        stopped = []  # not by an exception, which is lost if it comes while garbage is collected
        usual = signal.signal(signal.SIGINT, lambda *_: stopped.append(True))
        for _ in zip_longest(*(kill_in_turn(each, KILLS, seed=1) for each in found.values())):
            so_far = (f"{kind} {total(each)['kills']}" for kind, each in found.items())
            print("Kills:", ", ".join(so_far), file=sys.stderr)
            if stopped:
                break
        signal.signal(signal.SIGINT, usual)
        for kind, each in found.items():
            for job, counts in [*((t.name, t.counts) for t in each), ("all jobs", total(each))]:
                landed = f"{counts['inside']} inside the job, {counts['unreported']} once stored"
                row(f"{kind}, {job}", f"{counts['kills']} kills", landed)
