"""E-mails, and phones, accounts, order ids and birth dates that a phrase announces."""

from string import ascii_uppercase

from potato.privacy import placeholders as kinds
from potato.privacy.context import PRIVATE_MATTERS
from potato.privacy.labels import DATE
from potato.privacy.people import is_listed_word
from potato.privacy.shapes.base import START, shape
from potato.privacy.wordlists import words

_PHONE = (
    r"(?!\d{4}-\d\d-|\d{1,3}(?:\.\d{1,3}){3})(\(?\+?[0-9](?:[ ().-]{0,2}[0-9]){7,14})(?![0-9:])"
)
_BUYING = words("order orders ordered refund refunded shipped delivered purchase bought parcel")

CONTACT_SHAPES = (
    shape(
        kinds.EMAIL,
        "@|%40",
        r"(?<![A-Za-z0-9_+-])(?!git@)([A-Za-z0-9_][A-Za-z0-9._+-]{0,63}+(?:(?:'"
        r"|%2[Bb])[A-Za-z0-9._+-]{1,30}+)?(?:@|%40)"
        r"(?:(?:(?:[^\W\u2e80-\uffff]|-){1,63}+|[\u4e00-\u9fff]{1,20}+)\.){1,6}"
        r"(?!(?:png|jpe?g|gif|svg|webp|js|css|service)\b)[A-Za-z]{2,24})"
        r"(?![A-Za-z0-9]|\.[A-Za-z]{2,4}\b|:[~/])",
        before=64,
    ),
    shape(
        kinds.EMAIL,
        " dot com| dot org| dot net| dot edu| dot co ",
        r"\b(?!me |us )(\w+(?:(?: dot |\.)\w+){0,3} at (?!the )\w+(?: dot \w+){1,3})",
        64,
    ),
    shape(
        kinds.EMAIL,
        "[at]|(at)",
        r"\b([\w.+-]+ ?[\[(](?i:at)[\])] ?[\w-]+(?:(?:\.| ?[\[(](?i:dot)[\])] ?)[\w-]+){1,3})",
        64,
    ),
    shape(
        kinds.PHONE,
        "call |text |dial |phone|number is",
        rf"{START}\w+:?(?: (?:me|him|her|us))?(?: (?:at|on|is))? ([2-9]\d\d-\d{{4}})(?![\w-])",
    ),
    shape(kinds.PHONE, "mob. |tel. |ph. ", rf"{START}\w+\. {_PHONE}"),
    shape(kinds.ORDER, "order(", r"\w+\([\"'](#?(?=[\w-]*\d{2})[\w-]{5,40})[\"']"),
    shape(
        kinds.ORDER,
        "|".join(
            f"{word} {capital}" for word in ("ooking", "eservation") for capital in ascii_uppercase
        ),
        r"\w+ ([A-Z]{6})\b",
        accepts=lambda code: not is_listed_word(code.lower()),
    ),
    shape(
        kinds.ORDER,
        "cancel |refund |track |reorder |checking on |status of |where is ",
        rf"{START}\w+ (?:on |of |is )?(#?[A-Z]{{1,4}}-?\d{{6,20}})(?![\w-]|[.,]\d)",
        accepts=lambda code: not code.startswith(("SKU", "TKT", "JOB", "RUN", "INC", "CHG", "CVE")),
    ),
    shape(
        kinds.ORDER,
        "order (|booking (|reservation (|订单（|订单(",
        r"\w+ ?[(（](?:(?i:ref|reference|number|no|id)\b\.?:? ?|编号[:：]? ?)?"
        r"(#?(?!\d{4}-\d\d-)(?=[A-Z-]*\d{4}|(?=.{0,5}\d)\w{6}\))"
        r"[A-Z\d][A-Z\d-]{5,24})[)）]",
    ),
    shape(
        kinds.ORDER,
        "confirmation ",
        r"\w+ #?((?=[A-Z-]*\d)(?=\d*[A-Z])[A-Z\d-]{6,14})(?![\w-])",
    ),
    shape(
        kinds.PHONE,
        "my number|my phone|my cell",
        r"[^\n\d]{9,60}?\. It['’]s ([2-9]\d{9})(?![\w-])",
    ),
    shape(kinds.ORDER, "g number?|r number?", r". \w+\?\s+\w+: (#?(?=[A-Z-]*\d)[A-Z\d-]{6,24})\b"),
    shape(
        kinds.ORDER,
        "order:\n|booking:\n|reservation:\n",
        r"\w+:\n +(?:id|number|no|ref|code): [\"']?(#?(?=[\w-]*\d)[\w-]{5,40})",
    ),
    shape(
        kinds.ORDER,
        "pedido |commande |réservation |reserva |bestellnummer|bestellung |buchungsnummer|ordine ",
        rf"{START}\w+:? (?:n[°º.o] ?)?"
        r"(#?(?=[A-Z-]*\d)(?!\d{4}-\d\d-)[A-Z\d][A-Z\d-]{5,24})\b",
    ),
    shape(kinds.ORDER, "GPA.", r"(GPA\.\d{4}(?:-\d{4,5}){3})"),
    shape(kinds.ORDER, "这单|这个订单|这笔订单", r"(?<![\w.])([A-Z]{0,4}\d{8,24}) ?这", 30),
    shape(
        kinds.PHONE,
        " as the phone| as my phone| is my ",
        rf"(?<![\w.]){_PHONE} \w+ \w+ (?:phone|number|cell|mobile)",
        20,
    ),
    shape(
        kinds.ORDER,
        "/orders/|/order/|/bookings/|/reservations/",
        r"/\w+/((?=[A-Za-z_-]*\d{4})[\w-]{5,40})(?![\w-])",
    ),
    shape(
        kinds.ORDER,
        "|".join(f" #{digit}" for digit in "123456789"),
        r" (#\d{5,12})\b",
        near=_BUYING,
    ),
    shape(
        kinds.ORDER,
        "my order|your order|the order|confirmation|my booking|your booking",
        r"(?![^\n.]{0,60}?(?:total|tracking|item|status|date|price|amount|sku|model|phone|zip))"
        r"[^\n.\d]{8,70}? (?:is|was|it's) (#?(?=[A-Z-]*\d)(?!\d{4}-\d\d-"
        r"|\d{1,5}\b)[A-Z\d][A-Z\d-]{5,24})(?![\w-]|[.,]\d)",
    ),
    shape(
        kinds.ACCOUNT,
        "微信|qq|wechat",
        r"(?:微信号?|(?<![A-Za-z0-9])(?i:qq)号?|(?i:wechat id))(?:[是为:：]| is)? ?"
        r"((?=[A-Za-z-]*[\d_])[A-Za-z0-9_-]{6,20})(?![A-Za-z0-9_.@-])",
    ),
    shape(
        kinds.ORDER,
        "ORD|ord-|ord_|#W|SO-|PO-|INV-|RMA-",
        START + r"((?:ORD(?:ER)?[_-]?|#W|(?:SO|PO|INV|RMA)-)(?=[A-Z-]{0,6}\d)[A-Z0-9-]{4,}[A-Z0-9]"
        r"|ord[_-](?=[a-z]*\d)[\w-]{5,40})\b",
    ),
    shape(
        kinds.BIRTH,
        "i was born |dob |我出生于",
        rf"(?:{START}(?:I was born(?: on)?|DOB) |我出生于)({DATE})",
    ),
    shape(kinds.BIRTH, "born ", rf"{START}born(?: on)? ({DATE})", near=PRIVATE_MATTERS),
    shape(
        kinds.PHONE,
        " me on | me at | us on | us at | him on | him at | her on | her at | them on | them at "
        "|contacted on |contacted at |reached at |reached on "
        "|call on |call at |dial |拨打|致电|打给",
        rf"(?: ?\w+ (?:on|at) |[Dd]ial |拨打|致电|打给){_PHONE}",
    ),
    shape(
        kinds.PHONE,
        "my number|his number|her number|our number|new number",
        rf"{START}\w+ number(?: is|['’]s|:) {_PHONE}",
    ),
    shape(
        kinds.PHONE,
        "call |sms |texted |text 0",
        rf"{START}\w+ (?:sent )?(?:to )?(?=\S+ \d|(?:0\d?|[2-9])\d{{9}}\b){_PHONE}",
    ),
    shape(
        kinds.ORDER,
        "pnr|locator|confirmation code|booking ref|reservation code|reservation id",
        r"(?i:pnr|locator|\w+ \w+)(?: is(?: still| now)?|:)? ([A-Z]{6})\b",
    ),
)
