"""Bodies and moments in the form that is stored."""

import threading
from datetime import UTC, datetime

import zstandard


class _Codecs(threading.local):
    """Making one costs about as much as using it, and threads cannot share them."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=1)
        self.decompressor = zstandard.ZstdDecompressor()


_codecs = _Codecs()


def pack(data: bytes) -> bytes:
    return _codecs.compressor.compress(data)


def unpack(data: bytes) -> bytes:
    return _codecs.decompressor.decompress(data)


def timestamp(moment: datetime | None = None) -> str:
    """A moment, by default now, as fixed-width UTC text that sorts by time."""
    utc = (moment or datetime.now(UTC)).astimezone(UTC)
    return utc.isoformat(timespec="milliseconds").replace("+00:00", "Z")
