"""Ollama's own chat API, which alone can set the size of the context."""

import os
from contextlib import aclosing
from typing import Any

import ollama

from potato.jsonio import Json
from potato.llm.messages import (
    Message,
    OnText,
    Reply,
    Request,
    ToolCall,
    assistant_turn,
    tool_schema,
)
from potato.llm.vendor import Vendor, VendorError


class Client(Vendor):
    def _connect(self) -> ollama.AsyncClient:
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else None
        return ollama.AsyncClient(self.options.base_url, headers=headers)

    async def _send(self, request: Request, on_text: OnText | None) -> Reply:
        options = self.options
        turns: list[Json] = (
            [{"role": "system", "content": request.system}] if request.system else []
        )
        for message in request.messages:
            turns += _turns(message)
        body: Json = {
            "model": options.model,
            "messages": turns,
            "tools": [
                {"type": "function", "function": tool_schema(tool)} for tool in request.tools
            ],
            "format": request.schema,
            # Past its small default context, Ollama drops the oldest messages, the task first.
            "options": {"num_ctx": options.context_tokens, "num_predict": options.max_tokens},
        }
        if options.temperature is not None:
            body["options"]["temperature"] = options.temperature
        if on_text is None:
            return _reply([await self.sdk.chat(**body)])
        parts = []
        async with aclosing(await self.sdk.chat(**body, stream=True)) as stream:
            async for part in stream:
                parts.append(part)
                on_text(part.message.content or "")
        return _reply(parts)

    def _translated(self, error: Exception) -> VendorError | None:
        if not isinstance(error, ollama.ResponseError):
            return None
        return VendorError(
            str(error.error), error.status_code if error.status_code >= 400 else None
        )


def _turns(message: Message) -> list[Json]:
    # Some vision models take only one image a message, and all take several messages.
    images = [image.data for image in message.images]
    turn: Json = {"role": message.role, "content": message.text, "images": images[:1]}
    if message.call:
        turn["tool_name"] = message.call.name
    for call in message.calls:
        arguments = (
            call.arguments if isinstance(call.arguments, dict) else {"input": call.arguments}
        )
        turn.setdefault("tool_calls", []).append(
            {"function": {"name": call.name, "arguments": arguments}}
        )
    return [turn, *({"role": "user", "content": "", "images": [image]} for image in images[1:])]


def _reply(parts: list[Any]) -> Reply:
    last = parts[-1]
    if last.done is False:
        raise VendorError("the reply ended before it was complete")
    message, stop = assistant_turn(
        "".join(part.message.content or "" for part in parts),
        [
            ToolCall(
                f"call_{os.urandom(6).hex()}", call.function.name, dict(call.function.arguments)
            )
            for part in parts
            for call in part.message.tool_calls or ()
        ],
        "cut_off" if last.done_reason == "length" else "end",
    )
    thinking = "".join(part.message.thinking or "" for part in parts)
    return Reply(message, stop, thinking, last.prompt_eval_count, last.eval_count)
