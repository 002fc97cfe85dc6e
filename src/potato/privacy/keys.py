"""What a key or label says about its value, and whether a value bears that out."""

import re
from functools import lru_cache

from potato.privacy import placeholders as kinds
from potato.privacy.people import (
    FULL_NAME,
    can_be_name,
    is_common_word,
    is_likely_name,
    is_lone_surname,
    is_public,
    plain,
    reads_as_name,
)
from potato.privacy.wordlists import words

TOKEN = "token"
"""A key such as `token`, which holds a secret only if the value looks random."""
BARE_NAME = "name"
"""`name` alone: a person's only if its surroundings or its value say so."""
PERSON = "person"
"""A key such as `customer`, which holds a name, an id or a whole record."""

OPAQUE_WORDS = words(
    """id ids uid uuid guid sid hash hashes sha md digest checksum integrity etag commit fingerprint
    cursor page next continuation nonce signature sig ref revision version trace request public
    publishable idempotency base encoded data content video file name slug bucket pod address salt
    sum thumbprint csrf verification"""
)
"""What stands after one of these may look random, and is no secret for that."""

_PASSWORDS = words("password passwd passphrase passcode pwd pw psk secret apikey otp cvv cvc pin")
_TOKENS = words(
    "token auth authorization cookie credential jwt bearer pass sessionid jsessionid phpsessid"
)
_KEY_OWNERS = words(
    "api secret access private signing encryption license master client app auth subscription "
    "account admin service session ssh deploy shared functions"
)
_PLAIN_KEYS = words("sort partition primary foreign cache public idempotency object storage s gpg")
_PLAIN_TOKENS = words(
    "next page max min eos bos pad unk sep cls mask stop start end continuation sync cursor first "
    "last per num total input output prompt completion thinking to"
)
PEOPLE = words(
    "customer user recipient receiver sender contact passenger patient guest buyer owner holder "
    "cardholder employee applicant consignee payee payer beneficiary client member person "
    "traveler traveller author driver student tenant attn caller candidate signer "
    "assignee reviewer spouse manager guardian attendee subscriber requester borrower "
    "insured policyholder claimant resident landlord rider shipper organizer booker diner "
    "renter treasurer leaseholder psg pax"
)
_NAME_PARTS = words(
    "first last given family middle maiden full real legal billing shipping sur to preferred nick"
)
_NOT_POSTAL = words(
    "ip ipv4 ipv6 mac memory server host peer net network remote local bind listen base web url "
    "contract wallet socket proxy return virtual physical gateway"
)
_NUMBER_SUFFIXES = words("number num no nr code value")
_WORDS = {
    **dict.fromkeys(_PASSWORDS, kinds.SECRET),
    **dict.fromkeys(_TOKENS, TOKEN),
    **dict.fromkeys(
        words("phone telephone tel mobile cell cellphone fax whatsapp msisdn landline mob tn"),
        kinds.PHONE,
    ),
    **dict.fromkeys(
        words("surname firstname lastname fullname realname fname lname forename nickname"),
        kinds.NAME,
    ),
    **dict.fromkeys(words("address addr street zip zipcode postcode postal"), kinds.ADDRESS),
    **dict.fromkeys(
        words("order orderid orderno reservation booking invoice pnr rma conf itinerary"),
        kinds.ORDER,
    ),
    **dict.fromkeys(words("card pan cc creditcard"), kinds.CARD),
    **dict.fromkeys(words("ssn passport idcard"), kinds.ID),
    **dict.fromkeys(words("dob birthday birthdate birth"), kinds.BIRTH),
    **dict.fromkeys(PEOPLE, PERSON),
    "iban": kinds.ACCOUNT,
    "name": BARE_NAME,
    "author": BARE_NAME,
}
_PAIRS = {
    **dict.fromkeys(
        words("order:id order:list order:sn order:ref order:reference trade:no"), kinds.ORDER
    ),
    **dict.fromkeys(words("id:card id:no id:number national:id resident:id tax:id"), kinds.ID),
    **dict.fromkeys(words("security:number"), kinds.ID),
    **dict.fromkeys(
        words("account:number account:no bank:account routing:number sort:code"), kinds.ACCOUNT
    ),
    **dict.fromkeys(words("address:line ship:to deliver:to"), kinds.ADDRESS),
    **dict.fromkeys(
        words(
            "record:locator confirmation:code confirmation:number "
            "confirmation:no booking:reference booking:ref"
        ),
        kinds.ORDER,
    ),
    **dict.fromkeys(
        words("reservation:id booking:id invoice:id po:number res:no ride:id"), kinds.ORDER
    ),
    **dict.fromkeys(words("key:base key:data nonce:salt auth:salt"), TOKEN),
    **dict.fromkeys(words("contact:number contact:no"), kinds.PHONE),
    **dict.fromkeys(
        words("bill:to sold:to created:by updated:by approved:by signed:by assigned:to"), PERSON
    ),
}
CHINESE_KEYS = {
    **dict.fromkeys(words("密码 口令 密钥 秘钥 私钥 验证码 密碼"), kinds.SECRET),
    **dict.fromkeys(words("令牌 凭证"), TOKEN),
    **dict.fromkeys(words("电话 手机 手机号 座机 联系方式 電話 手機"), kinds.PHONE),
    **dict.fromkeys(
        words(
            "姓名 名字 收件人 收货人 联系人 寄件人 发件人 持卡人 收款人 签收人 申请人 乘车人 户名 "
            "经办人 审核人 审批人 入住人 投保人 被保人 报修人 紧急联系人 受益人 借款人 乘机人 "
            "下单人 订票人 预订人 预约人 来电人 报案人 付款人 取件人 提货人 就诊人 同行人 出行人 "
            "承租人 担保人 参会人 收餐人"
        ),
        kinds.NAME,
    ),
    **dict.fromkeys(
        words(
            "客户 用户 乘客 患者 买家 顾客 旅客 客户名 客户名称 负责人 游客 司机 候选人 "
            "客人 住客 租客 房东 业主 甲方 乙方 骑手 配送员 快递员 师傅 员工 驾驶员 观演人"
        ),
        PERSON,
    ),
    **dict.fromkeys(words("地址 住址 邮编"), kinds.ADDRESS),
    **dict.fromkeys(
        words(
            "订单 订单号 订单编号 订单id 单号 訂單 预订号 预约号 确认号 预订编码 订座编码 "
            "订座记录 预约单 订座编号 订位代号 订票号"
        ),
        kinds.ORDER,
    ),
    **dict.fromkeys(words("卡号 银行卡 信用卡"), kinds.CARD),
    **dict.fromkeys(words("身份证 身份证号 证件号 护照 护照号"), kinds.ID),
    **dict.fromkeys(words("生日 出生日期"), kinds.BIRTH),
}
KEYWORDS = (
    *_WORDS,
    *CHINESE_KEYS,
    "key",
    "id_n",
    "id n",
    "l_id",
    "t_id",
    "account",
    " to:",
    "trade_no",
    "tradeno",
    "routing",
    "sort code",
    "confirmation",
    "po_n",
    "res no",
    "locator",
    "ed by:",
    "ride_id",
    "ed_by",
    "_salt",
)
"""A text that holds none of these has no label."""

