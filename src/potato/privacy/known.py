"""The values found so far in one trace, to be replaced also where no label marks them."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, lru_cache

from potato.privacy.joined import encodable, fold, join
from potato.privacy.placeholders import (
    ADDRESS,
    EMAIL,
    FIELD,
    NAME,
    NAME_WORD,
    ORDER,
    PLACEHOLDER,
    SECRET,
    Placeholders,
)
from potato.privacy.recent import Revealed

_CAPITALISED = r"[A-ZÀ-ÞĀ-ſА-Я][^\W\d_\u2e80-\U0003ffff]+(?:['’-][A-Z][^\W\d_]+)*"
_LOWER_CASE = r"(?<![A-Za-z0-9])[a-z]{5,20}(?![A-Za-z0-9])"
_WITH_DIGIT = r"(?<![A-Za-z0-9_-])(?=[A-Za-z_-]{0,20}\d)[A-Za-z0-9_-]{5,64}"
_JOINED_BEFORE = re.compile(r"([^\W\d_]+)[.-]$")
_JOINED_AFTER = re.compile(r"[.-]([^\W\d_]+)")
# Up to this many values, looking for each is quicker than building an automaton for all.
_FEW = 32

_Place = tuple[int, int, str]
"""An offset, the negated length and the kind, which sorts the longer value first."""


class Known:
    """What one trace has revealed. Pass the same one with each piece of that trace.

    `placeholders` is safe to store, and a `Known` made from it finds the same names and order ids.
    Other values are found again only by `revealed`, which must never be stored.
    """

    def __init__(self, placeholders: Iterable[str] = (), revealed: Revealed | None = None) -> None:
        self.placeholders = set(placeholders)
        self._explained: set[str] = set()
        self._values = dict(revealed or {})

    def __bool__(self) -> bool:
        return bool(self._values or self.placeholders)

    @property
    def revealed(self) -> Revealed:
        return {value: kind for value, kind in self._values.items() if kind not in (NAME, ORDER)}

    def add(self, kind: str, value: str, placeholders: Placeholders) -> None:
        """Remember a value, unless it is so plain that it would match unrelated text."""
        marks, spellings = (_of_a_name if kind == NAME else _spellings)(kind, value, placeholders)
        self.placeholders.update(marks)
        self._explained.update(marks)
        for spelling in spellings:
            self._values.setdefault(spelling, kind)

    def add_certain(self, secret: str) -> None:
        """Remember a secret even if it is a plain word."""
        for spelling in _searchable([secret] if len(secret) > 3 else []):
            self._values[spelling] = SECRET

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

    def replace(self, texts: Collection[str], by: Callable[[str, str], str]) -> dict[str, str]:
        """What each text becomes that has a remembered value. `by` takes a kind and a value."""
        changes: dict[str, str] = {}
        for joined in join(texts) if self._values else ():
            whole = joined.whole
            if places := self._places(whole):
                changes |= joined.changes(_spliced(whole, places, by))
        return changes

    def _places(self, text: str) -> list[_Place]:
        """Where the values stand as whole words."""
        folded, values, places = fold(encodable(text)), self._values, []
        # Spaces at both ends, so that every value has neighbours.
        padded = f"  {text} "
        for value, starts in _occurrences(folded, values):
            kind, size = values[value], len(value)
            is_anywhere = kind == SECRET and size >= 8
            may_be_word = kind == NAME and value.isalpha()
            opens, closes = _runs_on(value[0]), _runs_on(value[-1])
            for start in starts:
                before, after = padded[start + 1], padded[start + size + 2]
                if not is_anywhere and (
                    (closes and after < "\u2e80" and after.isalnum())
                    or (
                        (opens and before < "\u2e80" and before.isalnum())
                        and padded[start : start + 2] not in ("\\n", "\\t")
                    )
                    # In lower case, a short or English name is more often some other word.
                    or (
                        may_be_word
                        and text[start].islower()
                        and not _is_only_a_name(value)
                        and not self._is_in_id(folded, start, start + size)
                    )
                ):
                    continue
                places.append((start, -size, kind))
        return places

    def _is_in_id(self, folded: str, start: int, end: int) -> bool:
        """Whether a name stands as in `dana_7`, or beside another as in `dana.reyes`."""
        before, after = folded[max(0, start - 24) : start], folded[end : end + 24]
        beside = (_JOINED_BEFORE.search(before), _JOINED_AFTER.match(after))
        return "_" in (before[-1:], after[:1]) or any(
            word and self._values.get(word[1]) == NAME for word in beside
        )


def _spellings(kind: str, value: str, placeholders: Placeholders) -> tuple[list[str], list[str]]:
    """A value's placeholders, and the forms in which it recurs."""
    marks = []
    if kind == NAME:
        parts = NAME_WORD.findall(value)
        marks = [placeholders.keyed(NAME, part) for part in parts]
        spellings = [part for part in parts if recurs(part)]
        if len(parts) > 1:
            spellings += [value] if spellings == parts else [value, "_".join(parts)]
    elif kind == ORDER:
        marks = [placeholders.keyed(ORDER, value)]
        spellings = [value, value.lstrip("#")] if len(value.lstrip("#")) >= 5 else []
    elif kind in (SECRET, ADDRESS, FIELD):
        is_word = value.isascii() and value.isalpha() and len(value) < 9
        spellings = [value] if len(value) >= 5 and not is_word else []
    else:
        spellings = [] if kind == EMAIL else [value]
    return marks, _searchable(spellings)


