"""Run an agent library against the scripted model, and keep what it writes.

python libraries.py LIBRARY OUTPUT_FOLDER, in an environment that has the library.
"""

import asyncio
import contextlib
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from scripted_model import reply, scripted_model

TASK, ANSWER = "Are piers 4 and 9 open?", "Only pier 4."
TURNS = [reply("Check both.", ("status", {"pier": 4}), ("status", {"pier": 9})), reply(ANSWER)]
COMMANDS = ("echo open till six", "cat pier-9")
ASKED = [{"role": "user", "content": TASK}]


def status(pier: int) -> str:
    """Say whether a pier is open.

    Args:
        pier: The pier's number.
    """
    return "open till six" if pier == 4 else "Error: no such pier"


def save(name, values):
    texts = (v.model_dump_json() if hasattr(v, "model_dump") else json.dumps(v) for v in values)
    Path(name).write_text("".join(f"{text}\n" for text in texts))


@contextlib.contextmanager
def printed_to(name):
    with Path(name).open("w") as file, contextlib.redirect_stdout(file):
        yield


def openai():
    from openai import OpenAI

    client, options = OpenAI(), {"model": "scripted", "stream": True}
    save("openai-chunks.jsonl", client.chat.completions.create(messages=ASKED, **options))
    client.chat.completions.create(model="scripted", messages=ASKED)
    save("openai-events.jsonl", client.responses.create(input=TASK, **options))


def anthropic():
    from anthropic import Anthropic

    with Anthropic().messages.stream(model="scripted", max_tokens=99, messages=ASKED) as events:
        save("anthropic-events.jsonl", events)


def langchain():
    from langchain.agents import create_agent
    from langchain_classic.agents import AgentExecutor, create_tool_calling_agent
    from langchain_core.prompts import ChatPromptTemplate
    from langchain_core.tools import tool
    from langchain_openai import ChatOpenAI

    model, tools = ChatOpenAI(model="scripted"), [tool(status)]
    with printed_to("langchain-pretty.txt"):
        for message in create_agent(model, tools).invoke({"messages": ASKED})["messages"]:
            message.pretty_print()
    prompt = ChatPromptTemplate([("human", "{input}"), ("placeholder", "{agent_scratchpad}")])
    agent = create_tool_calling_agent(model, tools, prompt)
    with printed_to("langchain-verbose.txt"):
        AgentExecutor(agent=agent, tools=tools, verbose=True).invoke({"input": TASK})


def langgraph():
    from langchain.agents import create_agent
    from langchain_core.load import dumpd
    from langchain_openai import ChatOpenAI

    agent = create_agent(ChatOpenAI(model="scripted"), [status])
    stream = agent.stream({"messages": ASKED}, {"max_concurrency": 1}, stream_mode="messages")
    save("langgraph-messages.jsonl", map(dumpd, stream))
    Path("langchain-str.json").write_text(
        json.dumps(agent.invoke({"messages": ASKED}), default=str)
    )


def openai_agents():
    import agents
    from agents.tracing.processors import BatchTraceProcessor

    class Exporter:
        def export(self, items):
            save("openai-agents.jsonl", [item.export() for item in items])

    agents.set_trace_processors([processor := BatchTraceProcessor(Exporter(), schedule_delay=60)])
    agents.set_default_openai_api("chat_completions")
    agent = agents.Agent(name="harbour", model="scripted", tools=[agents.function_tool(status)])
    agents.Runner.run_sync(agent, TASK)
    processor.force_flush()


def pydantic_ai():
    from pydantic_ai import Agent

    result = Agent("openai-chat:scripted", tools=[status]).run_sync(TASK)
    Path("pydantic-ai.json").write_bytes(result.all_messages_json())


def google_adk():
    from google.adk.agents import Agent
    from google.adk.models.lite_llm import LiteLlm
    from google.adk.runners import InMemoryRunner

    agent = Agent(name="harbour", model=LiteLlm("openai/scripted"), tools=[status])
    runner, ids = InMemoryRunner(agent, app_name="port"), {"user_id": "u", "session_id": "s"}
    asyncio.run(runner.run_debug(TASK, quiet=True, **ids))
    save(
        "google-adk.json", [asyncio.run(runner.session_service.get_session(app_name="port", **ids))]
    )


