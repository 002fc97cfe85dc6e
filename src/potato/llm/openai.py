"""OpenAI's Chat Completions API, and the servers that imitate it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import openai

from potato.jsonio import Json, dumps_text, loads
from potato.llm.messages import (
    Message,
    OnText,
    Reply,
    Request,
    Stop,
    ToolCall,
    assistant_turn,
    tool_schema,
)
from potato.llm.options import ModelOptions
from potato.llm.vendor import Vendor, VendorError, retry_after

_STOPS: dict[str, Stop] = {"length": "cut_off", "content_filter": "refusal"}
_ADAPTABLE = (
    "temperature",
    "max_completion_tokens",
    "reasoning_effort",
    "response_format",
    "stream_options",
)


class Client(Vendor):
    def __init__(self, options: ModelOptions, key: str, leave_out: Callable[[str], None]) -> None:
        super().__init__(options, key, leave_out)
        self._refused: set[str] = set()

    def _connect(self) -> openai.AsyncOpenAI:
        url = self.options.base_url
        if url and not urlsplit(url).path.strip("/"):
            url = url.rstrip("/") + "/v1"
        return openai.AsyncOpenAI(
            api_key=self.key or "none", base_url=url, max_retries=0, timeout=None
        )

    async def _send(self, request: Request, on_text: OnText | None) -> Reply:
        body, parts = self._body(request), _Parts()
        if on_text is None:
            answer = await self.sdk.chat.completions.create(**body)
            parts.add(answer.choices[0].message, answer.choices[0].finish_reason or "stop")
            return self._checked(parts.reply(answer.usage))
        if "stream_options" not in self._refused:
            body["stream_options"] = {"include_usage": True}
        usage = None
        async with await self.sdk.chat.completions.create(**body, stream=True) as stream:
            async for chunk in stream:
                usage = chunk.usage or usage
                for choice in chunk.choices or ():
                    parts.add(choice.delta, choice.finish_reason)
                    on_text(choice.delta.content or "")
        return self._checked(parts.reply(usage))

    def _checked(self, reply: Reply) -> Reply:
        """Some imitations ignore the limit's new name without a word. Use the old one next time."""
        if (reply.output_tokens or 0) > self.options.max_tokens:
            self._refused.add("max_completion_tokens")
        return reply

    def _body(self, request: Request) -> Json:
        options, refused = self.options, self._refused
        limit = "max_tokens" if "max_completion_tokens" in refused else "max_completion_tokens"
        body: Json = {
            "model": options.model,
            "messages": _turns(request),
            limit: options.max_tokens,
        }
        if options.temperature is not None and "temperature" not in refused:
            body["temperature"] = options.temperature
        if request.tools:
            body["tools"] = [
                {"type": "function", "function": tool_schema(tool)} for tool in request.tools
            ]
            if "reasoning_effort" in refused:
                body["reasoning_effort"] = "none"
        if request.schema and "response_format" not in refused:
            schema = {"name": "reply", "schema": request.schema, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return body

    def adapt(self, error: VendorError) -> str | None:
        named = [param for param in _ADAPTABLE if param in (error.param or error.text)]
        if error.status not in (400, 422) or not named:
            return None
        self._refused.add(named[0])
        if named[0] == "temperature":
            self.leave_out("temperature")
        return named[0]

    def _translated(self, error: Exception) -> VendorError | None:
        if not isinstance(error, openai.APIStatusError):
            return None
        text = error.body.get("message") if isinstance(error.body, dict) else None
        wait, spent = retry_after(error.response.headers), error.code == "insufficient_quota"
        return VendorError(str(text or error.message), error.status_code, wait, error.param, spent)


@dataclass
class _Parts:
    """A reply, gathered from one message or from a stream's pieces."""

    text: str = ""
    refusal: str = ""
    thinking: str = ""
    finish: str | None = None
    calls: dict[int, list[str]] = field(default_factory=dict)

    def add(self, part: Any, finish: str | None) -> None:
        self.text += part.content or ""
        self.refusal += part.refusal or ""
        self.thinking += getattr(part, "reasoning_content", None) or ""
        self.finish = finish or self.finish
        for position, call in enumerate(part.tool_calls or ()):
            index = getattr(call, "index", None)
            known = self.calls.setdefault(position if index is None else index, ["", "", ""])
            known[0] = call.id or known[0]
            if call.function:
                known[1] = call.function.name or known[1]
                known[2] += call.function.arguments or ""

    def reply(self, usage: Any) -> Reply:
        if self.finish is None:
            raise VendorError("the reply ended before it was complete")
        calls = [
            ToolCall(id_ or f"call_{at}", name, _arguments(text))
            for at, (id_, name, text) in self.calls.items()
        ]
        stop = "refusal" if self.refusal else _STOPS.get(self.finish, "end")
        message, stop = assistant_turn(self.refusal or self.text, calls, stop)
        tokens = (usage.prompt_tokens, usage.completion_tokens) if usage else (None, None)
        return Reply(message, stop, self.thinking, *tokens)


def _arguments(text: str) -> Json | str:
    try:
        value = loads(text or "{}")
    except ValueError:
        return text
    return value if isinstance(value, dict) else text


def _turns(request: Request) -> list[Json]:
    turns: list[Json] = [{"role": "system", "content": request.system}] if request.system else []
    # A tool message holds text alone, so its images follow once every call has its answer.
    pictures: list[Json] = []
    for message in request.messages:
        if message.call:
            turns.append({"role": "tool", "tool_call_id": message.call.id, "content": message.text})
            pictures += [_turn(Message("user", images=message.images))] if message.images else []
        else:
            turns += [*pictures, _turn(message)]
            pictures = []
    return turns + pictures


def _turn(message: Message) -> Json:
    turn: Json = {"role": message.role, "content": message.text}
    if message.images:
        turn["content"] = [{"type": "text", "text": message.text}] if message.text else []
        for image in message.images:
            url = f"data:{image.media_type};base64,{image.base64}"
            turn["content"].append({"type": "image_url", "image_url": {"url": url}})
    for call in message.calls:
        text = call.arguments if isinstance(call.arguments, str) else dumps_text(call.arguments)
        function = {"name": call.name, "arguments": text}
        turn.setdefault("tool_calls", []).append(
            {"id": call.id, "type": "function", "function": function}
        )
    return turn
