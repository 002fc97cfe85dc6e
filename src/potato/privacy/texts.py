"""The texts of one scan, each with what the rules have found in it."""

import re
from collections.abc import Callable, Iterable, Iterator

from potato.privacy.forms import FIELD_NUMBER, TYPED
from potato.privacy.joined import Joined
from potato.privacy.labels import find_labelled, find_listed
from potato.privacy.placeholders import ADDRESS, EMAIL, PHONE, SECRET, Found
from potato.privacy.shapes.address_parts import grown, has_unit
from potato.privacy.shapes.addresses import STREET, with_town
from potato.privacy.shapes.base import Shape
from potato.privacy.shapes.loose import RANDOM
from potato.privacy.shapes.names import name_before
from potato.privacy.shapes.rows import TELLING_KINDS, find_in_row
from potato.privacy.tables import find_in_table

Finder = Callable[[str, int, int], Iterable[Found]]
"""Takes a text, and the start and end of a cue in it."""

_SECRET_KINDS = (SECRET, RANDOM, TYPED, FIELD_NUMBER)
_NO_SECRET = Found(0, 0, SECRET)
_HEADING_END = re.compile(r"[\w ]{0,12}+[.#]?[\"*]{0,2} *+[,;|\t\r\n]|\w{0,12}+  ")


class Text:
    """One of the joined texts, and what has been found in it. Cues come as offsets of the whole."""

    __slots__ = ("_secret", "by_label", "by_shape", "start", "text")

    def __init__(self, text: str, start: int) -> None:
        self.text, self.start = text, start
        self.by_shape: list[Found] = []
        self.by_label: list[Found] = []
        self._secret = _NO_SECRET

    def try_shapes(self, shapes: list[Shape], cue: int) -> None:
        for shape in shapes:
            if found := shape.at(self.text, cue - self.start):
                self.by_shape.append(found)

    def try_cue(
        self, shapes: list[Shape], is_label: bool, finder: Finder | None, cue: int, cue_end: int
    ) -> None:
        start, end = cue - self.start, cue_end - self.start
        if self._secret.start < start and end < self._secret.end:
            return
        if shapes:
            self.try_shapes(shapes, cue)
        if is_label:
            self.by_label += _labelled(self.text, start, end)
        if finder:
            self.by_label += finder(self.text, start, end)
        for found in (self.by_shape, self.by_label):
            if found and (last := found[-1]).kind == SECRET and last.start <= end + 16:
                self._secret = max(self._secret, last, key=lambda secret: secret.end)

    def candidates(self, *, personal: bool) -> list[Found]:
        """Those known by their form come first."""
        if not personal:
            return self.by_shape + [one for one in self.by_label if one.kind in _SECRET_KINDS]
        addresses = []
        for found in dict.fromkeys(self.by_shape):
            if found.kind in TELLING_KINDS:
                self.by_label += find_in_row(self.text, found)
            if found.kind in (EMAIL, PHONE):
                self.by_label += name_before(self.text, found)
            elif found.kind in (ADDRESS, STREET):
                whole = grown(self.text, with_town(self.text, found))
                if found.kind == ADDRESS or has_unit(self.text, whole):
                    addresses.append(whole)
        others = [one for one in self.by_shape if one.kind != STREET] + self.by_label
        return others + _united(addresses) if addresses else others


class Texts:
    """The joined texts in which a cue has stood. Rules see one text at a time."""

    def __init__(self, joined: Joined, whole: str) -> None:
        self._joined, self._whole = joined, whole
        self._last: Text | None = None
        self.touched: dict[str, Text] = {}

    def at(self, offset: int) -> Text:
        one: Text | None = self._last
        if one and 0 <= offset - one.start < len(one.text):
            return one
        text, start = self._joined.locate(offset)
        one = self.touched.get(text)
        if one is None:
            one = self.touched[text] = Text(self._whole[start : start + len(text)], start)
        self._last = one
        return one


def _united(addresses: list[Found]) -> list[Found]:
    """Two rules may each have found a different end of one address."""
    united: list[Found] = []
    for one in sorted(addresses):
        if united and one.start < united[-1].end:
            united[-1] = united[-1]._replace(end=max(one.end, united[-1].end))
        else:
            united.append(one)
    return united


def _labelled(text: str, start: int, end: int) -> Iterator[Found]:
    if found := find_labelled(text, start, end - (text[end - 1] == ":")):
        yield found
        yield from find_listed(text, found)
    if "\n" in text[end : end + 300] and _HEADING_END.match(text, end):
        yield from find_in_table(text, start, end)
