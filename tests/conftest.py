import gc
import json
import os
import shutil
import wave
from itertools import count
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the tests already run side by side
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each new process compiles the package again
os.environ["LANGUAGE"] = "en"  # it comes before the rest of the developer's locale

import pytest
from click.testing import CliRunner
from hypothesis import settings

from archive import Archive
from archive.cli.main import GC_THRESHOLDS, cli
from archive.crashes import error_log_path
from archive.messages.language import use_language
from archive.store.preservation import older_views
from tests import economy, postgres
from tests.motions import sketch_file

settings.register_profile("seeded", derandomize=True, max_examples=20, deadline=None, database=None)
settings.load_profile("seeded")
gc.set_threshold(*GC_THRESHOLDS)  # as the program runs

OUTSIDE = {"cluster", "captures", "postgresql_places", "phone"}
FILLS = {}  # by module, and then by the fixture's name


def pytest_addoption(parser):
    parser.addoption(
        "--part",
        choices=("quick", "rest"),
        help="Run the quick tests, which need no server, browser or captures, or the rest.",
    )


def pytest_collection_finish():
    economy.begin()  # only now, as xdist has counted the cores, and the benchmarks import this file
    gc.freeze()  # the modules and the tests stay to the end


def pytest_collection_modifyitems(config, items):
    def part_of(item):
        on_server = "postgresql" in item.name or OUTSIDE & set(item.fixturenames)
        return "rest" if on_server or item.get_closest_marker("slow") else "quick"

    if part := config.getoption("--part"):
        config.hook.pytest_deselected(items=[item for item in items if part_of(item) != part])
        items[:] = [item for item in items if part_of(item) == part]


def lacking(what):
    """Skip, and say why. CI must run everything."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


def error_log():
    path = error_log_path()
    return path.read_text("utf-8") if path.exists() else ""


@pytest.fixture(autouse=True)
def private_environment(monkeypatch, tmp_path):
    monkeypatch.delenv("ARCHIVE_DB", raising=False)
    monkeypatch.delenv("ARCHIVE_MEMORY", raising=False)
    monkeypatch.delenv("BROWSER", raising=False)
    monkeypatch.setenv("SSH_CONNECTION", "none")  # so no key opens the developer's own browser
    monkeypatch.setenv("ARCHIVE_USER", "tester")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "home/data"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "home/state"))
    monkeypatch.setattr(older_views, "gettempdir", lambda: str(tmp_path / "temporary"))
    monkeypatch.chdir(tmp_path)
    yield
    use_language("en")  # whatever this test's commands or terminal UI spoke


@pytest.fixture(scope="session")
def captures():
    if not Path(os.environ.get("ARCHIVE_TEST_DATA", "/nowhere")).is_dir():
        lacking("real captures: set ARCHIVE_TEST_DATA to their folder")
    return Path(os.environ["ARCHIVE_TEST_DATA"])


@pytest.fixture(scope="session")
def cluster():
    if not (programs := postgres.find_programs()):
        lacking("PostgreSQL is not installed")
    with postgres.running_cluster(programs) as running:
        yield running


class Places:
    """Makes archives of one kind, each a copy of one that was built by migrating."""

    def __init__(self, folder, cluster):
        self.folder, self.cluster, self._numbers = folder, cluster, count()
        self._templates = {}

    def _copy(self, template=None):
        if self.cluster:
            return self.cluster.new_database(template or "template0")
        path = str(self.folder / f"{next(self._numbers)}.db")
        return shutil.copy(template, path) if template else path

    def _location(self, name):
        return self.cluster.url(name) if self.cluster else name

    def empty(self):
        return self._location(self._copy())

    def _template(self, *fills):
        if fills not in self._templates:
            name = self._copy(self._template(*fills[:-1]) if fills else None)
            with Archive(self._location(name), create=not fills, user="tester") as archive:
                if fills:
                    fills[-1](archive)
            self._templates[fills] = name
        return self._templates[fills]

    def new(self, *fills):
        """A copy of the archive that these functions filled once, one after the other."""
        return self._location(self._copy(self._template(*fills)))


def stock(archive):
    for name in ("run", "turn", "greeting"):
        archive.versions.import_file(sketch_file(name), operation="keyframes", name=name)


@pytest.fixture(scope="session")
def sqlite_places(tmp_path_factory):
    return Places(tmp_path_factory.mktemp("sqlite"), None)


@pytest.fixture(scope="session")
def postgresql_places(cluster):
    return Places(None, cluster)


@pytest.fixture(params=["sqlite", "postgresql"])
def places(request):
    return request.getfixturevalue(f"{request.param}_places")


@pytest.fixture
def location(places, request):
    own = FILLS.get(request.module.__name__, {})
    fills = [stock] * ("stocked" in request.fixturenames)
    return places.new(*fills, *(fill for name, fill in own.items() if name in request.fixturenames))


@pytest.fixture
def archive(location):
    with Archive(location) as opened:
        yield opened


@pytest.fixture
def stocked(archive):
    """An archive with the stand-ins `run`, `turn` and `greeting`."""
    return archive


def prepared(fill):
    """Makes a fixture of a function that adds to `stocked`. It runs once, and tests get copies."""
    FILLS.setdefault(fill.__module__, {})[fill.__name__] = fill
    return pytest.fixture(lambda stocked: stocked, name=fill.__name__)


class Shell:
    def __init__(self, location):
        self.location = location

    def __call__(self, *words, status=0):
        arguments, env = [str(word) for word in words], {"ARCHIVE_DB": self.location}
        done = CliRunner().invoke(cli, arguments, env=env, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done

    def json(self, *words, status=0):
        return json.loads(self(*words, "--json", status=status).stdout)


@pytest.fixture
def shell(sqlite_places):
    """The command line, on a new SQLite archive."""
    return Shell(sqlite_places.new())


def need(program):
    return shutil.which(program) or lacking(f"{program} is not installed")


def write_tone():
    with wave.open("tone.wav", "wb") as tone:
        tone.setparams((1, 1, 8000, 0, "NONE", ""))
        tone.writeframes(bytes([100] * 10 + [156] * 10) * 6000)


def add_pair(archive):
    for name in ("greeting", "turn"):
        terms = {"credit": "A credit", "licence": "CC0"}
        archive.versions.import_file(sketch_file(name), operation="keyframes", name=name, **terms)
    archive.versions.derive("prop", "turn", {"mass": 2, "size": 0.4}, name="lantern")
    steps = ["greeting", "turn"]
    dancers = [{"steps": steps}, {"name": "=2", "steps": steps, "position": "2,0", "delay": "1c"}]
    archive.sequences.add("pair", tempo=100, music_from=1, dancers=dancers)
    archive.sequences.set_music("pair", "tone.wav")
    archive.sequences.render("pair")


@pytest.fixture
def troupe(sqlite_places):
    """Stand-ins, one with a lantern, and the rendered sequence `pair` with a tone for music."""
    write_tone()
    with Archive(sqlite_places.new(add_pair)) as archive:
        yield archive
