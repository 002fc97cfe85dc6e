"""An address as parts with commas between them: a flat, a building, a street, a town, a postcode.

Countries order these differently, so an address is grown outwards from the part that was found.
"""

import re

from potato.privacy.placeholders import ADDRESS, Found

_UNITS = (
    "apt|apartment|suite|ste|unit|flat|floor|fl|room|rm|level|building|bldg|block|blk|studio|office"
    "|villa|house|plot|lot|shop|tower|phase|sector|lane|no|ap|apto|appt|depto|dpto|piso|int|bloco"
    "|casa|bât|whg|lok|daire|kat|rt|rw"
)
_PARTICLES = "d[aeiou]s?|dei|degli|del|della|la|las|los|le|van|de[rn]|am|an|of|upon|on|bis|e|y"
_NUMBER = (
    r"(?:#|[A-Z]{1,2}-?|[Nn][º°o]\.? ?)?\d{1,6}(?:st|nd|rd|th|[A-Za-z]|[º°ª])?(?:[/-]\w{1,4}){0,2}"
)
_WORD = r"[A-ZÀ-ÞĀ-ſ][^\W\d_]*+(?:['’-][^\W\d_]+)*+"
_POSTCODE = r"[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d|[A-Z]\d\d [A-Z\d]{4}"
_TOKEN = (
    rf"(?>(?:{_POSTCODE}|(?i:{_UNITS})[.:]? ?(?=[#\d]){_NUMBER}"
    rf"|\d+(?:st|nd|rd|th) floor|m\. \d+|{_NUMBER}|(?:(?:{_PARTICLES}) ){{0,2}}"
    r"(?:(?:St|Mt|Av|Col|Jl|Mah|Cad|Sok)\.(?= )|"
    rf"{_WORD}))(?![\w@(/%]|[.:,-]\d|:))"
)
_PART = re.compile(rf"{_TOKEN}(?:(?: | - ){_TOKEN}){{0,6}}")
_NEXT = re.compile(rf"(?:\.?, ?| - | )({_PART.pattern})")
_PREVIOUS = re.compile(rf"(?<![\w#./:-])({_PART.pattern}),? $")
_UNIT = re.compile(
    rf"\b(?i:{_UNITS})\.? ?#?(?:[A-Z]-?)?\d|\b(?i:flat|block|unit) [A-Z]\b"
    r"|\b\d+(?:st|nd|rd|th)? (?i:floor)|\bm\. \d"
    r"|\b\d+/F\b|#\d|\b[A-Z]-\d{1,4}(?:,|$)|\b\d+[º°ª]"
)
_HAS_POSTCODE = re.compile(
    rf"(?:{_POSTCODE}|\b\d{{5,6}}(?:-\d{{3,4}})?|\b\d{{2,4}}-\d{{3,4}}|\b\d{{3}} \d\d"
    r"|\b(?!19\d\d|20[0-3]\d)\d{4}(?: [A-Z]{2})?)\b"
)
_NOT_A_PART = re.compile(
    r"\b(?:I|Jan|Feb|Apr|Aug|Sept?|Oct|Nov|Dec|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day"
    r"|[AP]M|Tel|TEL|Phone|Order|Call|USD|EUR|GBP)\b"
)
_TOWN = re.compile(rf"{_WORD}(?: {_WORD}){{0,2}}(?: \d\d?)?")
_END = re.compile(r"[.;)\"'|\n]|$|  |(?<=\d) [a-z]|, (?:and|but)\b")
_ENDS_ANOTHER = re.compile(r"[A-Z]{2} \d{5}")
_CHINESE_REST = re.compile(
    r"(?:(?:(?![的是在有了和到给请电手联收共约])[\u4e00-\u9fff]){0,10}?"
    r"(?:[A-Z]?\d{1,4}(?:-\d{1,4}){1,2}|[A-Z]?\d{1,4}(?:号楼|栋|幢|座|单元|层|楼|室|房|户)|[A-Z][座栋区]))+"
    r"(?:\d{3,4}(?![\w-]))?|\d{3,4}(?![\w-])"
)
_MOST_PARTS = 4
_LONGEST_PART = 48


def grown(text: str, found: Found) -> Found:
    """An address with the flat and building before it, and the parts up to its postcode."""
    return Found(_first(text, found.start), _last(text, found), ADDRESS)


def has_unit(text: str, found: Found) -> bool:
    return _UNIT.search(text, found.start, found.end) is not None


def _ends_with_a_town(text: str, part: re.Match[str]) -> bool:
    """Capitalised words that end a sentence or a cell are a town, and begin no new clause."""
    return _TOWN.fullmatch(part[1]) is not None and _END.match(text, part.end()) is not None


def _first(text: str, start: int) -> int:
    if not _UNIT.search(text, max(0, start - _LONGEST_PART * (_MOST_PARTS - 1)), start):
        return start
    at = start
    for _ in range(_MOST_PARTS - 1):
        part = _PREVIOUS.search(text, max(0, at - _LONGEST_PART), at)
        if not part or _NOT_A_PART.search(part[1]) or _ENDS_ANOTHER.search(part[1]):
            break
        at = part.start()
        if unit := _UNIT.search(part[1]):
            start = at + unit.start()
    return start


def _last(text: str, found: Found) -> int:
    at = end = found.end
    if text[end - 1] >= "\u4e00" or text[found.start] >= "\u4e00":
        more = _CHINESE_REST.match(text, end)
        return more.end() if more else end
    is_whole = _HAS_POSTCODE.search(text, found.start + 12, end) is not None
    for _ in range(_MOST_PARTS):
        part = _NEXT.match(text, at)
        if not part or _NOT_A_PART.search(part[1]):
            break
        if is_whole and not _UNIT.match(part[1]):
            break
        at = part.end()
        if "#" not in part[1] and (postcode := _HAS_POSTCODE.search(part[1])):
            # A town follows its postcode where that comes first.
            return part.start(1) + postcode.end() if postcode.start() else at
        if _UNIT.search(part[1]) or _ends_with_a_town(text, part):
            end = at
    return end
