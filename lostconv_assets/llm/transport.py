"""What the pool asks of a way to reach a model: one try, with no retry of its own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from lostconv_assets.config.models import Model
from lostconv_assets.errors import InputError
from lostconv_assets.llm.catalogue import OPENAI_REASONING_NAME
from lostconv_assets.llm.model_info import base_name
from lostconv_assets.records import Message, Request

CONNECT_SECONDS = 5.0

Body = dict[str, Any]
"""A chat completion, in OpenAI's format."""
LibraryKind = Literal["context_overflow", "content_filter"]
"""What a client library made of an error."""
Heard = Callable[[], None]
"""To be called when a successful response begins, which can be long before it ends."""


@dataclass(frozen=True)
class Address:
    """None leaves either to the provider's usual setting."""

    api_base: str | None
    api_key: str | None

    def __repr__(self) -> str:
        return "Address(...)"


class HttpError(Exception):
    def __init__(
        self, status: int, text: str, headers: Mapping[str, str], library_kind: LibraryKind | None = None
    ) -> None:
        super().__init__(text)
        self.status = status
        self.library_kind = library_kind
        self.headers = {name.lower(): value for name, value in headers.items()}


class NoReply(Exception):
    """After `setup` or `unreachable` nothing was sent; after the others, work may have been done."""

    def __init__(self, kind: Literal["setup", "unreachable", "timeout", "broken"], detail: str) -> None:
        super().__init__(detail)
        self.kind = kind


class TemperatureRefused(InputError):
    """The model does not take this temperature, or it would be dropped on the way."""


class Transport(Protocol):
    def check(self, model: Model, temperature: float | None, max_tokens: int) -> None:
        """Raise InputError for what is sure to be refused. Sends nothing."""

    async def send(
        self, model: Model, address: Address, request: Request, timeout_seconds: float, heard: Heard
    ) -> Body:
        """Raises HttpError or NoReply."""

    async def close(self) -> None: ...


def sampling(model: Model, temperature: float | None, max_tokens: int) -> dict[str, Any]:
    # LiteLLM renames the limit for OpenAI's reasoning models, but only where it knows them by name.
    is_renamed = model.base_model and OPENAI_REASONING_NAME.match(base_name(model))
    fields = {**model.extra, "max_completion_tokens" if is_renamed else "max_tokens": max_tokens}
    if temperature is not None and model.send_temperature:
        fields["temperature"] = temperature
    if model.delivery == "flex":
        fields["service_tier"] = "flex"
    return fields


def messages_for(model: Model, messages: list[Message]) -> list[Message]:
    if not (model.fold_system_prompt and messages[0]["role"] == "system"):
        return messages
    system, first, *rest = messages
    if first["role"] != "user":
        return [{"role": "user", "content": system["content"]}, first, *rest]
    return [{"role": "user", "content": f"{system['content']}\n\n{first['content']}"}, *rest]
