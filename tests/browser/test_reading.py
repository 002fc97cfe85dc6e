"""What the displays show of awkward content, and the offsets of what is marked in it."""

import json

from playwright.sync_api import expect

from tests.support.browser import (
    exported,
    press,
    select_text,
    serious_violations,
    sign_up,
    step,
    wait_until_saved,
)
from tests.support.server import Server, write_lines

TRACE = [{"key": "steps", "type": "agent_trace", "span_target": True}]
SPAN = [{"annotation_type": "span", "name": "marks", "labels": ["one", "two"]}]
VERDICT = [{"annotation_type": "radio", "name": "ok", "labels": ["good", "bad"]}]


def trace(*steps, name="t"):
    listed = [
        each if isinstance(each, dict) else {"type": "observation", "content": each}
        for each in steps
    ]
    return {"id": name, "trace_id": name, "record_version": 1, "steps": listed}


def test_offsets_are_code_points_in_the_stored_text(serve, page):
    cases = [
        ("😀 👩‍👩‍👧 退款\r\n  a   b &amp; target", "target", "target"),
        (
            json.dumps({"😀": [1, {"why": "line\n订单已退款 now"}], "pad": "x" * 90}),
            "退款 now",
            r"\u9000\u6b3e now",
        ),
        ("\x1b[31m😀 red\x1b[0m plain", "red plain", "red\x1b[0m plain"),
    ]
    parts = {"thought": "😀 look", "action": "ls()", "observation": "a.txt b.txt"}
    items = [trace(*(text for text, _, _ in cases)) | {"intro": "😀 hello", "own": [parts]}]
    fields = [
        {"key": "intro", "type": "text", "span_target": True},
        *TRACE,
        {"key": "own", "type": "dialogue", "span_target": True},
    ]
    server = serve(items, fields, SPAN)
    sign_up(page, server)
    for index, (_, shown, _) in enumerate(cases):
        select_text(step(page, index).first, shown)
        press(page, "1")
    select_text(step(page, 0).first, "&amp; tar")
    press(page, "2")
    select_text(page.locator(".task"), "hello")
    press(page, "1")
    select_text(page.locator(".dialogue"), "b.txt")
    press(page, "1")
    wait_until_saved(page)

    *on_steps, overlap, in_text, in_part = exported(page, server)[0]["answers"]["marks"]
    for span, (text, _, stored) in zip(on_steps, cases, strict=True):
        assert text[span["start"] : span["end"]] == span["text"] == stored
    assert overlap["text"] == "&amp; tar"
    assert (in_text["step_index"], in_text["start"], in_text["end"]) == (None, 2, 7)
    assert (in_part["step_index"], in_part["start"], in_part["text"]) == (0, 18, "b.txt")
    page.reload()
    expect(step(page, 0).first.locator("mark")).to_have_text(["&amp; ", "tar", "get"])
    assert step(page, 0).first.locator(".text").text_content() == cases[0][0]


def test_a_span_is_marked_by_mouse_and_by_keyboard_alone(serve, page):
    server = serve([trace("alpha beta gamma delta", "epsilon")], TRACE, SPAN)
    sign_up(page, server)
    step(page, 0).wait_for()
    press(page, "Shift+M", "ArrowRight", "Shift+ArrowRight", "2")
    step(page, 1).get_by_text("epsilon").dblclick()
    page.locator(".span-popup").get_by_role("button", name="One").click()
    wait_until_saved(page)
    spans = exported(page, server)[0]["answers"]["marks"]
    assert [(span["text"], span["label"]) for span in spans] == [
        ("beta gamma", "two"),
        ("epsilon", "one"),
    ]


