"""What a browser action types into a field, known by how the action describes that field."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from potato.privacy import placeholders as kinds
from potato.privacy.keys import BARE_NAME, PERSON, TOKEN, confirmed, kind_of_key
from potato.privacy.people import is_chinese_name
from potato.privacy.placeholders import Found
from potato.privacy.wordlists import words

TYPED = "TYPED"
"""A secret for certain, which is removed wherever it recurs, even if it is a plain word."""
FIELD_NUMBER = "FIELD_NUMBER"
"""No value, but the number by which later actions will name a page's password field."""

TYPED_KEYS = words("text value typed_text input_text keys input")
FIELD_KEYS = words(
    """selector element label field name placeholder target locator xpath css input_type type id
    aria_label aria-label element_description description field_name element_id autocomplete
    action action_type"""
)

_FILLER = words(
    "input field box textbox text type name id the css xpath form enter your current new confirm"
)
_NOT_THE_FIELD = words("search forgot reset hint button link label error message policy show help")
# Where an action names no field, only a value made by a password policy is taken for one.
_TYPING = re.compile(r"(?i)type|fill|input|type_text|input_text")
_STRONG = re.compile(
    r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)(?=.*[!@#$%^&*])(?!.*(?:://|@.*\.|[(=]))[!-~]{8,40}"
)
_STRING = r"(?P<quote>\\?[\"'`])(?P<value>(?:(?!(?P=quote))[^\n]){1,200})(?P=quote)"
_FIELD = r"(?P<field>[^\n]{1,120}?)"
_CALL = r"(?:fill|type|type_text|input_text|input|send_keys|sendKeys|setValue|pressSequentially)"
_TEXT_KEY = r"\\?[\"']?\b(?:text|value)\\?[\"']? ?[:=] ?"
_FIELD_KEY = r"\b(?:selector|element|label|field|target|locator|placeholder)\\?[\"']? ?[:=] ?"
_TYPES = r"\b(?i:typ(?:e|ed|es|ing)|enter(?:ed|s|ing)?|input|fill(?:ed|s)?(?: in)?|pasted?)"
_BARE = r"(?P<value>(?=\S*[\d!@#$%^&*])[^\s\"'`\[]\S{2,63}?)"
_INTO = r" (?:in|into|in to|as|for) (?:the )?(?P<field>[^\n,.;]{1,60})"
_ACTIONS = tuple(
    re.compile(pattern)
    for pattern in (
        rf"\((?P<field>[^\n()]{{1,120}})\)\s*\.{_CALL}\({_STRING}",
        rf"\b{_CALL}\({_FIELD}, ?(?:(?:text|value)=)?{_STRING}",
        rf"{_FIELD_KEY}(?P<field>[^\n,{{}}]{{1,100}}?)"
        rf"(?:[, ][^\n{{}}]{{0,40}}?)?{_TEXT_KEY}{_STRING}",
        rf"{_TEXT_KEY}{_STRING},? [^\n{{}}]{{0,40}}?{_FIELD_KEY}(?P<field>[^\n,{{}}]{{1,100}})",
        rf"{_TYPES}:? {_STRING}{_INTO}",
        rf"{_TYPES} {_BARE}{_INTO}",
        rf"{_TYPES} (?:the )?(?P<field>[^\n,.;]{{1,60}}?) (?:with|->|→|=|<-) {_STRING}",
        rf"{_TYPES} (?:the )?(?P<field>[^\n,.;]{{1,60}}?) (?:with|->|→) {_BARE}(?=[.,]?(?:\s|$))",
        rf"\b(?i:type|fill|input) (?P<field>[#\[][^\n]{{1,80}}?) {_STRING}",
        r"\b(?i:type|fill|input) (?P<field>\[[^\n]{1,80}?)[;,]? \[(?P<value>[^\n\]]{2,100})\]",
        r"(?P<field>(?:textbox|input|combobox)\][^\n]{1,60}?) -> TYPE:? (?P<value>[^\n]{1,100})",
        r"\b(?P<field>type|fill|input)(?: \[\w+\] \[|[ (](?:\{?\"?text\"?[:=] ?)?[\"'])"
        r"(?P<value>[^\s\"'\]]{8,40})",
        rf"textbox (?P<field>[\"'][^\n\"']{{1,60}}[\"']) value[=:] ?{_STRING}",
        r"textbox (?P<field>\"[^\n\"]{1,60}\")(?: \[[^\]\n]{1,20}\])*: (?P<value>[^\n\[]{2,100})",
        rf"<input (?P<field>[^\n<>]{{1,160}}?) value={_STRING}",
        r"(?P<field>\w{0,4})[”」\"]?(?:输入框|框|栏)[中里内]?(?:输入|填入|填写)了?[:： ]*[\"'“「]?"
        r"(?P<value>[!#-&(-~]{3,64}|(?P<han>[\u4e00-\u9fff]{2,4})(?=[，。”]|$))",
    )
)
ACTION_CUES = (
    *("fill", "type ", "type(", "typed", "types ", "typing ", "type_text", "-> type", "keys("),
    *("enter ", "entered ", "entering ", "input ", "input(", "input_text", "paste", "setvalue("),
    *("selector", "element", "textbox ", "locator", "sequentially(", "框", "栏"),
)
_NAMES_A_FIELD = re.compile(
    r"pass|pwd|pin|otp|cv[vc]|code|secret|token|key|name|phone|tel|mobile|addr|street|zip|card|ssn"
    r"|birth|dob|order|[码名话机址人]|\w[!@#$%^&*]"
)
NUMBERED_FIELD = (
    r"(?i)\[(\w{1,6})\] ?(?:textbox|<input|input)[^\n\[]{0,80}?(?:password|密码)"
    r"|textbox [\"'][^\n\"']{0,30}(?:password|密码)[^\n]{0,40}?\[ref=(\w{1,8})\]"
)
_BY_NUMBER = re.compile(
    r"(?i)\b(?:type|fill|input(?:_text)?) ?[(\[](?:index=|ref=)?[\"']?(\w{1,8})[\"'\]]?[,;]? ?"
    r"(?:text=)?[\[\"']([^\s\]\"']{3,100})[\]\"']"
)
NUMBER_KEYS = words("index ref element_id bid label id uid")


@lru_cache(maxsize=1024)
def kind_of_field(description: str) -> str | None:
    """The kind of value that belongs in a field such as `#login-password` or `First name`."""
    if not description.isascii():
        return next(
            filter(None, map(kind_of_key, re.findall(r"[^\W框栏输入]+", description))), None
        )
    found = [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", description)]
    if not _NOT_THE_FIELD.isdisjoint(found) or len(found) > 14:
        return None
    if "name on card" in " ".join(found):
        return kinds.NAME
    for pair in reversed(list(zip(["", *found], found, strict=False))):
        kind = kind_of_key(" ".join(pair).strip())
        if kind and kind not in (PERSON, BARE_NAME):
            # In `password-form username`, the last word that tells anything decides.
            rest = set(found[len(found) - found[::-1].index(pair[1]) :]) - _FILLER
            return None if rest & {"user", "username", "email"} or pair[0] == "email" else kind
    return None


def typed_kind(description: str, value: str) -> str | None:
    """The kind of a value typed into a field of this description, or None for a plain one."""
    kind = kind_of_field(description)
    if kind is None:
        return TYPED if _TYPING.fullmatch(description) and _STRONG.fullmatch(value) else None
    if kind in (kinds.SECRET, TOKEN) and (" " in value or (value.isalpha() and kind_of_key(value))):
        return None
    if kind == kinds.ADDRESS and not any(map(str.isdigit, value)):
        return None
    sure = confirmed(kind, value)
    return TYPED if sure == kinds.SECRET else sure


def find_typed(text: str, cue: int) -> Iterator[Found]:
    """The values of the actions, written as code or in words, that have a cue at this offset."""
    start = max(cue - 140, text.rfind("\n", max(0, cue - 140), cue) + 1)
    end = text.find("\n", cue, cue + 260)
    line = text[start : cue + 260 if end < 0 else end]
    if _NAMES_A_FIELD.search(line.lower()):
        yield from (Found(start + one.start, start + one.end, one.kind) for one in _typed_in(line))


@lru_cache(maxsize=16)
def _typed_in(line: str) -> list[Found]:
    """Remembered, as one action has several cues."""
    return [
        Found(*action.span("value"), kind)
        for pattern in _ACTIONS
        for action in pattern.finditer(line)
        if (kind := typed_kind(action["field"], action["value"])) and not _is_prose(action, kind)
    ]


def _is_prose(action: re.Match[str], kind: str) -> bool:
    """Chinese words after `输入` are the rest of the sentence, unless they are a name."""
    han = action.groupdict().get("han")
    return han is not None and not (kind == kinds.NAME and is_chinese_name(han))


def typed_by_number(numbers: set[str], slots: Iterable[tuple[Any, Any, str]]) -> Iterator[str]:
    """What was typed into the fields with these numbers."""
    for holder, key, text in slots:
        is_typed = key in TYPED_KEYS and isinstance(holder, dict) and " " not in text
        if is_typed and any(str(holder.get(name)) in numbers for name in NUMBER_KEYS):
            yield text
        yield from (value for number, value in _BY_NUMBER.findall(text) if number in numbers)