_OF_AN_ADDRESS = words("line1 address1 addr1 street1")
_KEY_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_CHINESE_KEY = re.compile(f"({'|'.join(CHINESE_KEYS)})(?:号码|号|码)?$")
_PARTS = {
    kinds.NAME: words("first last given family middle full"),
    kinds.ADDRESS: words("line city town district county unit apt suite detail full formatted"),
    kinds.ORDER: words("id number no sn"),
    kinds.CARD: words("number no"),
    kinds.PHONE: words("number home work"),
}
_WRAPPERS = words("value values stringValue string_value intValue int_value arrayValue array_value")

_NOT_SECRETS = words(
    "none null nil true false undefined str string int bytes bool any optional required redacted "
    "hidden masked empty missing invalid incorrect expired yes no n/a text password secret token"
)
_REFERENCE = re.compile(
    r"\$\{.*|\$\(.*|\$[A-Z_]+|%\w+%|%\(?\w*\)?s|<.*>|\{\w*\}|\{\{.*|[*•xX.…]+"
    r"|(?:~|\.{0,2})/[a-z]+(?:/.*)?"
    r"|(?i:(?:your|my)[_ -][a-z_ -]*(?:key|token|password|secret|here))"
    r"|[\w./-]+\.(?:json|ya?ml|pem|txt|env)"
    r"|[A-Z_]*_(?:KEY|TOKEN|PASSWORD|SECRET)"
)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])|(?=(?:.*?[a-z][A-Z]){4})|\d{12}")
_NOT_AN_ADDRESS = re.compile(
    r"0x|[\w+.-]+://|[\w.-]+:\d+$|\d+(?:\.\d+){3}|[0-9a-fA-F:-]{12,}$|/|\S+@|[a-z]+: "
)
_DIALLED = re.compile(r"0[1-9]\d{9}")
_DIGIT = re.compile(r"\d")
_SHAPES = {
    kinds.PHONE: re.compile(
        r"(?!\d{4}-\d\d-\d\d|\d+/\d+/)\(?(?:\+|%2B)?(?:[ "
        r"()./-]{0,2}\d){7,15}(?: ?(?:x|ext\.?) ?\d+)?"
    ),
    kinds.ORDER: re.compile(
        r"#?(?=[\w-]*\d)[A-Za-z0-9][A-Za-z0-9_-]{2,63}(?:/[A-Z]{3})?"
        r"|\d{3,4}(?:\.\d{3}){2}"
    ),
    kinds.CARD: re.compile(r"(?:\d[ .-]?){12,18}\d"),
    kinds.ID: re.compile(r"(?=(?:\D*\d){5})[A-Za-z0-9][A-Za-z0-9 -]{5,21}"),
    kinds.ACCOUNT: re.compile(r"(?=(?:\D*\d){6})[A-Za-z0-9 -]{6,42}"),
    kinds.BIRTH: re.compile(r"(?=.*\d{4})[\w ,./-]{6,20}"),
}


