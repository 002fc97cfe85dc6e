"""The one event loop in which models are called.

An SDK's connections belong to the loop that opened them, and callers' own loops come and go.
"""

import asyncio
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")

_loops: dict[int, asyncio.AbstractEventLoop] = {}
"""By process id, since a fork does not take the thread with it."""
_starting = threading.RLock()
"""Re-entrant, since the garbage collector may submit a client's closing at any moment."""


def submit(work: Coroutine[Any, Any, T]) -> Future[T]:
    """Start `work`. Cancelling the future cancels it."""
    with _starting:
        if (loop := _loops.get(os.getpid())) is None:
            loop = _loops[os.getpid()] = asyncio.new_event_loop()
            threading.Thread(target=loop.run_forever, name="models", daemon=True).start()
    return asyncio.run_coroutine_threadsafe(work, loop)
