"""A record's software version tells the releases apart."""

from pathlib import Path

from click.testing import CliRunner
from packaging.version import Version

import archive
from archive.cli.main import cli
from archive.release import VERSION
from archive.replay import engines
from tests.releases.freeze import released_versions, version_in


def test_the_version_is_above_that_of_every_frozen_release():
    assert set(released_versions()) == {path.stem for path in engines.FROZEN.glob("*.zip")}
    released = released_versions().values()
    assert len(set(released)) == len(released)
    assert Version(VERSION) > max(map(Version, released)), "Raise VERSION in archive/release.py."


def test_freezing_today_s_code_would_use_up_its_version():
    assert version_in(Path(archive.__file__).parent) == VERSION


def test_records_and_the_command_line_give_the_version_in_the_source():
    assert engines.libraries()["dance-motion-archive"] == VERSION
    assert CliRunner().invoke(cli, ["--version"]).output.split()[-1] == VERSION
