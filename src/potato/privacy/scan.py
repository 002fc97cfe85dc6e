"""Finds the sensitive values in texts.

One pass looks for every keyword at once, and a pattern runs only where its keyword stands, so
the time grows with the text and hardly with the number of rules.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick, Implementation

from potato.privacy.forms import ACTION_CUES, find_typed
from potato.privacy.joined import Joined, encodable, fold, join
from potato.privacy.keys import KEYWORDS
from potato.privacy.labels import NOT_A_LABEL
from potato.privacy.outline import Outline
from potato.privacy.placeholders import PLACEHOLDER, SECRET, Found
from potato.privacy.shapes.addresses import ADDRESS_SHAPES, BEFORE_A_POSTCODE
from potato.privacy.shapes.base import Shape
from potato.privacy.shapes.commands import COMMAND_SHAPES
from potato.privacy.shapes.contacts import CONTACT_SHAPES
from potato.privacy.shapes.loose import TOLD_TOKEN_CUES, find_random, find_told_token
from potato.privacy.shapes.names import NAME_SHAPES
from potato.privacy.shapes.numbers import find_numbers
from potato.privacy.shapes.passwords import (
    LOGIN_CUES,
    TOLD_PASSWORD_CUES,
    find_strong,
    find_told_password,
)
from potato.privacy.shapes.references import find_reference
from potato.privacy.shapes.rows import find_in_hl7
from potato.privacy.shapes.secrets import SECRET_SHAPES
from potato.privacy.shapes.unmarked import NAME_VERBS, UNMARKED_KINDS
from potato.privacy.tables import find_in_insert
from potato.privacy.texts import Finder, Texts
from potato.privacy.unannounced import Search

_PERSONAL_SHAPES = CONTACT_SHAPES + ADDRESS_SHAPES + NAME_SHAPES
_SHORTEST_REMEMBERED, _LONGEST_REMEMBERED = 300, 16_000
_MAX_SEEN = 4096
_HALF_WIDTH = list(zip("０１２３４５６７８９＠．－＋\u00a0\u2011", "0123456789@.-+ -", strict=True))
_SIMPLIFIED = list(zip("區縣鎮號樓訂單編", "区县镇号楼订单编", strict=True))
_LOOK_ALIKES = _HALF_WIDTH + _SIMPLIFIED
_ESCAPED_BREAK = re.compile(r"\\[nrt]")
_FINDERS: dict[str, Finder] = {
    "insert into ": lambda text, start, _: find_in_insert(text, start),
    "pid|": find_in_hl7,
    **dict.fromkeys(ACTION_CUES, lambda text, start, _: find_typed(text, start)),
    **dict.fromkeys(TOLD_TOKEN_CUES, find_told_token),
    **dict.fromkeys(LOGIN_CUES, find_strong),
    **dict.fromkeys(TOLD_PASSWORD_CUES, find_told_password),
}


class _Rule(NamedTuple):
    """What one cue calls for."""

    shapes: list[Shape]
    is_label: bool
    finder: Finder | None


class Scanner:
    """Knows which rules each keyword calls for."""

    def __init__(self, *, personal: bool) -> None:
        self._personal = personal
        shapes: dict[str, list[Shape]] = defaultdict(list)
        for shape in SECRET_SHAPES + COMMAND_SHAPES + (_PERSONAL_SHAPES if personal else ()):
            for cue in shape.cues:
                shapes[cue].append(shape)
        exact = sorted(cue for cue in shapes if cue != cue.lower())
        self._exact_rules = [shapes.pop(cue) for cue in exact]
        self._exact_cues = _automaton(exact + (NAME_VERBS if personal else []))
        cues = sorted({*shapes, *KEYWORDS, *_FINDERS})
        self._rules = [_Rule(shapes[cue], cue in KEYWORDS, _FINDERS.get(cue)) for cue in cues]
        self._cues = _automaton(cues)
        self._seen: set[int] = set()
        self._alone = lru_cache(maxsize=512)(self._scan_alone)

    def find(self, texts: Collection[str]) -> dict[str, list[Found]]:
        """Every candidate, overlapping ones too, for each text that has any.

        An unmarked name may be reported only once, and left to be found again by recurrence.
        """
        remembered = self._remembered(texts)
        found = {text: values for text, values in remembered.items() if values}
        for joined in join(
            [text for text in texts if text not in remembered] if remembered else texts
        ):
            found |= self._scan(joined)
        return found

    def _remembered(self, texts: Collection[str]) -> dict[str, list[Found]]:
        """Agents send the same prompts and tool descriptions with every call."""
        remembered = {}
        for text in [
            text for text in texts if _SHORTEST_REMEMBERED <= len(text) < _LONGEST_REMEMBERED
        ]:
            if (key := hash(text)) not in self._seen:
                self._seen.add(key)
            elif (values := self._alone(text)) is not None:
                remembered[text] = values
        if len(self._seen) > _MAX_SEEN:
            self._seen = set()
        return remembered

    def _scan_alone(self, text: str) -> list[Found] | None:
        """None for a text with unmarked names, where what is reported depends on its neighbours."""
        found = self._scan(Joined([text])).get(text, [])
        return None if any(one.kind in UNMARKED_KINDS for one in found) else found

    def _scan(self, joined: Joined) -> dict[str, list[Found]]:
        whole = _plain(joined.whole)
        texts, outline = Texts(joined, whole), Outline(whole)
        if self._personal:
            _by_digits(texts, outline)
        verbs = self._by_exact_cue(texts, whole)
        self._by_cue(texts, whole)
        for start, end in outline.mixed_runs():
            one = texts.at(start)
            if random := find_random(one.text, start - one.start, end - one.start):
                one.by_label.append(random)
        if self._personal:
            names = Search(texts, whole)
            names.latin(verbs)
            names.chinese()
            names.uncased(joined, outline.runs_of_capitals())
        return {
            text: found
            for text, one in texts.touched.items()
            if (one.by_shape or one.by_label) and (found := one.candidates(personal=self._personal))
        }

    def _by_exact_cue(self, texts: Texts, whole: str) -> list[tuple[int, int, int]]:
        """Try the shapes whose cues have capitals. Returns the cues that are `NAME_VERBS`."""
        rules, count = self._exact_rules, len(self._exact_rules)
        cues = self._exact_cues.find_matches_as_indexes(whole, overlapping=True)
        for rule, start, _ in cues:
            if rule < count:
                texts.at(start).try_shapes(rules[rule], start)
        return [cue for cue in cues if cue[0] >= count]

    def _by_cue(self, texts: Texts, whole: str) -> None:
        has_flags = "--" in whole
        for rule, start, end in self._cues.find_matches_as_indexes(fold(whole), overlapping=True):
            shapes, is_label, finder = self._rules[rule]
            if is_label and NOT_A_LABEL.match(whole, end):
                is_label = has_flags and "--" in whole[max(0, start - 24) : start]
            if shapes or is_label or finder:
                texts.at(start).try_cue(shapes, is_label, finder, start, end)


def _by_digits(texts: Texts, outline: Outline) -> None:
    codes = list(outline.code_starts())
    for start, end in outline.digit_runs():
        one = texts.at(start)
        numbers = list(find_numbers(one.text, start - one.start, end - one.start))
        one.by_shape += numbers
        if not numbers:
            codes.append(start)
    for start in outline.postcodes():
        texts.at(start).try_shapes([BEFORE_A_POSTCODE], start)
    for start in codes:
        one = texts.at(start)
        if reference := find_reference(one.text, start - one.start):
            one.by_label.append(reference)


def _automaton(cues: list[str]) -> AhoCorasick:
    return AhoCorasick(cues, implementation=Implementation.DFA)


def _plain(text: str) -> str:
    """The text with look-alike characters and escaped line breaks made plain, at equal length."""
    if not text.isascii():
        text = encodable(text)
        for rare, usual in _LOOK_ALIKES:
            text = text.replace(rare, usual)
    return _ESCAPED_BREAK.sub("\n\n", text) if "\\" in text else text


def without_overlaps(text: str, candidates: Iterable[Found]) -> list[Found]:
    """In text order. Placeholders stay; then a secret wins, then the longer value."""
    taken = [Found(*match.span(), "") for match in PLACEHOLDER.finditer(text)]
    for found in sorted(
        candidates, key=lambda found: (found.kind != SECRET, found.start - found.end)
    ):
        at = bisect_left(taken, found)
        if (at == 0 or taken[at - 1].end <= found.start) and (
            at == len(taken) or found.end <= taken[at].start
        ):
            taken.insert(at, found)
    return [found for found in taken if found.kind]
