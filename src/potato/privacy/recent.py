"""What traces that are still arriving have revealed, held in memory and never stored.

A secret has no placeholder to be recognised by, and even a hash of one could be guessed at. So
the value itself is held for a while, to be removed where a later span repeats it with no label.
"""

import threading
from collections import OrderedDict

Revealed = dict[str, str]
"""The kind of each value."""

MAX_CHARS = 8_000_000
# What an entry of a dictionary costs beside its text.
_OVERHEAD = 100


class RecentValues:
    """Holds the traces that were heard of last, up to a total size."""

    def __init__(self, max_chars: int = MAX_CHARS) -> None:
        self._room = max_chars
        self._by_trace: OrderedDict[str, Revealed] = OrderedDict()
        self._lock = threading.Lock()

    def of(self, trace_id: str) -> Revealed:
        with self._lock:
            return self._by_trace.get(trace_id, {})

    def add(self, trace_id: str, values: Revealed) -> None:
        if not values:
            return
        with self._lock:
            before = self._by_trace.pop(trace_id, {})
            self._by_trace[trace_id] = after = before | values
            self._room += _size(before) - _size(after)
            while self._room < 0:
                self._room += _size(self._by_trace.popitem(last=False)[1])


def _size(values: Revealed) -> int:
    return sum(map(len, values)) + _OVERHEAD * (len(values) + 3) if values else 0
