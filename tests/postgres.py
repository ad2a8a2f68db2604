"""A throw-away PostgreSQL cluster that listens on a unix socket only."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psycopg


def find_programs():
    """Return the folder of the server to test, which ARCHIVE_TEST_POSTGRESQL may name."""
    chosen = os.environ.get("ARCHIVE_TEST_POSTGRESQL")
    return Path(chosen) if chosen else installed_programs()


def installed_programs():
    """Debian keeps them off PATH."""
    debian = sorted(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda p: float(p.parts[-3])
    )
    initdb = debian[-1] if debian else shutil.which("initdb")
    return Path(initdb).parent if initdb else None


def version_of(programs):
    said = subprocess.check_output([programs / "initdb", "--version"], text=True)
    return int(re.search(r"\d+", said)[0])


def find_pgbouncer():
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def not_root():
    """initdb, pg_ctl and pgbouncer refuse to run as root."""
    return {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}


class Cluster:
    def __init__(self, programs, folder):
        self.programs, self.folder, self._numbers = programs, folder, count()

    def run(self, program, *arguments):
        words = [self.programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(words, check=True, capture_output=True, cwd=self.folder, **not_root())

    def start(self):
        options = f"-k {self.folder} -c listen_addresses='' -c fsync=off -c autovacuum=off"
        self.run("pg_ctl", "-l", self.folder / "log", "-o", options, "-w", "start")

    def stop(self):
        self.run("pg_ctl", "-m", "fast", "-w", "stop")

    def url(self, database, user="admin"):
        return f"postgresql://{user}@/{database}?host={self.folder}"

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self, template="template0"):
        name = f"test{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return name


@contextmanager
def running_pgbouncer(cluster):
    """In transaction mode, wiping a session after each transaction. Yields the end of a URL."""
    folder, port = cluster.folder, 6432  # it only names the socket
    (folder / "users").write_text('"admin" ""\n')
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host={folder}\n[pgbouncer]\nlisten_addr =\nlisten_port = {port}\n"
        f"unix_socket_dir = {folder}\nauth_type = trust\nauth_file = {folder}/users\n"
        "pool_mode = transaction\nserver_reset_query_always = 1\n"
    )
    words = [find_pgbouncer(), "-q", folder / "pgbouncer.ini"]
    with subprocess.Popen(words, cwd=folder, **not_root()) as process:
        try:
            while not (folder / f".s.PGSQL.{port}").exists():
                assert process.poll() is None, "pgbouncer did not start"
                time.sleep(0.02)
            yield f"&port={port}"
        finally:
            process.terminate()


@contextmanager
def running_cluster(programs):
    roomy = Path("/dev/shm").is_dir() and shutil.disk_usage("/dev/shm").free > 8 * 2**30
    with tempfile.TemporaryDirectory(
        prefix="archive-pg-", dir="/dev/shm" if roomy else "/tmp"
    ) as folder:
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
        cluster = Cluster(programs, Path(folder))
        cluster.run("initdb", "-U", "admin", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        cluster.start()
        try:
            yield cluster
        finally:
            cluster.stop()
