"""Names that nothing announces, known by their words and by the sentence that they stand in."""

import re
from collections.abc import Iterator
from functools import lru_cache
from string import ascii_uppercase
from typing import NamedTuple

from potato.privacy.context import PRIVATE_MATTERS, PUBLIC_MATTERS, words_in
from potato.privacy.people import (
    LATIN_NAME,
    PLACE_NOUNS,
    is_common_word,
    is_east_asian,
    is_given_name,
    is_listed_word,
    is_lone_surname,
    is_public,
    is_surname,
    plain,
)
from potato.privacy.placeholders import Found
from potato.privacy.spelling import likeness_to_names
from potato.privacy.wordlists import (
    DOUBTFUL_NAMES,
    FAMILY_NAMES,
    GIVEN_NAMES,
    ORGANISATIONS,
    PRODUCTS_AND_PLACES,
    THINGS,
    words,
)

PRIVATE_NAME = "PRIVATE_NAME"
"""A name in a sentence about a customer or a colleague."""
PUBLIC_NAME = "PUBLIC_NAME"
"""A name in an article, or in a question about one."""
PLAIN_NAME = "PLAIN_NAME"
"""A name whose sentence says neither, so that the rest of its trace decides."""
UNMARKED_KINDS = (PRIVATE_NAME, PUBLIC_NAME, PLAIN_NAME)
LABELS_OF_THINGS = words(
    """brand model city town country state region product company organization vendor voice font
    theme color colour venue airport destination origin language framework library cluster host
    hostname project codename artist director cast album song movie book breed species"""
)

