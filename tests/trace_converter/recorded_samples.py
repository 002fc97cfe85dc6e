"""The logs that real tools wrote, with what each must give."""

import json
from pathlib import Path
from typing import NamedTuple

from tests.trace_converter.logs import Sample

FOLDER = Path(__file__).parent / "recordings"


class Recording(NamedTuple):
    format: str
    types: str
    statuses: str = "ok error"
    """Of the calls, in order."""
    replies: int = 2
    """How many the log has usage for. The scripted model counts 100 tokens in and 10 out."""


CALLS = "thought action action"
BOTH = f"{CALLS} observation observation"
RUN = f"user {BOTH} answer"
ASKS, SUB_AGENT = "thought thought action", "action observation answer observation"
REFUSED = "action action observation observation answer"
CLAUDE = f"user {ASKS} user {SUB_AGENT} {REFUSED} system answer"
CALL = "action observation"

RECORDINGS = {
    "anthropic-events.jsonl": Recording("anthropic", CALLS, "None None", 1),
    "openai-chunks.jsonl": Recording("openai", CALLS, "None None", 1),
    "openai-events.jsonl": Recording("openai", CALLS, "None None", 1),
    "codex-exec.jsonl": Recording(
        "openai", f"system thought thought {CALL} {CALL} {CALL} answer", "error ok ok", 3
    ),
    "codex-rollout.jsonl": Recording(
        "openai", f"system system user thought {BOTH} {CALL} answer", "ok error ok", 3
    ),
    "gemini-session.jsonl": Recording("openai", f"system user thought {BOTH} answer"),
    "gemini-stream.jsonl": Recording("openai", RUN),
    "claude-project": Recording("claude_code", CLAUDE, "ok ok error denied", 6),
    "claude-stream.jsonl": Recording(
        "claude_code", f"{ASKS} {SUB_AGENT} {REFUSED} answer", "ok ok error denied", 6
    ),
    "harbor-claude.json": Recording("atif", CLAUDE, "ok ok error denied", 6),
    "openhands": Recording(
        "swe_agent_trajectory", f"system user {BOTH} action answer", "ok error ok"
    ),
    "mini-swe-agent.traj.json": Recording(
        "swe_agent_trajectory", f"system {RUN} system action", "ok error ok", 3
    ),
    "swebench-report.json": Recording("swebench", "system", "", 0),
    "langchain-pretty.txt": Recording("langchain", RUN, replies=0),
    "langchain-str.json": Recording("langchain", RUN),
    "langchain-verbose.txt": Recording("langchain", f"thought {CALL} {CALL} answer", replies=0),
    "langgraph-messages.jsonl": Recording("multi_agent", f"{BOTH} answer"),
    "crewai-log.json": Recording("multi_agent", "user answer", "", 0),
    "crewai-log.txt": Recording("multi_agent", "user answer", "", 0),
    "openai-agents.jsonl": Recording("multi_agent", RUN),
    "google-adk.json": Recording("multi_agent", RUN),
    "pydantic-ai.json": Recording("multi_agent", RUN),
    "smolagents.json": Recording("multi_agent", f"system user {BOTH} {CALL} answer", "ok error ok"),
}


def read(name):
    """A recording as a sample's data."""
    path = FOLDER / name
    if name == "openhands":
        return [json.loads(event.read_bytes()) for event in sorted(path.glob("events/*"))]
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".jsonl":
        return tuple(map(json.loads, text.splitlines()))
    return json.loads(text) if path.suffix == ".json" else text


RECORDED_SAMPLES = {
    name: Sample(recording.format, read(name), recording.types)
    for name, recording in RECORDINGS.items()
    if name != "claude-project"
}
