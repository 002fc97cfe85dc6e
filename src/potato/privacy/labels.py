"""Values that a label announces in running text: `password=...`, `Name: ...`, `订单号是...`."""

import re
from collections.abc import Iterator

from potato.privacy import placeholders as kinds
from potato.privacy.keys import BARE_NAME, PEOPLE, PERSON, TOKEN, confirmed, kind_of_key
from potato.privacy.people import (
    CHINESE_NAME,
    COMMON_SURNAMES,
    FULL_NAME,
    LATIN_NAME,
    SURNAMES,
    is_chinese_name,
    reads_as_name,
)
from potato.privacy.placeholders import Found

DATE = (
    r"\d{1,4}[/.年-]\d\d?[/.月-]\d{1,4}日?"
    r"|[A-Z][a-z]+ \d\d?(?:st|nd|rd|th)?,? \d{4}|\d\d?(?:st|nd|rd|th)? [A-Z][a-z]+,? \d{4}"
)
_GOES_ON = (
    "numbers?|with|no|ids?|code|line|ref|reference|value|for|of|on|to|you|we|is|was|has"
    "|changed|set|reset|updated|should|will|would"
)
NOT_A_LABEL = re.compile(
    rf"s? (?!(?:{_GOES_ON})\b)[a-z]++[.,]?\s"
    r"|(?!word|phrase|code|name|phone)[a-z]{3}|(?:ed|er|ly)\b|[a-z_]{0,40}+\n\0"
    r"|s?; |s?\. [A-Z][a-z]* [a-z]|s?\.\n|[。，]"
    rf"|(?![号码已仍修改换设重是为叫写填名称{SURNAMES}东])[\u4e00-\u9fff](?!\w{{0,4}}[,;|\t])"
)
"""Most keywords are parts of longer words or of sentences, which go on like this."""
# Written backwards, to be matched from the keyword towards the start of the text.
_LABEL_HEAD = re.compile(r"[A-Za-z0-9_.\u4e00-\u9fff-]*+(?: (?:s['’])?[A-Za-z]+)?")
_LABEL_TAIL = re.compile(
    r"(?P<rest>(?:(?<=[A-Za-z_])[A-Za-z0-9_-]{0,24}+)?+"
    r"(?: (?i:numbers?|with id|no\.?|ids?|code|line ?\d"
    r"|ref|reference)(?![A-Za-z]))?(?:号码|号|码)?)"
    r"(?: \([a-z]{3,8}\)|）)?"
    # The value may be a second field beside the key, or the next argument of a call.
    r"(?:(?P<field>&quot;: ?&quot;(?=[^\s&]+&quot;)"
    r"| [A-Za-z:]+=\"[^\"\n]{0,120}\">| (?:LIKE|IN) \(?(?=')"
    r"|: str = | = [bru](?=[\"'])"
    r"|</t[dh]>\s{0,24}<td>|: ?[|>]?-?\r?\n {1,12}(?=[^\s:]+(?:\r?\n|$))"
    r"|\\*[\"']?,?(?:\s{1,24}|(?<=,)| \w+=\"[^\"\n]{0,40}\" )"
    r"\\*[\"']?value\\*[\"']? ?[:=] ?)"
    r"|(?P<argument>\((?=[\"'])|\\*[\"'](?:, ?|\)\.(?:fill|type|send_keys|sendKeys)\()(?=\\*[\"']))"
    r"|(?P<mark>(?:\\*[\"'])?[].]?\*{0,2}"
    r" ?(?:=>|:=|[:=：\u3000](?![=:])|>"
    r"| \||(?<=[Nn]ame) [-–]|(?: [-–]"
    r"|(?<! )#)(?= ?\d{4}| \+))\*{0,2})[ \t]{0,8}"
    r"|(?P<verb>(?:(?: (?:for|of|on|to|you|I|we)(?: [\w.@'-]{1,30}){1,4}?)?? (?:is|was)(?! \w+ to )"
    r"|(?: is| was| has been)? (?:changed|set|reset|updated) to| (?:should|will|would) be| to|'s)"
    r"(?: now| still)?:? "
    r"|[已仍]?(?:修?改为|改成|换成|设为|设置为|重置为|是|为|叫|写|填)了?[:：]? ?)"
    r"|(?:(?<=number|orders),|,(?= [A-Z]\w+ [A-Z]\w+,))? ?)"
    r"(?:(?<= )(?:\*\*(?=\w)|<(?:b|strong|em|code|span)\b[^<>]{0,60}>))?"
)
_PROSE = re.compile(r"[a-z]{1,40}+[.,]?(?:\s|$)|[.,;)\n]|$")
_QUOTED = re.compile(
    r"\[?(\\*[\"'`])((?:(?!\1)[^\n]|(?<=\w)'(?=[A-Z][a-z])){1,4096}+)\1|[“「]([^\n”」]{1,200})[”」]"
)
_NAME = re.compile(f"{LATIN_NAME}|[\u4e00-\u9fff]{{2,6}}·[\u4e00-\u9fff]{{2,6}}|{CHINESE_NAME}")
_FILED_NAME = re.compile(r"(?:[A-Z]{2,}(?:, |/)|[A-Z]\. ?)[A-Z]{2,}\b")
_TYPED_NAME = re.compile(
    r"(?!.{0,40}\b(?:or|of|the|if|is|not)\b)[a-z]{2,}(?: [a-z]{2,}){1,2}(?=\r?\n|$)"
)
_SECRET = re.compile(r"(?:[!#-%(-+\--:=?-\[\]-_a-~]++|[&,;](?![\w-]+=|\s|$))++")
_SPACED_SECRET = re.compile(
    r"(?<=>)\w+(?: \w+){1,3}(?=</pass)|(?![a-z ]{0,15}?\b(?:your|this|must|with|that|from|here)\b)"
    r"[a-z]{4}(?: [a-z]{4}){3}(?=\r?\n|$)"
)
"""A phrase in an XML element, or an app password in its groups of four."""
_NEXT_FIELD = (
    r"[,，.] ?(?:[A-Za-z_ ]{2,20}[:=]|电话|手机|联系|收[件货]人|邮|订单|请|谢"
    r"|and |but |please )| \w+=|\. [A-Z][a-z]* [a-z]|(?<=\d{5})(?: [a-z]|\. )|\u3000"
)
_VALUES = {
    kinds.SECRET: _SECRET,
    TOKEN: _SECRET,
    kinds.NAME: _NAME,
    BARE_NAME: _NAME,
    PERSON: _NAME,
    kinds.PHONE: re.compile(r"\(?(?:\+|%2B)?\d(?:[ ()./-]{0,2}\d){6,14}(?!\w)", re.ASCII),
    kinds.ADDRESS: re.compile(
        rf"(?:(?!{_NEXT_FIELD})[^\n\"|;；。，!?<>&{{}}\[\]()（）\\]){{4,160}}"
    ),
    kinds.ORDER: re.compile(
        r"\d{4}\.\d{3}\.\d{3}\b"
        r"|#?[A-Za-z0-9]+(?:[_-][A-Za-z0-9]+)*+(?:/[A-Z]{3}\b)?(?![.,:]\d|\()"
    ),
    kinds.CARD: re.compile(r"(?:\d[ .-]?){12,18}\d(?!\d)"),
    kinds.ID: re.compile(r"\d{3} \d\d \d{4}|[A-Z]{0,2}\d[\dA-Zx-]{5,19}"),
    kinds.ACCOUNT: re.compile(r"[A-Z]{0,2}\d(?:[ -]?[\dA-Z]){5,33}"),
    kinds.BIRTH: re.compile(DATE),
}
_CODE = re.compile(
    r"[A-Za-z_][\w.]*[(\[].*|[A-Za-z_]+(?:\.[A-Za-z_]+)+\W*|[A-Za-z_]*(?i:pass|pwd|secret|token"
    r"|key)[A-Za-z_]*\W*|[(\[{-].*"
)
_LONGEST_CODE = 4096
"""A longer unbroken value is taken for a secret, so that no label inside it is read again."""
_VALUE_END = re.compile(r"[ \t]*(?:$|[\r\n&;\"'<|，。]|[\w-]+=|--)")
_POSTAL = re.compile(
    r"\d.*[ +][^\W\d]|[^\W\d].* \d|[省市区县路街]|^(?:\d{5,6}(?:-\d{4})?|[A-Z]\d[A-Z] ?\d[A-Z]\d)$"
)
CONTACT = re.compile(
    r"(?i)(?:phone|mobile|e-?mail|address|birth|电话|手机|地址)\W{0,3}[:=：,;|\n\"]"
)
_PERSON_RECORD = re.compile(rf"(?i)(?:{'|'.join(sorted(PEOPLE))})\([^()]*$")
_NAMED = (kinds.NAME, BARE_NAME, PERSON)
_SAID_AT_LENGTH = (kinds.SECRET, TOKEN, kinds.PHONE, kinds.ADDRESS, kinds.CARD, kinds.ID)
_FIELD_NAME = re.compile(r"[a-z_]+_[a-z]*\d|(?:password|address|line|phone|sha|base|oauth)\d+")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_WEAK_ORDER_LABELS = ("booking", "invoice", "reservation")
_LISTED = (kinds.NAME, kinds.ORDER, kinds.PHONE)
_LIST_GAP = re.compile(r"(?: ?[(（][^()（）\n]{1,40}[)）])?(?:,? (?:and|or) |'?, ?'?|[、和])")
_AFTER_NAME = re.compile("[的已说于在想要来会将]|表示|反馈|申请|取|先生|女士|电话|手机|地址")
_INTRODUCES = re.compile(
    r"(?:customer|passenger|patient|guest|buyer|borrower|holder|recipient|employee|tenant|applicant|user)$"
)


