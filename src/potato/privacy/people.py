"""Whether a few words can be a person's name."""

import re
import unicodedata

from potato.privacy.wordlists import (
    ALSO_WORDS,
    COMMON_WORDS,
    DOUBTFUL_NAMES,
    FAMILY_NAMES,
    GIVEN_NAMES,
    ORGANISATIONS,
    PUBLIC_FIGURES,
    THINGS,
    words,
)

SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘于蒋蔡余杜叶程苏魏吕丁任沈"
    "姚卢姜崔钟谭陆汪范金石廖贾夏韦付傅方白邹孟熊秦邱江尹薛闫阎段雷侯龙史陶黎贺顾毛郝龚邵万钱严覃武戴莫孔"
    "向汤常温康施文牛樊葛邢安齐易乔伍庞颜倪庄聂章鲁岳翟殷詹申耿关兰焦俞左柳甘祝包宁尚符舒阮柯纪梅童凌毕单"
    "季裴霍涂苗谷盛曲翁冉骆蓝路游辛靳管柴蒙鲍华喻祁蒲房滕屈饶解牟艾尤阳穆卓古吉缪简车项连芦麦褚娄窦戚岑景"
    "党宫费卜冷晏席卫米柏宗瞿桂佟臧闵苟邬卞姬仇栾隋刁沙荣巫寇桑郎甄丛仲虞敖巩佘池查麻苑迟邝欧司诸上慕皇令"
    "应萧洪全辜荆蔚楚燕官闻芮邰赖郁濮邸逯亓阚仝冼"
    "張劉陳楊黃趙吳孫馬羅鄭謝許韓馮鄧蕭葉蘇呂盧鍾譚陸"
)
COMMON_SURNAMES = frozenset(SURNAMES[:72]) - frozenset("高程任许金白方付余")
DOUBLE_SURNAMES = ("欧阳", "司马", "诸葛", "上官", "慕容", "皇甫", "令狐", "司徒", "东方", "夏侯")
# A name has no mark at its end, so it stops at the words that usually follow one.
CHINESE_NAME = (
    f"(?:{'|'.join(DOUBLE_SURNAMES)}|[{SURNAMES}])"
    "(?:(?!先生|女士|小姐|电话|手机|地址|邮箱|身份|订单|住在|已经)"
    "[^\\W\\d_a-zA-Z的是了在和与请我您你已说想要吗呢]){1,2}"
)
_WORD = (
    r"(?:[A-ZÀ-ÖØ-ÞĀ-ſȘȚА-Я][^\W\d_\u2e80-\U0003ffff]+"
    r"(?:(?!['’]s\b)['’-][^\W\d_]+)*|[OD]['’][A-Z][a-z]+)"
)
LATIN_NAME = (
    rf"(?:[B-HJ-Z]\.? ){{0,2}}{_WORD}(?: (?:(?:[A-Z]\.?|van|von|der|de"
    rf"|del|della|den|ter|da|dos|di|du|le|la|bin|binti|al|el) ){{0,2}}{_WORD}){{0,3}}"
    r"(?![^\W\u4e00-\u9fff]|[@(])"
)

_NOT_NAMES = words(
    """a admin agent all anonymous api assistant bot customer default error false first guest human
    id is last madam mr mrs ms dr
    manager me n/a na name nil no none not null optional orchestrator please
    varchar text integer
    required root service sir str string support system team the there true unknown user valued
    yes you your hello hi thanks thank good
    谢谢 麻烦 明白 马上
    用户 客户 未知 匿名 客服 管理员 系统 无 不能为空 必填 方式 信息 电话 地址 姓名 管理 查询"""
)
_NOT_FIRST_WORDS = _NOT_NAMES - words("a na mr mrs ms dr")

PLACE_NOUNS = words("park hill hall lane day west ball woods fields wells cross springs")
"""Surnames that also end the names of places and events."""
_NEVER_GREETED = (ALSO_WORDS - DOUBTFUL_NAMES) | words("claude alexa")

_CHINESE = re.compile(CHINESE_NAME)
_ANY_NAME = re.compile(r"[^\W\d_]+(?:[ ,.'’·+/-]{1,2}[^\W\d_]+){0,5}\.?")
_ENGLISH_ENDING = re.compile(
    r".{2}(?:ted|ved|ked|rmed|[ts]ion|ment|ness|ity|[^l]ing|ware|ator|izer|ology|able|ical|ally"
    r"|[ae]nce|ously|tive|..[lmrt]i[sz]e)s?$"
)
_INFLECTION = re.compile(r"(?<=...)(?:ies|ied|ily|es|ed|ing|ers?|ly|est)$")
_INNER_CAPITAL = re.compile(r"(?!Ma?c|D[aei]|L[ae]|Van|Fitz)[A-Z][a-z]+[A-Z]")
_STROKED = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ı": "i", "ß": "ss"})
_SURNAME_FORM = re.compile(
    r"^(?:mc|o['’])|...(?:ss?on|sen|sk[iay]|[csw]z?[iy]c[hz]|vic|czyk|czak|[eo]va?|enko|[cs]huk"
    r"|escu"
    r"|oglu|poulos|akis|[iy]an$(?<=yan)|ez|berg|strom|qvist|quist|gren|lund|mann|stein|meyer|bauer"
    r"|ini|[ei]tti|elli|ucci|otti|nen|moto|mura|yama|awa|zaki|wala|swamy|nathan|appa|zadeh)$"
)
_EAST_ASIAN_SURNAMES = words(
    """bai cai cao chan chang chen cheng cheung cho choi chung cui dai deng ding dong du fan fang
    feng gao gu guo han hong hou hu huang hwang jang jeon jeong jia jiang jin jung kang kim kwon
    lam lee leung li liang liao lim lin liu lu luo ma meng mao ng oh pan park peng qian qin qiu ren
    seo shen shi shin song su sun tan tang tian wan wang wei wong wu xia xiao xie xiong xu xue yan
    yang yao ye yin yoo yoon yu yuan zeng zhang zhao zheng zhong zhou zhu zou"""
)
_PINYIN = (
    r"(?:[zcs]h|[bpmfdtnlgkhjqxrzcsyw])(?:[iu]?(?:[ae]ng?|ong|a[oi]?|ei?|ou?)|ing?|u[ni]?|i[ue]?)"
)
_EAST_ASIAN_GIVEN = re.compile(rf"(?:{_PINYIN}){{2}}|[a-z]{{2,6}}-[a-z]{{2,6}}")
FULL_NAME = re.compile(f"(?=.+ ){LATIN_NAME}")


