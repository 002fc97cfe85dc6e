"""Make logs fit to commit: without the tools' own prompts, and without this machine's names.

python tidy.py FOLDER
"""

import getpass
import json
import re
import socket
import sys
from pathlib import Path

LONGEST, KEPT = 200, 64
BULK = {
    *("tools", "shape", "params", "rendered", "slash_commands", "skills", "dynamic_context"),
    *("state", "config", "permission_profile", "thread_settings", "file_system_sandbox_policy"),
}
LOCAL = re.compile(r"/tmp/[\w./-]*?(?=/project\b|/bin/)|/tmp/[\w./-]+")


def tidy(value):
    if isinstance(value, dict):
        if value.get("type") == "attachment":
            value = {**value, "attachment": {"type": value["attachment"]["type"]}}
        return {tidy(key): tidy(inner) for key, inner in value.items() if key not in BULK}
    if isinstance(value, list):
        return [tidy(inner) for inner in value]
    if not isinstance(value, str):
        return value
    if value in (getpass.getuser(), socket.gethostname()):
        return "local"
    text = LOCAL.sub("/home/user", value)
    is_ours = text.startswith("content=")
    return text if len(text) <= LONGEST or is_ours else f"{text[:KEPT]}[cut]"


for path in filter(Path.is_file, Path(sys.argv[1]).rglob("*")):
    text = path.read_text()
    if path.suffix in (".json", ".jsonl"):
        values = map(json.loads, text.splitlines() if path.suffix == ".jsonl" else [text])
        path.write_text("".join(f"{json.dumps(tidy(v), separators=(',', ':'))}\n" for v in values))
    else:
        path.write_text(LOCAL.sub("/home/user", text))
