"""Secrets known by their place in a command, a call or a program's settings."""

from potato.privacy import placeholders as kinds
from potato.privacy.shapes.base import START, shape
from potato.privacy.shapes.secrets import is_odd_password, is_password, is_random

_ARGUMENT = r"['\"]?((?<=['\"])[^\n'\"]+(?=['\"])|(?<= )[^\s'\"-][^\s'\"]*)"
_PASSWORD_FLAGS = {
    "redis-cli": "-a",
    "ldapsearch": "-w",
    "docker login": "-p",
    "az login": "-p",
    "oc login": "-p",
    "mongosh": "-p",
    "ssh-keygen": "-[NP]",
    "sqlcmd": "-P",
    "zip": "-P",
    "unzip": "-P",
    "mosquitto_pub": "-P",
    "mosquitto_sub": "-P",
    "ipmitool": "-P",
    "mongodump": "-p",
    "mongorestore": "-p",
    "podman login": "-p",
    "cqlsh": "-p",
    "cypher-shell": "-p",
    "beeline": "-p",
    "ldapadd": "-w",
    "ldapmodify": "-w",
    "snmpwalk": "-c",
    "snmpget": "-c",
    "gh secret set": "(?:--body|-b)",
}


def _is_no_word(value: str) -> object:
    return value.isascii() and not (value.isalpha() and value.islower()) and is_password(value)


COMMAND_SHAPES = (
    *(
        shape(
            kinds.SECRET,
            program,
            rf"{START}{program}\b[^\n|;&]{{0,120}}? {flag} {_ARGUMENT}",
            accepts=is_password,
        )
        for program, flag in _PASSWORD_FLAGS.items()
    ),
    shape(
        kinds.SECRET,
        "curl ",
        r"curl [^\n]{0,200}?(?<= )(?:-u|--user) ['\"]?[^\s:]*:([^\s'\"]+)",
        accepts=is_password,
    ),
    shape(
        kinds.SECRET,
        "mysql|sshpass",
        r"(?:mysql[^\n]{0,120}? -p|sshpass -p ?)['\"]?([^\s'\"]+)",
        accepts=is_password,
    ),
    shape(
        kinds.SECRET,
        "convertto-securestring",
        rf"\S+ (?:-String )?{_ARGUMENT}",
        accepts=is_odd_password,
    ),
    shape(kinds.SECRET, "net user ", rf"net user \S+ {_ARGUMENT}", accepts=is_odd_password),
    shape(
        kinds.SECRET, ":thin:|sqlplus ", r"(?::thin:|sqlplus )\w+/([^\s@]+)@", accepts=is_password
    ),
    shape(
        kinds.SECRET,
        "vault login |wandb login |cargo login ",
        r"\w+ \w+ (?:--relogin )?([\w.]{12,})",
        accepts=is_random,
    ),
    shape(
        kinds.SECRET,
        "htpasswd ",
        rf"htpasswd -\w{{0,6}}b\w{{0,6}} (?:\S+ ){{2}}{_ARGUMENT}",
        accepts=is_password,
    ),
    shape(
        kinds.SECRET,
        "--password-stdin|sudo -S|chpasswd|passwd --stdin",
        r"(?:echo|printf)(?: -\w)? [\"']?(?:\w+:)?([^\s\"'"
        r"|]+)[\"']? ?\|[^\n|]{0,100}?(?:-stdin|sudo -S|chpasswd)",
        140,
        is_password,
    ),
    shape(
        kinds.SECRET,
        "auth=|auth(|.login(|credential(|credentials(",
        r"[\w.]+=?\([^\n,()]{1,80}, ?[\"']([^\n\"']+)[\"']\)",
        accepts=is_password,
    ),
    shape(kinds.SECRET, "SecretStr(", r"\w+\([\"']([^\n\"']+)", accepts=is_password),
    shape(kinds.SECRET, "-storepass |-keypass ", rf"\S+ {_ARGUMENT}", accepts=is_password),
    shape(
        kinds.SECRET,
        "7z |7za |rar ",
        rf"{START}\w+ [aextl] [^\n]{{0,80}}?(?<= )-h?p['\"]?([^\s'\"]{{4,}})",
        accepts=is_password,
    ),
    shape(
        kinds.SECRET,
        "smbclient |rpcclient ",
        r"\w+ [^\n]{0,120}?-U ['\"]?[^\s%]{1,60}%([^\s'\"]+)",
        accepts=is_password,
    ),
    shape(
        kinds.SECRET,
        "lftp ",
        r"lftp [^\n]{0,80}?-u ['\"]?[^\s,]{1,60},([^\s'\"]+)",
        accepts=is_password,
    ),
    shape(
        kinds.SECRET,
        "rabbitmqctl |mc alias set ",
        rf"(?:rabbitmqctl (?:add_user|change_password)|mc alias set \S+ \S+) \S+ {_ARGUMENT}",
        accepts=is_password,
    ),
    shape(
        kinds.SECRET,
        "requirepass |masterauth |snmp-server community ",
        rf"\S+ (?:community )?{_ARGUMENT}",
        accepts=_is_no_word,
    ),
    shape(
        kinds.SECRET,
        " secret 0 | password 0 | password 7 ",
        r" \w+ \d (\S{6,})",
        accepts=_is_no_word,
    ),
    shape(
        kinds.SECRET,
        ":5432:|:5439:|:6432:",
        r":\d+:(?!\d)[\w*-]{1,63}:[\w.@-]{1,63}:([^\s\"']{4,})",
        accepts=is_password,
    ),
    shape(
        kinds.SECRET,
        "getconnection(|wifi.begin(|credentials::new("
        "|jwt.encode(|jwt.decode(|jwt.sign(|jwt.verify(",
        r"(?:getConnection\([^\n,]{1,200},|(?!get)[\w.:]+\()"
        r"(?:\{[^\n{}]{0,120}\}|[^\n,]{1,80}), ?[\"']([^\n\"']+)[\"']",
        accepts=is_password,
    ),
    shape(kinds.SECRET, "sid, ", r"(?i:sid), [\"']([0-9a-f]{32})[\"']"),
)
