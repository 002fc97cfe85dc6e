"""Passwords with no label right before them."""

import re
from collections.abc import Iterator

from potato.privacy import placeholders as kinds
from potato.privacy.keys import confirmed
from potato.privacy.placeholders import Found
from potato.privacy.shapes.loose import ANNOUNCES, SENTENCE

TOLD_PASSWORD_CUES = ("password", "passphrase", "passcode", "密码", "口令")
LOGIN_CUES = (
    *("login", "log in", "logged in", "sign in", "username", "creds", "unlock", "root/", "admin/"),
    *("登录", "账号", "用户名"),
)

_WORD = re.compile(r"[!-~]{6,64}")
_NOT_A_PASSWORD = re.compile(
    r"(?i)(?:sha|md|aes|rsa|base|utf|argon|pbkdf|oauth|tls|ipv|wpa|x|v|python|iso"
    r"|rfc)-?\d[\w.-]{0,8}$"
    r"|\d+(?:-?[a-z]{1,10}){1,2}$(?<!\d[a-z]{4})(?<!\d[a-z]{5})|[\d.:/+TZ-]+$|.*://|.+@.+\.[a-z]+$"
    r"|[\w.]+[(\[=].*[)\]\"']$|\w+=|[\w./~-]+\.[a-z]{2,5}(?::\d+)?$|\$[A-Z_]+$|\$[{(].*"
    r"|[%<{\[~/-][\w{(/-]+[})>%\]]?$"
    r"|[a-z]+(?:[_.][a-z]+\d?)+$|[a-z]+-\d+$|#\d+$|[a-z'’-]+[!?*]*$|.*[\"`]"
)
_PASSWORD_LOOK = re.compile(r"(?=.*[A-Za-z])(?=.*[\d!@#$%^&*+])")
_SOMETHING_ELSE = re.compile(
    r"(?i)(?:(?:user(?:name)?|account|login|id|host|server|ssid|network|ticket|error|code|version"
    r"|hash|sent|link|file|field|selector|policy|page|form)(?: name)?(?: is| was| to|:|=)?"
    r"|账号[是为:：]?|用户名[是为:：]?)\W{0,3}$"
)
_ANOTHER = re.compile(r"(?: to| one is| one was|的是|改成|改为) ?$")
_SIGN = re.compile(r"[!@#$%^&*](?<=[A-Za-z0-9].)")
_STRONG = re.compile(
    r"(?:(?<![!-~])|(?<=[\"'`/:,(]))"
    r"[A-Za-z][A-Za-z0-9_-]{1,24}+[!@#$%^&*][A-Za-z0-9_!@#$%^&*-]{0,24}+"
    r"(?![(\[=/<{]|[.:][A-Za-z0-9/])"
)
_SIGNED_BUT_PLAIN = re.compile(
    # A version, an issue, percent-encoding, a user at a host, an entity, a shout, arithmetic.
    r"[a-z_-]+(?:@v?\d{1,2}|#\d{3,})$|.*%[0-9A-F]{2}|[a-z0-9_-]+@[a-z][a-z0-9_-]*$"
    r"|.*&(?:amp|quot|#)|[a-z0-9_-]+[!*]$|\D+$|[^a-z]+$|.*\$\d$|[a-z0-9_]+(?:[*%^&]+[a-z0-9_]+)+$"
)
_REACH = 200


def find_strong(text: str, start: int, end: int) -> Iterator[Found]:
    """Words with letters, a digit and a sign, soon after a word about logging in."""
    if not _SIGN.search(text, end, end + _REACH):
        return
    for word in _STRONG.finditer(text, end, end + _REACH + 60):
        is_in_url = "://" in text[max(0, word.start() - 120) : word.start()].rpartition(" ")[2]
        if word.start() > end + _REACH or len(word[0]) < 8 or is_in_url:
            continue
        if not _SIGNED_BUT_PLAIN.match(word[0]):
            yield Found(*word.span(), kinds.SECRET)


def find_told_password(text: str, start: int, end: int) -> Iterator[Found]:
    """Words with digits or signs later in the sentence that speaks of a password."""
    yield from find_strong(text, start, end)
    has_one = False
    sentence = SENTENCE.match(text, end, end + 130)
    for word in _WORD.finditer(text, end, sentence.end() if sentence else end):
        value = word[0].rstrip(".,;:?")
        if len(value) > 2 and value[0] + value[-1] in ('""', "''", "``", "()"):
            value = value[1:-1]
        elif value.startswith("**") and value.endswith("**"):
            value = value[2:-2]
        at = text.index(value, word.start())
        between = text[end:at]
        if re.search(r"[{}=;]|\", ", between) or (word.start() == end and text[start].isascii()):
            return
        if len(value) < 6 or not _PASSWORD_LOOK.match(value) or _NOT_A_PASSWORD.match(value):
            continue
        is_announced = (
            not between.strip(" `\"'*(") or ANNOUNCES.search(between) or between.endswith(" from ")
        )
        if is_announced and not _SOMETHING_ELSE.search(between) and confirmed(kinds.SECRET, value):
            if has_one and not _ANOTHER.search(between):
                return
            has_one = True
            yield Found(at, at + len(value), kinds.SECRET)
