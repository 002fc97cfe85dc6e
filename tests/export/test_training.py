import json

import pytest
from sqlalchemy import event

from potato.cli import main
from tests.support.server import read_lines
from tests.support.team import FIRST_ERROR, VERDICT, label, run, runs, scheme, start

OPENING = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Weather for r0?"},
]
TOOL = {"name": "weather", "description": "Now.", "parameters": {"type": "object"}}


def call(**arguments):
    return [{"type": "function", "function": {"name": "weather", "arguments": arguments}}]


@pytest.fixture
def export(sqlite_site, tmp_path, capsys, monkeypatch):
    """The rows and what was left out. `datasets` must read back the same rows."""
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    import datasets

    def export(format):
        path = tmp_path / f"{format}.jsonl"
        assert (
            main(["export", str(sqlite_site.config), "-f", format, "-o", str(path), "--json"]) == 0
        )
        rows = read_lines(path.read_text(encoding="utf-8"))
        summary = json.loads(capsys.readouterr().out)
        loaded = datasets.Dataset.from_json(str(path), cache_dir=str(tmp_path / "cache"))
        assert list(loaded) == rows
        return rows, summary["left_out"]

    return export


def test_prm_puts_the_opening_in_the_prompt_and_leaves_disputes_out(sqlite_site, export):
    start(sqlite_site, runs(4), FIRST_ERROR)
    ana, ben = ([{"first_error": n} for n in row] for row in ([3, None, 2], [3, None, 5]))
    label(sqlite_site, "first", ana=ana, ben=ben)
    rows, left_out = export("prm")
    assert rows[0]["prompt"] == "Be brief.\n\nWeather for r0?"
    assert rows[0]["completions"] == [step["content"] for step in run("r0")["steps"][2:]]
    assert [row["labels"] for row in rows] == [[True, False, False, False], [True] * 4]
    assert left_out == {
        "answers to `first` that await adjudication": 1,
        "items with no submitted label": 1,
    }


def test_prm_ends_a_row_before_a_neutral_or_unjudged_step(sqlite_site, export):
    rewards = scheme("process_reward", mode="per_step", allow_neutral=True)
    start(sqlite_site, runs(2), rewards, scheme("trajectory_eval", "e"))
    verdicts = {2: "correct", 3: "partially_correct", 5: "correct"}
    steps = [{"step_index": index, "correctness": one} for index, one in verdicts.items()]
    ana = sqlite_site.client("ana")
    ana.submit("r0", q={"rewards": {"2": -1, "3": 0, "4": 1}}, e={"steps": steps})
    ana.submit("r1", q={"rewards": {"5": 1}})
    rows, left_out = export("prm")
    assert [row["labels"] for row in rows] == [[False], [True, False]]
    assert left_out == {
        "judged steps after an unjudged or neutral one": 2,
        "runs whose first step is unjudged or neutral": 1,
        "items with no answer to `e`": 1,
    }


def test_dpo_names_the_run_whatever_side_it_was_shown_on(sqlite_site, export):
    pairs = [
        {"id": f"r{n}", "task_description": "?", "runs": [run("r0", "Cold."), run("r0", "Mild.")]}
        for n in range(6)
    ]
    pairs.append({"id": "r6", "task_description": "Say hi", "runs": ["Hi", "No"]})
    question = scheme("pairwise", items_key="runs", randomize_order=True, allow_tie=True)
    sqlite_site.start(pairs, annotation_schemes=[question])
    label(sqlite_site, ana=[{"winner": side} for side in [*"BBBBB", "tie", "A"]])
    rows, left_out = export("dpo")
    assert {(row["chosen"][-1]["content"], row["rejected"][-1]["content"]) for row in rows} == {
        ("Mild.", "Cold."),
        ("Hi", "No"),
    }
    assert rows[0]["prompt"] == OPENING
    assert rows[-1]["prompt"] == [{"role": "user", "content": "Say hi"}]
    assert left_out == {"ties": 1}


def test_dpo_prefers_each_correction_to_what_the_agent_did(sqlite_site, export):
    start(sqlite_site, runs(1), scheme("trajectory_edit"))
    edits = {3: 'weather({"city": "Bergen"})', 4: "13", 5: "12 °C."}
    label(sqlite_site, ana=[{"steps": [{"step_index": i, "text": t} for i, t in edits.items()]}])
    (action, answer), left_out = export("dpo")
    assert action["chosen"][0]["tool_calls"] == call(city="Bergen")
    assert action["rejected"][0]["tool_calls"] == call(city="Oslo")
    assert answer["prompt"][-1] == {"role": "tool", "name": "weather", "content": "12"}
    assert answer["chosen"] == [{"role": "assistant", "content": "12 °C."}]
    assert left_out == {"corrections of what the agent did not write": 1}


def test_sft_keeps_good_runs_with_their_calls(sqlite_site, export):
    other = run("r1")
    other["steps"][3]["arguments"] = {"city": {"lat": 59}, "days": 2}
    start(sqlite_site, [run("r0", tools=[TOOL]), other, run("r2")], VERDICT)
    label(sqlite_site, "verdict", ana=["good", "good", "bad"])
    rows, left_out = export("sft")
    assert rows[0]["messages"] == [
        *OPENING,
        {"role": "assistant", "content": "I will look it up.", "tool_calls": call(city="Oslo")},
        {"role": "tool", "name": "weather", "content": "12"},
        {"role": "assistant", "content": "It is 12 degrees."},
    ]
    assert rows[0]["tools"] == [{"type": "function", "function": TOOL}]
    assert (len(rows), left_out) == (2, {"runs that were not judged good": 1})


def test_sft_asks_what_good_means_where_it_cannot_tell(sqlite_site, export, capsys):
    start(sqlite_site, runs(3), scheme("likert"))
    label(sqlite_site, ana=[5, 3, 4])
    for format, hint in [("sft", "good_answers"), ("prm", "process_reward"), ("dpo", "pairwise")]:
        assert main(["export", str(sqlite_site.config), "-f", format]) == 2
        assert hint in capsys.readouterr().err
    assert "sft" not in sqlite_site.client("ana").get("/api/project").json()["export_formats"]
    sqlite_site.start(good_answers={"q": [4, 5]})
    assert [row["instance_id"] for row in export("sft")[0]] == ["r0", "r2"]


@pytest.mark.parametrize("format", ["jsonl", "steps", "prm"])
def test_an_item_is_read_once_however_many_labels_it_has(sqlite_site, format):
    site = start(sqlite_site, runs(1), FIRST_ERROR)
    label(site, "first", **{name: [{"first_error": 3}] for name in ("ana", "ben", "cy")})
    reader, queries = site.client("ana" if format == "prm" else "admin"), []
    engine = site.project.database.engine
    event.listen(engine, "before_cursor_execute", lambda *call: queries.append(call[2]))
    assert reader.get("/api/export", params={"format": format}).raise_for_status().text
    assert sum("bodies" in query for query in queries) == 1
