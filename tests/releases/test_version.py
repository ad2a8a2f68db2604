"""A record's software version tells the releases apart."""

from pathlib import Path

from click.testing import CliRunner
from packaging.version import Version

from archive.cli.main import cli
from archive.release import VERSION
from archive.replay import engines
from tests.releases.freeze import released_versions


def test_the_version_is_above_that_of_every_frozen_release():
    released = released_versions()
    assert len(set(released)) == len(released)
    assert Version(VERSION) > max(map(Version, released)), "Raise VERSION in archive/release.py."


def test_freezing_today_s_code_would_use_up_its_version():
    Path("today.zip").write_bytes(engines.source_of(engines.live_digest()))
    assert released_versions(Path()) == [VERSION]


def test_records_and_the_command_line_give_the_version_in_the_source():
    assert engines.libraries()["dance-motion-archive"] == VERSION
    assert CliRunner().invoke(cli, ["--version"]).output.split()[-1] == VERSION
