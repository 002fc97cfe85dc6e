"""A pattern with the keywords that call for it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from potato.privacy.context import words_in
from potato.privacy.placeholders import Found

START = r"(?<![A-Za-z0-9])"
_NEARBY = 100


@dataclass(frozen=True, eq=False)
class Shape:
    """A pattern that is tried only near one of its `cues`. The first group to match is the value.

    A cue in lower case stands for any case. One with a capital is matched as it is written.
    """

    kind: str
    cues: tuple[str, ...]
    source: str
    before: int = 0
    """How far ahead of its cue a match may begin."""
    accepts: Callable[[str], object] = bool
    near: frozenset[str] | None = None
    """Words of which one must also stand in the surrounding text."""

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Compiled when a cue first calls for it, which for most is never."""
        return re.compile(self.source)

    def at(self, text: str, cue: int) -> Found | None:
        """The value whose cue begins at this offset."""
        if self.before:
            matches = self.pattern.finditer(text, max(0, cue - self.before), cue + 160)
            match = next((match for match in matches if match.end() > cue), None)
        else:
            match = self.pattern.match(text, cue)
        if not match or not self.accepts(match[group := 1 if match[1] else match.lastindex or 1]):
            return None
        if self.near and self.near.isdisjoint(words_in(text, cue - _NEARBY, cue + _NEARBY)):
            return None
        return Found(*match.span(group), self.kind)


def shape(
    kind: str,
    cues: str,
    pattern: str,
    before: int = 0,
    accepts: Callable[[str], object] = bool,
    near: frozenset[str] | None = None,
) -> Shape:
    """A `Shape` whose cues are written with `|` between them."""
    return Shape(kind, tuple(cues.split("|")), pattern, before, accepts, near)