def find_labelled(text: str, start: int, end: int) -> Found | None:
    """The value after the label that has a keyword at `text[start:end]`."""
    tail = _LABEL_TAIL.match(text, end)
    if tail is None or _is_in_prose(text, start, tail):
        return None
    head = _LABEL_HEAD.match(text[max(0, start - 24) : start][::-1])
    if head is None:
        return None
    label = head[0][::-1] + text[start : tail.end("rest")].rstrip(".")
    label = label.replace("'s ", " ").replace("’s ", " ").replace(" with id", " id")
    kind = kind_of_key(label)
    if kind is None and (tail["mark"] or tail["field"]) and " " in label:
        kind = kind_of_key(label.partition(" ")[2])
    if kind is None:
        return None
    if tail["argument"]:
        return _secret_argument(text, kind, tail.end())
    if tail["verb"] and not _verb_fits(tail["verb"], kind, label):
        return None
    marked = bool(tail["mark"] or tail["field"]) or "--" in label
    is_verb = label.startswith("to ") and not tail["rest"]
    if not marked and label.isascii() and (tail.end() == tail.end("rest") or is_verb):
        return None
    if (marked or tail["verb"] or kind in _LISTED) and (quoted := _QUOTED.match(text, tail.end())):
        group = 2 if quoted[2] else 3
        return _found(text, kind, *quoted.span(group))
    return _unquoted(text, kind, label, tail, marked=marked)