@lru_cache(maxsize=8192)
def kind_of_key(key: str) -> str | None:
    """The kind of value that a key announces, in any spelling: `apiKey`, `X-Api-Key`, `收件人`."""
    if not key.isascii() and (chinese := _CHINESE_KEY.search(key.lower())):
        return CHINESE_KEYS[chinese[1]]
    parts = [word.lower() for word in _KEY_WORD.findall(key[-80:])]
    if key in _OF_AN_ADDRESS:
        return kinds.ADDRESS
    if not parts or parts[-1] == "tokens" or not key[-1].isascii():
        return None
    if parts[-1] not in _WORDS:
        parts[-1] = parts[-1].removesuffix("es" if parts[-1].endswith("sses") else "s")
    if pair := _PAIRS.get(":".join(parts[-2:])):
        return pair
    if key.endswith("_KEY") and len(parts) > 1 and parts[-2] not in _KEY_OWNERS:
        return None if parts[-2] in _PLAIN_KEYS else TOKEN
    if len(parts) > 1 and parts[-1] in _NUMBER_SUFFIXES:
        parts.pop()
    return _kind_of_words(parts[-2] if len(parts) > 1 else "", parts[-1])


def key_words(key: object) -> list[str]:
    """The last few words of a key, in any spelling."""
    return [word.lower() for word in _KEY_WORD.findall(str(key)[-80:])[-3:]]


