"""A model that replies from a script, on loopback, in the large vendors' protocols."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

TOKENS_IN, TOKENS_OUT = 100, 10
_numbers = count(1)


def reply(text="", *calls, thought=None):
    """One turn of the model. A call is `(tool, arguments)`."""
    return {"text": text, "calls": calls, "thought": thought}


def _id(prefix):
    return f"{prefix}{next(_numbers):04d}"


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def chat(turn, model):
    """A Chat Completions response, and the chunks that stream it."""
    calls = [
        {
            "id": _id("call_"),
            "type": "function",
            "function": {"name": n, "arguments": json.dumps(a)},
        }
        for n, a in turn["calls"]
    ]
    message = {"role": "assistant", "content": turn["text"] or None}
    deltas = [{"role": "assistant"}]
    if turn["thought"]:
        message["reasoning_content"] = turn["thought"]
        deltas.append({"reasoning_content": turn["thought"]})
    deltas += [{"content": part} for part in _halves(turn["text"]) if part]
    for index, call in enumerate(calls):
        message["tool_calls"] = calls
        start, end = _halves(call["function"]["arguments"])
        opening = {**call, "index": index, "function": {**call["function"], "arguments": start}}
        deltas.append({"tool_calls": [opening]})
        deltas.append({"tool_calls": [{"index": index, "function": {"arguments": end}}]})
    head = {"id": _id("chatcmpl-"), "created": int(time.time()), "model": model}
    ending = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": TOKENS_IN, "completion_tokens": TOKENS_OUT}
    usage["total_tokens"] = TOKENS_IN + TOKENS_OUT
    chunk = {**head, "object": "chat.completion.chunk"}
    chunks = [{**chunk, "choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks.append({**chunk, "choices": [{**ending, "delta": {}}]})
    chunks.append({**chunk, "choices": [], "usage": usage})
    choices = [{**ending, "message": message}]
    return {**head, "object": "chat.completion", "choices": choices, "usage": usage}, chunks


def responses(turn, model):
    """A response of the Responses API, and its events."""
    items = []
    if turn["thought"]:
        summary = [{"type": "summary_text", "text": turn["thought"]}]
        items.append({"type": "reasoning", "id": _id("rs_"), "summary": summary})
    if turn["text"]:
        content = [{"type": "output_text", "text": turn["text"], "annotations": []}]
        about = {"id": _id("msg_"), "role": "assistant", "status": "completed"}
        items.append({"type": "message", **about, "content": content})
    for name, arguments in turn["calls"]:
        namespace, _, name = name.rpartition("/")
        call = {"id": _id("fc_"), "call_id": _id("call_"), "name": name, "status": "completed"}
        call |= {"namespace": namespace} if namespace else {}
        if isinstance(arguments, str):
            items.append({"type": "custom_tool_call", **call, "input": arguments})
        else:
            items.append({"type": "function_call", **call, "arguments": json.dumps(arguments)})
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
    usage["total_tokens"] = TOKENS_IN + TOKENS_OUT
    usage["input_tokens_details"] = {"cached_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 0}
    head = {"id": _id("resp_"), "object": "response", "created_at": int(time.time())}
    head |= {"model": model, "tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
    whole = {**head, "status": "completed", "output": items, "usage": usage}
    opening = {**head, "status": "in_progress", "output": []}
    events = [{"type": "response.created", "response": opening}]
    for index, item in enumerate(items):
        for stage in ("added", "done"):
            kind = f"response.output_item.{stage}"
            events.append({"type": kind, "output_index": index, "item": item})
    events.append({"type": "response.completed", "response": whole})
    return whole, [{**event, "sequence_number": at} for at, event in enumerate(events)]


def messages(turn, model):
    """A response of Anthropic's Messages API, and its events."""
    blocks = []
    if turn["thought"]:
        blocks.append({"type": "thinking", "thinking": turn["thought"], "signature": "c2ln"})
    if turn["text"]:
        blocks.append({"type": "text", "text": turn["text"]})
    for name, arguments in turn["calls"]:
        blocks.append({"type": "tool_use", "id": _id("toolu_"), "name": name, "input": arguments})
    head = {"id": _id("msg_"), "type": "message", "role": "assistant", "model": model}
    ending = {"stop_reason": "tool_use" if turn["calls"] else "end_turn", "stop_sequence": None}
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
    opening = {**head, "content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 1}}
    events = [{"type": "message_start", "message": opening}]
    for index, block in enumerate(blocks):
        if (kind := block["type"]) == "tool_use":
            empty, parts = {"input": {}}, _halves(json.dumps(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": part} for part in parts]
        else:
            empty = {kind: ""}
            deltas = [{"type": f"{kind}_delta", kind: part} for part in _halves(block[kind])]
        at = {"index": index}
        events.append({"type": "content_block_start", **at, "content_block": {**block, **empty}})
        events += [{"type": "content_block_delta", **at, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", **at})
    events.append(
        {"type": "message_delta", "delta": ending, "usage": {"output_tokens": TOKENS_OUT}}
    )
    events.append({"type": "message_stop"})
    return {**head, **ending, "content": blocks, "usage": usage}, events


def gemini(turn, model):
    """A response of Google's Gemini API, which is also its stream's one event."""
    parts = [{"text": turn["thought"], "thought": True}, {"text": turn["text"]}]
    parts = [part for part in parts if part["text"]]
    parts += [{"functionCall": {"name": name, "args": args}} for name, args in turn["calls"]]
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    usage = {"promptTokenCount": TOKENS_IN, "candidatesTokenCount": TOKENS_OUT}
    whole = {"candidates": [candidate], "usageMetadata": usage}
    return whole, [whole]


PROTOCOLS = {"completions": chat, "responses": responses, "messages": messages}
PROTOCOLS |= dict.fromkeys(("generateContent", "streamGenerateContent"), gemini)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length") or 0))
        path = self.path.partition("?")[0]
        self.server.received.append((path, body))
        name = path.replace(":", "/").rpartition("/")[2]
        protocol = PROTOCOLS.get(name)
        if protocol is None:
            return self._send("application/json", "{}")
        request = json.loads(body)
        script = self.server.script
        turns = next((turns for cue, turns in script.items() if cue.encode() in body), None)
        whole, events = protocol(turns.pop(0) if turns else reply("OK"), request.get("model"))
        if not (request.get("stream") or name.startswith("stream")):
            return self._send("application/json", json.dumps(whole))
        names = (f"event: {event['type']}\n" if "type" in event else "" for event in events)
        text = "".join(f"{n}data: {json.dumps(e)}\n\n" for n, e in zip(names, events, strict=True))
        return self._send("text/event-stream", text + "data: [DONE]\n\n" * (protocol is chat))

    def _send(self, kind, text):
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@contextmanager
def scripted_model(script: dict[str, list[dict]]) -> Iterator[ThreadingHTTPServer]:
    """Serve at `.url`. A request takes the next reply of the first cue that it contains."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.script = {cue: list(turns) for cue, turns in script.items()}
        server.received = []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
