"""Long numbers, told apart by their layouts and checksums."""

import re
from collections.abc import Iterator

from potato.privacy import placeholders as kinds
from potato.privacy.context import sentence_before
from potato.privacy.people import (
    CHINESE_NAME,
    is_chinese_name,
    is_given_name,
)
from potato.privacy.placeholders import Found

_IBAN = re.compile(
    r"(?<![A-Za-z0-9])[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?(?![A-Za-z0-9])"
)
_NUMBERS = re.compile(
    r"(?<![A-Za-z0-9_])(?<!\d[.-])(?:"
    r"(?P<resident>[1-8]\d{5} ?(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d ?\d{3}[\dXx])"
    r"|(?P<card>[2-6]\d{3}(?P<gap>[ -]?)"
    r"(?:\d{4}(?P=gap)\d{4}(?P=gap)\d{4}(?:(?P=gap)\d{3})?|\d{6}(?P=gap)\d{4,5}))"
    r"|(?P<mobile>(?:(?:\(?\+86\)?|0086|86)[ -]?)?1[3-9]\d(?P<dash>[ -]?)\d{4}(?P=dash)\d{4})"
    r"|(?P<international>(?:\(?\+|00(?=\d{1,3} ))[1-9](?:[ ().-]{0,2}\d){7,16})"
    r"|(?P<national>(?:(?:00)?1[ .-])?(?:\([2-9]\d\d\) ?\d{3}[ .-]"
    r"|[2-9]\d\d(?P<mark>[.-]| (?=[2-9]))\d{3}(?P=mark))\d{4}(?! \d)"
    r"|0[1-9]\d{1,2}-[2-9]\d{6,7}|0[1-9]\d{1,2}[ -]\d{4}[ -]\d{4}|07\d{3} \d{6}|0[1-9](?: \d\d){4}"
    r"|0[1-9]\d(?: \d{3} \d{4}|\d \d{3} \d{3,4})|01\d{2,3} \d{6,8}"
    r"|\((?!19\d\d|20\d\d)0?[1-9]\d{0,3}\) ?\d{3,5}[ -]\d{4})"
    r"|(?P<trunk>(?=(?:\D{0,2}\d){10,11}(?![ -]?\d))(?:\(0\d{1,4}\)[ -]?\d{3,8}|0[1-9]\d{0,3}"
    r"(?:-\d{2,4}| \d{3,4}(?= )))"
    r"(?:[ -]\d{2,4}){0,3})"
    r"|(?P<ssn>(?!000|666|9)\d{3}-\d\d-\d{4})"
    r"|(?P<order>\d{3}-\d{7}-\d{7})"
    r")(?:(?![A-Za-z0-9_]|[.-]\d)|(?=x\d))"
)
_CARD_PREFIX = re.compile(r"4|5[1-5]|2[2-7]|3[04-8]|6[0245]")
_COUNTED = re.compile(
    r"(?i)(?:(?:size|(?<!ac)count|counter|bytes|timestamp|offset|seed|nonce|inode|tracking|sku|isbn|serial"
    r"|\bpub|(?:item|product|spu|shop|store|trace|span|run|job|message|request)[_ ]?ids?"
    r"|序号|时间戳|流水号)"
    r"(?: number| is| of)?[\W_]{0,4})$"
)
_UNIT = re.compile(r" ?(?:bytes|ms|ns|rows|tokens|字节|毫秒|元|次|条)(?![a-z])")
_EXTENSION = re.compile(r",? ?(?:x|ext\.?|转) ?\d{1,5}\b")
_ALONE = re.compile(
    r"(?<![A-Za-z0-9_./=$€£¥-])[(+]?\d(?:[ ().-]{0,2}\d)++[Xx]?(?![A-Za-z_%/:]|,\d|(?<=x)\d)"
    r"|[(+]?\d(?:[ ().-]{0,2}\d)++(?=x\d)"
)
_NOT_PERSONAL = re.compile(
    r"(?:19|20)\d\d[ .-]\d\d?[ .-]\d|\d\d?[.-]\d\d?[.-](?:19|20)\d\d|\d+\.\d+$|\d{1,3}"
    r"(?:\.\d{1,3}){3}$"
    r"|(?:1[4-9]|20)\d\d ?- ?(?:1[4-9]|20)\d\d$|20\d\d[01]\d[0-3]\d$"
)
_UNIX_TIME = re.compile(r"1[5-9]\d{8}(?:\d{3}){0,3}")
_TOPIC = re.compile(
    r"(?i)(?P<PHONE>\b(?:(?<!tool )(?<!api )(?<!function )call(?:back|ed|ing)?|(?:tele)?phoned?"
    r"|mobile|cell|(?-i:ring)|dial"
    r"|text(?: me| him| her)|texts|messages to|reach(?:able|ed(?= .* at$))?"
    r"|whatsapp|sms|landline|fax|desk|contact|answering|voicemail"
    r"|number on (?:the|my) account"
    r"|(?:my|his|her|their|your|new|old|work|home|best) number)\b|电话|手机|联系|号码|座机|拨)"
    r"|(?P<CARD>\b(?:card|visa|mastercard|amex|debit|charged?)\b|卡)"
    r"|(?P<ID>\b(?:resident id|id card|id number|identity|ssn|social security|passport)\b|身份证"
    r"|证件)"
    r"|(?P<ORDER>\b(?:orders?|purchase|booking|reservation)\b|订单|下单|单号|[那这]单)"
    r"|(?P<other>\b(?:tracking|item|product|sku|ticket|case|serial|imei|total|id|volume|count"
    r"|rate|revenue|budget|limit|balance)\b|快递|运单|物流|商品)"
)
_LEADS_TO_NUMBER = re.compile(
    r"(?i)[^\d=\"{}]{0,45}?(?:\b(?:is|was|on|at|to|be|it['’]s|number|no\.?|try|use|me|now)"
    r"|[:：#是为成号—–（,，]| \()|\W{0,2}|\W{1,2}\d{8,} (?:and|or)"
)
_ANOTHER_ONE = re.compile(r"(?i)\b(?:old|new|other|right|correct) one(?: is| was|:)$")
_NAME_AND_NUMBER = re.compile(r"[^\W\d]{2,20} [^\W\d]{2,20},? [02-9]\d{9}")
_DIGITS = {
    kinds.PHONE: range(8, 14),
    kinds.CARD: range(12, 20),
    kinds.ID: (9, 15, 17, 18),
    kinds.ORDER: range(8, 25),
}
_LEADING_NAME = re.compile(rf"(?<!\w)({CHINESE_NAME})[ ,，(（]{{0,2}}$")
_RESIDENT_WEIGHTS = (7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2)