def _kind_of_words(before: str, last: str) -> str | None:
    kind = _WORDS.get(last)
    if last == "key":
        return kinds.SECRET if before in _KEY_OWNERS else None
    if kind is None and last.endswith(("password", "secret", "apikey")):
        return kinds.SECRET
    if kind is None and last.endswith("token"):
        return TOKEN
    if last == "name" and before:
        if before in ("user", "client", "display", "account"):
            return PERSON
        return kinds.NAME if before in PEOPLE or before in _NAME_PARTS else None
    if last == "manager" and before not in ("", "account", "line", "hiring", "project"):
        return None
    if kind == TOKEN and before in ("access", "refresh", "api", "auth", "db", "smtp"):
        return kinds.SECRET
    if (kind == TOKEN and before in _PLAIN_TOKENS) or (
        kind == kinds.ADDRESS and before in _NOT_POSTAL
    ):
        return None
    return (
        None
        if kind == kinds.ORDER and before in ("sort", "display", "execution", "dotted")
        else kind
    )


@lru_cache(maxsize=8192)
def kind_inside(parent: str | None, key: str) -> str | None:
    """The kind of a key's value, inside a record that is itself a name, an address or a person."""
    kind = kind_of_key(key)
    if parent is None:
        return kind
    if key in _WRAPPERS:
        return parent
    if kind == BARE_NAME and parent in (PERSON, kinds.ADDRESS, kinds.CARD):
        return kinds.NAME
    whole = kinds.NAME if parent in (BARE_NAME, PERSON) else parent
    return whole if key.lower().rstrip("_0123456789") in _PARTS.get(whole, ()) else kind


def confirmed(kind: str, value: str) -> str | None:
    """The kind of a value that stands under a key of this kind, or None for a look-alike."""
    if kind == BARE_NAME and "a" <= value[:1] <= "z":
        return None
    if kind in (kinds.SECRET, TOKEN):
        return kinds.SECRET if _is_secret(value, must_be_random=kind == TOKEN) else None
    if kind == kinds.NAME:
        return kind if can_be_name(value) and kind_of_key(value) != kind else None
    if kind == PERSON and _DIALLED.fullmatch(value):
        return kinds.PHONE
    if kind in (BARE_NAME, PERSON):
        if kind == BARE_NAME and " " in value and _is_no_private_name(value):
            return None
        surname, _, given = value.rpartition(", ")
        in_order = f"{given} {surname}" if kind == PERSON and surname else value
        is_likely = is_likely_name(in_order) or (kind == PERSON and _reads_as_full_name(value))
        return kinds.NAME if is_likely and can_be_name(value) else None
    if kind == kinds.ADDRESS:
        fits = 2 <= len(value) <= 200 and value.lower() not in _NOT_SECRETS
        return kind if fits and not _NOT_AN_ADDRESS.match(value) else None
    shape = _SHAPES.get(kind)
    return kind if shape and shape.fullmatch(value) else None


def _is_no_private_name(value: str) -> bool:
    return value.endswith(("'s", "’s")) or is_public(plain(value).split() or [""])


def _reads_as_full_name(value: str) -> bool:
    first, _, last = value.rpartition(" ")
    if len(last.rstrip(".")) == 1:
        return last.isupper() and first.istitle() and not is_common_word(first)
    return FULL_NAME.fullmatch(value) is not None and (
        reads_as_name(value.title()) or (is_lone_surname(last) and len(first) < 4)
    )


def _is_secret(value: str, *, must_be_random: bool) -> bool:
    if len(value) < 3 or value.lower() in _NOT_SECRETS or _REFERENCE.fullmatch(value[:200]):
        return False
    if must_be_random:
        spaced = " " in value.replace("; ", "")
        return len(value) >= 8 and not spaced and _RANDOM.match(value[:64]) is not None
    # A sentence under `password` is a message about the field, unless it has a digit in it.
    return value.count(" ") < 4 or _DIGIT.search(value) is not None
