"""Anthropic's Messages API."""

from typing import Any

import anthropic

from potato.jsonio import Json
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
from potato.llm.vendor import Vendor, VendorError, retry_after

_STOPS: dict[str, Stop] = {
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "pause_turn": "paused",
    "refusal": "refusal",
    "schema_enforcement_failed": "refusal",
}


class Client(Vendor):
    def _connect(self) -> anthropic.AsyncAnthropic:
        return anthropic.AsyncAnthropic(
            api_key=self.key or "none",
            base_url=self.options.base_url,
            max_retries=0,
            timeout=self.options.timeout + 1,
        )

    async def _send(self, request: Request, on_text: OnText | None) -> Reply:
        options = self.options
        if options.temperature is not None:
            self.leave_out("temperature")
        body: Json = {
            "model": options.model,
            "max_tokens": options.max_tokens,
            "messages": _turns(request),
        }
        if request.system:
            body["system"] = request.system
        if request.tools:
            body["tools"] = [_tool(tool_schema(tool)) for tool in request.tools]
        if request.schema:
            body["output_config"] = {"format": {"type": "json_schema", "schema": request.schema}}
        if on_text is None:
            return _reply(await self.sdk.messages.create(**body))
        async with self.sdk.messages.stream(**body) as stream:
            async for text in stream.text_stream:
                on_text(text)
            return _reply(await stream.get_final_message())

    def _translated(self, error: Exception) -> VendorError | None:
        if not isinstance(error, anthropic.APIStatusError):
            return None
        detail = error.body.get("error") if isinstance(error.body, dict) else None
        text = detail.get("message") if isinstance(detail, dict) else None
        wait = retry_after(error.response.headers)
        # An error in mid-stream comes under status 200. A 429 that names no wait is a spend cap.
        status = error.status_code if error.status_code >= 400 else None
        return VendorError(
            str(text or error.message), status, wait, is_final=status == 429 and wait is None
        )


def _tool(tool: Json) -> Json:
    return {
        "name": tool["name"],
        "description": tool["description"],
        "input_schema": tool["parameters"],
    }


def _turns(request: Request) -> list[Json]:
    turns: list[Json] = []
    for message in request.messages:
        role = "assistant" if message.role == "assistant" else "user"
        blocks = _blocks(message)
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        elif blocks:
            turns.append({"role": role, "content": blocks})
    if not turns or turns[-1]["role"] == "assistant":
        turns.append({"role": "user", "content": [{"type": "text", "text": "Continue."}]})
    return turns


def _blocks(message: Message) -> list[Json]:
    blocks: list[Json] = [{"type": "text", "text": message.text}] if message.text.strip() else []
    for image in message.images:
        source = {"type": "base64", "media_type": image.media_type, "data": image.base64}
        blocks.append({"type": "image", "source": source})
    if message.call:
        return [
            {
                "type": "tool_result",
                "tool_use_id": message.call.id,
                "content": blocks,
                "is_error": message.is_error,
            }
        ]
    for call in message.calls:
        arguments = (
            call.arguments if isinstance(call.arguments, dict) else {"input": call.arguments}
        )
        blocks.append({"type": "tool_use", "id": call.id, "name": call.name, "input": arguments})
    return [*message.signed, *blocks]


def _reply(answer: Any) -> Reply:
    if answer.stop_reason is None:
        raise VendorError("the reply ended before it was complete")
    blocks = answer.content
    message, stop = assistant_turn(
        "".join(block.text for block in blocks if block.type == "text"),
        [
            ToolCall(block.id, block.name, block.input)
            for block in blocks
            if block.type == "tool_use"
        ],
        _STOPS.get(answer.stop_reason, "end"),
        [block.to_dict() for block in blocks if block.type in ("thinking", "redacted_thinking")],
    )
    thinking = "".join(block.thinking for block in blocks if block.type == "thinking")
    usage = answer.usage
    if usage is None:
        return Reply(message, stop, thinking)
    cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
    return Reply(message, stop, thinking, usage.input_tokens + cached, usage.output_tokens)