def find_numbers(text: str, start: int, end: int) -> Iterator[Found]:
    """Phone, card, account and identity numbers in a run of digits, checked by their own rules."""
    iban = _IBAN.search(text, max(0, start - 12), start + 44)
    if iban and _is_iban(iban[0]):
        yield Found(*iban.span(), kinds.ACCOUNT)
    is_known = False
    for match in _NUMBERS.finditer(text, max(0, start - 2), end + 3):
        if found := _checked(match, text):
            is_known = True
            yield _with_extension(text, found)
            if match["mobile"]:
                yield from _name_before(text, found.start)
    if not is_known and (found := _by_sentence(text, start, end)):
        yield _with_extension(text, found)


def _with_extension(text: str, found: Found) -> Found:
    extension = _EXTENSION.match(text, found.end) if found.kind == kinds.PHONE else None
    return found._replace(end=extension.end()) if extension else found


def _by_sentence(text: str, start: int, end: int) -> Found | None:
    """A number of no known layout, or with a digit mistyped, in a sentence that says what it is."""
    start -= (
        text.endswith(("(", "+"), 0, start)
        and text[start - 1 : end].count(")") + (text[start - 1] == "+") > 0
    )
    number = _ALONE.match(text, start, end + 3)
    if end - start > 24 or not number or _NOT_PERSONAL.match(number[0]):
        return None
    before = sentence_before(text, start, 60)
    topics = list(_TOPIC.finditer(before))
    if not topics and _NAME_AND_NUMBER.fullmatch(text):
        first = text.partition(" ")[0]
        return Found(start, number.end(), kinds.PHONE) if is_given_name(first) else None
    if not topics and _ANOTHER_ONE.search(before):
        before = text[max(0, start - 120) : start]
        is_phone = any(topic["PHONE"] for topic in _TOPIC.finditer(before))
        return Found(start, number.end(), kinds.PHONE) if is_phone else None
    if not topics or _COUNTED.search(before[-24:]) or _UNIT.match(text, end):
        return None
    kind, digits = topics[-1].lastgroup or "", sum(map(str.isdigit, number[0]))
    if kind not in _DIGITS or digits not in _DIGITS[kind]:
        return None
    if kind != kinds.ORDER and _UNIX_TIME.fullmatch(number[0]):
        return None
    if not _LEADS_TO_NUMBER.fullmatch(before, topics[-1].end()):
        return None
    return Found(start, number.end(), kind)


def _name_before(text: str, phone: int) -> Iterator[Found]:
    """A Chinese delivery line has no labels: a name, a mobile number, an address."""
    name = _LEADING_NAME.search(text, max(0, phone - 6), phone)
    if name and is_chinese_name(name[1]):
        yield Found(*name.span(1), kinds.NAME)


def _checked(match: re.Match[str], text: str) -> Found | None:
    start, end = match.span()
    digits = re.sub(r"[^\dXx]", "", match[0])
    if match["international"]:
        return _international(match[0], start)
    if match["order"]:
        return Found(start, end, kinds.ORDER)
    if match["resident"]:
        total = sum(
            int(digit) * weight for digit, weight in zip(digits, _RESIDENT_WEIGHTS, strict=False)
        )
        return (
            Found(start, end, kinds.ID) if "10X98765432"[total % 11] == digits[-1].upper() else None
        )
    if _COUNTED.search(text, max(0, start - 24), start) or _UNIT.match(text, end):
        return None
    if match["card"]:
        if not _CARD_PREFIX.match(digits):
            return None
        if _passes_luhn(digits):
            return Found(start, end, kinds.CARD)
        # Three more digits after a spaced card may be its security code.
        return (
            Found(start, end - 4, kinds.CARD)
            if match["gap"] and len(digits) == 19 and _passes_luhn(digits[:16])
            else None
        )
    return Found(start, end, kinds.ID if match["ssn"] else kinds.PHONE)


def _international(number: str, start: int) -> Found | None:
    """The longest beginning of the digits that its country could dial."""
    from phonenumbers import is_possible_number_string

    if re.fullmatch(r"\+\d+\.\d+", number):
        return None
    ends = [group.end() for group in re.finditer(r"\d+", number) if group.end() > 8]
    for end in reversed(ends):
        if is_possible_number_string("+" + number[:end].lstrip("(+0"), "ZZ"):
            unopened = number[0] == "(" and ")" not in number[:end]
            return Found(start + unopened, start + end, kinds.PHONE)
    return None


def _passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(int(digit) * 2, 10)) for digit in digits[-2::-2])
    return (sum(doubled) + sum(map(int, digits[-1::-2]))) % 10 == 0


def _is_iban(value: str) -> bool:
    plain = value.replace(" ", "")
    return int("".join(str(int(char, 36)) for char in plain[4:] + plain[:4])) % 97 == 1
