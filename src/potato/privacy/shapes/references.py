"""Order and booking codes with no label, known by their form and by the matter of their text."""

import re

from potato.privacy.context import sentence_before, words_in
from potato.privacy.placeholders import Found
from potato.privacy.wordlists import words

REFERENCE = "REFERENCE"
"""An order id, unless the trace also has it under a key that says otherwise."""

_CODE = re.compile(
    r"(?<![A-Za-z0-9_./$€£¥@#%&+\\-])#?[A-Z0-9]++(?:-[A-Z0-9]++)*+(?:/[A-Z]{3}\b)?(?![A-Za-z_/%(=@-]|[.,:]\w)",
    re.ASCII,
)
_LONGEST = 28
_ANOTHER_FORM = re.compile(
    # Flights and models; standards and tickets; coupons; stock codes with a word in them.
    r"(?!\w{3}\d\d[A-Z]$)(?:[A-Z]{1,3}|\d[A-Z]|[A-Z]\d)-?\d{1,4}(?:[A-Z]|(?:-\d{1,3})*)$"
    r"|[A-Z]+-\d{1,4}$|[A-Z]{5}|.*-[A-Z]+(?:-|$)"
    r"|(?:SKU|TKT|TCK|JOB|RUN|INC|CHG|CVE|ERR|E\d{5}$|MSG|REQ|TXN|CLM|POL|EMP|CUS|USR|ACC|1Z|SF|YT)"
    r"|[A-Z]{2}-\d{3,4}[A-Z]{1,2}\d?$"
    r"|B0\w{8}$|97[89]|(?:19|20)\d\d(?:-|[01]\d[0-3]\d(?:T\w+|\d{4}|\d{6})?$)|\d+-\d+$|\d+0000$"
    r"|1[5-9]\d{8}(?:\d{3})?$|\d+[A-Z]{1,3}(?:-\d+[A-Z]{1,3})?$|[0-9A-F]{8}-[0-9A-F]{4}-"
)
_MATTERS = words(
    """order orders ordered booking bookings booked rebook rebooking reservation reservations
    itinerary cancel cancelled canceled cancelling canceling cancellation refund refunded refunds
    charged shipment shipped ships parcel package purchase delivered delivery arrived confirmation
    pnr rloc checkout rebooked stay ride payment reschedule rescheduled rescheduling rental
    fare passport"""
)
_CHINESE_MATTERS = re.compile(
    "订单|下单|退[款货一房票]|预[订付约]|[发收换]货|签收|改签|[那这一]单|订房|出票|无理由|退换|异常件"
    "|补发|延住"
)
_OTHER_THINGS = words(
    """item items product products sku skus part model variant listing asin ean upc isbn barcode
    gtin serial imei tracking waybill awb flight flights train seat ticket case claim policy
    incident issue account member membership loyalty customer user employee store shop merchant
    coupon promo voucher discount code error status version build commit hash batch lot job run
    request transaction payment session trace device plate id total amount balance count limit
    size port pid zone aisle report oclc seed appliance
    gift card cards certificate warehouse container fare swift ups fedex usps dhl"""
)
_OTHER_CHINESE = re.compile(
    "(?:商品|货号|型号|条码|编码|航班|车次|券|快递|运单|物流|顺丰|[圆中申]通|韵达|工单|流水|交易|批次|会员"
    "|保单|序列|账号|工号|错误|金额|数|版本).{0,8}$"
)
_ONLY_ORDERS = words(
    "order orders booking reservation confirmation conf itinerary pnr rloc ref reference res ride"
)
_AFTER_A_KEY = re.compile(r"\w[\"']? ?[:=>] ?[\[\"']{0,2}$")
_ENDS_A_SENTENCE = re.compile(r"(?: [a-z]+){3} \S+:$")
_ASKS_ABOUT = re.compile(
    r"(?i)\b(?:(?:update|news|word) on|return for|trip|about|where'?s|quote|res #:?)$"
)
_UNIT = re.compile(r" ?(?:[a-z]+s\b(?<! is)(?<!was)(?<!has)(?<!ships)(?<!shows)|[元条个件笔次分])")
_REACH = 160


def find_reference(text: str, start: int) -> Found | None:
    """The code of capitals and digits that begins at an offset, if it is likely an order's."""
    code = _CODE.match(text, start - text.endswith("#", 0, start))
    if not code or not 6 <= len(value := code[0].lstrip("#")) <= _LONGEST:
        return None
    start, end = code.span()
    before = sentence_before(text, start, 48)
    said = words_in(re.sub("(?<=[a-z])(?=[A-Z])", " ", before), 0, 99)[-4:]
    label = next(
        (word for word in reversed(said) if word in _ONLY_ORDERS or word in _OTHER_THINGS), None
    )
    if text.startswith(('":', '\\":'), end):
        return None
    if label in _OTHER_THINGS or _OTHER_CHINESE.search(before) or _ANOTHER_FORM.match(value):
        return None
    is_labelled = label is not None and label in said[-2:]
    if not is_labelled and not _stands_alone(text, start, end, before):
        return None
    if _ASKS_ABOUT.search(before) and not _UNIT.match(text, end):
        return Found(start, end, REFERENCE)
    around = words_in(text, start - _REACH, end + _REACH)
    if _MATTERS.isdisjoint(around) and not _CHINESE_MATTERS.search(
        text, max(0, start - _REACH // 2), end + _REACH // 2
    ):
        return None
    return Found(start, end, REFERENCE)


def _stands_alone(text: str, start: int, end: int, before: str) -> bool:
    """Whether a code is in prose. Under a key or in a row, the key or heading tells what it is."""
    has_key = _AFTER_A_KEY.search(before) and not _ENDS_A_SENTENCE.search(before)
    if has_key or text[start - 1 : start] in tuple(",|\t\"'"):
        return False
    if text[end : end + 2] in (" |", "  ") or re.match(r"[,;|\t]\S", text[end : end + 2], re.ASCII):
        return False
    if not text[start:end].isdigit():
        return True
    # A shop's items have plain numbers too, and are named just before them.
    return not (
        before.endswith("(")
        or _UNIT.match(text, end)
        or {"item", "items", "product", "exchange"}.intersection(
            words_in(text, start - _REACH, end + _REACH)
        )
    )
