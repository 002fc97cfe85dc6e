"""Keys and tokens with no vendor's prefix and no label right before them."""

import re
from base64 import b64decode
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from potato.privacy import placeholders as kinds
from potato.privacy.context import sentence_before, words_in
from potato.privacy.keys import OPAQUE_WORDS, TOKEN, confirmed, kind_of_key
from potato.privacy.placeholders import Found
from potato.privacy.wordlists import words

RANDOM = "RANDOM"
"""A secret by its looks alone, which stays if the trace also uses it as an id."""
TOLD_TOKEN_CUES = ("token", "key", "secret", "credential", "密钥", "秘钥", "令牌")

_ID_PREFIX = re.compile(
    r"(?:call|toolu|srvtoolu|tooluse|msg|req|resp|rs|fc|run|step|thread|asst|file|batch|chatcmpl"
    r"|cmpl"
    r"|gen|vs|org|proj|ws|sess|conv|trace|span|task|job|evt|cus|ch|pi|pm|py|re|in|il|sub|si|price"
    r"|prod|txn|acct|cs|po|tr|card|src|seti|user|usr|doc|dpl|prj|pk|sha\d+|ftjob|ft|container|cntr"
    r"|msgbatch|[A-Z]{1,4})[_-]|AAAA|Qm\w{44}$|MII|iVBOR|/9j/|0x|[13][a-km-zA-HJ-NP-Z1-9]{32,33}$"
)
_WORDS = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}")
_OF_DATA = words("cache cached redis dict map row table index lookup entry record dedup column")
_OWNED = re.compile("^(?!.*缓存).*的 ?$")
_IN_A_URL = re.compile(r"(?://|www\.|base64,|[?&]\w+=)[^\s\"']*$")

_LONG_VALUE = re.compile(
    r"(?<![\w/.+=~-])(?=[\w+/.~-]{16})[A-Za-z0-9][\w+/.~-]{14,400}[\w+/]=*", re.A
)
_ENDS_A_WORD = re.compile(r"s?(?:[ ,:]|[^\0-~])|(?<=[^\0-~])")
ANNOUNCES = re.compile(
    r"(?i)(?:\b(?:is|was|be|to|now|use|using|try|it['’]s|with|as|one|here)"
    r"|[:=：→—–>是为成用，]|这个| -)"
    r"\s{0,4}[`\"'*“「(]{0,3}\s?$"
)
SENTENCE = re.compile(
    r"(?:[^\n。.?]|[.?](?! )|(?<=[:：])\n\n?(?:```\w*\n)?|[.?] (?=It|Here|The new))*+"
)
_NOT_A_VALUE = re.compile(
    r"[\d.:TZ/+-]+$|[a-z.]*(?:/[\w.-]+){2,}$|.*\.[a-z]{2,5}$|(?:[A-Za-z][a-z]*\d{0,4}(?:[_./-]+"
    r"|$))+$"
)


def find_random(text: str, start: int, end: int) -> Found | None:
    """A run of letters and digits, if it is too random for a word and nothing says it is an id."""
    value = text[start:end]
    if not _is_random(value) or _IN_A_URL.search(text, max(0, start - 200), start + 2):
        return None
    if re.match(r"\.[a-z]|\n[\w+/]{20}", text[end : end + 22]) or _ends_a_block(text, start):
        return None
    said = words_in(_spaced(sentence_before(text, start, 48)), 0, 99)[-4:]
    if not OPAQUE_WORDS.isdisjoint(said):
        return None
    return Found(start, end + text.startswith("=", end) + text.startswith("==", end), RANDOM)


def _ends_a_block(text: str, start: int) -> bool:
    return re.search(r"[\w+/]{40}\s{1,2}$", text[max(0, start - 42) : start]) is not None


def _spaced(text: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)


@lru_cache(maxsize=1024)
def _is_random(value: str) -> bool:
    """Identifiers are made of words, and random text changes case or class every other letter."""
    if len(value) > 128 or _ID_PREFIX.match(value) or value[0] == "/" or _is_encoded_text(value):
        return False
    body = max(re.split("[_-]", value), key=len) if re.match("[a-z]+[_-]", value) else value
    body = body if len(body) >= 20 else value
    in_words = sum(len(word) for word in _WORDS.findall(body) if _can_be_said(word))
    classes = [char.isdigit() + 2 * char.isupper() for char in body if char.isalnum()]
    changes = sum(one != other for one, other in pairwise(classes))
    return (
        in_words < 0.45 * len(body)
        and changes > 0.4 * len(body)
        and sum(map(str.isupper, body)) > 2
        and sum(map(str.islower, body)) > 2
    )


def _is_encoded_text(value: str) -> bool:
    """Base64 of plain text, other than `user:password`."""
    try:
        decoded = b64decode(value + "==", validate=False).decode()
    except ValueError:
        return False
    return decoded.strip().isprintable() and (
        " " in decoded or ":" not in decoded or '"' in decoded
    )


def _can_be_said(word: str) -> bool:
    return re.search("[aeiouy]", word, re.I) is not None and not re.search("(?i)[^aeiouy]{5}", word)


def find_told_token(text: str, start: int, end: int) -> Iterator[Found]:
    """A long random value later in the sentence that speaks of a token, a key or a secret."""
    if not _ENDS_A_WORD.match(text, end):
        return
    value = _LONG_VALUE.search(text, end, end + 520)
    if value is None or value.start() > end + 110 or _NOT_A_VALUE.match(value[0]):
        return
    between = text[end : value.start()]
    if not SENTENCE.fullmatch(between) or not confirmed(TOKEN, value[0]):
        return
    if text.startswith("(", value.end()) or (value[0].isalpha() and not _is_random(value[0])):
        return
    if not OPAQUE_WORDS.isdisjoint(words_in(_spaced(between), 0, 200)[-3:]):
        return
    if re.search(r"[\"'{}=]|哈希|编号|单号", between.rstrip(" \"'=")) or _ID_PREFIX.match(value[0]):
        return
    before = " ".join(words_in(text, start - 16, start)[-1:])
    if text[start:end].lower() == "key":
        around = words_in(text, start - 40, value.end() + 40)
        # A plain key is as often a cache's, and those are hexadecimal.
        is_owned = _OWNED.search(text[max(0, start - 20) : start]) is not None
        is_meant = (
            is_owned
            or kind_of_key(f"{before} key")
            or (
                kind_of_key(f"{before}_KEY")
                and not (_is_hex(value[0]) and _OF_DATA.intersection(around))
            )
        )
    else:
        is_meant = not text[start].isascii() or kind_of_key(f"{before} {text[start:end]}")
    if is_meant and (not between.strip(" `\"'(") or ANNOUNCES.search(between)):
        yield Found(*value.span(), kinds.SECRET)


def _is_hex(value: str) -> bool:
    return not value.strip("0123456789abcdef-")