def smolagents():
    from smolagents import OpenAIServerModel, ToolCallingAgent, tool

    server.script = {"": [TURNS[0], reply("", ("final_answer", {"answer": ANSWER}))]}
    agent = ToolCallingAgent([tool(status)], OpenAIServerModel("scripted"), verbosity_level=0)
    save("smolagents.json", [agent.run(TASK, return_full_result=True).dict()])


def openhands():
    from openhands.sdk import LLM, Agent, Conversation, Tool
    from openhands.tools.terminal import TerminalTool

    calls = [("terminal", {"command": command}) for command in COMMANDS]
    server.script = {"": [reply("Check both.", *calls), reply("", ("finish", {"message": ANSWER}))]}
    tools = [Tool(name=TerminalTool.name, params={"terminal_type": "subprocess"})]
    agent = Agent(llm=LLM(model="openai/scripted", base_url=server.url), tools=tools)
    with tempfile.TemporaryDirectory() as folder:
        run = Conversation(agent, workspace=folder, persistence_dir=folder, visualizer=None)
        run.send_message(TASK)
        run.run()
        run.close()
        shutil.copytree(run.state.persistence_dir, "openhands", ignore=shutil.ignore_patterns(".*"))


def mini_swe_agent():
    import yaml
    from minisweagent import package_dir
    from minisweagent.agents.default import DefaultAgent
    from minisweagent.environments.local import LocalEnvironment
    from minisweagent.models import get_model

    calls = [("bash", {"command": command}) for command in COMMANDS]
    submit = ("bash", {"command": "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"})
    server.script = {"": [reply("Check both.", *calls), reply(ANSWER), reply("", submit)]}
    config = yaml.safe_load((package_dir / "config" / "mini.yaml").read_text())
    options = {"cost_tracking": "ignore_errors", "model_class": "litellm_response"}
    model = get_model("openai/scripted", config["model"] | options)
    agent = DefaultAgent(model, LocalEnvironment(), **config["agent"])
    agent.run(TASK)
    agent.save(Path("mini-swe-agent.traj.json"))


def harbor():
    """Reads the folder that `coding_agents.py claude` wrote."""
    from harbor.agents.installed.claude_code import ClaudeCode

    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree("claude-project", Path(folder, "sessions", "projects", "app"))
        trajectory = ClaudeCode(logs_dir=Path(folder)).convert_trajectory(Path(folder))
    save("harbor-claude.json", [trajectory.to_json_dict()])


def swebench():
    from swebench.harness import grading, reporting
    from swebench.types import TestSpec

    output, predictions = Path.cwd(), {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, verdict in (("port__piers-1", "PASSED"), ("port__piers-2", "FAILED")):
            about = {"instance_id": name, "model_name_or_path": "scripted", "model_patch": "+4"}
            spec = TestSpec(
                name, "", [], "", "", ["t.py::a"], [], "parse_log_pytest", "pass_and_fail"
            )
            logs = reporting.RUN_EVALUATION_LOG_DIR / "run" / "scripted" / name
            logs.mkdir(parents=True)
            lines = (grading.START_TEST_OUTPUT, f"{verdict} t.py::a", grading.END_TEST_OUTPUT)
            (logs / "log").write_text("\n".join(lines))
            save(logs / "report.json", [grading.get_eval_report(spec, about, logs / "log", True)])
            predictions[name] = about
        shutil.copy(logs / "report.json", output / "swebench-report.json")
        reporting.make_run_report(predictions, [*predictions.values()], "run", report_dir=output)


def crewai():
    from crewai import LLM, Agent, Crew, Task
    from crewai.tools import tool

    about = {"role": "Harbour master", "goal": "Know the piers", "backstory": "Old hand"}
    agent = Agent(**about, llm=LLM("scripted", provider="openai"), tools=[tool(status)])
    for log in ("crewai-log.json", "crewai-log.txt"):
        task = Task(description=TASK, expected_output="A sentence", agent=agent)
        Crew(agents=[agent], tasks=[task], output_log_file=log).kickoff()


if __name__ == "__main__":
    library, folder = sys.argv[1:]
    os.chdir(folder)
    with scripted_model({"": TURNS * 9}) as server:
        os.environ.update(
            dict.fromkeys(("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"), server.url),
            **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), server.url),
            **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), "none"),
            NO_PROXY="127.0.0.1",
            DO_NOT_TRACK="1",
            LITELLM_LOCAL_MODEL_COST_MAP="True",
            CREWAI_DISABLE_TELEMETRY="true",
            CREWAI_TRACING_ENABLED="false",
        )
        globals()[library]()
