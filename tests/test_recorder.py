import pytest

from potato.recorder import Recorder
from tests.support.postgres import free_port
from tests.support.server import Server, write_project


def lookup(order):
    return {"order": order, "status": "已发货"}


def refund(order):
    raise TimeoutError("the bank did not answer")


def record(recorder):
    with recorder.run("Refund it", task_id="refund-7", expected={"refunded": True}) as run:
        run.plan("Look, then refund")
        assert run.call(lookup, order=7)["order"] == 7
        run.permission("delete_order", allowed=False, reason="read-only account")
        with pytest.raises(TimeoutError):
            run.call(refund, order=7)
        run.answer("Refunded.")
        run.outcome({"refunded": False}, success=False)
    recorder.close()
    return run.trace_id


def test_a_recorded_run_arrives_whole_and_survives_a_kill(tmp_path):
    with Server(write_project(tmp_path, sampling={"rate": 0})) as server:
        token = server.token("agent", "developer")
        trace_id = record(Recorder(server.url, token=token, agent_version="v2"))
        server.kill()
        trace = server.start().admin().get(f"/api/traces/{trace_id}").json()
    assert [(step["type"], step.get("status")) for step in trace["steps"]] == [
        ("user", None),
        ("thought", None),
        ("action", "ok"),
        ("observation", "ok"),
        ("system", "denied"),
        ("action", "error"),
        ("observation", "error"),
        ("answer", None),
    ]
    assert "已发货" in trace["steps"][3]["content"]
    facts = ("task_id", "agent_version", "expected", "outcome", "outcome_source", "success")
    assert [trace[key] for key in facts] == [
        "refund-7",
        "v2",
        {"refunded": True},
        {"refunded": False},
        "environment",
        False,
    ]


def test_a_failure_to_send_or_to_serialise_never_reaches_the_agent():
    recorder = Recorder(f"http://127.0.0.1:{free_port()}", timeout_seconds=0.2)
    cycle = []
    cycle.append(cycle)
    with recorder.run("task \ud800") as run:
        assert run.call(lambda value: value, value=cycle) is cycle
    assert len(record(recorder)) == 32


def test_risk_and_consent_steer_sampling_and_flush_tells_whether_all_was_sent(tmp_path):
    sampling = {"rate": 0, "by_risk": {"medium": 1}, "by_consent": {"refused": 0}}
    with Server(write_project(tmp_path, sampling=sampling)) as server:
        recorder = Recorder(server.url, token=server.token("agent", "developer"))
        runs = {
            "kept": {"risk": "medium"},
            "low": {"risk": "low"},
            "refused": {"risk": "medium", "consent": False},
            "raised": {"risk": "low"},
        }
        for task, facts in runs.items():
            with recorder.run(task, **facts) as run:
                run.call(lookup, order=7)
                if task == "raised":
                    run.risk("high")
        assert recorder.flush() is True and recorder.close() is True
        rows = server.admin().get("/api/traces?order=oldest").json()["traces"]
        assert [(row["task_description"], "high_risk" in row["flags"]) for row in rows] == [
            ("kept", False),
            ("raised", True),
        ]
        refused = Recorder(server.url, token="wrong")
        with refused.run("task"):
            pass
        assert refused.close() is False


def test_flush_reports_each_loss_once_even_if_it_came_earlier():
    recorder = Recorder(f"http://127.0.0.1:{free_port()}", timeout_seconds=0.2)
    with recorder.run("task"):
        pass
    recorder.provider.force_flush()
    assert [recorder.flush(), recorder.flush(), recorder.close()] == [False, True, True]
    with recorder.run("too late"):
        pass
    assert recorder.flush() is False
