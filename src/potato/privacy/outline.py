"""A text with one byte for each class of character, in which runs of a class are quick to find.

A search that begins with a fixed byte skips through a text many times faster than one that
begins with a set of characters.
"""

import re
from collections.abc import Iterator


def _class_of(char: str) -> str:
    if char.isalpha():
        return "A" if char.isupper() else "a"
    if char in "0123456789":
        return "0"
    return {"(": ".", ")": ".", "?": "a", "+": "_", "/": "_"}.get(
        char, char if char in " .-_" else "\n"
    )


_CLASSES = "".join(_class_of(chr(byte)) for byte in range(256)).encode()
_IN_A_TOKEN = bytes(
    ord("x" if byte < 128 and (chr(byte).isalnum() or chr(byte) in "_+/-") else " ")
    for byte in range(256)
)
_DIGIT_RUN = re.compile(rb"0(?:[ .-]{0,2}+0){7,}+")
_INNER_CAPITAL = re.compile(rb"A(?<=[a0]A)(?:(?=[Aa0_-]{9})|(?<=[Aa0_-]{10}))")
_CAPITAL_BY_DIGIT = re.compile(rb"A(?:(?=-?0)|(?<=0A))[A0-]*+")
_NUMBER_AND_POSTCODE = re.compile(rb"\n 00(?<=[0a]\n 00)[0 -]{2,6}(?: AA)? A")
_RUN_OF_CAPITALS = re.compile(rb"AAA(?<!AAAA)A*+(?: A++)++")
_SHORTEST_TOKEN = 20


class Outline:
    """Offsets are those of the text. A character beyond Latin-1 counts as a small letter."""

    def __init__(self, text: str) -> None:
        self._bytes = text.encode("latin-1", "replace")
        self._classes = self._bytes.translate(_CLASSES)

    def digit_runs(self) -> list[tuple[int, int]]:
        """Eight digits or more, with the marks that phones and cards have between them."""
        return [run.span() for run in _DIGIT_RUN.finditer(self._classes)]

    def runs_of_capitals(self) -> Iterator[tuple[int, int]]:
        """Two words or more that are all in capitals."""
        return map(re.Match.span, _RUN_OF_CAPITALS.finditer(self._classes))

    def code_starts(self) -> Iterator[int]:
        """Where runs of capitals and digits begin, such as `HX-20931`."""
        for run in _CAPITAL_BY_DIGIT.finditer(self._classes):
            at = run.start()
            before = self._classes[max(0, at - 24) : at]
            yield at - len(before) + len(before.rstrip(b"A0-"))

    def postcodes(self) -> Iterator[int]:
        """Where a comma stands between a house number and a postcode, as in `9, 1012 Lausanne`."""
        return map(re.Match.start, _NUMBER_AND_POSTCODE.finditer(self._classes))

    def mixed_runs(self) -> Iterator[tuple[int, int]]:
        """Long runs of the characters that keys are made of, with both cases and a digit."""
        tokens, end = b"", 0
        while inner := _INNER_CAPITAL.search(self._classes, end):
            tokens = tokens or self._bytes.translate(_IN_A_TOKEN) + b" "
            at = inner.start()
            start, end = tokens.rfind(b" ", 0, at + 1) + 1, max(at + 1, tokens.find(b" ", at))
            run = self._classes[start:end]
            if len(run) >= _SHORTEST_TOKEN and b"0" in run and b"a" in run:
                yield start, end
