"""Names that a title, a greeting or a phrase announces, and full names with a common first name."""

import re
from collections.abc import Iterator
from functools import lru_cache
from string import ascii_uppercase

from potato.privacy import placeholders as kinds
from potato.privacy.context import PRIVATE_MATTERS
from potato.privacy.people import (
    CHINESE_NAME,
    COMMON_SURNAMES,
    DOUBLE_SURNAMES,
    FULL_NAME,
    LATIN_NAME,
    SURNAMES,
    can_be_name,
    is_chinese_name,
    is_common_word,
    is_first_name,
    is_given_name,
    is_likely_name,
    is_surname,
    plain,
    reads_as_name,
)
from potato.privacy.placeholders import Found
from potato.privacy.shapes.base import START, shape
from potato.privacy.shapes.chinese import ONLY_GIVEN, is_made_like_a_name
from potato.privacy.spelling import likeness_to_names
from potato.privacy.wordlists import COMMON_WORDS, FAMILY_NAMES, GIVEN_NAMES

_RELATIONS = (
    "wife|husband|partner|spouse|son|daughter|mother|father|mom|mum|dad|sister|brother|colleague"
    "|friend|boss|neighbor|neighbour|roommate|coworker"
    "|cousin|aunt|uncle|niece|nephew|grandmother|grandfather|assistant|manager|landlord"
    "|host|helper|nanny|flatmate|housemate|fiance|fiancee|girlfriend|boyfriend|grandson|granddaughter"
)
_GREETINGS = (
    "Hi there|Hello there|Hi again|Hi|Hey|Hello|Thanks|thanks|thank you|Thank you"
    "|Welcome back|Alright|Goodbye|Bye|Good morning|Good afternoon|Good evening"
)
# Most lack their first letter, so that they also match at the start of a sentence.
_BEFORE_FULL_NAME = (
    "I'm|I’m|I am|his is|poke with|poke to|peaking with"
    "|peaking to|peak with|peak to|alked to|alked with"
    "|hatted with|on behalf of|s under|booked under|under the name|eservation is for|eservation for"
    "|ooking is for|ppointment for|icket for|igned for by"
    "|ame is still| signed by|Signed by|eceived by|laced by"
    "|equested by|pproved by|ssigned to|ddressed to|hipping to|old to|elongs to"
    "|egistered to|hip to|hip it to"
    "|hipped to|eliver to|elivered to|end it to|It's|It’s"
    "|ontact is|care of|c/o|he name to|user.name"
    "|ssued to|mailed to|ent to|orwarded to|ransferred to|ayable to|laced under"
)
_ROLES = "passenger|guest|travell?er|driver|contact|beneficiary|dependent|recipient"
_RELATIVES = "我妈|我爸|妈妈|爸爸|母亲|父亲|儿子|女儿|老公|老婆|丈夫|妻子|同事|朋友"
_HANDED_TO = "寄给|发给|交给|送给|转给|账给|款给|转告|通知|联系"
_TITLES = "小姐|经理|老师|医生|律师|主任|师傅|教授|阿姨|同学|大爷|大姐|叔叔"
_COMMON = "".join(sorted(COMMON_SURNAMES))
# These four also make everyday words before 总.
_BEFORE_CHIEF = "".join(sorted(COMMON_SURNAMES - set("周何马曾")))
_AFTER_AGE = "".join(
    sorted(set(SURNAMES[:100]) - set("高程任许金白方付余马于石叶段龙史毛钱万江田"))
)
_AFTER_A_PREFIX = "杰伟涛娟霞鹏斌辉磊婷芳琳玲燕峰莹雯敏"
_NOT_BEFORE_A_TITLE = "于向和都应常连时上令诸任全康"
_FULL_NAME = rf"(?=[^\W\d_](?:\.|[^\s,.]*) [^\W\d_]){LATIN_NAME}"
_BEFORE_CONTACT = re.compile(rf"\b({_FULL_NAME})[\"']?(?: [<(]|, [\"']?| - | at )$")
_HEADS_CONTACT = re.compile(r"(?:^|\n)([^\W\d_]++(?: [^\W\d_]++\.?){1,2})\r?\n[^\n]{0,80}$")


@lru_cache(maxsize=1024)
def _is_full_name(value: str) -> bool:
    return " " in value and reads_as_name(value.title() if value.isupper() else value)


