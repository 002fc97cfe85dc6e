"""Whether a word that no list holds is spelled more like a name or like an English word."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from math import log

from potato.privacy.wordlists import COMMON_WORDS, FAMILY_NAMES, GIVEN_NAMES


def likeness_to_names(word: str) -> float:
    """Above zero for a name: the mean log odds of the word's runs of two and three letters."""
    odds, runs = _odds(), _runs(word)
    return sum(odds.get(run, _UNSEEN) for run in runs) / len(runs)


# Names come from many languages, so a run that neither list has is more likely a name's.
_UNSEEN = 0.4


def _runs(word: str) -> list[str]:
    marked = f"^{word}$"
    return [marked[at : at + size] for size in (2, 3) for at in range(len(marked) - size + 1)]


def _counts(words: Iterable[str]) -> Counter[str]:
    return Counter(run for word in words for run in _runs(word))


@cache
def _odds() -> dict[str, float]:
    names, english = _counts(GIVEN_NAMES | FAMILY_NAMES), _counts(COMMON_WORDS)
    scale = english.total() / names.total()
    return {run: log((names[run] * scale + 1) / (english[run] + 1)) for run in {*names, *english}}
