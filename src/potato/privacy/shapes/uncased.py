"""Listed names where capitals tell nothing: in a hasty message, or on a statement in capitals."""

import re
from collections.abc import Iterator

from potato.privacy.people import is_common_word, is_public
from potato.privacy.placeholders import NAME, Found
from potato.privacy.spelling import likeness_to_names
from potato.privacy.wordlists import ALSO_WORDS, COMMON_WORDS, FAMILY_NAMES, GIVEN_NAMES, THINGS

FIRST_NAMES = GIVEN_NAMES - COMMON_WORDS - THINGS - ALSO_WORDS
LONGEST_MESSAGE = 400

_WORD_AND_NEXT = re.compile(
    r"(?i)(?<![^ \n])([a-z]{3,}+)(?![^\s,.!?]|\.\w)(?=(?: [A-Z])? ([a-z]+)\b|)"
)
_SPEAKS = re.compile(r"\b(?:i|im|my|me|we|u|pls|hey|hi|thanks|thx)\b")


def find_uncased(text: str, start: int, end: int) -> Iterator[Found]:
    """A first name with a surname in `text[start:end]`, or by itself where someone speaks."""
    speaks = _SPEAKS.search(text, start, end)
    for word in _WORD_AND_NEXT.finditer(text, start, end):
        first, last = word[1].lower(), (word[2] or "").lower()
        if first not in FIRST_NAMES or is_public([first, last]):
            continue
        if _is_surname(last) or (speaks and _may_be_surname(last)):
            yield Found(word.start(), word.end(2), NAME)
        elif speaks and len(first) > 4:
            yield Found(*word.span(1), NAME)


def _is_surname(word: str) -> bool:
    return word in FAMILY_NAMES and word not in COMMON_WORDS


def _may_be_surname(word: str) -> bool:
    return len(word) > 3 and not is_common_word(word) and likeness_to_names(word) > 0