_VERBS = words(
    "said says asked asks called emailed phoned texted mentioned complained wants told "
    "pointed suggested requested replied wrote approved confirmed agreed prefers thinks lives"
)
_VERBS_BEFORE = words("ask asked tell told ping pinged remind thank invite cc emailed met")
RUN = re.compile(
    rf"(?<![^\W\u4e00-\u9fff])(?<![/.#$<\\-])(?<!\S@)"
    rf"{LATIN_NAME}(?![=/]|\.(?!pdf|docx)[a-z]|-\d)"
)
"""Capitalised words in a row."""
_MAKES_A_THING = words(
    """a an the san santa sao st saint fort port lake mount new los las hotel cafe king queen prince
    princess president pope senator hurricane storm project operation captain lord sir general
    trader papa con"""
)
_ENDS_A_NAME = words(
    """monday tuesday wednesday thursday friday saturday sunday today tomorrow please thanks
    phone email mobile tel address"""
)
_NAMED_AFTER = words(
    """algorithm api bag brand cap chair cli cluster collection dataset distribution dress edition
    equation font framework handbag jacket jeans law library method model models optimizer package
    perfume plugin principle release runtime sdk server shirt shoes sneakers sofa store street
    sunglasses theme transform voice voyage watch"""
)
_AFTER_SURNAME = words("thi van duc ngoc huu quoc xuan")
_PRONOUNS = words("he she him her his hers himself herself")
_LEADS_TO_PERSON = words("with for from to by and or that if when let like because but said says")
_LEADS_TO_THING = words("in at near on using use install via into visit of")
_PERSON_FOLLOWS = re.compile(
    r" here|[^\w\n]+(?:\w++[^\w\n]+){0,7}?(?:[Ss]?[Hh]e|[Hh]im|[Hh]er|[Hh]is)\b"
)
_TRAVEL = words(
    "directions route drive driving flight flights fly train bus trip travel hotel weather"
)
_AS_A_BRAND = re.compile(
    r"['’]s(?! [a-z]{3})| & (?!\w+ [A-Z])| by [A-Z]| \d(?:\.\d+)?\b| and (?:Co|Sons)\b"
)
_AS_A_SPEAKER = re.compile(
    r" here[,.!]|: |, (?:Head|Director|Senior|VP|C[EFT]O|[A-Z]\w+ Manager)| \("
)
_AFTER_LONE_SURNAME = re.compile(r", ([A-Z][a-z]+)(?:\n|$)| to (?!the )[a-z]")
_DOES = re.compile(
    rf" (?:just |also |already |has |had |never )?(?:{'|'.join(sorted(_VERBS))}"
    r"|(?:from|in|on) (?:the |our )?(?i:accounting|accounts|billing|finance|hr|legal|sales|support"
    r"|marketing|ops|payroll|procurement|security|warehouse|front desk|\w+ team)"
    r"|(?:is|was|will be) (?:out|off|away|on (?:leave|PTO|call|vacation|holiday)|sick|travell?ing)"
    r"|(?:will|can|could) (?:call|sign|pick|meet|cover|join|approve|attend|own|review|follow)"
    r"|to (?:review|follow up))(?![a-z])"
    r"|, who (?:handles|manages|owns|runs|works|called|placed|ordered|booked)"
    r"|['’]s (?:\w+ )?(?:order|account|card|address|phone|number|e-?mail|refund|booking|flight"
    r"|reservation|appointment|calendar|laptop|desk|manager|birthday|parcel|package|ticket|invoice"
    r"|password|passport|mother|father|wife|husband|son|daughter|request|salary|shift|seat)\b"
)
_BEFORE_A_PERSON = _VERBS_BEFORE | {
    *words(
        "email notify attn cc'd cced ask_for call_me calls_me name's loop_in looping_in looped_in"
    ),
    *(
        f"{one}_with"
        for one in words("check checked meet meeting call lunch dinner sync interview chat up")
    ),
    *(f"{one}_from" for one in words("note message email call voicemail reply")),
    *(
        f"{one}_to"
        for one in words(
            "spoke speak talk talked assign assigned reassign escalate escalated "
            "escalating handed forwarded"
        )
    ),
    *(f"{one}_by" for one in words("approved signed reviewed reported requested")),
}
_ASKS_ABOUT = (
    *("who is ", "who was ", "me about ", "book by ", "books by ", "quote from "),
    *("search(", "search[", "lookup(", "lookup[", "finish(", "finish["),
)
NAME_VERBS = [
    *sorted(f" {verb}" for verb in (*_VERBS, "and she ", "and he ", "will own ", "to review")),
    *(f"{stop} {pronoun} " for stop in ".?!" for pronoun in ("She", "He")),
    *sorted(
        f"{spelling} {capital}"
        for verb in _BEFORE_A_PERSON
        for spelling in (verb.replace("_", " "), verb.replace("_", " ").capitalize())
        for capital in ascii_uppercase
    ),
]
"""What people do and have done to them, which leads to names that no list has."""
# Longer texts are pages and files, where most names are of people in public life.
_LONG = 2000
_NEARBY = 80
_LIST_ITEM = re.compile(r"\n *(?:[-*•]|\d+\.) ")
_LONGEST_LIST = 300
_LIST_GAP = re.compile(r"(?: \([^()\n]{1,40}\))?(?:,? and |, )")


class Name(NamedTuple):
    """A part of a run of capitalised words that could be a name."""

    start: int
    end: int
    is_full: bool
    is_sure: bool
    """Whether its words alone make it a name."""
    is_likely: bool
    """Whether it is spelled like one."""


def find_unmarked(text: str, start: int, name: Name) -> Found | None:
    """The name in the run that begins at an offset, with the kind that its sentence gives it."""
    start, end = start + name.start, start + name.end
    kind = _kind_in_sentence(text, start, end, name)
    return Found(start, end, kind) if kind else None


def find_beside(text: str, first: Found) -> Iterator[Found]:
    """The rest of a list that begins with a name, where being spelled like one is enough."""
    at = first.end
    while (gap := _LIST_GAP.match(text, at)) and (run := RUN.match(text, gap.end())):
        name = name_in(run[0])
        if not name or not name.is_likely or name.is_full != (" " in text[first.start : first.end]):
            return
        yield Found(run.start() + name.start, run.start() + name.end, first.kind)
        at = run.end() if run.end() - first.end < _LONGEST_LIST else len(text)


