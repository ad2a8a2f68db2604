"""How soon the live view has a piece's page, and what building it costs the terminal UI."""

import asyncio
import statistics
import tempfile
import time
from http.client import HTTPConnection

from archive import Archive
from archive.tui.live.view import LiveView
from tests.benchmarks.measuring import row, shown
from tests.benchmarks.staging import add_piece
from tests.tui.pilots import drive

BUILDS, STEPS = 5, 100


def seconds_to_fetch(server):
    start = time.perf_counter()
    connection = HTTPConnection(*server.server_address)
    connection.request("GET", f"/{server.secret}/page")
    assert connection.getresponse().read().startswith(b"<!doctype")
    return time.perf_counter() - start


async def seconds_to_step(user):
    player = user.screen.player
    before = player.seconds
    start = time.perf_counter()
    await user.press(".", wait=False)
    while player.seconds == before:
        await asyncio.sleep(0.001)
    taken = time.perf_counter() - start
    await asyncio.sleep(0.05)
    return taken


def spread(times):
    slow = statistics.quantiles(times, n=20)[-1]
    return f"{shown(statistics.median(times))}, and 95% within {shown(slow)}"


async def script(user):
    await user.press("s", "enter")
    alone = [await seconds_to_step(user) for _ in range(STEPS)]
    user.app.live_view = LiveView(user.app)
    server = user.app.live_view.server
    open_only = [await seconds_to_step(user) for _ in range(STEPS)]
    builds, meanwhile = [], []
    for _ in range(BUILDS):
        fetching = asyncio.ensure_future(asyncio.to_thread(seconds_to_fetch, server))
        while not fetching.done():
            meanwhile.append(await seconds_to_step(user))
        builds.append(fetching.result())
    row("The page of the piece's preview", shown(min(builds)), "")
    row("A key, with the live view open", spread(open_only), f"without it {spread(alone)}")
    row("A key, while a page is built", spread(meanwhile), "")


def main():
    with tempfile.TemporaryDirectory() as folder, Archive(f"{folder}/a.db", create=True) as archive:
        add_piece(archive)
        drive(archive, script, frames_a_second=30)
