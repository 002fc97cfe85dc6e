"""Calls a model within a hard deadline, retries what may succeed, and explains what cannot."""

import asyncio
import logging
import os
import re
from dataclasses import replace
from importlib import import_module

from potato.errors import MissingExtraError
from potato.llm import loop
from potato.llm.messages import Failure, ModelError, OnText, Reply, Request, results_first
from potato.llm.options import ModelOptions
from potato.llm.vendor import Vendor, VendorError

_KEY_VARIABLES = {"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY"}
_TOO_LONG = re.compile(r"context.(?:length|window|size)|too long|too many tokens", re.IGNORECASE)
_UNSET = re.compile(r"\$\{(\w+)\}")
_MASKED_KEY = re.compile(r"\bsk-[\w*.-]+")
_log = logging.getLogger(__name__)


class Model:
    """A configured model. `place` is its block in the config, which errors name."""

    def __init__(self, options: ModelOptions, place: str = "model") -> None:
        self.options = options
        self._place = place
        for key, value in options:
            if isinstance(value, str) and (unset := _UNSET.search(value)):
                raise ModelError(
                    "auth", f"the environment variable {unset[1]} is not set, for `{place}.{key}`."
                )
        variable = _KEY_VARIABLES.get(options.provider, "")
        self._key = (options.api_key or os.environ.get(variable, "")).strip()
        if variable and not self._key and not options.base_url:
            raise ModelError("auth", f"no API key. Set {variable}, or `{place}.api_key`.")
        try:
            module = import_module(f"potato.llm.{options.provider}")
        except ModuleNotFoundError:
            raise MissingExtraError(f"Calling {options.provider}", "models") from None
        self._vendor: Vendor = module.Client(options, self._key, self._notice)
        self.notices: list[str] = []
        """Settings that the model refused and that are now left out, each said once."""

    def reply(self, request: Request, on_text: OnText | None = None) -> Reply:
        """Wait for one reply. `on_text` gets its text piece by piece. Raises ModelError."""
        pending = loop.submit(self._in_time(request, on_text))
        try:
            return pending.result()
        finally:
            pending.cancel()

    async def areply(self, request: Request, on_text: OnText | None = None) -> Reply:
        """As `reply`. Cancelling the task closes the connection, and `on_text` hears no more."""
        here = asyncio.get_running_loop()

        def show(text: str) -> None:
            if on_text and not waiting.cancelled():
                on_text(text)

        def pass_on(text: str) -> None:
            here.call_soon_threadsafe(show, text)

        work = self._in_time(request, pass_on if on_text else None)
        waiting = asyncio.wrap_future(loop.submit(work))
        return await waiting

    async def _in_time(self, request: Request, on_text: OnText | None) -> Reply:
        request = replace(request, messages=results_first(request.messages))
        try:
            async with asyncio.timeout(self.options.timeout) as limit:
                return await self._with_retries(request, on_text, limit.when() or 0)
        except TimeoutError:
            waited = f"gave no whole reply within {self.options.timeout:g} s"
            raise ModelError(
                "timeout", f"{self.options.model} {waited}. Raise `{self._place}.timeout`."
            ) from None

    async def _with_retries(
        self, request: Request, on_text: OnText | None, deadline: float
    ) -> Reply:
        shown: list[str] = []

        def show(text: str) -> None:
            if on_text and text:
                shown.append(text)
                on_text(text)

        tries = 0
        adapted: set[str] = set()
        while True:
            try:
                return await self._vendor.send(request, show if on_text else None)
            except VendorError as error:
                if (param := self._vendor.adapt(error)) and param not in adapted:
                    adapted.add(param)
                    continue
                wait = 0.5 * 2**tries if error.retry_after is None else error.retry_after
                tries += 1
                in_time = asyncio.get_running_loop().time() + wait < deadline
                if shown or not error.may_pass or not in_time or tries > self.options.retries:
                    raise self._explained(error) from None
                await asyncio.sleep(wait)

    def _explained(self, error: VendorError) -> ModelError:
        failure: Failure
        if error.status in (401, 403):
            failure, fix = "auth", f"Check `{self._place}.api_key`."
        elif error.status == 404:
            failure, fix = (
                "unknown_model",
                f"It may be retired, or not pulled: change `{self._place}.model`.",
            )
        elif error.status == 429:
            failure, fix = "rate_limit", "Try again later, or check the account's limits."
        elif error.status == 413 or _TOO_LONG.search(error.text):
            failure, fix = (
                "too_long",
                f"Set `{self._place}.context_tokens` to what the model takes.",
            )
        elif error.status is None or error.status >= 500:
            failure, fix = "unavailable", f"Check `{self._place}.base_url`, or try again later."
        else:
            failure, fix = "refused", f"Check the settings under `{self._place}`."
        said = error.text.replace(self._key, "[SECRET]") if self._key else error.text
        said = _MASKED_KEY.sub("[SECRET]", said)[:500].rstrip(". ")
        status = f" answered {error.status}" if error.status else ""
        return ModelError(failure, f"{self.options.provider}{status}: {said}. {fix}")

    def _notice(self, setting: str) -> None:
        notice = f"{self.options.model} does not take `{self._place}.{setting}`, so it is left out."
        if notice not in self.notices:
            self.notices.append(notice)
            _log.warning(notice)
