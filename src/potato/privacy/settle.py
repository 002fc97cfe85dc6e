"""Decides the candidates that one text cannot: by their keys, and by the rest of their trace."""

from collections import defaultdict
from operator import itemgetter
from typing import Any

from potato.privacy.forms import FIELD_NUMBER, TYPED, typed_by_number
from potato.privacy.keys import OPAQUE_WORDS, key_words
from potato.privacy.known import Known, recurs
from potato.privacy.placeholders import NAME, ORDER, SECRET, Found
from potato.privacy.shapes.loose import RANDOM
from potato.privacy.shapes.references import REFERENCE
from potato.privacy.shapes.unmarked import (
    LABELS_OF_THINGS,
    PLAIN_NAME,
    PRIVATE_NAME,
    PUBLIC_NAME,
    UNMARKED_KINDS,
)

Slots = list[tuple[Any, Any, str]]
"""Each text, after the object or list that holds it and its key there."""

_UNSETTLED = frozenset((*UNMARKED_KINDS, RANDOM, REFERENCE, TYPED, FIELD_NUMBER))


def settle(
    found: dict[str, list[Found]], slots: Slots, ids: set[str], known: Known, *, guesses: bool
) -> tuple[dict[str, list[Found]], list[str]]:
    """The values to replace where they stand, and the names to replace wherever they stand."""
    settled: dict[str, list[Found]] = defaultdict(list)
    places: list[tuple[str, Found, str]] = []
    values: dict[str, set[str]] = defaultdict(set)
    for text, candidates in found.items():
        for one in candidates:
            if one.kind in _UNSETTLED:
                places.append((text, one, value := text[one.start : one.end]))
                values[one.kind].add(value)
            else:
                settled[text].append(one)
    names = _private_names(values) if guesses else set(values[PRIVATE_NAME])
    secrets = values[RANDOM] - ids
    # Only a value that is a whole text has a key of its own.
    if whole := (names | secrets).intersection(found):
        for _, key, text in slots:
            if text in whole and not LABELS_OF_THINGS.isdisjoint(key_words(key)):
                names.discard(text)
            if text in whole and not OPAQUE_WORDS.isdisjoint(key_words(key)):
                secrets.discard(text)
    orders = values[REFERENCE] and values[REFERENCE].difference(ids, map(itemgetter(2), slots))
    everywhere = set(filter(recurs, names))
    for text, one, value in places:
        if one.kind == TYPED or (one.kind == RANDOM and value in secrets):
            settled[text].append(one._replace(kind=SECRET))
        elif one.kind == REFERENCE and value in orders:
            settled[text].append(one._replace(kind=ORDER))
        elif one.kind in UNMARKED_KINDS and value in names and value not in everywhere:
            settled[text].append(one._replace(kind=NAME))
    if values[FIELD_NUMBER]:
        values[TYPED].update(typed_by_number(values[FIELD_NUMBER], slots))
    for value in sorted(values[TYPED]):
        known.add_certain(value)
    return dict(settled), sorted(everywhere)


def _private_names(values: dict[str, set[str]]) -> set[str]:
    """In a trace that reads about people in public life, a name with no sign either way stays."""
    private = values[PRIVATE_NAME]
    public = values[PUBLIC_NAME] - private
    if len(public) > max(1, len(private)):
        return set(private)
    return private | (values[PLAIN_NAME] - public)
