"""Finds the sensitive values in texts.

One pass looks for every keyword at once, and a pattern runs only where its keyword stands, so
the time grows with the text and hardly with the number of rules.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from ahocorasick_rs import AhoCorasick, Implementation

from potato.privacy.joined import Joined, encodable, fold, join
from potato.privacy.keys import KEYWORDS
from potato.privacy.labels import NOT_A_LABEL, find_labelled, find_listed
from potato.privacy.placeholders import EMAIL, PHONE, PLACEHOLDER, SECRET, Found
from potato.privacy.shapes.addresses import ADDRESS_SHAPES
from potato.privacy.shapes.base import Shape
from potato.privacy.shapes.contacts import CONTACT_SHAPES
from potato.privacy.shapes.names import NAME_SHAPES, name_before
from potato.privacy.shapes.numbers import find_numbers
from potato.privacy.shapes.secrets import SECRET_SHAPES
from potato.privacy.tables import find_in_insert, find_in_table

_PERSONAL_SHAPES = CONTACT_SHAPES + ADDRESS_SHAPES + NAME_SHAPES
_NO_SECRET = Found(0, 0, SECRET)
_INSERT = "insert into "
_REMEMBERED_CHARS = range(300, 16_000)
_MAX_REMEMBERED = 512
# Over a text's outline, where all digits are one byte, a search can skip from digit to digit.
_OUTLINE = bytes.maketrans(b"123456789().-", b"000000000    ")
_DIGIT_RUN = re.compile(rb"0(?: {0,2}+0){7,}+")
_HALF_WIDTH = list(zip("０１２３４５６７８９＠．－＋\u00a0\u2011", "0123456789@.-+ -", strict=True))
_ESCAPED_BREAK = re.compile(r"\\[nrt]")
_HEADING_END = re.compile(r"[\w ]{0,12}+[\"*]{0,2} *+[,|\t\r\n]|\w{0,12}+  ")


class Scanner:
    """Knows which rules each keyword calls for."""

    def __init__(self, *, personal: bool) -> None:
        self._personal = personal
        shapes: dict[str, list[Shape]] = defaultdict(list)
        for shape in SECRET_SHAPES + (_PERSONAL_SHAPES if personal else ()):
            for cue in shape.cues:
                shapes[cue].append(shape)
        exact = sorted(cue for cue in shapes if cue != cue.lower())
        self._exact_rules = [shapes.pop(cue) for cue in exact]
        self._exact_cues = AhoCorasick(exact, implementation=Implementation.DFA)
        cues = sorted({*shapes, *KEYWORDS, _INSERT})
        self._rules = [(shapes[cue], cue in KEYWORDS) for cue in cues]
        self._insert = cues.index(_INSERT)
        self._cues = AhoCorasick(cues, implementation=Implementation.DFA)
        self._recent: dict[str, list[Found]] = {}

    def find(self, texts: Collection[str]) -> dict[str, list[Found]]:
        """Every candidate, overlapping ones too, for each text that has any."""
        # Agents send the same prompts and tool descriptions with every call.
        recent = self._recent
        seen = {text: recent[text] for text in recent.keys() & texts}
        fresh = [text for text in texts if text not in seen] if seen else texts
        found: dict[str, list[Found]] = {}
        for joined in join(fresh):
            found |= self._scan(joined)
        more = {text: found.get(text, []) for text in fresh if len(text) in _REMEMBERED_CHARS}
        if len(recent) + len(more) <= _MAX_REMEMBERED:
            recent |= more
        elif len(more) <= _MAX_REMEMBERED:
            self._recent = more
        return found | {text: values for text, values in seen.items() if values}

    def _scan(self, joined: Joined) -> dict[str, list[Found]]:
        whole = _plain(joined.whole)
        folded = fold(whole)
        texts = _Texts(joined, whole)
        has_flags = "--" in whole
        if self._personal:
            outline = whole.encode("ascii", "replace").translate(_OUTLINE)
            for run in _DIGIT_RUN.finditer(outline):
                one = texts.at(run.start())
                one.by_shape += find_numbers(
                    one.text, run.start() - one.start, run.end() - one.start
                )
        for rule, start, _ in self._exact_cues.find_matches_as_indexes(whole, overlapping=True):
            texts.at(start).try_shapes(self._exact_rules[rule], start)
        for rule, start, end in self._cues.find_matches_as_indexes(folded, overlapping=True):
            shapes, is_label = self._rules[rule]
            if is_label and NOT_A_LABEL.match(whole, end):
                is_label = has_flags and "--" in whole[max(0, start - 24) : start]
            if shapes or is_label:
                texts.at(start).try_cue(shapes, start, end, is_label=is_label)
            elif rule == self._insert:
                one = texts.at(start)
                one.by_label += find_in_insert(one.text, start - one.start)
        return {
            text: found
            for text, one in texts.touched.items()
            if (one.by_shape or one.by_label) and (found := one.candidates(personal=self._personal))
        }


class _Text:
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

    def try_cue(self, shapes: list[Shape], cue: int, cue_end: int, *, is_label: bool) -> None:
        start, end = cue - self.start, cue_end - self.start
        if self._secret.start < start and end < self._secret.end:
            return
        if shapes:
            self.try_shapes(shapes, cue)
        if is_label:
            self.by_label += _labelled(self.text, start, end)
        for found in (self.by_shape, self.by_label):
            if found and (last := found[-1]).kind == SECRET and last.start <= end + 16:
                self._secret = max(self._secret, last, key=lambda secret: secret.end)

    def candidates(self, *, personal: bool) -> list[Found]:
        """Those known by their form come first."""
        for contact in self.by_shape:
            if contact.kind in (EMAIL, PHONE):
                self.by_label += name_before(self.text, contact)
        return self.by_shape + [one for one in self.by_label if personal or one.kind == SECRET]


class _Texts:
    """The joined texts in which a cue has stood. Rules see one text at a time."""

    def __init__(self, joined: Joined, whole: str) -> None:
        self._joined, self._whole = joined, whole
        self._last: _Text | None = None
        self.touched: dict[str, _Text] = {}

    def at(self, offset: int) -> _Text:
        one: _Text | None = self._last
        if one and 0 <= offset - one.start < len(one.text):
            return one
        text, start = self._joined.locate(offset)
        one = self.touched.get(text)
        if one is None:
            one = self.touched[text] = _Text(self._whole[start : start + len(text)], start)
        self._last = one
        return one


def _labelled(text: str, start: int, end: int) -> Iterator[Found]:
    if found := find_labelled(text, start, end - (text[end - 1] == ":")):
        yield found
        yield from find_listed(text, found)
    if "\n" in text[end : end + 300] and _HEADING_END.match(text, end):
        yield from find_in_table(text, start, end)


def _plain(text: str) -> str:
    """The text with look-alike characters and escaped line breaks made plain, at equal length."""
    if not text.isascii():
        text = encodable(text)
        for wide, narrow in _HALF_WIDTH:
            text = text.replace(wide, narrow)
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
