"""Chooses the client that reaches a model."""

from collections.abc import Callable

from lostconv_assets.config.models import Model
from lostconv_assets.llm.ids import LOCAL, OLLAMA, split_id
from lostconv_assets.llm.transport import Transport

COMPATIBLE = (
    *("azure", "cerebras", "deepinfra", "deepseek", "fireworks_ai", "groq", "litellm_proxy", "lm_studio"),
    *("mistral", "openai", "openrouter", "together_ai", "xai"),
)
"""A test holds each to the same requests, replies and failures with LiteLLM and without."""
KINDS = {LOCAL: "direct", "hosted_vllm": "direct", OLLAMA: OLLAMA} | dict.fromkeys(COMPATIBLE, "compatible")


class Transports:
    """One of each kind, made when it is first needed."""

    def __init__(self) -> None:
        self._made: dict[str, Transport] = {}

    def of(self, model: Model) -> Transport:
        kind = KINDS.get(split_id(model)[0], "litellm")
        if kind not in self._made:
            # Imported here, so that a run with nothing to do loads no HTTP client.
            from lostconv_assets.llm.compatible import CompatibleTransport
            from lostconv_assets.llm.direct import DirectTransport
            from lostconv_assets.llm.hosted import LitellmTransport
            from lostconv_assets.llm.ollama import OllamaTransport

            classes: dict[str, Callable[[], Transport]] = {
                "direct": DirectTransport,
                "compatible": CompatibleTransport,
                "litellm": LitellmTransport,
                OLLAMA: OllamaTransport,
            }
            self._made[kind] = classes[kind]()
        return self._made[kind]

    async def close(self) -> None:
        for transport in self._made.values():
            await transport.close()
