"""Run a coding agent against the scripted model, and keep its logs.

python coding_agents.py aider|codex|claude|gemini OUTPUT_FOLDER COMMAND...
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scripted_model import reply, scripted_model

TASK = "Open pier 4 in piers.py"
BEFORE, AFTER = "OPEN = [1, 2]", "OPEN = [1, 2, 4]"


def run(command, home, model, **settings):
    """Run with none of the user's settings or keys. The model, as proxy, refuses other hosts."""
    project = home / "project"
    project.mkdir(exist_ok=True)
    (project / "piers.py").write_text(f"{BEFORE}\n")
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "NO_PROXY": "127.0.0.1", **settings}
    env |= {"HTTP_PROXY": model.url, "HTTPS_PROXY": model.url, "DO_NOT_TRACK": "1"}
    done = subprocess.run(
        command, cwd=project, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, timeout=90
    )
    return done.stdout


def aider(command, home, output):
    diff = "```diff\n--- piers.py\n+++ piers.py\n@@ ... @@\n-{}\n+{}\n```"
    block = "piers.py\n```python\n<<<<<<< SEARCH\n{}\n=======\n{}\n>>>>>>> REPLACE\n```"
    scripts = {
        "whole": [reply(f"Adding it.\n\npiers.py\n```python\n{AFTER}\n```", thought="One list.")],
        "udiff": [reply(f"Adding it.\n\n{diff.format(old, AFTER)}") for old in ("X = 0", BEFORE)],
        "diff": [reply(f"Adding it.\n\n{block.format(old, AFTER)}") for old in ("X = 0", BEFORE)],
    }
    quiet = ["--no-analytics", "--no-check-update", "--no-show-model-warnings", "--no-git"]
    quiet.append("--no-show-release-notes")
    for style, turns in scripts.items():
        with scripted_model({"": turns}) as model:
            options = ["--model", "openai/scripted", "--edit-format", style, "--yes-always"]
            settings = {"OPENAI_API_BASE": model.url, "OPENAI_API_KEY": "none"}
            settings["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
            run([*command, *quiet, *options, "-m", TASK, "piers.py"], home, model, **settings)
    shutil.copy(home / "project" / ".aider.chat.history.md", output / "aider.md")


def codex(command, home, output):
    patch = f"*** Begin Patch\n*** Update File: piers.py\n@@\n-{BEFORE}\n+{AFTER}\n*** End Patch"
    looks = [("exec_command", {"cmd": f"cat {name}"}) for name in ("piers.py", "tides.py")]
    turns = [
        reply("Reading first.", *looks, thought="Find the list."),
        reply("", ("exec_command", {"cmd": f"apply_patch <<'EOF'\n{patch}\nEOF"})),
        reply("Pier 4 is open."),
    ]
    with scripted_model({TASK: turns}) as model:
        (home / ".codex").mkdir()
        (home / ".codex" / "config.toml").write_text(
            'model = "scripted"\nmodel_provider = "local"\ncheck_for_update_on_startup = false\n'
            "analytics.enabled = false\nfeedback.enabled = false\nfeatures.plugins = false\n"
            f'model_providers.local = {{name = "local", base_url = "{model.url}"}}\n'
        )
        options = ["--json", "--skip-git-repo-check", "--sandbox", "workspace-write"]
        printed = run([*command, "exec", *options, TASK], home, model)
    (output / "codex-exec.jsonl").write_bytes(printed)
    shutil.copy(next(home.rglob("rollout-*.jsonl")), output / "codex-rollout.jsonl")


def claude(command, home, output):
    path, errand = str(home / "project" / "piers.py"), "List the open piers"
    helper = {"description": "Look", "prompt": errand, "subagent_type": "general-purpose"}
    script = {
        TASK: [
            reply("Asking first.", ("Agent", helper), thought="Find the list."),
            reply("", ("Read", {"file_path": f"{path}x"}), ("Bash", {"command": "rm piers.py"})),
            reply("Pier 4 stays shut."),
        ],
        errand: [reply("", ("Read", {"file_path": path})), reply("1 and 2.")],
    }
    with scripted_model(script) as model:
        options = ["--output-format", "stream-json", "--verbose", "--permission-mode", "default"]
        settings = {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "none"}
        settings["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        printed = run(
            [*command, "-p", TASK, "--model", "scripted", *options], home, model, **settings
        )
    (output / "claude-stream.jsonl").write_bytes(printed)
    shutil.copytree(next((home / ".claude" / "projects").iterdir()), output / "claude-project")


def gemini(command, home, output):
    looks = [("read_file", {"file_path": name}) for name in ("piers.py", "tides.py")]
    turns = [reply("Reading first.", *looks, thought="**Plan** Find the list."), reply("1 and 2.")]
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False},
    }
    (home / ".gemini").mkdir()
    (home / ".gemini" / "settings.json").write_text(json.dumps(settings))
    with scripted_model({TASK: turns}) as model:
        options = ["--skip-trust", "-m", "scripted", "-o", "stream-json", "-p", TASK]
        access = {"GEMINI_API_KEY": "none", "GOOGLE_GEMINI_BASE_URL": model.url}
        (output / "gemini-stream.jsonl").write_bytes(
            run([*command, *options], home, model, **access)
        )
    shutil.copy(next(home.rglob("session-*.jsonl")), output / "gemini-session.jsonl")


if __name__ == "__main__":
    agent, folder, *command = sys.argv[1:]
    with tempfile.TemporaryDirectory() as home:
        globals()[agent](command, Path(home), Path(folder))
