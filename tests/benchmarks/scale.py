"""A national archive. Its rows are inserted in bulk, and share one motion."""

import os
import random
import subprocess
import sys
import tempfile
import termios
import time
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

from sqlalchemy import insert, select, text

from archive import Archive
from archive.engine.kinematics.comparing.likeness import features_of
from archive.exports.writers.bvh import write_bvh
from archive.models.catalogue import ClipRow
from archive.models.history import ChunkRow, ContentRow
from archive.models.indexes import FeatureRow, SearchTermRow
from archive.models.versions import DerivationRow, InputRow, VersionRow
from archive.store.access import restrictions
from archive.store.catalog.entry.search import terms
from archive.store.catalog.entry.snapshots import snapshot
from archive.store.db.content import Blob, get_records
from archive.store.db.names import sort_key, stored_keys
from archive.store.graph.links import IN_CLIP
from tests import postgres
from tests.benchmarks.measuring import best, dance, row, shown

COMMON = ["lantern", "drum", "fan", "ribbon", "sword", "turn", "leap", "bow", "sway", "circle"]


def grow(archive, first, stop):
    """Five versions a clip and 18 s of features. A word is in a tenth of them, a place in ten.

    A tenth of the sets are restricted, and the rest internal, so every row has terms to look up.
    """
    chance, features = random.Random(first), features_of(dance(18)).tobytes()
    sets = [
        archive.sets.add(f"set-{n}", access="internal" if n % 10 else "restricted").id
        for n in range(first // 100, stop // 100)
    ]
    with archive._database.write() as writer:
        session = writer.session
        model = session.scalars(
            select(VersionRow).join(ClipRow, IN_CLIP).filter_by(name="seed")
        ).one()
        clip, version, made = map(
            snapshot, (session.get(ClipRow, model.clip_id), model, model.derivation)
        )
        rows = {table: [] for table in (ClipRow, SearchTermRow, FeatureRow)}
        said = get_records(session, [made["record"]])[made["record"]]
        tables = ContentRow, ChunkRow, DerivationRow, InputRow, VersionRow
        rounds = [{table: [] for table in tables} for _ in range(5)]
        for n in range(first, stop):
            id, name, before = uuid4(), f"{chance.choice(COMMON)}-{chance.getrandbits(32):x}", None
            own = {
                "id": id,
                "name": name,
                "sort_key": sort_key(name),
                "name_keys": stored_keys([name], False),
                "place": f"village{n // 10}x",
                "set_id": sets[(n - first) // 100],
            }
            rows[ClipRow].append(clip | own)
            found = {f":{t}" for words in (name, own["place"]) for t in terms(words)}
            rows[SearchTermRow] += [{"term": term, "clip_id": id} for term in found]
            for number, tables in enumerate(rounds, 1):
                keys = {"id": uuid4(), "derivation_id": uuid4(), "clip_id": id, "number": number}
                at = writer.now - timedelta(seconds=chance.randrange(10**7))
                record = Blob.salted(said)
                tables[ContentRow].append(
                    {"digest": record.digest, "size": record.size, "chunks": 1}
                )
                chunk = dict(zip(("codec", "data"), record.chunks[0], strict=True))
                tables[ChunkRow].append(chunk | {"digest": record.digest, "number": 0})
                # Each has a file of its own, since one that all shared would join all their terms.
                held = {"record": record.digest, "file": record.digest}
                tables[DerivationRow].append(
                    made | held | {"id": keys["derivation_id"], "created_at": at}
                )
                tables[VersionRow].append(version | keys)
                link = {"derivation_id": keys["derivation_id"], "position": 0, "name": "clip"}
                tables[InputRow] += [link | {"version_id": before}] if before else []
                before = keys["id"]
            rows[FeatureRow].append(
                {"clip_id": id, "is_import": False, "version_id": before, "features": features}
            )
        found = rows.pop(FeatureRow)
        for tables in (rows, *rounds, {FeatureRow: found}):
            for table, values in tables.items():
                if values:
                    session.execute(insert(table), values)
        restrictions.rebuild(session)
        if writer.database_role:  # as autovacuum soon would
            session.execute(text("ANALYZE"))
    return name


def until_first_line(*words):
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *words], stdout=subprocess.PIPE) as program:
        assert program.stdout.readline()
        seconds = time.perf_counter() - start
        program.stdout.read()
    return seconds


def until_listed(location):
    """The real program on a terminal of 160×48, until it has written a clip's name there."""
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (48, 160))
    words, start, written = [sys.executable, "-m", "archive", "--db", location], time.time(), b""
    with subprocess.Popen(words, stdin=terminal, stdout=terminal, stderr=terminal) as program:
        os.close(terminal)
        while b"bow-" not in written:
            written += os.read(screen, 2**16)
        seconds = time.time() - start
        program.kill()
    os.close(screen)
    return seconds


def measure(kind, location, folder):
    with Archive(location, create=True) as archive:
        Path(folder, "seed.bvh").write_bytes(write_bvh(dance(18)))
        archive.versions.import_file(f"{folder}/seed.bvh")
        name, reader, times = grow(archive, 0, 2000), archive, []
        if "://" in location:  # a login that is not cleared, to which every row policy applies
            archive.set_up_roles(auditor=["reader"])
            reader = Archive(location := location.replace("admin@", "reader@"))
        search = reader.clips.search
        works = {
            "search for a rare word": lambda: search("village77x", 100),
            "search for a word in a tenth": lambda: search("lantern", 100),
            "a page of the list": lambda: search("", 100, 1000),
            "search by access": lambda: search("access:internal", 100),
            "a lineage": lambda: reader.audit.lineage(f"{name}@3"),
        }
        times.append({key: best(work, 15) for key, work in works.items()})
        grow(archive, 2000, 20_000)
        for key, work in works.items():
            small, large = times[0][key], best(work, 15)
            row(
                f"{kind}, 100,000 versions: {key}",
                f"{shown(large)}, {large / small:.1f}×",
                f"10,000: {shown(small)}",
            )
        ours = best(lambda: reader.versions.similar("seed", to="3s"), 3)
        row(f"{kind}: `similar` over 100 hours", shown(ours), "")
    listing = ("-m", "archive", "list", "--db", location)
    for work, run in (
        ("the TUI shows its list", lambda: until_listed(location)),
        ("`archive list`", lambda: until_first_line(*listing)),
    ):
        ours = min(run() for _ in range(5))
        row(f"{kind}: {work}", shown(ours), "")


def main():
    ours, floor = (
        min(until_first_line(*w) for _ in range(7))
        for w in (["-m", "archive", "--help"], ["-c", "print()"])
    )
    row("`archive --help`", shown(ours), f"Python alone {shown(floor)}")
    with tempfile.TemporaryDirectory() as folder:
        measure("SQLite", f"{folder}/a.db", folder)
        with postgres.running_cluster(postgres.find_programs()) as cluster:
            measure("PostgreSQL", cluster.url(cluster.new_database()), folder)
