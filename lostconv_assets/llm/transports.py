"""Chooses the client that reaches a model."""

from collections.abc import Callable

from lostconv_assets.config.models import Model
from lostconv_assets.llm.ids import LOCAL, OLLAMA, split_id
from lostconv_assets.llm.transport import Transport


class Transports:
    """One of each kind, made when it is first needed."""

    def __init__(self) -> None:
        self._made: dict[str, Transport] = {}

    def of(self, model: Model) -> Transport:
        provider, _ = split_id(model)
        kind = {LOCAL: "direct", "hosted_vllm": "direct", OLLAMA: OLLAMA}.get(provider, "litellm")
        if kind not in self._made:
            # Imported here, so that a run with nothing to do loads no HTTP client.
            from lostconv_assets.llm.direct import DirectTransport
            from lostconv_assets.llm.hosted import LitellmTransport
            from lostconv_assets.llm.ollama import OllamaTransport

            classes: dict[str, Callable[[], Transport]] = {"direct": DirectTransport, OLLAMA: OllamaTransport}
            self._made[kind] = classes.get(kind, LitellmTransport)()
        return self._made[kind]

    async def close(self) -> None:
        for transport in self._made.values():
            await transport.close()
