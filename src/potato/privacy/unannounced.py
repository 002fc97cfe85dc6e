"""Goes through the places where an unmarked name may stand, looking at each name but seldom.

A name that is found once is replaced everywhere by recurrence, which costs far less than reading
its sentence.
"""

import re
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

_CAPITALISED = re.compile(r"[A-ZÀ-ÞĀ-ſ][a-zß-ſ]++(?:-[a-z]++)?+(?:[ -]([A-ZÀ-ÞĀ-ſ])[a-zß-ſ]*+)*+")
"""One such word, or with a group, a run of them."""


class Search:
    """One search of joined texts for names."""

    def __init__(self, texts: Texts, whole: str) -> None:
        self._texts, self._whole = texts, whole
        self._settled: set[str] = set()
        self._has_public_name = False

    def latin(self, verbs: list[tuple[int, int, int]]) -> None:
        """Look at runs of capitalised words, at listed names, and beside the `NAME_VERBS`."""
        whole, runs = self._whole, []
        done: set[str] = set()
        unlisted: set[int] = set()
        for run in _CAPITALISED.finditer(whole):
            if run.lastindex:
                runs.append(run.start())
            if (written := run[0]) in done:
                continue
            if not (run.lastindex or _is_listed(written)):
                unlisted.add(run.start())
            elif self._look(run.start()):
                done.add(written)
        for _, start, end in verbs:
            if (near := name_near_verb(whole, start, end)) in unlisted:
                self._look(near)
        # Here a later sentence may show that a name is public, so each one is read.
        for start in runs if self._has_public_name else ():
            self._settled.clear()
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
        lower = filter(str.islower, joined.texts) if self._whole.isascii() else ()
        hasty = [text for text in lower if " " in text and len(text) < LONGEST_MESSAGE]
        places = list(capitals)
        if _has_first_name(" ".join(hasty)):
            starts = dict(zip(joined.texts, joined.starts, strict=True))
            named = filter(_has_first_name, hasty)
            places += [(starts[text], starts[text] + len(text)) for text in named]
        for start, end in places:
            one = self._texts.at(start)
            one.by_label += find_uncased(one.text, start - one.start, end - one.start)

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
