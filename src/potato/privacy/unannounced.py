"""Goes through the places where an unmarked name may stand, looking at each name but seldom.

A name that is found once is replaced everywhere by recurrence, which costs far less than reading
its sentence.
"""

import re
from bisect import bisect_right
from collections.abc import Hashable, Iterable

from potato.privacy.joined import Joined
from potato.privacy.known import recurs
from potato.privacy.shapes.chinese import CANDIDATE, find_chinese
from potato.privacy.shapes.uncased import FIRST_NAMES, LONGEST_MESSAGE, find_uncased
from potato.privacy.shapes.unmarked import (
    PUBLIC_NAME,
    RUN,
    find_beside,
    find_unmarked,
    name_in,
    name_near_cue,
)
from potato.privacy.texts import Texts

_ACCENTED = re.compile(r"[A-ZÀ-ÞĀ-ſ](?:(?<![A-Z])|[a-z]*+(?=[ß-ſ]))[a-zß-ſ]++(?! [A-Z])")


def find_names(
    texts: Texts, whole: str, runs: list[tuple[int, int, bytes]], cues: list[tuple[int, int, int]]
) -> None:
    """Look at runs of capitalised words, then at the `NAME_CUES` outside them, then at Chinese."""
    settled: set[Hashable] = set()
    for start, _, written in runs:
        if written not in settled and _look(texts, whole, start, settled):
            settled.add(written)
    starts, done = [run[0] for run in runs], -1
    for cue, start, end in cues:
        if cue in settled or (at := name_near_cue(whole, start, end)) is None or at == done:
            continue
        done, run = at, bisect_right(starts, at) - 1
        # A verb is a cue for another name each time.
        if (run < 0 or runs[run][1] <= at) and _look(texts, whole, at, settled) and at == start:
            settled.add(cue)
    if PUBLIC_NAME in settled:
        # Here a later sentence may show that a name is public, so each one is read.
        for start in starts:
            _look(texts, whole, start, set())
    if not whole.isascii():
        _look_at_accented(texts, whole, settled)
        _look_at_chinese(texts, whole, settled)


def find_uncased_names(texts: Texts, joined: Joined, capitals: Iterable[tuple[int, int]]) -> None:
    """Look at runs of capitals, and at short texts that have no capital."""
    hasty = [text for text in filter(str.islower, joined.texts) if len(text) < LONGEST_MESSAGE]
    places = list(capitals)
    if _has_first_name(" ".join(hasty)):
        for text in filter(_has_first_name, hasty):
            places.append((start := joined.start_of(text), start + len(text)))
    for start, end in places:
        one = texts.at(start)
        one.by_label += find_uncased(one.text, start - one.start, end - one.start)


def _has_first_name(text: str) -> bool:
    return not FIRST_NAMES.isdisjoint(text.replace(",", " ").replace(". ", " ").split())


def _look_at_accented(texts: Texts, whole: str, settled: set[Hashable]) -> None:
    """The lists, and so the cues, spell names without their accents."""
    for word in _ACCENTED.finditer(whole):
        if word[0] not in settled and _look(texts, whole, word.start(), settled):
            settled.add(word[0])


def _look_at_chinese(texts: Texts, whole: str, settled: set[Hashable]) -> None:
    for candidate in CANDIDATE.finditer(whole):
        if (chinese := candidate[0] + candidate[1]) not in settled:
            one = texts.at(candidate.start())
            if found := find_chinese(one.text, candidate.start() - one.start):
                one.by_label.append(found)
                if one.text[found.start : found.end] == chinese:
                    settled.add(chinese)


def _look(texts: Texts, whole: str, start: int, settled: set[Hashable]) -> bool:
    """Note the name at an offset, if any. True if the same words need no second look."""
    run = RUN.match(whole, start)
    if run is None:
        return False
    name = name_in(run[0])
    if name is None or (written := run[0][name.start : name.end]) in settled:
        return True
    one = texts.at(start)
    found = find_unmarked(one.text, start - one.start, name)
    if found is None:
        return False
    one.by_label.append(found)
    if found.kind == PUBLIC_NAME:
        settled.add(PUBLIC_NAME)
        return False
    one.by_label += find_beside(one.text, found)
    if recurs(written):
        settled.add(written)
    return written in settled
