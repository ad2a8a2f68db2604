"""Lets a caller keep the results of pure functions from one run of the engine to the next."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar, TypeVarTuple

Arguments = TypeVarTuple("Arguments")
Answer = TypeVar("Answer")
_in_use: ContextVar["Memo | None"] = ContextVar("memo", default=None)


class Memo:
    """It holds what the last two runs used, so that going back one change is quick too."""

    def __init__(self) -> None:
        self._runs: list[dict[Hashable, Any]] = []
        self._asked: list[list[Hashable]] = [[]]

    @contextmanager
    def run(self) -> Iterator[None]:
        self._runs, self._asked = [{}, *self._runs], [[]]
        token = _in_use.set(self)
        try:
            yield
        finally:
            _in_use.reset(token)
            del self._runs[2:]

    def get(self, key: Hashable, make: Callable[[], Answer]) -> Answer:
        # Each answer is kept with those that it was made from, which a later change may need.
        now = self._runs[0]
        if key not in now:
            if earlier := next((run for run in self._runs if key in run), None):
                self._keep(earlier, key)
            else:
                self._asked.append(list[Hashable]())
                try:
                    now[key] = make(), self._asked[-1]
                finally:
                    self._asked.pop()
        self._asked[-1].append(key)
        answer: Answer = now[key][0]
        return answer

    def let_go(self) -> None:
        """Keep only what was used since the last call, and that only until the next."""
        self._runs = [{}, self._runs[0]]

    def _keep(self, earlier: dict[Hashable, Any], key: Hashable) -> None:
        self._runs[0][key] = earlier[key]
        for used in earlier[key][1]:
            if used not in self._runs[0]:
                self._keep(earlier, used)


def let_go() -> None:
    if memo := _in_use.get():
        memo.let_go()


def remembered(function: Callable[[*Arguments], Answer]) -> Callable[[*Arguments], Answer]:
    """Outside a memo's run it changes nothing. Motions count as the same only if they are one."""

    @wraps(function)
    def ask(*arguments: *Arguments) -> Answer:
        memo = _in_use.get()
        if memo is None:
            return function(*arguments)
        return memo.get((function, *arguments), lambda: function(*arguments))

    return ask
