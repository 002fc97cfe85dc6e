"""Goes through the places where an unmarked name may stand, looking at each name but seldom.

A name that is found once is replaced everywhere by recurrence, which costs far less than reading
its sentence.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import lru_cache

from potato.privacy.joined import Joined
from potato.privacy.known import recurs
from potato.privacy.people import is_given_name, is_lone_surname
from potato.privacy.shapes.chinese import CANDIDATE, find_chinese
from potato.privacy.shapes.uncased import FIRST_NAMES, LONGEST_MESSAGE, find_uncased
from potato.privacy.shapes.unmarked import (
    PUBLIC_NAME,
    RUN,
    find_beside,
    find_unmarked,
    name_in,
    name_near_verb,
)
from potato.privacy.texts import Texts

_CAPITALISED = re.compile(r"[A-ZÀ-ÞĀ-ſ][a-zß-ſ]++")


class Search:
    """One search of joined texts for names."""

    def __init__(self, texts: Texts, whole: str) -> None:
        self._texts, self._whole = texts, whole
        self._settled: set[str | bytes] = set()
        self._runs: list[tuple[int, int, bytes]] = []
        self._has_public_name = False

    def latin(self, runs: list[tuple[int, int, bytes]], verbs: list[tuple[int, int, int]]) -> None:
        """Look at runs of capitalised words, then at listed names, then beside `NAME_VERBS`."""
        whole, settled, self._runs = self._whole, self._settled, runs
        for start, _, written in runs:
            if written not in settled and self._look(start):
                settled.add(written)
        for word in filter(_is_listed, dict.fromkeys(_CAPITALISED.findall(whole))):
            at = -1 if word in settled else whole.find(word)
            while at >= 0:
                end = at + len(word)
                if not whole[end : end + 1].islower() and self._look_alone(at):
                    break
                at = whole.find(word, end)
        for _, start, end in verbs:
            if (near := name_near_verb(whole, start, end)) is not None:
                self._look_alone(near)
        if self._has_public_name:
            # Here a later sentence may show that a name is public, so each one is read.
            for start, _, _ in runs:
                settled.clear()
                self._look(start)

    def chinese(self) -> None:
        for candidate in () if self._whole.isascii() else CANDIDATE.finditer(self._whole):
            if (name := candidate[0] + candidate[1]) not in self._settled:
                one = self._texts.at(candidate.start())
                if found := find_chinese(one.text, candidate.start() - one.start):
                    one.by_label.append(found)
                    if one.text[found.start : found.end] == name:
                        self._settled.add(name)

    def uncased(self, joined: Joined, capitals: Iterable[tuple[int, int]]) -> None:
        """Look at runs of capitals, and at short texts that have no capital."""
        hasty = [text for text in filter(str.islower, joined.texts) if len(text) < LONGEST_MESSAGE]
        places = list(capitals)
        if _has_first_name(" ".join(hasty)):
            for text in filter(_has_first_name, hasty):
                places.append((start := joined.start_of(text), start + len(text)))
        for start, end in places:
            one = self._texts.at(start)
            one.by_label += find_uncased(one.text, start - one.start, end - one.start)

    def _look_alone(self, start: int) -> bool:
        """As `_look`, for a word that is in no run."""
        run = bisect_right(self._runs, (start + 1,)) - 1
        return (run < 0 or self._runs[run][1] <= start) and self._look(start)

    def _look(self, start: int) -> bool:
        """Note the name at an offset, if any. True if the same words need no second look."""
        run = RUN.match(self._whole, start)
        if run is None:
            return False
        name = name_in(run[0])
        if name is None or (written := run[0][name.start : name.end]) in self._settled:
            return True
        one = self._texts.at(start)
        found = find_unmarked(one.text, start - one.start, name)
        if found is None:
            return False
        one.by_label.append(found)
        if found.kind == PUBLIC_NAME:
            self._has_public_name = True
            return False
        one.by_label += find_beside(one.text, found)
        if is_settled := recurs(written):
            self._settled.add(written)
        return is_settled


@lru_cache(maxsize=8192)
def _is_listed(word: str) -> bool:
    return is_given_name(word) or is_lone_surname(word)


def _has_first_name(text: str) -> bool:
    return not FIRST_NAMES.isdisjoint(text.replace(",", " ").replace(". ", " ").split())
