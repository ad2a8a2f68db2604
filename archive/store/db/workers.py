"""Runs many tasks: here, on all cores, or on a Dask cluster.

Workers only compute. The caller stores each result, so a worker that dies, and a task that is
run twice, can neither lose a version nor store one twice.
"""

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import ExitStack, redirect_stderr, suppress
from dataclasses import dataclass
from multiprocessing import resource_tracker
from typing import Any, TypeVar

from archive.crashes import Crash, for_the_user
from archive.errors import ArchiveError, InvalidError
from archive.messages import Phrase
from archive.store.db.database import Database, UnavailableError, WaitedTooLongError
from archive.store.db.dialects import PostgreSQL
from archive.store.db.waiting import POLL_S, Wait, wait_limit

Key = TypeVar("Key")
Value = TypeVar("Value")
FEWEST_FOR_A_POOL = 4  # a worker takes about a second to start
SCHEDULER_TIMEOUT_S = 15


@dataclass(frozen=True)
class Workers:
    jobs: int | None = 1
    """How many processes. None means one for each core."""
    scheduler: str | None = None
    """The address of a Dask scheduler."""


HERE = Workers()
"""In this process alone."""


def _start_worker() -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # before numpy loads; the cores are taken
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _attempt(task: Callable[[], Value]) -> Value | ArchiveError | Crash:
    try:
        return task()
    except (ArchiveError, MemoryError) as error:
        return for_the_user(error)
    except Exception as error:  # one clip must not stop the rest
        return Crash.of(error)


def _pool(jobs: int) -> Executor:
    if os.name == "posix":
        # Python hands sys.stderr to this process of its own, and the TUI's stand-in is no file.
        with redirect_stderr(sys.__stderr__):
            resource_tracker.ensure_running()
    return ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker)


def _cluster(database: Database, address: str, stack: ExitStack) -> Any:
    """Connect to a Dask scheduler, and return the client."""
    if not isinstance(database.backend, PostgreSQL):
        raise InvalidError(
            "postgresql-needed",
            "`scheduler` needs PostgreSQL: other computers cannot share a file.",
        )
    try:
        from distributed import Client
    except ImportError:
        raise ArchiveError(
            "extra-needed", "`scheduler` needs Dask: pip install '.[dask]'."
        ) from None
    try:
        return stack.enter_context(
            Client(address, timeout=SCHEDULER_TIMEOUT_S, set_as_default=False)
        )
    except (OSError, ValueError) as error:
        raise ArchiveError(
            "scheduler-unreachable", "The scheduler cannot be reached: {error}", error=error
        ) from None


def _threads(client: Any) -> int:
    """Return how many tasks the cluster can run at once, just now."""
    with suppress(OSError):
        if client.status == "running":
            return sum(client.nthreads().values())
    raise UnavailableError(
        "scheduler-gone", "The scheduler went away. Start it, and run this again."
    )


def _wait_for_cluster(client: Any, future: Future[Any]) -> None:
    """Wait for a task. Only the time with no worker counts towards the limit."""
    wait = None
    while not (future.done() or futures.wait([future], POLL_S).done):
        if _threads(client):
            wait = None
        elif (wait := wait or Wait(Phrase("a worker to join the Dask cluster"))).is_over():
            raise WaitedTooLongError(
                "no-worker",
                "The Dask cluster had no worker for {limit:g} s. Start one with 'dask "
                "worker' and run this again, or set ARCHIVE_WAIT to the seconds to wait.",
                limit=wait_limit(),
            )
    if future.cancelled():
        raise UnavailableError(
            "scheduler-gone", "The scheduler went away or dropped the work. Run this again."
        )


def run_all(
    database: Database, tasks: Iterable[tuple[Key, Any]], count: int, workers: Workers
) -> Iterator[tuple[Key, Any]]:
    """Run tasks a few at a time, and yield their results in the order given.

    A task that is not callable is its own result.
    """
    with ExitStack() as stack:
        executor: Executor | None = None
        jobs = min(workers.jobs or os.cpu_count() or 1, count)
        client = _cluster(database, workers.scheduler, stack) if workers.scheduler else None
        if client:
            executor, jobs = client.get_executor(pure=False), max(_threads(client), 1)
        elif jobs > 1 and count >= FEWEST_FOR_A_POOL:
            executor = _pool(jobs)
            stack.callback(lambda: executor.shutdown(cancel_futures=True) if executor else None)
        waiting: deque[tuple[Key, Any, Future[Any] | None]] = deque()

        def submit(task: Any) -> Future[Any] | None:
            nonlocal executor, jobs
            if not (executor and callable(task)):
                return None
            if client:  # workers come and go
                jobs = max(_threads(client), 1)
            try:
                return executor.submit(_attempt, task)
            except BrokenExecutor:
                executor = _pool(jobs)
                return executor.submit(_attempt, task)

        def outcome_of(task: Any, future: Future[Any] | None) -> Any:
            if future is None:
                return _attempt(task) if callable(task) else task
            if client:
                _wait_for_cluster(client, future)
            try:
                return future.result()
            except BrokenExecutor:  # one death ends all of a pool's tasks, so try this one alone
                with _pool(1) as alone:
                    future = alone.submit(_attempt, task)
            except Exception as error:
                return Crash.of(error)
            lost = ArchiveError("worker-died", "Its process died, perhaps for lack of memory.")
            return lost if future.exception() else future.result()

        def take() -> tuple[Key, Any]:
            key, task, future = waiting.popleft()
            outcome = outcome_of(task, future)
            return key, outcome.reported() if isinstance(outcome, Crash) else outcome

        for key, task in tasks:
            waiting.append((key, task, submit(task)))
            if len(waiting) > (2 * jobs if executor else 0):
                yield take()
        while waiting:
            yield take()
