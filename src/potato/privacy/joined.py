"""Many texts as one, because a search costs more to start than to run over a short text."""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from itertools import accumulate, filterfalse

_GAP = "\n\0\n"


def fold(text: str) -> str:
    """Lower case, with every character still at its offset."""
    return text.replace("İ", "i").lower()


def encodable(text: str) -> str:
    """The text without lone surrogates, at equal length."""
    return text if text.isascii() else text.encode(errors="replace").decode()


class Joined:
    """Texts end to end, and the way back from an offset to the text that holds it."""

    def __init__(self, texts: list[str]) -> None:
        self.texts = texts
        self.whole = _GAP.join(texts)
        self._starts: list[int] = []

    def locate(self, offset: int) -> tuple[str, int]:
        """The text at an offset of the whole, and the offset at which that text begins."""
        if not self._starts:
            gap = len(_GAP)
            self._starts = [0, *accumulate([len(text) + gap for text in self.texts[:-1]])]
        index = bisect_right(self._starts, offset) - 1
        return self.texts[index], self._starts[index]

    def start_of(self, text: str) -> int:
        """The offset at which one of the texts begins."""
        self.locate(0)
        return self._starts[self.texts.index(text)]

    def changes(self, whole: str) -> dict[str, str]:
        """What each text has become in a new whole, for those that differ."""
        parts = whole.split(_GAP) if len(self.texts) > 1 else [whole]
        return {old: new for old, new in zip(self.texts, parts, strict=True) if old != new}


def join(texts: Collection[str]) -> Iterator[Joined]:
    """ASCII texts go apart from the rest, since one wide character slows every search."""
    narrow = list(filter(str.isascii, texts))
    wide = list(filterfalse(str.isascii, texts)) if len(narrow) < len(texts) else []
    for group in filter(None, (narrow, wide)):
        joined = Joined(group)
        if joined.whole.count("\0") < len(group):
            yield joined
        else:
            # A text that holds a part of the gap could not be cut out again.
            yield from (Joined([text]) for text in group)
