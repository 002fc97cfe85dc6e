"""The words around a value, which tell a private value from a look-alike."""

import re
from string import ascii_letters

from potato.privacy.wordlists import words

_IN_A_PLACEHOLDER = re.compile(r"\[[A-Z]+(?:_|$)")
_LETTERS_ONLY = bytes(
    ord(chr(byte).lower()) if chr(byte) in ascii_letters else ord(" ") for byte in range(256)
)

PRIVATE_MATTERS = words(
    """account accounts appointment booked booking bookings cc client clients colleague customer
    courier renter rider rooming tenants
    customers delivery dob email emailed employee guest guests invite invoice invoices meeting
    order orders parcel passenger passengers patient patients payroll phone phoned ping refund
    refunds remind reservation reservations shift tenant ticket tomorrow yesterday"""
)
"""These tell a customer or a colleague from the subject of an article."""
PUBLIC_MATTERS = words(
    """actor actress et album albums anime architect artist arxiv astronaut athlete author authors
    award band biography born cast celebrity century championship character characters coach
    comedian composed composer copyright died directed director discovered doi economist elected
    emperor episode essay famous festival film films founded founder goals governor historian
    imdb invented inventor isbn journal king league lyrics mathematician mayor medal minister
    movie movies museum musician nobel novel novelist novels olympic oscar painted painter painting
    philosopher physicist pitcher player playwright podcast poem poems poet politician pope
    president proceedings published queen scientist scored season senator singer song songs
    songwriter starred starring theorem theory tournament trilogy wiki wikipedia writer
    ceo chairman succeeding reuters
    sitcom vocalist guitarist played portrayed voiced tv american british politics senate"""
)
"""A name among these is one that a reader of the trace needs."""


def words_in(text: str, start: int, end: int) -> list[str]:
    """The English words of `text[start:end]`, in lower case. `start` may be negative."""
    part = text[start if start > 0 else 0 : end]
    if "[" in part or "]" in part:
        # Or `[ORDER_…]` would make a second redaction find more than the first.
        part = _IN_A_PLACEHOLDER.sub(" ", part)
    return part.encode("ascii", "replace").translate(_LETTERS_ONLY).decode().split()


def sentence_before(text: str, at: int, reach: int) -> str:
    """The part of a sentence that leads up to an offset. A line break after `:` does not end it."""
    part = text[max(0, at - reach) : at].rstrip()
    return part[max(part.rfind(mark) for mark in ("\n", ". ", "。", "? ", "! ")) + 1 :]