def _is_addressed(value: str) -> bool:
    parts = value.split()
    if value in ("Martens", "Pepper", "Oetker", "Seuss"):
        return False
    return can_be_name(value) and (len(parts) == 1 or not all(map(is_common_word, parts)))


def _is_introduced(value: str) -> bool:
    """After a listed first name, the surname may read like any word."""
    first, _, rest = value.partition(" ")
    return is_first_name(first if rest and first.lower() in GIVEN_NAMES else value)


def _is_listed_name(value: str) -> bool:
    first, _, last = value.lower().partition(" ")
    return first in GIVEN_NAMES and first not in COMMON_WORDS and is_surname(last)


def _is_spelled_in(name: str, email: str) -> bool:
    """`Wren Oakes (w.oakes@…)` is a name, whatever else its words are."""
    parts = name.lower().split()
    return (
        len(parts) == 2
        and can_be_name(name)
        and re.match(rf"\w+[._]{re.escape(parts[1])}\d*@", email) is not None
    )


def _is_like_a_name(value: str) -> bool:
    last = plain(value.split()[-1])
    return not is_common_word(last) and (is_surname(last) or likeness_to_names(last) > 0)


def _is_typed_name(value: str) -> bool:
    return can_be_name(value) and FAMILY_NAMES.issuperset(COMMON_WORDS.intersection(value.split()))