def name_near_verb(text: str, start: int, end: int) -> int:
    """Where a name may begin, given one of `NAME_VERBS` at `text[start:end]`."""
    if text[end - 2] == " " and text[end - 1].isupper():
        return end - 1
    return start - len(text[max(0, start - 20) : start].rpartition(" ")[2].rpartition("\n")[2])


@lru_cache(maxsize=4096)
def name_in(run: str) -> Name | None:
    """Sentences begin with capitals too, so `Ask Dana Friday` holds a name of one word."""
    parts = run.split(" ")
    lowered = [plain(part) for part in parts]
    first, last = 0, len(parts)
    if is_east_asian(lowered) and not is_public(lowered):
        return Name(0, len(run), is_full=True, is_sure=True, is_likely=True)
    while first < last and _is_no_first_name(lowered[first], lowered[first + 1 : last]):
        if lowered[first] in _MAKES_A_THING or lowered[first] in PRODUCTS_AND_PLACES:
            return None
        first += 1
    while first < last and lowered[last - 1] in _ENDS_A_NAME:
        last -= 1
    name = lowered[first:last]
    if not name or first > 2 or is_public(name) or not parts[first][0].isupper():
        return None
    given = name[0].partition("-")[0]
    ends_in_a_word = any(map(_is_no_surname, parts[first + 1 : last]))
    if not parts[first][-1:].islower() or (ends_in_a_word and not _may_end_in_a_word(name)):
        return None
    is_given = given in GIVEN_NAMES or given in DOUBTFUL_NAMES
    if len(name) == 1:
        is_sure = is_given and given not in DOUBTFUL_NAMES
    else:
        is_surname_first = is_surname(given) and (
            name[1] in GIVEN_NAMES or name[1] in _AFTER_SURNAME
        )
        is_sure = is_given or is_surname(name[-1]) or is_surname_first
        is_sure = (
            is_sure
            and not (name[-1] in PLACE_NOUNS and given not in GIVEN_NAMES)
            and not ends_in_a_word
        )
    likeness = [
        1 if word in FAMILY_NAMES else likeness_to_names(word) for word in name if not is_sure
    ]
    is_likely = (
        is_sure
        or is_given
        or (min(likeness) > -0.7 and sum(likeness) > (0 if len(name) > 1 else 0.2))
    )
    start = sum(len(part) + 1 for part in parts[:first])
    end = start + len(" ".join(parts[first:last]))
    return Name(start, end, len(name) > 1, is_sure, is_likely)


def _is_no_first_name(word: str, rest: list[str]) -> bool:
    if word in ("will", "may", "mark", "bill") and rest and rest[0] not in FAMILY_NAMES:
        return rest[0] in GIVEN_NAMES
    if word in GIVEN_NAMES or word in DOUBTFUL_NAMES:
        return False
    if word.startswith(("re", "un")) and len(word) > 5 and is_listed_word(word[2:]):
        return True
    if rest and rest[0] in FAMILY_NAMES and word not in FAMILY_NAMES and len(word) > 2:
        return word in _MAKES_A_THING or is_listed_word(word)
    is_before_name = bool(rest) and rest[0] in GIVEN_NAMES and word not in FAMILY_NAMES
    if is_before_name and len(word) > 3 and likeness_to_names(word) < 0:
        return True
    return len(word) < 2 or word in _MAKES_A_THING or is_common_word(word, surnames=False)


def _may_end_in_a_word(name: list[str]) -> bool:
    """Many surnames are English words, which only a clear first name makes likely."""
    if len(name) != 2 or name[0] not in GIVEN_NAMES or name[0] in DOUBTFUL_NAMES:
        return False
    last = name[1]
    return 2 < len(last) < 8 and not any(
        last in one for one in (THINGS, ORGANISATIONS, _NAMED_AFTER)
    )


def _is_no_surname(part: str) -> bool:
    word = plain(part)
    if word in ORGANISATIONS or (word in THINGS and word not in FAMILY_NAMES):
        return True
    return part[0].isupper() and len(part.rstrip(".")) > 1 and is_common_word(part)


