"""Rows with no headings. One cell that is a person's for certain tells what the others are."""

import re
from collections.abc import Iterator

from potato.privacy import placeholders as kinds
from potato.privacy.keys import kind_of_key
from potato.privacy.people import (
    is_chinese_name,
    is_common_word,
    is_given_name,
    is_likely_name,
    is_public,
    plain,
)
from potato.privacy.placeholders import Found
from potato.privacy.shapes.chinese import is_made_like_a_name

TELLING_KINDS = (kinds.PHONE, kinds.EMAIL, kinds.ID, kinds.CARD)

_LONGEST_ROW = 160
_CELL = re.compile(
    r"(?:^|(?<=[,|\t，、(\['\"])|(?<=[,|.] )|(?<=  )|(?<=[\d\u4e00-\u9fff][ \u3000]))"
    r"(?:(?P<words>[^\W\d_]++(?:[ '’-][^\W\d_\u4e00-\u9fff]++){0,3})|[A-Z]{2,4}\d{8,20})"
    r"(?=['\"]?(?:$|[,|\t，、)\]\u3000]| [|\d ]))"
)
_HL7_FIELDS = {
    5: kinds.NAME,
    7: kinds.BIRTH,
    11: kinds.ADDRESS,
    13: kinds.PHONE,
    14: kinds.PHONE,
    19: kinds.ID,
}
_HL7_FIELD = re.compile(r"\|([^|\r\n]{0,200})")


def find_in_row(text: str, certain: Found) -> Iterator[Found]:
    """The names and order ids in the row that holds a phone, an e-mail, a card or an id number."""
    start = text.rfind("\n", max(0, certain.start - _LONGEST_ROW), certain.start) + 1
    end = text.find("\n", certain.end, start + _LONGEST_ROW)
    end = len(text) if end < 0 else end
    row = text[start:end] if end - start <= _LONGEST_ROW else ""
    if re.search(r"[:=：]\D", row):
        return
    follows_first_name = False
    for cell in _CELL.finditer(row):
        value = cell["words"]
        if value is None:
            yield Found(start + cell.start(), start + cell.end(), kinds.ORDER)
        elif _is_name(value) or (follows_first_name and _may_be_surname(value)):
            yield Found(start + cell.start(), start + cell.end(), kinds.NAME)
        follows_first_name = value is not None and " " not in value and _is_name(value)


def _may_be_surname(value: str) -> bool:
    return value.istitle() and not is_common_word(value)


def _is_name(value: str) -> bool:
    if value >= "\u4e00":
        return not kind_of_key(value) and (
            is_made_like_a_name(value) or (len(value) == 3 and is_chinese_name(value))
        )
    if " " not in value:
        return value.istitle() and is_given_name(value)
    if value.rpartition(" ")[2].islower() and not value.islower():
        return False
    words = plain(value).split()
    return is_given_name(words[0]) and is_likely_name(value.title()) and not is_public(words)


def find_in_hl7(text: str, start: int, end: int) -> Iterator[Found]:
    """The patient in an HL7 v2 `PID|` segment, whose fields are known by their positions."""
    if not text.startswith("PID|", start) or text[start - 1 : start].isalnum():
        return
    at = end - 1
    for position in range(1, max(_HL7_FIELDS) + 1):
        if (field := _HL7_FIELD.match(text, at)) is None:
            return
        at = field.end()
        if position in _HL7_FIELDS and len(field[1]) > 5 and "[" not in field[1]:
            yield Found(*field.span(1), _HL7_FIELDS[position])
