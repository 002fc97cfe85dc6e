"""Answers to two questions on one item that can hardly both be true.

Questions are settled one by one, so a final label can take its verdict from one annotator and its
first error from another.
"""

from collections.abc import Iterable
from itertools import combinations
from typing import Any, Literal

from potato.jsonio import Json
from potato.schemes.base import Scheme
from potato.schemes.choices import BAD_WORDS, GOOD_WORDS, NO_ERRORS, Radio
from potato.schemes.process_reward import ProcessReward

_Claim = Literal["succeeded", "failed", "no_error", "some_error", "wrong_to_the_end"]

# A run may succeed in spite of an error, but not when all of it is wrong from some step on.
_AT_ODDS = [
    {"succeeded", "wrong_to_the_end"},
    {"no_error", "failed"},
    {"no_error", "some_error"},
    {"no_error", "wrong_to_the_end"},
]


def contradictions(schemes: Iterable[Scheme], answers: Json) -> list[tuple[str, str]]:
    """The pairs of questions whose answers are at odds."""
    schemes = [scheme for scheme in schemes if not getattr(scheme, "turn_level", False)]
    verdict = next(filter(_is_verdict, schemes), None)
    claims = {
        scheme.name: _claim(scheme, answers[scheme.name], scheme is verdict)
        for scheme in schemes
        if answers.get(scheme.name) is not None
    }
    return [(a, b) for a, b in combinations(claims, 2) if {claims[a], claims[b]} in _AT_ODDS]


def _is_verdict(scheme: Scheme) -> bool:
    return isinstance(scheme, Radio) and any(
        label.name.lower() in GOOD_WORDS for label in scheme.labels
    )


def _claim(scheme: Scheme, answer: Any, is_verdict: bool) -> _Claim | None:
    if is_verdict:
        word = answer.lower()
        return "succeeded" if word in GOOD_WORDS else "failed" if word in BAD_WORDS else None
    if isinstance(scheme, ProcessReward) and scheme.mode == "first_error":
        return "no_error" if scheme.first_error(answer) is None else "wrong_to_the_end"
    if answer == [NO_ERRORS]:
        return "no_error"
    return None if scheme.first_error(answer) is None else "some_error"
