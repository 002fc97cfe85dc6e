import json

from tests.support import potato
from tests.support.server import read_lines, write_lines, write_project
from tests.support.site import minimal_trace, tool_span

CHECKED = {"outcome": {"state": "sent"}, "outcome_source": "environment"}


def test_import_counts_what_it_did_and_search_finds_it(tmp_path, database):
    config = write_project(tmp_path, sampling={"by_version": {"old": 0}}, **database)
    traces = [minimal_trace("a", input="订单已退款"), minimal_trace("b", agent_version="old")]
    logs = write_lines(tmp_path / "logs.jsonl", traces)
    logs.write_text(logs.read_text() + "{broken\n")
    keys = ("added", "duplicates", "sampled_out", "rejected")
    runs = [potato("import", config, logs, "--json") for _ in range(2)]
    assert [[json.loads(run.stdout)[key] for key in keys] for run in runs] == [
        [1, 0, 1, 1],
        [0, 1, 1, 1],
    ]
    assert runs[0].returncode == 1 and "logs.jsonl:3" in runs[0].stderr
    for source in (config, logs):
        found = read_lines(potato("search", source, "--text", "退款", "--json").stdout)
        assert [line["trace_id"] for line in found] == ["a"]


def test_audit_names_the_traces_that_fail_each_point(tmp_path):
    traces = [
        minimal_trace("good", **CHECKED),
        minimal_trace("no-task", task_id=None, input=None, **CHECKED),
        minimal_trace("no-error", tool_span("send", {}, None, "error"), **CHECKED),
        minimal_trace("claimed", outcome="Done", outcome_source="agent"),
        minimal_trace("personal", input="Write to kim@example.org", **CHECKED),
        minimal_trace("no-version", agent_version=None, **CHECKED),
    ]
    done = potato("audit", write_lines(tmp_path / "runs.jsonl", traces), "--json")
    checks = json.loads(done.stdout)["checks"]
    assert done.returncode == 1
    assert {name: (check["passed"], check["offenders"]) for name, check in checks.items()} == {
        "ids": (False, ["no-task"]),
        "tool_spans": (False, ["no-error"]),
        "outcome": (False, ["claimed"]),
        "redaction": (False, ["personal"]),
        "sampling": (None, []),
        "regression_links": (False, ["no-version"]),
    }


def test_a_sound_project_passes_all_six(tmp_path):
    trace = minimal_trace("a", input="Write to kim@example.org", success=True, **CHECKED)
    done = potato("audit", write_project(tmp_path, [trace], redaction={"enabled": True}))
    assert done.returncode == 0 and done.stdout.count("pass  ") == 6, done.stdout


def test_final_text_alone_is_told_what_it_supports(tmp_path):
    chat = {"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Ho"}]}
    done = potato("audit", write_lines(tmp_path / "chats.jsonl", [chat]))
    assert done.returncode == 1 and "response evaluation alone" in done.stdout


def test_flat_prompts_and_responses_are_told_what_they_support(tmp_path):
    rows = [{"id": name, "prompt": "Hi", "response": f"Ask {name}@example.org"} for name in "ab"]
    (tmp_path / "data").mkdir()
    file = write_lines(tmp_path / "data" / "flat.jsonl", rows)
    table = tmp_path / "flat.csv"
    table.write_text("id,prompt,Response\na,Hi,Ask a@example.org\nb,Hi,Ask b@example.org\n")
    config = write_project(tmp_path, rows, item_properties={"id_key": "id", "text_key": "prompt"})
    for source in (file, file.parent, table, config):
        done = potato("audit", source, "--json")
        audit = json.loads(done.stdout)
        assert done.returncode == 1 and "error" not in done.stderr
        assert audit["response_only"] and "response evaluation alone" in audit["note"]
        assert audit["checks"]["redaction"]["offenders"] == ["a", "b"]
    done = potato("audit", write_lines(tmp_path / "other.jsonl", [{"tool": "a", "output": "b"}]))
    assert "no known log format" in done.stderr and "response evaluation" not in done.stdout


def test_audit_counts_each_kind_once_and_names_the_place_but_not_the_value(tmp_path):
    call = tool_span("lookup", {"id": 1}, "Call +1 415 555 2671")
    traces = [
        minimal_trace("one", call, **CHECKED),
        minimal_trace("both", call, input="Write to kim@example.org", **CHECKED),
    ]
    file = write_lines(tmp_path / "runs.jsonl", traces)
    check = json.loads(potato("audit", file, "--json").stdout)["checks"]["redaction"]
    assert check["offenders"] == ["one", "both"]
    assert check["reasons"] == {"holds: phone": 2, "holds: email": 1}
    place = {"trace_id": "one", "step_index": 2, "field": "content", "kinds": ["phone"]}
    assert check["places"][0] == place
    text = potato("audit", file).stdout
    assert "one, step 3, content: phone" in text and "both, task_description: email" in text
    assert "kim@" not in text and "2671" not in text
