"""The manual's own commands move an archive, with its logins, to another server."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from archive import Archive
from tests import postgres
from tests.conftest import stock
from tests.store.logins import with_help
from tests.store.raw import ERRORS, sql

ROOT = Path(__file__).resolve().parents[2]
PRELUDE = f"""
    set -eo pipefail
    sudo() {{ shift 2; PGUSER=admin "$@"; }}
    archive() {{ '{sys.executable}' -m archive "$@"; }}
"""


def commands_under(heading):
    manual = (ROOT / "docs/postgresql.md").read_text("utf-8")
    section = manual.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(r"(?s)```sh\n(.*?)```", section)


def follow(cluster, commands):
    """Run them as the user `curator`, with the cluster's superuser for `sudo -u postgres`."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith("PG")}
    environment |= {
        "PATH": f"{cluster.programs}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT),
        "PGHOST": str(cluster.folder),
        "PGUSER": "curator",
        "USER": "curator",
        "ARCHIVE_DB": "postgresql:///dance",
    }
    words = ["bash", "-c", PRELUDE + commands]
    done = subprocess.run(words, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def clips_seen(location):
    with Archive(location) as archive:
        return {clip.name for clip in archive.clips.list()}


@pytest.mark.parametrize("name", ["restored", "dance"])
def test_every_login_keeps_its_role_on_a_new_server(cluster, name):
    """It starts on the installed server, if that is older than the one under test."""
    installed = postgres.installed_programs() or cluster.programs
    older = min(installed, cluster.programs, key=postgres.version_of)
    (set_up,) = commands_under("Set up, on Debian")
    back_up, *restore = commands_under("Back up and restore")
    with postgres.running_cluster(older) as old:
        follow(old, re.sub(r"(?m)^.*(apt install|\\password).*$", "", set_up))
        with Archive(old.url("dance", "curator")) as archive:
            stock(archive)
            archive.clips.update("turn", access="restricted")
            archive.set_up_roles(cleared=["maker"])
        follow(old, back_up)

    with postgres.running_cluster(cluster.programs) as new:
        follow(new, "".join(restore).replace("restored", name))
        seen = {login: clips_seen(new.url(name, login)) for login in ("keeper", "maker", "checker")}
        assert seen["keeper"] == seen["maker"] == {"run", "turn", "greeting"}
        assert seen["checker"] == {"run", "greeting"}
        with pytest.raises(ERRORS, match="permission denied"):
            sql(new.url(name, "keeper"), "CREATE TEMP TABLE tombstones (digest text)")
        with Archive(new.url(name, "curator")) as owner:
            with_help(new.url(name), lambda: owner.set_up_roles(not_cleared=["maker"]))
            with_help(new.url(name), lambda: owner.set_up_roles(cleared=["checker"]))
        assert "turn" in clips_seen(new.url(name, "checker")) - clips_seen(new.url(name, "maker"))
