"""Street addresses that stand in prose without a label."""

import re
from string import digits

from potato.privacy import placeholders as kinds
from potato.privacy.placeholders import Found
from potato.privacy.shapes.base import shape

STREET = "STREET"
"""A street with no house number, which is an address only beside a flat's or a plot's."""

_POSTCODE = (
    r"(?:\d{5}(?:-\d{4})?|[A-Z]{1,2}\d\w? \d[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d|(?<=[A-Z]{2} )\d{4})\b"
)
_STREET_WORDS = (
    "Street|Avenue|Road|Boulevard|Lane|Drive|Court|Terrace|Parkway|Place|Way|St|Ave|Rd|Blvd|Ln|Dr"
    "|Circle|Highway|Square|Crescent|Close|Gardens|Trail|Plaza|Alley|Mews|Hwy|Pkwy|Ct|Pl"
    "|Row|Grove|Loop|Pike|Parade|Walk|Quay|Wharf|Broadway|Crossing|Turnpike|Cres|Cir|Ter|Marg|Nagar"
)
_STREET = (
    r"(?<![\w.:/-])((?:(?:Flat|Apt\.?|Apartment|Suite|Unit) \w{1,5},? )?"
    rf"\d{{1,5}}(?:[A-Za-z]|[/-]\d{{1,4}})?,? (?:(?:[A-ZÀ-Þ][^\W\d_]*(?:['’-][^\W\d_]+)?\.?|\d+"
    rf"(?:st|nd|rd|th)) ){{1,3}}"
    rf"(?:{_STREET_WORDS})\b"
    r"(?: (?:[NS][EW]|Upper|Lower)\b)?(?:\.?,? (?:Apt|Apartment|Suite|Unit|Floor|Flat|#)"
    r"\.? ?\w{1,5}(?:-\d{1,4})?\b)?"
    r"(?:(?:,(?: [A-Z][A-Za-z]+){1,3}){1,3},? "
    rf"{_POSTCODE})?)"
)
_HAN = "[\u4e00-\u9fff]"
_PLACE = "(?:(?![到在是为往至于址的了住寄改送给从去请我你把]|成(?!都))[\u4e00-\u9fff])"
_CHINESE_STREET = (
    rf"((?:{_PLACE}{{2,7}}?(?:省|市|区|县|镇)){{1,4}}{_HAN}{{1,10}}?(?:路|街|道|巷|弄)"
    rf"(?:.段)?(?:\d{{1,5}}[巷弄]){{0,2}}\d{{1,5}}号"
    rf"(?:{_HAN}{{0,8}}?[A-Z0-9-]{{1,6}}(?:号楼|号|栋|幢|座|单元|层|楼|室)){{0,4}})"
)
_CHINESE_ESTATE = (
    rf"((?:{_PLACE}{{2,7}}?(?:省|市|区|县|镇)){{0,4}}{_PLACE}{{2,12}}"
    r"\d{1,4}(?:号楼|楼|栋|幢)(?:\d{1,2}单元(?:\d{3,4}室?)?|\d{3,4}室?))"
)
_CHINESE_ROAD = (
    rf"(?<=[到在是为往至于址：])({_PLACE}{{2,8}}[路街巷道](?:\d{{1,5}}弄)?\d{{1,5}}号(?!线))"
)
_STATES = (
    "AK|AL|AR|AZ|CA|CO|CT|DC|DE|FL|GA|HI|IA|ID|IL|IN|KS|KY|LA|MA|MD|ME|MI|MN|MO|MS|MT|NC|ND|NE|NH|NJ"
    "|NM|NV|NY|OH|OK|OR|PA|RI|SC|SD|TN|TX|UT|VA|VT|WA|WI|WV|WY"
    "|PR|GU|VI|AB|BC|MB|NB|NL|NS|ON|PE|QC|SK|NSW|VIC|QLD|TAS|ACT|SA|NT"
)
_STATE_NAMES = (
    "Alabama|Alaska|Arizona|Arkansas|California|Carolina|Colorado|Connecticut|Dakota|Delaware"
    "|Florida|Georgia|Hampshire|Hawaii|Idaho|Illinois|Indiana|Iowa|Jersey|Kansas|Kentucky|Louisiana"
    "|Maine|Maryland|Massachusetts|Michigan|Minnesota|Mississippi|Missouri|Montana|Nebraska|Nevada"
    "|Ohio|Oklahoma|Oregon|Pennsylvania|Tennessee|Texas|Utah|Vermont|Virginia|Washington|Wisconsin"
    "|Wyoming|York"
)
_UNIT = (
    r"(?i:apt|apartment|suite|ste|unit|flat|floor|fl|room|level|building|bldg|block|studio)\.? ?#?"
)
_PART = (
    r"(?:[A-ZÀ-Þ][^\W\d_]*(?:['’-][^\W\d_]+)*(?:(?<![a-z]{4})(?<![A-Z]{2})\.(?= ))?"
    r"|#?\d{1,6}(?:[A-Za-z]{1,2}|[/-]\d{1,4})?|[A-Z]{1,2}\d[A-Z\d]?)(?![\w@:]|[.-]\d)"
)
_BEFORE_STATE = (
    rf"(?<![\w.:/-])((?:{_UNIT}\w{{1,4}},? )?\d{{1,5}}[A-Za-z]?(?:/\d+)? (?=[A-Z]|\d+[a-z])"
    rf"(?:{_PART},?\s){{2,10}}?(?:[A-Z]{{2,3}},? {_POSTCODE}|(?:{_STATE_NAMES}),? \d{{5}}\b))"
)
# What follows a phrase such as `ship it to`: numbers and capitalised words, with one of each.
_TOLD = (
    rf"(?:[^\n\d.]{{0,60}}?(?: to| at| is|:))(?: now)?\s{{1,2}}(?=[^\n]{{0,50}}\d)"
    rf"((?:{_UNIT}|(?:rue|avenue|chemin|boulevard|ul\.|al\.|plac) )?{_PART}(?:"
    rf"(?<![A-Z]{{2}} \d{{5}}),? (?:(?:d[aeiou]s?|del|la|rue|van|of) ){{0,2}}{_PART}){{2,14}})"
)
_TOLD_CUES = (
    "address|ship it|ship to|shipped to|ship this|ship the|deliver it|deliver to|delivered to"
    "|deliver the|send it|send them|mail it|return to|go to |live at|lives at|living at|located at"
    "|collect from|pickup from|pick up from"
    "|moved to|moving to|me at |me up at|staying at|office is|based at|redirect|forward it|place is"
)
_STREET_FIRST = re.compile(
    rf"(?:{_UNIT}\w+,? )?\d{{1,5}}\S{{0,5}} (?:\S+ )*?[^\W\d]{{3,}}.*, .*[^\W\d]{{3}}"
    r"|[^\d,]{5,40},? \d{1,4}\S{0,4},(?:.*\D)?(?:\d{4}|\d\d-\d{3})|[^\d,]{5,40}, \d{5} [A-Z]"
)
_MONTH = re.compile(r"\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*,? \d|\d ?[AP]M\b")
_TOWN_WORDS = r"(?!I\b)[A-ZÀ-Þ][^\W\d_]+(?:[ -][A-ZÀ-Þ][^\W\d_]+){0,2}"
_TOWN_AFTER = re.compile(
    rf"(?: [NSEW]{{1,2}}\b)?(?:\.?,?\s{{1,2}}{_UNIT}\d\w{{0,4}}\b|,? #\w{{1,5}}\b)*"
    rf"(?:\.?(?:(?:, ?|,?\n *){_TOWN_WORDS}){{1,3}}(?:,? [A-Z]{{2,3}})?[, \n-]{{1,2}}"
    rf"(?:{_POSTCODE}|\d{{6}}\b)"
    rf"|\.?(?:, {_TOWN_WORDS}){{1,2}}(?:,? [A-Z]{{2}}\b)?(?=[.;)\"\n]|$| (?:by|and|but|on|please"
    rf"|instead|is|was|to|for|at|in|now)\b)"
    rf"|,? {_POSTCODE})?"
)
_IN_POSTCODES = "ABDEFGHJLNPQRSTUWXYZ"
_HAS_POSTCODE = re.compile(r"\d{4}|\d[A-Z]{2}$|\d[A-Z]\d$")
_BEFORE_POSTCODE = (
    rf"(?<![\w.:/-])((?:{_UNIT}\w{{1,4}},? )?\d{{1,4}}[A-Za-z]? (?=[A-Z][a-z])"
    rf"(?:{_PART},?\s(?:(?:y|yr|on|upon|le|de|the) )?){{2,8}}?"
    r"[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2})\b"
)
_CHINESE_PLACE = (
    rf"((?:(?![省市区县]){_PLACE}(?:(?![省市区县镇旗]){_PLACE}){{0,7}}+[省市区县镇旗]){{2,5}}+"
    r"(?:(?![的是在有了和])[\u4e00-\u9fffA-Za-z0-9-]){1,30}(?<=[\dA-Za-z一二三四五六七八九十])"
    r"(?:号楼|号院|号(?!线)|栋|幢|座|塔|单元|层|楼|室|户)(?:\d{3,4}室?)?)"
)
_CHINESE_VILLAGE = (
    rf"((?:{_PLACE}{{2,7}}?(?:省|市|区|县|镇|乡)){{2,5}}{_HAN}{{1,6}}村(?:\d{{1,4}}[组号]){{1,2}})"
)
_PROPER = r"[A-ZÀ-Þ][^\W\d_]+"
_TOWN = rf"(?:(?:,|\n) *(?:\d{{4,5}}(?:-\d{{3}}| [A-Z]{{2}})?|\d{{3}} \d\d) {_PROPER})?"
_STREET_ENDINGS = (
    "straße|strasse|str.|weg|allee|platz|gasse|straat|gracht|laan|gatan|vägen|veien|vej|gade|gata"
    "|damm|ufer|plein|kade|dreef|singel|torget|gränd|stigen|katu"
)
_STREET_OPENINGS = (
    "Rue|rue|Avenue|avenue|Boulevard|boulevard|Chemin|chemin|Calle"
    "|Avenida|Paseo|Carrer|Rua|Viale|Corso|Piazza|Via|Jalan|Travessa|Alameda|Praça|Impasse|Allée|Quai"
    "|Vicolo|ul.|Av.|Avda.|Jl.|Estrada|Rodovia|Camino|Carrera|Calzada|Largo|Strada|Ulica|Plac"
)
_PARTICLES = r"(?:(?:d[aeiou]s?|dei|degli|del|dell[ae]|la|las|los) |[dl]['’]){0,2}"
_STREET_NAME = rf"{_PARTICLES}{_PROPER}(?:[ -]{_PARTICLES}{_PROPER}){{0,2}}"
_ENDS_IN_STREET = (
    rf"\b((?:(?:Van|De|Am|Alte|Neue|Oude|Nieuwe) )?(?:{_PROPER}-){{0,2}}(?:{_PROPER}(?:er |-)?)"
    rf"(?i:{_STREET_ENDINGS.replace('.', '[.]')}) \d{{1,4}}"
    rf"(?:[a-z]|[/-]\d{{1,3}}| [A-Z] \d{{1,3}})?\b{_TOWN})"
)
_OPENS_WITH_STREET = (
    rf"\b(\d{{1,4}}(?: bis)?,? (?:{_STREET_OPENINGS}) {_STREET_NAME}{_TOWN}"
    rf"|(?=[A-Z]|ul\.)(?!Via \w+[^aeiouà ]\b,? \d)"
    rf"(?:{_STREET_OPENINGS}) {_STREET_NAME},? (?:No\. ?)?\d{{1,4}}(?:/\d{{1,3}})?\b(?!\.\d)"
    rf"(?:, \d{{1,2}}-\d\b)?{_TOWN})"
)
BEFORE_A_POSTCODE = shape(
    kinds.ADDRESS,
    "",
    rf"\b((?!(?:Room|Gate|Page|Table|Step|Total|Version)s? ){_STREET_NAME}\.? "
    r"\d{1,4}[a-zA-Z]?(?:/\d{1,3})?, "
    r"(?:\d{5}|\d{3} \d\d|\d\d-\d{3}|\d{4}-\d{3}|(?!19|20)\d{4}(?: [A-Z]{2})?)"
    rf" {_PROPER}(?: \d\d?\b)?)",
    50,
)
"""A street of any language, where a number, a postcode and a town follow it."""
_IN_A_BLOCK = (
    rf"\b(Blk \d+[A-Z]?(?: {_PROPER}){{1,4}}(?: \d+)?"
    rf"|[A-Z]?-?\d+, (?:{_PROPER},? ){{0,3}}Sector \d+"
    rf"|(?:{_PROPER}\.? ){{1,4}}(?:Sok|Cad)\. No[:.] ?\d+)"
)
_IN_A_WARD = (
    rf"(?<![\w-])(\d{{1,4}}(?:-\d{{1,3}}){{0,2}},? (?:{_PROPER}(?:-\w+)?,? ){{1,3}}{_PROPER}"
    r"-(?:ku|shi|gu|si|cho|dong)\b)"
)
_LOWER_CASE_STREET = (
    r"\b(?:to|at|is) (\d{1,5}[a-z]? (?:(?!(?:minutes?|hours?|miles?"
    r"|km|the|of|on|per|down|lanes?) )[a-z]+ ){1,2}"
    r"(?:street|avenue|road|boulevard|ave|blvd|rd)\b(?:,? (?:apt|unit|suite) \w{1,5})?"
    rf"(?:,?(?: [a-z]+,?){{1,3}} (?i:{_POSTCODE}))?)"
)