def can_be_name(value: str) -> bool:
    """For a value whose key says that it is a name."""
    lowered = value.lower()
    return (
        len(value) <= 60
        and _ANY_NAME.fullmatch(value) is not None
        and lowered.split()[0] not in _NOT_FIRST_WORDS
        and lowered not in _NOT_NAMES
        and ORGANISATIONS.isdisjoint(lowered.split())
    )


def reads_as_name(value: str) -> bool:
    """For capitalised words after a cue such as `Hello` or `sent to`, where things stand too."""
    parts = value.split()
    return can_be_name(value) and (
        is_east_asian(value.lower().split())
        or not any(is_common_word(part) for part in parts if part[0].isupper() and len(part) > 2)
    )


def is_east_asian(name: list[str]) -> bool:
    """For plain words: a Chinese or Korean surname beside a given name of two syllables."""
    return len(name) == 2 and any(
        surname in _EAST_ASIAN_SURNAMES
        and _EAST_ASIAN_GIVEN.fullmatch(given)
        and given not in THINGS
        and not all(
            part in COMMON_WORDS and part not in ("min", "jun") for part in given.split("-")
        )
        for surname, given in (name, name[::-1])
    )


def plain(word: str) -> str:
    """A word as the lists spell it: in lower case, without accents."""
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word.lower().translate(_STROKED))
    return "".join(char for char in letters if not unicodedata.combining(char))


def is_common_word(word: str, *, surnames: bool = True) -> bool:
    """Whether a word is English, a product or a place. With `surnames`, `Baker` is none of them."""
    lowered = plain(word)
    if len(word) > 1 and word.rstrip("s").isupper() and "." not in word:
        return True
    if lowered in GIVEN_NAMES or lowered in DOUBTFUL_NAMES or lowered in ("van", "ter"):
        return False
    if lowered in FAMILY_NAMES and (surnames or lowered not in ALSO_WORDS):
        return False
    if _INNER_CAPITAL.match(word) or _ENGLISH_ENDING.search(lowered):
        return True
    return is_listed_word(lowered)


def is_listed_word(word: str) -> bool:
    """For a word in its plain spelling: whether a list has it, or the word that it is a form of."""
    return any(stem in COMMON_WORDS or stem in THINGS for stem in _stems(word))


def _stems(word: str) -> list[str]:
    word = re.split("['’-]", word)[0] if len(word) > 3 and word[1] not in "'’" else word
    ending = _INFLECTION.search(word)
    stem = word[: ending.start()] if ending else word
    return [
        word,
        word.removesuffix("s"),
        stem,
        stem + "e",
        stem + "y",
        stem[:-1] * (stem[-2:-1] == stem[-1:]),
    ]


def is_surname(word: str) -> bool:
    """For a word in its plain spelling: a listed surname, or one that is built like many."""
    return not FAMILY_NAMES.isdisjoint(word.split("-")) or _SURNAME_FORM.search(word) is not None


def is_public(name: list[str]) -> bool:
    """For the plain words of a name that no label marks: a customer may be called so too."""
    return not PUBLIC_FIGURES.isdisjoint(
        (name[-1], "_".join(name[:2]), "_".join(name), f"{name[0]}_{name[-1]}")
    )


def is_first_name(value: str) -> bool:
    """For a cue that one word may follow, which had better not be an everyday one."""
    return reads_as_name(value) and value.lower() not in _NEVER_GREETED


def is_given_name(word: str) -> bool:
    """Whether a word is a first name, whatever else it may be."""
    return (word := plain(word).partition("-")[0]) in GIVEN_NAMES or word in DOUBTFUL_NAMES


def is_lone_surname(word: str) -> bool:
    """Whether a word is a listed surname and nothing else."""
    word = plain(word)
    return word in FAMILY_NAMES and word not in ALSO_WORDS and not is_listed_word(word)


def is_likely_name(value: str) -> bool:
    """For a value whose key, such as `name`, fits a tool or a product as well."""
    parts = value.split()
    if len(parts) == 1:
        return _CHINESE.fullmatch(value) is not None and value[:2] not in _NOT_NAMES
    return (value[0].isupper() and is_east_asian(value.lower().split())) or (
        1 < len(parts) < 5
        and value[0].isupper()
        and (is_given_name(parts[0]) or is_surname(plain(parts[-1])))
        and (is_given_name(parts[0]) or plain(parts[-1]) not in PLACE_NOUNS)
        and reads_as_name(value.title() if value.isupper() else value)
    )


def is_chinese_name(value: str) -> bool:
    """For unlabelled prose, where a rare surname is more often the start of a word."""
    return is_likely_name(value) and (value[0] in COMMON_SURNAMES or value[:2] in DOUBLE_SURNAMES)
