"""Keys, tokens and passwords: by a vendor's prefix, or by the words or marks around them."""

import re

from potato.privacy import placeholders as kinds
from potato.privacy.forms import FIELD_NUMBER, NUMBERED_FIELD
from potato.privacy.keys import TOKEN, confirmed
from potato.privacy.shapes.base import START, shape

_BODY = r"[A-Za-z0-9_-]"
_SAID_OF_PASSWORDS = re.compile(
    r"\w+(?:ed|ing|ly|[ai]ble|ive|ary|ory|ous|[ae]nt|al|ure)|correct|strong|simple|complex|unknown"
    r"|unique|random|hidden|stolen|broken|forgotten|written|chosen|longer|shorter|public|private"
    r"|plaintext|continue|proceed|login|access|verify|confirm|connect|decrypt|unlock|anyone"
    r"|something|enough|unsafe|unset|secure"
)


def is_random(value: str) -> object:
    return confirmed(TOKEN, value)


def is_password(value: str) -> object:
    return confirmed(kinds.SECRET, value)


def is_odd_password(value: str) -> object:
    return re.search(r"[\d!#$%^&*]", value) and not value.isdigit() and is_password(value)


def _word_password(value: str) -> object:
    return not _SAID_OF_PASSWORDS.fullmatch(value.lower()) and is_password(value)


