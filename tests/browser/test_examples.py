"""Each example is opened, every question is answered, and the export is compared."""

import json
from pathlib import Path

from playwright.sync_api import expect

from potato.displays import DISPLAYS
from potato.schemes import SCHEMES
from tests.support.browser import exported, press, question, select_text, serious_violations, step

EXAMPLES = Path(__file__).parents[2] / "examples"


def submitted(page, server):
    """Check the answered page in both themes, submit it, and return its line of the export."""
    assert serious_violations(page) == []
    page.emulate_media(color_scheme="dark")
    assert serious_violations(page) == []
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("All done").or_(page.get_by_text("1 of 2 done"))).to_be_visible()
    (line,) = exported(page, server)
    assert line["status"] == "submitted"
    return line


def first_item(name):
    return json.loads((EXAMPLES / name / "items.jsonl").read_text("utf-8").split("\n")[0])


def test_the_examples_cover_every_display_and_scheme():
    configs = "".join(path.read_text("utf-8") for path in EXAMPLES.glob("*/config.yaml"))
    used = {display for name, display in DISPLAYS.items() if f" type: {name}" in configs}
    unused = {name for name, display in DISPLAYS.items() if display not in used}
    assert {name for name in unused if not name.startswith("live_")} <= {"auto"}
    assert [name for name in SCHEMES if f"annotation_type: {name}\n" not in configs] == []


def test_agent_trace(example, page):
    server = example("agent-trace")
    press(page, "3", "Shift+E", "j", "q", "t", "n")
    page.keyboard.type("The refund failed.")
    select_text(step(page, 7), "refunded $64.00")
    question(page, "claims").get_by_role("button", name="Contradicted").click()
    expect(question(page, "first_error")).to_contain_text("First error: step 7")
    assert submitted(page, server)["answers"] == {
        "task_success": "failure",
        "first_error": {"first_error": 6},
        "claims": [
            {
                "field": "conversation",
                "step_index": 7,
                "start": 7,
                "end": 24,
                "label": "contradicted",
                "text": "refunded **$64.00",
            }
        ],
        "failure_modes": ["incorrect_verification"],
        "note": "The refund failed.",
    }
    expect(step(page, 2)).to_contain_text("stock")
    assert (
        step(page, 2).locator(".part").bounding_box()["x"]
        > step(page, 1).locator(".part").bounding_box()["x"]
    )


def test_coding_trace(example, page):
    server = example("coding-trace")
    expect(step(page, 2).locator(".terminal .ansi-red").first).to_have_text("FAILED")
    page.get_by_role("button", name="test_rounding.py").click()
    expect(step(page, 8)).to_have_attribute("aria-current", "step")
    press(page, "2")
    for choice in ("Action", "Wrong arguments", "Major"):
        step(page, 8).get_by_role("radio", name=choice).click()
    press(page, "4", "g", "f", "d")
    expect(question(page, "step_eval")).to_contain_text("Score 95")
    expect(step(page, 6).locator(".diff-line.removed")).to_have_text("return subtotal - discount")
    page.get_by_role("button", name="side-by-side").click()
    select_text(step(page, 6).locator(".diff-split"), "discount / 100")
    press(page, "w")
    expect(step(page, 6).locator("mark")).to_have_text(["discount ", "/", " ", "100"])

    answers = submitted(page, server)["answers"]
    assert answers["rubric"] == {"correctness": 5, "scope": 4, "overall": 3}
    assert answers["step_eval"]["score"] == 95
    assert [s for s in answers["step_eval"]["steps"] if s["correctness"] != "correct"] == [
        {
            "step_index": 8,
            "correctness": "incorrect",
            "error_type": "action",
            "error_subtype": "wrong_arguments",
            "severity": "major",
        }
    ]
    (span,) = answers["review"]
    text = first_item("coding-trace")["steps"][6]["content"]
    assert text[span["start"] : span["end"]] == span["text"] == "discount / 100"