NAME_SHAPES = (
    shape(kinds.NAME, "--name", rf"--name[ =][\"']({FULL_NAME.pattern})[\"']", accepts=can_be_name),
    shape(kinds.NAME, "name=", r"(?<=[?&_])name=([A-Z][a-z]+(?:(?:\+|%20)[A-Z][a-z]+){1,2})\b"),
    shape(
        kinds.NAME,
        "mr.|mrs|ms.|mr |ms |dr.|dear |Dr |Mx",
        rf"{START}(?:(?:Dear )?(?:Mrs?|M[sx]|Dr)\.?|mrs?\.|Dear) ((?:(?:de|van|von"
        rf"|der) )*{LATIN_NAME})",
        accepts=_is_addressed,
    ),
    shape(kinds.NAME, "my name", rf"[Mm]y name(?: is|'s|’s) ({LATIN_NAME})", accepts=can_be_name),
    shape(kinds.NAME, "author:|-by:|from:|to:|cc:", rf"[\w-]+: +\"?({LATIN_NAME})\"? <"),
    shape(kinds.NAME, "我叫|名叫", rf"..({CHINESE_NAME})"),
    shape(
        kinds.NAME,
        "先生|女士",
        rf"([{SURNAMES}](?:(?![的了位是和给])[\u4e00-\u9fff]){{1,2}})(?:先生|女士)",
        3,
    ),
    shape(
        kinds.NAME,
        _TITLES,
        rf"(?:^|(?<=[\W给找和是请由的]))({CHINESE_NAME})(?:{_TITLES})",
        3,
        is_chinese_name,
    ),
    shape(
        kinds.NAME,
        "my name is ",
        r"\w+ \w+ is ([a-z]{2,}(?: (?!and |but |i )[a-z]{2,})?)(?=[.,\n]|$| and | i )",
        accepts=_is_typed_name,
    ),
    *(
        shape(
            kinds.NAME,
            f"{phrase} ",
            rf".{{{len(phrase)}}} [\"']?({_FULL_NAME})",
            accepts=_is_full_name,
        )
        for phrase in _BEFORE_FULL_NAME.split("|")
    ),
    shape(
        kinds.NAME,
        " as a | as the | as my ",
        rf"\b(?!(?:Add|Book|List|Put|Set|Use) )({_FULL_NAME}) as \w+ (?:\w+ )?(?:{_ROLES})",
        40,
        _is_full_name,
    ),
    shape(
        kinds.NAME,
        "Miss |Prof. |Professor |Frau |Herr |Herrn |Mme |Sra. |Señora |Señor ",
        rf"\w+\.? ({LATIN_NAME})",
        accepts=reads_as_name,
    ),
    shape(
        kinds.NAME,
        "name on ",
        rf"\w+ on (?:(?:\w+ )?\w+(?::| is)|(?:the )?card) ({LATIN_NAME})",
        accepts=can_be_name,
    ),
    shape(
        kinds.NAME,
        "under the name |reservation for |table for ",
        rf"(?:\w+ for \w+ )?under (?:the name (?:of )?)?({LATIN_NAME})",
        accepts=reads_as_name,
        near=PRIVATE_MATTERS,
    ),
    shape(kinds.NAME, "您好|你好", rf"..[，, ]?({CHINESE_NAME})[，,！!]", accepts=is_chinese_name),
    shape(
        kinds.NAME,
        "收，|收。|收）",
        rf"(?<=[，, （])({CHINESE_NAME})(?<![签查验回接代拒])收",
        4,
    ),
    shape(
        kinds.NAME, "我姓|免贵姓", rf"\w{{1,2}}姓({'|'.join(DOUBLE_SURNAMES)}|(?!名)[{SURNAMES}])"
    ),
    shape(
        kinds.NAME,
        "this is |i am |i'm | im |it's |name's |under ",
        r" ?[\w']+(?: is| am)? ([a-z]{3,} [a-z]{2,})\b",
        accepts=_is_listed_name,
    ),
    shape(
        kinds.NAME,
        "|".join(f"{age}{surname}" for age in "小老" for surname in _AFTER_AGE),
        r".(.)(?=说|查|就|把|一声|[，,](?<!\w...)|那边|已经|会帮|昨天|今天|明天|负责|请假|[，,]你)",
    ),
    shape(
        kinds.NAME, "|".join(f"{one}{given}" for one in "阿晓" for given in _AFTER_A_PREFIX), "(..)"
    ),
    shape(kinds.NAME, "passenger", r"\w+:? ([A-Z]{2,}/[A-Z]{2,})\b"),
    shape(
        kinds.NAME,
        " MR| MS| MISS",
        r"(?<![A-Z/])([A-Z]{2,}(?: [A-Z]{2,})?/[A-Z]{2,}(?: [A-Z]{2,})??) (?:MRS?|MS|MISS|MSTR)\b",
        50,
    ),
    shape(
        kinds.NAME,
        "|".join(f"{digit}.{capital}" for digit in "1234" for capital in ascii_uppercase),
        r"(?<!\S)\d\.([A-Z]{3,}/[A-Z]{3,})(?![\w/.])",
        accepts=lambda name: is_surname(name.lower().partition("/")[0]),
    ),
    shape(
        kinds.NAME,
        "Aunt |Auntie |Uncle |Grandma |Grandpa |Nurse |Driver |Courier ",
        rf"{START}\w+ ({LATIN_NAME})",
        accepts=lambda name: is_given_name(name.split()[0]) and name not in ("Sam", "Ben"),
    ),
    shape(
        kinds.NAME,
        " under ",
        rf" under ({LATIN_NAME})(?=[,.;)]| \(| (?:for|at|on|and|please)\b|$)",
        accepts=_is_like_a_name,
        near=PRIVATE_MATTERS | {"table", "room"},
    ),
    shape(
        kinds.NAME,
        "name?|name on |name for ",
        rf"name[^\n?]{{0,24}}\?\s+\w+: (?:[Ii]t's )?({LATIN_NAME})\.?(?:\n|$)",
        accepts=reads_as_name,
    ),
    shape(
        kinds.NAME,
        "family'",
        rf"family': '({LATIN_NAME})'",
        accepts=can_be_name,
        near=frozenset(["given"]),
    ),
    shape(kinds.NAME, "落款|署名", rf"..[写是:：]?({CHINESE_NAME})(?![\u4e00-\u9fff])"),
    shape(
        kinds.NAME,
        "|".join(f"{one}{age}" for one in "给找和跟让问下哥姐弟妹" for age in "小老"),
        rf".(小[{ONLY_GIVEN}军明]|.[{_AFTER_AGE}](?=[，,。”和跟说发去的那]|$))",
    ),
    shape(
        kinds.NAME,
        "叫",
        rf"(?<![呼喊尖])叫({CHINESE_NAME})(?=[，,。；（(]|的(?:客|人|用户|同事)|$)",
        accepts=lambda name: is_made_like_a_name(name) or (len(name) > 2 and is_chinese_name(name)),
    ),
    shape(kinds.NAME, "您好|你好", r"(?<![A-Za-z ])([A-Z][a-z]+)，?[您你]好", 16, is_first_name),
    shape(
        kinds.NAME,
        "|".join(
            f"{owner} {one}"
            for owner in ("my", "his", "her", "your", "late")
            for one in _RELATIONS.split("|")
        ),
        rf"\w+ \w+(?:,| is)? ({LATIN_NAME})",
        accepts=_is_introduced,
    ),
    shape(
        kinds.NAME,
        "gift for |present for ",
        rf"\w+ for ({LATIN_NAME})(?!['’]s Day)",
        accepts=_is_introduced,
    ),
    shape(
        kinds.NAME,
        "contact |call |text |ask for ",
        rf"{START}\w+(?: for)? ({LATIN_NAME}) (?:at|on) [(+]?\d[\d ().-]{{7}}",
        accepts=lambda name: is_first_name(name) and likeness_to_names(name.lower()) > 0,
    ),
    shape(kinds.NAME, ";CN=|\nFN:", rf"\W\w\w[=:]\"?({LATIN_NAME})", accepts=can_be_name),
    shape(kinds.NAME, "好的小|好，小|您好小|你好小", r"..(小(?![姐哥时心])\w)[，,！!]"),
    shape(kinds.NAME, "尊敬的", rf"...({CHINESE_NAME})(?:客户|用户|会员)", accepts=is_likely_name),
    shape(
        kinds.NAME,
        "医生|老师|师傅|律师",
        rf"(?:^|(?<=[\W给找和是请由科]))(?![{_NOT_BEFORE_A_TITLE}])([{SURNAMES}])(?:医生|老师|师傅|律师)",
        1,
    ),
    shape(kinds.NAME, "你好|您好", r"(?<![\u4e00-\u9fff])([小阿](?![姐哥姨])\w)[你您]好", 2),
    shape(kinds.NAME, "总，|总您|总好", rf"(?<![\u4e00-\u9fff])([{SURNAMES}])总", 1),
    shape(
        kinds.NAME,
        " named | called ",
        rf"\b(?:{_ROLES}|user|customer|patient|person|someone|man|woman) \w+ ({LATIN_NAME})",
        12,
        is_first_name,
    ),
    shape(
        kinds.NAME,
        "|".join(f"{greeting}{mark}" for greeting in _GREETINGS.split("|") for mark in " ,"),
        rf"{START}(?:{_GREETINGS}),? ({LATIN_NAME})(?=[,.!:\n]|$| [-–—]| for )",
        accepts=is_first_name,
    ),
    shape(
        kinds.NAME,
        "Hi |Hello |hi |hello |thanks |thank you, ",
        rf"{START}(?i:hi|hello|thanks|thank you),? ({LATIN_NAME})",
        accepts=lambda name: name.lower() in GIVEN_NAMES and is_first_name(name),
    ),
    shape(
        kinds.NAME,
        "that, |course, |purchase, |order, |today, |wait, "
        "|problem, |welcome, |patience, |certainly, |understand, "
        "|confirming, |got it, |sorry, |all set, |perfect, ",
        rf"\w+(?: it| set)?, ({LATIN_NAME})[.!?](?:\s|$)",
        accepts=is_first_name,
    ),
    shape(
        kinds.NAME,
        "regards|sincerely|cheers,|thanks,\n|best,\n|wishes,",
        rf"\w+(?:,\s{{1,4}}|[\r\n]{{1,4}})({LATIN_NAME})[ \t\r]*(?:\n|$)",
        accepts=can_be_name,
    ),
    shape(
        kinds.NAME,
        f"我是|本人|敬的|爱的|{_RELATIVES}|{_HANDED_TO}",
        rf"..({CHINESE_NAME})(?:(?<=[\u4e00-\u9fff]{{5}})|(?![\u4e00-\u9fff]))",
        accepts=lambda name: len(name) > 2 and (is_chinese_name(name) or name[0] in "向万常"),
    ),
    shape(
        kinds.NAME,
        f"先生|女士|{_TITLES}|总",
        rf"({'|'.join(DOUBLE_SURNAMES)}|[{_BEFORE_CHIEF}](?=总(?![是共计结数额体部]))"
        rf"|[{SURNAMES}](?=先生|女士)|[{_COMMON}](?!总))(?:先生|女士|{_TITLES}|总)",
        2,
    ),
)


def name_before(text: str, contact: Found) -> Iterator[Found]:
    """A full name that stands right before an e-mail or a phone, or on the line above."""
    name = _BEFORE_CONTACT.search(text, max(0, contact.start - 48), contact.start)
    if name and (
        _is_full_name(name[1]) or _is_spelled_in(name[1], text[contact.start : contact.end])
    ):
        yield Found(*name.span(1), kinds.NAME)
    heading = _HEADS_CONTACT.search(text, max(0, contact.start - 120), contact.start)
    if heading and heading[1][0].isupper() and is_likely_name(heading[1]):
        yield Found(*heading.span(1), kinds.NAME)