SECRET_SHAPES = (
    shape(
        kinds.SECRET,
        "sk-|sk_|rk_|ghp_|gho_|ghu_|ghs_|ghr_|github_pat_|glpat-|xox|xapp-|hf_|npm_|pypi-|gsk_|xai-"
        "|whsec_|shpat_|dop_v1_|lsv2_|pplx-|r8_|tvly-|gocspx-|sq0atp-|ntn_|lin_api_"
        "|dckr_pat_|sbp_|figd_|pmak-|nvapi-|glsa_|sntrys_|shpss_|xkeysib-|hvb_"
        "|gldt-|glft-|glrt-|glptt-|glcbt-|glsoat-|glimt-|gloas-|glagent-|glc_|sq0csp-|shpca_|shppa_"
        "|doo_v1_|dor_v1_|pscale_|rubygems_|sntryu_|pul-|nrak-|tskey-|pcsk_|secret_|sb_secret|csk-",
        START + rf"((?:xox[a-z]-|[A-Za-z][A-Za-z0-9]{{1,7}}[_-]){_BODY}{{16,400}})",
        accepts=lambda value: is_random(value) and re.search("[A-Za-z0-9]{12}", value),
    ),
    shape(
        kinds.SECRET,
        "akia|asia|aiza|ltai|akid|ya29.|sg.|hvs.",
        START + rf"(A[KS]IA[A-Z0-9]{{16}}(?![A-Za-z0-9])|AIza{_BODY}{{30,}}"
        r"|(?:LTAI|AKID)[A-Za-z0-9]{12,}"
        rf"|(?:ya29|SG|hvs)\.{_BODY}{{20,}}(?:\.{_BODY}{{20,}})?)",
    ),
    shape(kinds.SECRET, "eyj", rf"(?<!{_BODY})(eyJ{_BODY}{{8,}}+(?:\.{_BODY}{{2,}}+){{1,4}})"),
    shape(
        kinds.SECRET,
        "-----begin",
        r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----"
        r"(?:[A-Za-z0-9+/=\s\\:,]|-(?!-))*+(?:-----END [A-Z ]+-----)?)",
    ),
    shape(
        kinds.SECRET, "bearer ", r"\w+ +([A-Za-z0-9._~+/=-]{7,}[A-Za-z0-9=_-])", accepts=is_random
    ),
    shape(
        kinds.SECRET,
        "authorization",
        r"\w+[\\\"']*\s?[:=,]\s?[\\\"']*(?i:bearer|basic|token|apikey) ([A-Za-z0-9._~+/=-]{6,})",
        accepts=is_password,
    ),
    shape(kinds.SECRET, "basic ", r"Basic ([A-Za-z0-9+/]{12,}={0,2})", accepts=is_random),
    shape(
        kinds.SECRET,
        "://",
        r"://[^\s:/@\"']{0,80}:([^\s/\"'，。；（]{1,200})@[\w\[]",
        accepts=is_password,
    ),
    shape(kinds.SECRET, "hooks.slack.com/", r"[\w.]+/\w+/([A-Za-z0-9/]{20,})"),
    shape(kinds.SECRET, "/services/T", r"/services/(T\w+/B\w+/[A-Za-z0-9]{20,})"),
    shape(
        kinds.SECRET,
        "_live_|_test_",
        r"\b(?!pk_|cs_)([a-z]{2,4}_(?:live|test)_[A-Za-z0-9]{24,})",
        4,
        is_random,
    ),
    shape(kinds.SECRET, "?appid=|&appid=", r".\w+=([0-9a-f]{32})\b"),
    shape(kinds.SECRET, "/live_", r"/(live_\d+_[A-Za-z0-9]{20,})"),
    shape(kinds.SECRET, "授权码|提取码", r"...[是为:：]? ?([A-Za-z0-9]{4,32})(?![A-Za-z0-9_.-])"),
    shape(
        kinds.SECRET,
        "recovery codes|backup codes",
        r"[^\n:]{12,60}:\s+((?:(?=\S*\d)\w{4,5}[- ]\w{4,5}\b[,\s]*){1,15}\w{4,5}[- ]\w{4,5})\b",
    ),
    shape(kinds.SECRET, "?key=|&key=", r".key=([\w-]{16,})", accepts=is_random),
    shape(kinds.SECRET, "signature=|&sig=|?sig=", r"\W?\w+=([\w%+/=-]{20,})", accepts=is_random),
    shape(
        kinds.SECRET,
        "one-time code|verification code|security code|2fa code|login code|door code|gate code"
        "|lockbox code|alarm code",
        r"[\w-]+ \w+(?: for [^\n.]{1,60}?)?(?: is|:) (\d{3,8})\b",
    ),
    shape(kinds.SECRET, "cvv|cvc", START + r"\w{3}2?(?: code)?(?: is)? (\d{3,4})\b"),
    shape(
        kinds.SECRET,
        "cookie:",
        r"\w+: ?([\w.-]+=[^\s;\"'\\]+(?:; ?(?!(?i:path|domain|expires|max-age|samesite)=)"
        r"[\w.-]+=[^\s;\"'\\]+)*)",
    ),
    shape(kinds.SECRET, "dapi|ATATT", START + r"(dapi[0-9a-f]{32}|ATATT[\w=-]{24,})"),
    shape(kinds.SECRET, "://", r"://([0-9A-Za-z]{20,})@\w", accepts=is_random),
    shape(
        kinds.SECRET,
        "seed phrase|recovery phrase|mnemonic|wallet seed",
        r"\w+(?: phrase| seed)?(?: is|:|=) ?[\"']?((?:[a-z]{3,8} ){11,23}[a-z]{3,8})\b",
    ),
    shape(kinds.SECRET, "@tcp(", r"\w:([^\s:\"']+)@tcp\(", 64, is_password),
    shape(kinds.SECRET, "password for '", r"\w+ for '[^'\n]+': (\S+)", accepts=is_odd_password),
    shape(
        kinds.SECRET,
        "my key|your key|new key|this key",
        r"\w+ key(?: is|:) [`\"']?([A-Za-z0-9]{24,})(?![\w/.-]\w)",
        accepts=is_random,
    ),
    shape(
        kinds.SECRET,
        " as the password| as my password| as your password| as password",
        r"(?<!\S)[`\"']?([^\s`\"']+)[`\"']? as (?:\w+ )?password",
        64,
        is_odd_password,
    ),
    shape(
        kinds.SECRET,
        "your code is|otp |recovery code|backup code",
        rf"{START}(?:\w+ code(?: is|:)?|OTP) (\d{{4,8}}|(?=\S*\d)\w{{4,5}}(?:-\w{{4,5}})+)\b",
    ),
    shape(kinds.SECRET, "-us", r"\b([0-9a-f]{32}-us\d\d?)\b", 32),
    shape(kinds.SECRET, "key-", START + r"(key-[0-9a-f]{32})\b"),
    shape(kinds.SECRET, "AGE-SECRET-KEY-", r"([A-Z-]{15}1[A-Z0-9]{40,})"),
    shape(kinds.SECRET, "dp.pt.|dp.st.|1//0", START + r"((?:dp\.\w\w\.|1//0)[\w.-]{30,})"),
    shape(kinds.SECRET, "Q~", r"(?<![\w~.-])([\w~.-]{3}\dQ~[\w~.-]{30,34})", 4),
    shape(FIELD_NUMBER, "textbox|]<input|] <input|] input", NUMBERED_FIELD, 8),
    shape(kinds.SECRET, ".G", r"(?<![\w-])([MNO][\w-]{23,27}\.G[\w-]{5}\.[\w-]{27,})", 28),
    shape(
        kinds.SECRET,
        "code is |code: ",
        r"(?i)(?:pass|verification |time |login |security )code(?: is|:) (\d{3}[ -]\d{3})\b",
        16,
    ),
    shape(kinds.SECRET, ":AA", r"(?<!\d)(\d{8,10}:AA[\w-]{30,})", 10),
    shape(kinds.SECRET, "/api/webhooks/", r"/api/webhooks/\d+/([\w-]{24,})"),
    shape(
        kinds.SECRET,
        "credentials|creds|login|log in|logged in|sign in|signed in|账号|账户",
        r"[^\n.\"=]{2,50}?[ :：是`][\w.@-]{1,80}+`?(?: / |[/:]|(?<=\w) with (?=\S*[A-Z!@#$]))`?"
        r"((?![\w.-]+[/:])[!#-&(-+0-9?-Z^_a-z-]{6,})(?=[`,.;)]{0,2}(?:[\s，。]|$))",
        accepts=is_odd_password,
    ),
    shape(
        kinds.SECRET,
        "identified |password '",
        r"(?i:identified (?:with \w+ )?by|(?<![\"'])password) '([^'\s]+)'",
        accepts=is_password,
    ),
    shape(
        kinds.SECRET,
        "password is|password was|password to|password's",
        r"\w+(?:'s| is| was| to(?= \w+(?:[.,]| yesterday| today))) "
        r"([A-Za-z]{6,})(?=[.,](?:\s|$)|$|\n| (?:and|but|if|so|yesterday|today)\b)",
        accepts=_word_password,
    ),
)
