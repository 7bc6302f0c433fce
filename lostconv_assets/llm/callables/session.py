"""A callable's place in one conversation."""

import asyncio
from contextlib import suppress
from copy import deepcopy
from typing import Any

from lostconv_assets.config.models import Model
from lostconv_assets.errors import Fault
from lostconv_assets.llm.callables.executor import Executor
from lostconv_assets.llm.callables.loader import is_async, load_callable
from lostconv_assets.llm.contents import valid_text
from lostconv_assets.llm.pricing import price
from lostconv_assets.llm.thinking import split_thinking
from lostconv_assets.records import Message, Reply, as_history

CLOSE_SECONDS = 10


class AgentSession:
    """Holds the instance of a class, for as long as the history to answer is the one that it has lived.

    Otherwise (after a restart, a planted turn or a remedy's rewrite) a new one is made from that history.
    No earlier turn is asked again, so none is paid for twice.
    """

    def __init__(self) -> None:
        self._executor: Executor | None = None
        self._instance: Any = None
        self._lived: list[Message] | None = None

    async def reply(self, model: Model, messages: list[Message], timeout_seconds: float) -> Reply:
        """Never tried again, since what raised may have acted first."""
        lived, self._lived = self._lived, None
        if lived != messages[:-1]:
            await self.aclose()
        try:
            async with asyncio.timeout(timeout_seconds):
                reply = _read(await self._call(model, deepcopy(messages)), model)
        except TimeoutError:
            raise Fault(
                f"{model.name} gave no reply in {timeout_seconds:g} s. See its timeout_seconds."
            ) from None
        self._lived = [*messages, as_history(reply.text)]
        return reply

    async def aclose(self) -> None:
        executor, instance, self._executor, self._instance = self._executor, self._instance, None, None
        if executor is None:
            return
        try:
            if hasattr(instance, "close"):
                with suppress(Fault, TimeoutError):  # its replies are saved, and stand
                    await asyncio.wait_for(executor.run(instance.close), CLOSE_SECONDS)
        finally:
            executor.close()

    async def _call(self, model: Model, messages: list[Message]) -> object:
        target, extra = load_callable(model), deepcopy(model.extra)
        executor = self._executor = self._executor or Executor(model.name, is_async(target))
        if not isinstance(target, type):
            return await executor.run(lambda: target(messages, **extra))
        if self._instance is None:
            self._instance = await executor.run(lambda: target(messages[:-1], **extra))
        instance = self._instance
        return await executor.run(lambda: instance(messages[-1]["content"]))


def _read(result: object, model: Model) -> Reply:
    reply = Reply(text=result) if isinstance(result, str) else result
    if not isinstance(reply, Reply):
        raise Fault(f"{model.name} returned {type(result).__name__}; it must return text or a Reply.")
    read, written, cost_usd = reply.prompt_tokens, reply.completion_tokens, reply.cost_usd
    if not all(0 <= (figure or 0) < 2**31 for figure in (read, written, reply.cached_tokens, cost_usd)):
        raise Fault(f"{model.name} reported a negative or impossible cost or number of tokens.")
    if cost_usd is None and read is not None and written is not None and (rates := price(model)):
        cost_usd = rates.cost_usd(read, written, reply.cached_tokens or 0)
    text, thoughts = split_thinking(valid_text(reply.text))
    thinking = "\n\n".join(filter(None, [valid_text(reply.thinking or ""), *thoughts]))
    return reply.model_copy(
        update={
            "text": text.strip() if thoughts else text,
            "thinking": thinking or None,
            "cost_usd": cost_usd,
        }
    )
