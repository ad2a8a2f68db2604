"""What the live view's server gives, and to whom."""

import json
import sys
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from archive.exports.live.feed import Feed, Playhead
from archive.exports.live.server import LiveServer
from archive.tui.live.browser import open_in_browser
from tests.conftest import error_log
from tests.render.page.bundles import solo


@pytest.fixture
def server():
    started = LiveServer()
    yield started
    started.close()


def ask(server, path, method="GET", **headers):
    connection = HTTPConnection(*server.server_address, timeout=60)
    connection.request(method, path, headers=headers)
    return connection.getresponse()


def test_only_a_get_with_the_secret_and_a_local_name_is_answered(server, capfd):
    own = urlsplit(server.address).path
    assert server.server_address[0] == "127.0.0.1" and len(server.secret) >= 32
    for path in ("/", "/page", "/news", own[:-2] + "/", "/%C3%A9/", f"{own}../", f"{own}server.py"):
        assert ask(server, path).status == 404
    for host in ("example.org", "127.0.0.1.example.org", ""):
        assert ask(server, own, Host=host).status == 403
    for method in ("POST", "PUT", "DELETE"):
        assert ask(server, own, method).status == 501
    assert ask(server, own, Host="localhost:8000").status == 200  # through a tunnel
    assert ask(server, own[:-1]).headers["Location"] == own
    assert capfd.readouterr() == ("", "") and error_log() == ""


def test_the_address_for_a_command_line_works_once(server):
    address = server.address_for_one_use()
    assert server.secret not in address
    path = urlsplit(address).path
    assert ask(server, path).headers["Location"] == urlsplit(server.address).path
    assert ask(server, path).status == 404


def test_nothing_is_cached_or_may_come_from_elsewhere(server):
    server.feed.put(solo, Playhead())
    for name in ("", "page", "news", "other"):
        headers = ask(server, f"/{server.secret}/{name}").headers
        assert headers["Cache-Control"] == "no-store"
        assert headers["Referrer-Policy"] == "no-referrer"
        rules = dict(rule.split(" ", 1) for rule in headers["Content-Security-Policy"].split("; "))
        assert rules["default-src"] == "'none'" and "frame-ancestors" in rules
        assert rules.pop("script-src", "'sha256-").startswith("'sha256-")
        assert rules.pop("style-src", "'unsafe-inline'") == "'unsafe-inline'"
        assert set(rules.values()) <= {"'none'", "'self'"}


def test_a_page_is_not_sent_if_the_player_stops_showing_it_meanwhile(server):
    def subject():
        server.feed.put(None, Playhead())
        return solo()

    server.feed.put(subject, Playhead())
    assert json.load(ask(server, f"/{server.secret}/page"))["en"].startswith("Nothing is playing")


def test_a_fault_in_building_is_logged_and_told_in_both_languages(server):
    server.feed.put(lambda: 1 / 0, Playhead())
    words = json.load(ask(server, f"/{server.secret}/page"))
    assert "ZeroDivisionError" in words["en"] and words["zh"] != words["en"]
    assert "ZeroDivisionError" in error_log()


def test_the_news_ends_when_the_server_closes(server):
    server.feed.put(solo, Playhead(2.5))
    news = ask(server, f"/{server.secret}/news")
    assert json.loads(news.readline().removeprefix(b"data: "))["seconds"] == 2.5
    server.close()
    assert all(not line or line.startswith(b"data: ") for line in news.read().splitlines())


@pytest.mark.parametrize(
    ("later", "is_a_move"),
    [
        (Playhead(3.5, True, 0.5, 4, read_at=1), False),
        (Playhead(0.5, True, 0.5, 4, read_at=3), False),
        (Playhead(0.01, True, 0.5, 4, read_at=1.98), False),
        (Playhead(1, True, 0.5, 4, read_at=1), True),
        (Playhead(3.5, False, 0.5, 4, read_at=1), True),
        (Playhead(3.5, True, 1, 4, read_at=1), True),
    ],
)
def test_a_clock_that_runs_on_or_loops_has_not_been_moved(later, is_a_move):
    feed = Feed()
    feed.put(solo, Playhead(3, True, 0.5, 4, read_at=0))
    before = feed.state
    feed.put(solo, later)
    assert (feed.state.moves > before.moves) == is_a_move and feed.state.changes == before.changes


@pytest.mark.slow
def test_a_browser_is_opened_quietly_and_over_ssh_only_if_one_is_named(monkeypatch, capfd):
    stand_in = Path("browser.py")
    stand_in.write_text("import sys; print('noise'); open('opened', 'w').write(sys.argv[1])")
    monkeypatch.setenv("SSH_CONNECTION", "a connection")
    monkeypatch.setattr("archive.tui.live.browser.PATIENCE_S", 60)
    assert not open_in_browser("about:blank")
    monkeypatch.setenv("BROWSER", f"{sys.executable} {stand_in} %s")
    assert open_in_browser("about:blank") and Path("opened").read_text() == "about:blank"
    assert capfd.readouterr() == ("", "")
