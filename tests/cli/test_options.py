"""Messages recommend only what works where they are shown."""

import json

import pytest

from potato.cli import COMMANDS, command_parser
from tests.support import eventually, potato
from tests.support.server import Server, write_lines, write_project
from tests.trace_converter.logs import CHAT

PLUGIN = """
from potato.trace_converter.base import BaseTraceConverter

class Diary(BaseTraceConverter):
    format_name = "diary"

    def detect(self, record):
        return "diary" in record

    def convert(self, record):
        steps = [{"type": "user", "content": record["diary"]}]
        return {"id": "monday", "task_description": "Sail", "steps": steps}
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "plugin.py").write_text(PLUGIN)
    write_lines(tmp_path / "log.jsonl", [{"diary": "Calm."}])
    write_project(tmp_path, [])
    return tmp_path


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_that_takes_a_format_takes_a_plugin(name):
    text = command_parser(name).format_help()
    assert ("--plugin" in text) == ("--input-format" in text)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("import config.yaml log.jsonl", "Added 1,"),
        ("audit log.jsonl", "Checked 1 trace"),
        ("redact log.jsonl -o out", "Wrote 1 trace"),
        ("pair log.jsonl log.jsonl -o out", "Wrote 1 pair"),
        ("cases add log.jsonl --trace-id monday", "Added 1 case"),
    ],
)
def test_the_plugin_that_an_error_recommends_is_loaded(folder, words, said):
    assert "--plugin adds" in potato(*words.split(), cwd=folder).stderr
    done = potato(*words.split(), "--plugin", "plugin.py", cwd=folder)
    assert said in done.stdout + done.stderr


def test_view_shows_what_a_plugin_reads(folder):
    with Server("log.jsonl", "--plugin", "plugin.py", command="view", cwd=folder) as server:
        entries = eventually(lambda: server.anonymous().get("/api/queue").json()["items"])
        assert [entry["item_id"] for entry in entries] == ["monday"]


def test_a_request_is_told_what_works_on_a_server(site):
    client = site.start().client("admin")
    unknown = client.post("/api/traces", json={"diary": "Calm."}).text
    assert "entry point on the server, or convert the log first" in unknown
    wrong = client.post("/api/traces?format=swebench", content=json.dumps({"messages": CHAT})).text
    assert "`?format=openai`" in wrong and "--" not in wrong


def test_a_data_file_is_told_what_works_in_a_config(tmp_path):
    files = [{"path": "items.jsonl", "type": "swebench"}]
    config = write_project(tmp_path, [{"messages": CHAT}], data_files=files)
    assert "Use `type: openai`" in potato("validate", config).stderr


@pytest.mark.parametrize("name", COMMANDS)
def test_every_argument_has_help(name):
    actions = command_parser(name)._actions
    assert [one.dest for one in actions if not one.help and one.dest != "action"] == []


@pytest.mark.parametrize(
    ("name", "lent"), [("redact", "redaction rules"), ("report", "checkers"), ("replay", "agents")]
)
def test_help_says_what_a_config_lends(name, lent):
    assert lent in " ".join(command_parser(name).format_help().split())