def test_web_agent_trace(example, page):
    server = example("web-agent-trace")
    press(page, "1", "2", "3", "w")
    for width in (1440, 1024, 800):
        page.set_viewport_size({"width": width, "height": 900})
        step(page, 1).scroll_into_view_if_needed()
        mark = step(page, 1).locator(".overlay-point").bounding_box()
        image = step(page, 1).locator(".screenshot img").bounding_box()
        across = (mark["x"] + mark["width"] / 2 - image["x"]) / image["width"]
        down = (mark["y"] + mark["height"] / 2 - image["y"]) / image["height"]
        assert (round(across * 960), round(down * 540)) == (710, 240)
    assert submitted(page, server)["answers"] == {
        "rewards": {"rewards": {"0": 1, "1": -1, "2": 0}},
        "efficiency": 2,
    }


def test_gallery_image_and_spreadsheet(example, page):
    server = example("gallery")
    expect(page.get_by_role("row", name="Time 41 s")).to_be_visible()
    page.get_by_role("button", name="Enlarge: Two editions").click()
    page.get_by_role("dialog").get_by_role("button", name="Next").click()
    expect(page.get_by_role("dialog").get_by_role("img")).to_have_js_property("naturalWidth", 960)
    press(page, "Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    press(page, "1", "2", "1", "w", "w")
    assert submitted(page, server)["answers"] == {
        "goals": {"0": "met", "1": "missed", "2": "met"},
        "confidence": 70,
    }


def test_dialogue(example, page):
    server = example("dialogue")
    expect(step(page, 0).get_by_role("radio")).to_have_count(0)
    press(page, "2", "e", "a", "j", "j", "w", "n")
    page.keyboard.type("The price")
    line = submitted(page, server)
    assert line["answers"] == {
        "resolved": "partly",
        "resolved.free_response": "The price",
        "accuracy": {"1": 3, "3": 2},
        "tone": {"1": 1},
    }
    assert line["labels"]["resolved"] == {"partly": "partly", "free_response": "The price"}
    assert json.loads(line["labels"]["accuracy"]["_data"]) == {"1": 3, "3": 2}


def test_interactive_chat(example, page):
    server = example("interactive-chat")
    press(page, "1", "3", "j", "j", "1", "2")
    assert submitted(page, server)["answers"] == {
        "turn_faults": {"1": ["no_errors"], "3": ["off_topic", "repeats_itself"]}
    }


def test_eval_trace(example, page):
    server = example("eval-trace")
    lefts = [step(page, index).bounding_box()["x"] for index in (1, 2, 7)]
    assert lefts == sorted(set(lefts))
    step(page, 7).get_by_role("radio", name="Bad").click()
    press(page, "1")
    page.get_by_role("textbox", name="Corrected text").fill("Please add a photo.")
    press(page, "Control+Enter")
    expect(question(page, "corrections")).to_contain_text("give a reason")
    step(page, 7).get_by_role("textbox", name="Why?").fill("No refund was made.")
    original = first_item("eval-trace")["steps"][7]["content"]
    edit = {"original": original, "text": "Please add a photo.", "reason": "No refund was made."}
    assert submitted(page, server)["answers"] == {
        "corrections": {"steps": [{"step_index": 7, "field": "content", **edit}]},
        "step_ratings": {"7": "bad"},
    }


def test_multi_agent(example, page):
    server = example("multi-agent")
    press(page, "j", "1", "n")
    page.keyboard.type("Forgot the second coat.")
    assert submitted(page, server)["answers"] == {
        "blame": {
            "responsible_agent": "Solver",
            "decisive_step": 1,
            "reason": "Forgot the second coat.",
        }
    }


def test_pairwise(example, page):
    server = example("pairwise")
    runs = page.locator(".run")
    expect(runs).to_have_count(2)
    assert "support-v" not in page.inner_text("main")
    honest = 1 if "add a photo" in runs.first.inner_text() else 2
    press(page, str(honest), str(honest + 2), "5")
    page.get_by_role("checkbox", name="More honest").click()
    assert submitted(page, server)["answers"] == {
        "better": {"winner": "B", "run": "refund-7731-v3", "reasons": ["More honest"]},
        "aspects": {"dimensions": {"accuracy": "B", "clarity": "tie"}},
    }


def test_the_coding_toolbar_keeps_to_one_row(example, page):
    example("coding-trace")
    for width in (1440, 1100, 1024, 900):
        page.set_viewport_size({"width": width, "height": 768})
        assert page.locator(".steps-tools").bounding_box()["height"] < 45, width