def with_town(text: str, street: Found) -> Found:
    """A street address with the flat, town and postcode that follow it."""
    is_whole = not text[street.end - 1].isascii() or _HAS_POSTCODE.search(
        text, street.start + 6, street.end
    )
    town = None if is_whole else _TOWN_AFTER.match(text, street.end)
    return street._replace(end=town.end()) if town else street


def _is_postal(value: str) -> bool:
    return len(value) <= 200 and bool(_STREET_FIRST.match(value)) and not _MONTH.search(value)


def _cues(streets: str, spacing: str) -> str:
    return "|".join(spacing.format(word) for word in streets.split("|"))


ADDRESS_SHAPES = (
    shape(kinds.ADDRESS, _cues(_STREET_WORDS, " {}"), _STREET, 50),
    shape(
        STREET,
        _cues(_STREET_WORDS, " {}"),
        rf"\b((?:{_PROPER} ){{1,3}}(?:{_STREET_WORDS})\b(?: \d{{1,3}}\b)?)",
        40,
    ),
    shape(kinds.ADDRESS, "Blk |Sector |Sok. |Cad. ", _IN_A_BLOCK, 60),
    shape(kinds.ADDRESS, "-ku,|-shi,|-gu,|-si,|-cho,|-dong,", _IN_A_WARD, 60),
    shape(
        kinds.ADDRESS,
        " street| avenue| road| boulevard| ave | ave,| blvd| rd",
        _LOWER_CASE_STREET,
        40,
    ),
    shape(kinds.ADDRESS, _cues(_STREET_ENDINGS, "{} "), _ENDS_IN_STREET, 30),
    shape(
        kinds.ADDRESS,
        _cues(_STREET_OPENINGS, "{} ").replace("rue ", " rue "),
        _OPENS_WITH_STREET,
        10,
    ),
    shape(
        kinds.ADDRESS,
        "|".join(
            f"{road}{number}" for road in "路街道巷弄" for number in "123456789一二三四五东西南北中"
        ),
        _CHINESE_STREET,
        40,
    ),
    shape(kinds.ADDRESS, "单元|号楼|栋|幢", _CHINESE_ESTATE, 40),
    shape(
        kinds.ADDRESS,
        "|".join(f"{road}{digit}" for road in "路街巷道" for digit in "123456789"),
        _CHINESE_ROAD,
        12,
    ),
    shape(
        kinds.ADDRESS,
        "|".join(_cues(_STATES, " {} " + digit) for digit in "0123456789")
        + f"|{_cues(_STATES, ', {} ')}|NSW|VIC|QLD|{_STATE_NAMES}",
        _BEFORE_STATE,
        90,
    ),
    shape(
        kinds.ADDRESS,
        "|".join(f" {digit}{letter}" for digit in digits for letter in _IN_POSTCODES),
        _BEFORE_POSTCODE,
        90,
    ),
    shape(kinds.ADDRESS, _TOLD_CUES, _TOLD, accepts=_is_postal),
    shape(kinds.ADDRESS, "市|县|区", _CHINESE_PLACE, 16),
    shape(kinds.ADDRESS, "村", _CHINESE_VILLAGE, 40),
    shape(
        kinds.ADDRESS,
        "box ",
        r"\b(P\.? ?O\.? (?i:box) \d{1,6})",
        6,
    ),
)