def _unquoted(
    text: str, kind: str, label: str, tail: re.Match[str], *, marked: bool
) -> Found | None:
    if kind == kinds.ADDRESS and not (marked or tail["verb"] or "zip" in label.lower()):
        return None
    value = _value_after(text, kind, label, tail)
    if value is None:
        return None
    if kind in (kinds.SECRET, TOKEN) and (len(value[0]) > _LONGEST_CODE or " " in value[0]):
        return Found(*value.span(), kinds.SECRET)
    bare = value[0].rstrip(" .,:" if kind in (kinds.SECRET, TOKEN) else " .,'")
    bare = bare.partition("&quot;")[0]
    if "(" not in bare:
        bare = bare.rstrip(")")
    stop = value.start() + len(bare)
    ended = marked and _VALUE_END.match(text, stop) is not None
    announced = marked or bool(tail["verb"]) or label.lower().endswith(("zip", "zip code"))
    if not fits_unquoted(kind, bare, marked=announced, ended=ended):
        return None
    if _goes_on_without_value(kind, tail, bare):
        return None
    if not announced and label.endswith(_WEAK_ORDER_LABELS) and bare.isdigit() and len(bare) < 6:
        return None
    if kind == PERSON and _FILED_NAME.fullmatch(bare):
        return Found(value.start(), stop, kinds.NAME)
    is_sure = marked and (kind != PERSON or bare < "\u4e00")
    if not bare.isascii() and kind in _NAMED and not _ends_chinese_name(text, value, is_sure):
        return None
    if kind == BARE_NAME and (tail["verb"] or label.endswith("Name")):
        kind = PERSON
    elif (
        kind == PERSON
        and not marked
        and not label.endswith(" name")
        and not _INTRODUCES.search(label.lower())
    ):
        return Found(value.start(), stop, kinds.NAME) if confirmed(BARE_NAME, bare) else None
    return _found(text, kind, value.start(), stop)


def _value_after(text: str, kind: str, label: str, tail: re.Match[str]) -> re.Match[str] | None:
    value = _VALUES[kind].match(text, tail.end())
    if (tail["mark"] or not label.isascii()) and kind in (kinds.NAME, PERSON):
        value = _FILED_NAME.match(text, tail.end()) or value
    if tail["mark"] and kind == kinds.NAME and not value:
        value = _TYPED_NAME.match(text, tail.end())
    if tail["mark"] and kind in (kinds.SECRET, TOKEN):
        value = _SPACED_SECRET.match(text, tail.end()) or value
    return value