_of_a_name = lru_cache(maxsize=2048)(_spellings)


def _searchable(spellings: list[str]) -> list[str]:
    """No spelling may reach into the gap between two joined texts."""
    return [encodable(fold(one.strip())) for one in spellings if one.strip() and "\0" not in one]


def recurs(name: str) -> bool:
    """Whether a name is replaced wherever it stands. One that is also a word is not."""
    return len(name) > 1 and name.lower() not in _also_words()


@lru_cache(maxsize=8192)
def _is_only_a_name(word: str) -> bool:
    from potato.privacy.people import is_listed_word
    from potato.privacy.spelling import likeness_to_names

    return (
        len(word) >= 5 and recurs(word) and not is_listed_word(word) and likeness_to_names(word) > 0
    )


@cache
def _also_words() -> frozenset[str]:
    from potato.privacy.wordlists import ALSO_WORDS, COMMON_WORDS, GIVEN_NAMES

    return ALSO_WORDS | (COMMON_WORDS - GIVEN_NAMES)


def _occurrences(text: str, values: Collection[str]) -> Iterable[tuple[str, list[int]]]:
    starts: dict[str, list[int]] = defaultdict(list)
    if len(values) > _FEW:
        from ahocorasick_rs import AhoCorasick

        listed = list(values)
        for index, start, _ in AhoCorasick(listed).find_matches_as_indexes(text, overlapping=True):
            starts[listed[index]].append(start)
    else:
        for value in values:
            start = text.find(value)
            while start >= 0:
                starts[value].append(start)
                start = text.find(value, start + 1)
    return starts.items()


def _spliced(text: str, places: list[_Place], by: Callable[[str, str], str]) -> str:
    """Placeholders stay whole. Of two values that overlap, nothing of either is left."""
    kept = [(mark.start(), -len(mark[0]), "") for mark in PLACEHOLDER.finditer(text)]
    replacements: dict[str, str] = {}
    parts, at, is_kept = [], 0, False
    for start, negative_size, kind in sorted(places + kept):
        end = start - negative_size
        if end <= at or (start < at and is_kept):
            continue
        value, is_kept = text[start:end], not kind
        if kind and value not in replacements:
            replacements[value] = by(kind, value)
        parts += [text[at:start], replacements.get(value, value)]
        at = end
    return "".join(parts) + text[at:]


def _candidates(text: str) -> Iterator[tuple[str, str]]:
    from potato.privacy.people import SURNAMES

    for word in re.findall(_CAPITALISED, text):
        yield NAME, word
    for word in filter(_is_only_a_name, set(re.findall(_LOWER_CASE, text))):
        yield NAME, word
    for word in re.findall(_WITH_DIGIT, text):
        yield ORDER, word
    if not text.isascii():
        for run in re.findall(f"(?=([{SURNAMES}][\u4e00-\u9fff]{{1,3}}))", text):
            yield from ((NAME, run[:size]) for size in (2, 3, 4))


def _runs_on(char: str) -> bool:
    """Chinese puts no spaces between words, so only alphabets can run on."""
    return char.isalnum() and char < "\u2e80"
