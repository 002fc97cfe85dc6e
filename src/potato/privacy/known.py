"""The values found so far in one trace, to be replaced also where no label marks them."""

import re
from collections.abc import Collection, Iterable, Iterator

from potato.privacy.joined import encodable, fold, join
from potato.privacy.placeholders import (
    ADDRESS,
    EMAIL,
    FIELD,
    NAME,
    NAME_WORD,
    ORDER,
    SECRET,
    Found,
    Placeholders,
)

_CAPITALISED = r"[A-ZÀ-ÞĀ-ſА-Я][^\W\d_\u2e80-\U0003ffff]+(?:['’-][A-Z][^\W\d_]+)*"
_WITH_DIGIT = r"(?<![A-Za-z0-9_-])(?=[A-Za-z_-]{0,20}\d)[A-Za-z0-9_-]{5,64}"
# Up to this many values, looking for each is quicker than building an automaton for all.
_FEW = 24


class Known:
    """What one trace has revealed. Pass the same one with each piece of that trace.

    `placeholders` is safe to store, and a `Known` made from it finds the same names and order ids.
    """

    def __init__(self, placeholders: Iterable[str] = ()) -> None:
        self.placeholders = set(placeholders)
        self._explained: set[str] = set()
        self._values: dict[str, str] = {}
        self._added: set[tuple[str, str]] = set()

    def __bool__(self) -> bool:
        return bool(self._values or self.placeholders)

    def add(self, kind: str, value: str, placeholders: Placeholders) -> None:
        """Remember a value, unless it is so plain that it would match unrelated text."""
        if (kind, value) in self._added:
            return
        self._added.add((kind, value))
        if kind == NAME:
            from potato.privacy.wordlists import ALSO_WORDS

            parts = NAME_WORD.findall(value)
            self._note(placeholders.keyed(NAME, part) for part in parts)
            spellings = [part for part in parts if len(part) > 1 and part.lower() not in ALSO_WORDS]
            if len(parts) > 1:
                spellings += [value, "_".join(parts)]
        elif kind == ORDER:
            self._note([placeholders.keyed(ORDER, value)])
            spellings = [value, value.lstrip("#")] if len(value.lstrip("#")) >= 5 else []
        elif kind in (SECRET, ADDRESS, FIELD):
            spellings = (
                [value]
                if len(value) >= 5 and not (value.isascii() and value.isalpha() and len(value) < 9)
                else []
            )
        else:
            spellings = [] if kind == EMAIL else [value]
        for spelling in spellings:
            self._values.setdefault(encodable(fold(spelling)), kind)

    def recover(self, texts: Iterable[str], placeholders: Placeholders) -> None:
        """Learn the values behind placeholders from an earlier piece, by testing likely words."""
        wanted = {
            mark
            for mark in self.placeholders - self._explained
            if mark.startswith(("[NAME_", "[ORDER_"))
        }
        if wanted:
            for kind, word in set(_candidates("\n".join(texts))):
                if placeholders.keyed(kind, word) in wanted:
                    self.add(kind, word, placeholders)

    def find(self, texts: Collection[str]) -> dict[str, list[Found]]:
        """Where the remembered values stand as whole words, for each text that has any."""
        found: dict[str, list[Found]] = {}
        for joined in join(texts) if self._values else ():
            folded = fold(encodable(joined.whole))
            for start, end in _places(folded, list(self._values)):
                text, offset = joined.locate(start)
                one = Found(start - offset, end - offset, self._values[folded[start:end]])
                if one.end <= len(text) and _stands_alone(text, one):
                    found.setdefault(text, []).append(one)
        return found

    def _note(self, marks: Iterable[str]) -> None:
        for mark in marks:
            self.placeholders.add(mark)
            self._explained.add(mark)


def _places(text: str, values: list[str]) -> Iterator[tuple[int, int]]:
    if len(values) > _FEW:
        from ahocorasick_rs import AhoCorasick

        for _, start, end in AhoCorasick(values).find_matches_as_indexes(text, overlapping=True):
            yield start, end
        return
    for value in filter(None, values):
        start = -1
        while (start := text.find(value, start + 1)) >= 0:
            yield start, start + len(value)


def _candidates(text: str) -> Iterator[tuple[str, str]]:
    from potato.privacy.people import SURNAMES

    for word in re.findall(_CAPITALISED, text):
        yield NAME, word
    for word in re.findall(_WITH_DIGIT, text):
        yield ORDER, word
    if not text.isascii():
        for run in re.findall(f"(?=([{SURNAMES}][\u4e00-\u9fff]{{1,3}}))", text):
            yield from ((NAME, run[:size]) for size in (2, 3, 4))


def _stands_alone(text: str, found: Found) -> bool:
    start, end, kind = found
    value = text[start:end]
    if kind == SECRET and len(value) >= 8:
        return True
    escaped = text[max(0, start - 2) : start] in ("\\n", "\\t")
    if _joins(value[0], "" if escaped else text[max(0, start - 1) : start]) or _joins(
        value[-1], text[end : end + 1]
    ):
        return False
    # One part of a name in lower case is more often some other word, unless it is inside an id.
    is_word = kind == NAME and value.islower() and value.isalpha()
    return not is_word or "_" in text[max(0, start - 1) : end + 1]


def _joins(inner: str, outer: str) -> bool:
    """Chinese puts no spaces between words, so only alphabets can run on."""
    return inner.isalnum() and outer.isalnum() and max(inner, outer) < "\u2e80"