def _goes_on_without_value(kind: str, tail: re.Match[str], following: str) -> bool:
    """As in `check the address to see if…`, and in the headings `LastName | Total`."""
    if kind == kinds.ADDRESS and tail["verb"]:
        return " to " in tail["verb"] and re.match("[a-z]", following) is not None
    is_name = is_chinese_name if following >= "\u2e80" else reads_as_name
    return kind in _NAMED and "|" in (tail["mark"] or "") and not is_name(following)


def _is_in_prose(text: str, start: int, tail: re.Match[str]) -> bool:
    """Most keywords stand in a sentence, with no mark and no value after them."""
    return (
        tail.lastgroup == "rest"
        and _PROSE.match(text, tail.end()) is not None
        and "--" not in text[max(0, start - 24) : start]
    )


def _verb_fits(verb: str, kind: str, label: str) -> bool:
    """`pin to` and `the secret of … is` are everyday English."""
    if label.endswith(("pin", "pass", "secret")) and verb.startswith((" to ", " of ")):
        return False
    return verb.count(" ") <= 3 or kind in _SAID_AT_LENGTH


def _secret_argument(text: str, kind: str, at: int) -> Found | None:
    """`"password", "x"` is also how a list of fields reads, so the value must look like none."""
    quoted = _QUOTED.match(text, at) if kind in (kinds.SECRET, TOKEN) else None
    if (
        quoted
        and re.fullmatch(r"(?=.*[\d!@$%^&*])\S{6,}", quoted[2])
        and not _FIELD_NAME.fullmatch(quoted[2])
    ):
        return _found(text, kind, *quoted.span(2))
    return None


def find_listed(text: str, first: Found) -> Iterator[Found]:
    """More names, order ids or phones, in a list that one label heads."""
    at = first.end
    while first.kind in _LISTED and (gap := _LIST_GAP.match(text, at)):
        value = _VALUES[first.kind].match(text, gap.end())
        if not value or not _is_like(value[0], text[first.start : first.end], first.kind):
            return
        yield Found(*value.span(), first.kind)
        at = value.end()


def _is_like(value: str, first: str, kind: str) -> bool:
    if kind == kinds.NAME:
        if not first.isascii() and " " not in first:
            return is_chinese_name(value)
        return " " in first and " " in value and reads_as_name(value)
    return (
        len(value) == len(first) and not re.fullmatch(DATE, value) and bool(confirmed(kind, value))
    )


def fits_unquoted(kind: str, value: str, *, marked: bool, ended: bool) -> bool:
    """Without quotes, what follows a label is more often prose or code than a value."""
    if kind in (kinds.SECRET, TOKEN):
        if _CODE.fullmatch(value[:200]):
            return False
        if not marked:
            if kind == kinds.SECRET and value.isdigit():
                return len(value) >= 6
            return confirmed(TOKEN, value) is not None and (kind != TOKEN or len(value) >= 20)
        return ended or (len(value) > 3 and re.search(r"[\d!@#$%^&*]", value) is not None)
    if kind == kinds.ADDRESS:
        return _POSTAL.search(value) is not None and marked
    if kind == kinds.ORDER:
        return len(value) >= (4 if marked or value[0] == "#" else 5) and not _DAY.fullmatch(value)
    return marked or kind != BARE_NAME


def _ends_chinese_name(text: str, name: re.Match[str], is_sure: bool) -> bool:
    """Many everyday words begin with a surname, so an unmarked name needs a clear end."""
    if is_sure or not text[name.end() : name.end() + 1].isalpha():
        return True
    return name[0][0] in COMMON_SURNAMES and _AFTER_NAME.match(text, name.end()) is not None


def _found(text: str, kind: str, start: int, end: int) -> Found | None:
    value = text[start:end]
    if kind in (BARE_NAME, PERSON) and FULL_NAME.fullmatch(value):
        beside_contact = CONTACT.search(text, max(0, start - 80), end + 80)
        of_person = _PERSON_RECORD.search(text, max(0, start - 80), start)
        kind = kinds.NAME if beside_contact or of_person else kind
    if kind == PERSON and _FILED_NAME.fullmatch(value):
        kind = kinds.NAME
    sure = confirmed(kind, value)
    return Found(start, end, sure) if sure else None