def test_content_stays_text_and_bad_fields_leave_notes(serve, page):
    markup = '<answer><img src="/hit.png" onerror="alert(1)"> ![x](/hit.png)</answer>'
    numbers = {
        "type": "action",
        "content": 'pay({"id": 9007199254740993, "big": 18446744073709551617, "s": "007"})',
    }
    nested = json.dumps({"body": json.dumps({"say": "订单已退款"})})
    item = trace(
        {"type": "answer", "content": markup},
        numbers,
        nested,
        "\x1b]8;;/hit.png\x07link\x1b]8;;\x07",
    )
    item |= {"table": 7, "shots": ["gone.png", "../config.yaml", "https://images.invalid/a.png"]}
    fields = [
        *TRACE,
        {"key": "table", "type": "spreadsheet"},
        {"key": "absent", "type": "dialogue"},
        {"key": "shots", "type": "gallery"},
    ]
    server = serve([item], fields, VERDICT)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.route("https://images.invalid/*", lambda route: route.fulfill(status=404))
    sign_up(page, server)

    expect(step(page, 0)).to_contain_text(markup)
    expect(step(page, 1)).to_contain_text(
        '9007199254740993, "big": 18446744073709551617, "s": "007"'
    )
    expect(step(page, 2)).to_contain_text("订单已退款")
    expect(step(page, 3).locator(".text")).to_have_text("link")
    expect(page.get_by_text("does not have the shape")).to_be_visible()
    expect(page.get_by_text("has no “absent”")).to_be_visible()
    expect(page.get_by_text("This image is missing")).to_have_count(2)
    assert [url for url in requests if "hit.png" in url or not url.startswith(server.url)] == []
    with page.expect_request("https://images.invalid/a.png"):
        page.get_by_role("button", name="Load the image from images.invalid").click()
    press(page, "1")
    wait_until_saved(page)


def test_a_long_trace_is_drawn_in_part_and_reached_in_full(serve, page):
    steps = [
        {
            "type": ("thought", "action", "observation")[i % 3],
            "content": f"line {i}\n" * (1 + i % 4),
        }
        for i in range(5000)
    ]
    steps[3002] |= {"status": "error"}
    steps[4001] |= {"content": "x" * 9000 + " needle"}
    steps[5] |= {"content": "0123456789 " * 2_000_000}
    server = serve([trace(*steps)], TRACE, [{"annotation_type": "process_reward", "name": "prm"}])
    sign_up(page, server)

    step(page, 5).get_by_role("button", name="Show more").click()
    expect(step(page, 5).get_by_role("button", name="Show less")).to_be_visible()
    with page.expect_download() as download:
        step(page, 5).get_by_role("link", name="Download").click()
    assert download.value.path().stat().st_size == 22_000_000

    press(page, "Shift+E")
    expect(step(page, 3002)).to_be_in_viewport()
    press(page, "j", "1", ":")
    page.keyboard.type("5000\n")
    expect(step(page, 4999)).to_be_in_viewport()
    expect(step(page, 4999).locator(".step-number")).to_have_text("5000")
    press(page, "/")
    page.keyboard.type("needle")
    expect(step(page, 4001).locator("mark")).to_have_text("needle")
    assert page.evaluate("document.querySelectorAll('*').length") < 5000

    page.get_by_role("searchbox").fill("")
    page.get_by_role("button", name="Show only: Thought").click()
    expect(page.locator(".part:not(.type-thought)")).to_have_count(0)
    page.get_by_role("button", name="First error: step 3004").click()
    expect(step(page, 3003)).to_be_in_viewport()
    assert exported(page, server)[0]["answers"] == {"prm": {"first_error": 3003}}


def test_view_lists_logs_and_folds_repeats(tmp_path, page):
    retry = [{"type": "action", "content": "poll()"}, {"type": "observation", "content": "busy"}]
    logs = [
        trace(*retry * 4, "done", name="loop") | {"task_description": "Wait for the job"},
        trace("hi", name="other"),
    ]
    with Server(write_lines(tmp_path / "logs.jsonl", logs), command="view") as server:
        page.goto(server.url)
        page.get_by_role("searchbox").fill("job")
        expect(page.locator("tbody tr")).to_have_count(1)
        page.get_by_role("link", name="Wait for the job").click()
        expect(page.locator("[data-step-index]")).to_have_count(3)
        assert serious_violations(page) == []
        page.get_by_role("button", name="Steps 3–8 repeat the above 3 more times").click()
        expect(page.locator("[data-step-index]")).to_have_count(9)