def _kind_in_sentence(text: str, start: int, end: int, name: Name) -> str | None:
    if not name.is_sure and not name.is_full and not _may_be_a_person(text, start, end, name):
        return None
    before, after = _words_beside(text, start, end)
    is_next = text[start - 2 : start - 1].isalpha() or text.endswith("St. ", 0, start)
    previous = before[-1] if before and is_next else ""
    if previous in _MAKES_A_THING or (after and after[0] in _NAMED_AFTER and text[end] == " "):
        return None
    label = before[-1] if before and "." not in text[start - 2 : start] else ""
    if label in LABELS_OF_THINGS and not (label == "host" and name.is_full):
        return None
    around = before + after
    is_private = not PRIVATE_MATTERS.isdisjoint(around)
    if not is_private and (
        not PUBLIC_MATTERS.isdisjoint(around)
        or text[max(0, start - 12) : start].lower().endswith(_ASKS_ABOUT)
    ):
        return PUBLIC_NAME if name.is_likely else None
    is_brand = _AS_A_BRAND.match(text, end) or (text.endswith("& ", 0, start) and not name.is_full)
    if name.is_sure and is_private and not is_brand:
        return PRIVATE_NAME
    if _has_human_role(text, start, end):
        if len(text) > _LONG and not is_private:
            return PLAIN_NAME if name.is_sure else None
        return PRIVATE_NAME if name.is_likely or (name.is_full and not is_brand) else None
    if is_brand or not name.is_likely:
        return None
    if len(text) > _LONG:
        return PUBLIC_NAME if name.is_sure else None
    if name.is_sure or _is_set_apart(text, start, end):
        return PLAIN_NAME
    if previous in _LEADS_TO_THING or (
        previous in ("to", "from") and not _TRAVEL.isdisjoint(around)
    ):
        return None
    stands_as_person = (not previous or previous in _LEADS_TO_PERSON) and not _PRONOUNS.isdisjoint(
        after[:8]
    )
    if name.is_full:
        stands_as_person = (
            stands_as_person
            or is_private
            or name.start > 0
            or text.endswith(("to: ", "To: ", "from: ", "From: "), 0, start)
            or previous in _LEADS_TO_PERSON
        )
    if stands_as_person or (not previous and name.is_full and _AS_A_SPEAKER.match(text, end)):
        return PLAIN_NAME
    return PLAIN_NAME if not previous and text.startswith(" here", end) else None


def _words_beside(text: str, start: int, end: int) -> tuple[list[str], list[str]]:
    """The words before and after a name on its line. An item of a list also has its heading."""
    first, last = max(0, start - _NEARBY), text.find("\n", end, end + _NEARBY)
    line = text.rfind("\n", first, start)
    if line >= 0 and not _LIST_ITEM.match(text, line):
        first = line
    return words_in(text, first, start), words_in(text, end, end + _NEARBY if last < 0 else last)


def _may_be_a_person(text: str, start: int, end: int, name: Name) -> bool:
    """A quick test, since most lone words that are no sure names are places and products."""
    return name.is_likely and (
        _has_human_role(text, start, end)
        or _PERSON_FOLLOWS.match(text, end) is not None
        or _is_set_apart(text, start, end)
    )


def _is_set_apart(text: str, start: int, end: int) -> bool:
    """A surname, as in `Ruiz, Ana` and `Ruiz to check the roof`."""
    after = _AFTER_LONE_SURNAME.match(text, end)
    if after is None or not is_lone_surname(text[start:end]):
        return False
    return is_given_name(after[1]) if after[1] else not text[start - 2 : start - 1].isalpha()


def _has_human_role(text: str, start: int, end: int) -> bool:
    if _DOES.match(text, end):
        return True
    before = text[max(0, start - 24) : start]
    if before.endswith(("\n— ", "\n—", "\n-- ")) or before in ("-- ", "— "):
        return True
    *_, second, first = "", "", *before.lower().replace(":", "").split()
    return before[-1:] == " " and not _BEFORE_A_PERSON.isdisjoint((first, f"{second}_{first}"))
