"""Processes that share a server's heavier work, which Python's threads cannot.

Unlike `pool`, this puts nothing in a file, as the work may be text that is not yet redacted.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import suppress
from typing import Any

from potato.cluster import Part, Result, prepare_worker

_MAX_STARTS = 5
"""Processes that keep dying are given up."""


class Crew:
    """Starts on first use. Until it is ready, or if it is lost, the caller does all the work."""

    def __init__(self, processes: int) -> None:
        self._processes = processes
        self._starts_left = _MAX_STARTS if processes else 0
        self._lock = threading.Lock()
        self._executor: Executor | None = None
        self._ready: Future[Any] = Future()

    def map(self, function: Callable[[Part], Result], parts: Sequence[Part]) -> list[Result]:
        """`function` of each part, in order. It may be called more than once on a part."""
        if len(parts) > 1 and (executor := self._if_ready(function, parts[0])):
            with suppress(BrokenExecutor):
                return self._shared(executor, function, parts)
            self._dismiss(executor)
        return _each(function, parts)

    def close(self) -> None:
        self._starts_left = 0
        if self._executor:
            self._dismiss(self._executor)

    def _shared(
        self, executor: Executor, function: Callable[[Part], Result], parts: Sequence[Part]
    ) -> list[Result]:
        size = -(-len(parts) // (self._processes + 1))
        theirs = [
            executor.submit(_each, function, parts[start : start + size])
            for start in range(size, len(parts), size)
        ]
        return _each(function, parts[:size]) + [one for share in theirs for one in share.result()]

    def _if_ready(self, function: Callable[[Part], Result], part: Part) -> Executor | None:
        with self._lock:
            if self._executor is None and self._starts_left > 0:
                self._start(function, part)
            return self._executor if self._ready.done() else None

    def _start(self, function: Callable[[Part], Result], part: Part) -> None:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        try:
            # A fork would copy the locks that other threads hold.
            executor = ProcessPoolExecutor(self._processes, get_context("spawn"), prepare_worker)
            # A rehearsal loads whatever the work needs, while nobody is waiting for it.
            for _ in range(self._processes):
                self._ready = executor.submit(function, part)
        except (OSError, NotImplementedError):  # Some containers allow no processes or semaphores.
            self._starts_left = 0
        else:
            self._executor = executor

    def _dismiss(self, executor: Executor) -> None:
        with self._lock:
            if self._executor is executor:
                self._executor = None
                self._starts_left -= 1
        executor.shutdown(cancel_futures=True)


def _each(function: Callable[[Part], Result], parts: Sequence[Part]) -> list[Result]:
    return [function(part) for part in parts]
