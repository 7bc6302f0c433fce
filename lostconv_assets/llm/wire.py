"""The request that a live call would send, and the reading of its response, with no network between.

A provider's batch carries these, so that its replies are those of live calls.
"""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from lostconv_assets.config.models import HEADER_FIELDS, Model
from lostconv_assets.llm.checks import check_tools
from lostconv_assets.llm.hosted import LitellmTransport
from lostconv_assets.llm.http_client import Carrier, HttpRequest, HttpResponse
from lostconv_assets.llm.keys import PLACEHOLDER, SECRET_NAME
from lostconv_assets.llm.transport import Address, Body, HttpError, NoReply
from lostconv_assets.records import Request

PATHS = ("/chat/completions", "/responses", "/messages")
SECONDS = 60.0
"""LiteLLM wants a timeout, though nothing is waited for."""


@dataclass(frozen=True)
class Rendered:
    path: str
    """`/v1/chat/completions`, `/v1/responses` or `/v1/messages`, whatever the model's address."""
    body: dict[str, Any]
    headers: dict[str, str]
    """Those that change how the request is read, in lower case. None is named as a key is."""


class Wire:
    """For OpenAI and Anthropic."""

    def __init__(self) -> None:
        self._transport = LitellmTransport()

    async def render(self, model: Model, request: Request) -> Rendered:
        """Raises HttpError or NoReply where a live call would fail before it sent anything."""
        if request.tools:
            check_tools(model)
        held: list[HttpRequest] = []

        async def hold(sent: HttpRequest) -> HttpResponse:
            held.append(sent)
            raise NoReply("setup", "the request was held back")

        try:
            await self._complete(model, request, hold)
        except (HttpError, NoReply):
            if not held:
                raise
        with suppress(IndexError, StopIteration):
            sent = held[0]
            path = next(filter(urlsplit(str(sent.url)).path.endswith, PATHS))
            return Rendered(f"/v1{path}", json.loads(sent.content), _telling_headers(model, sent))
        raise NoReply("setup", "LiteLLM does not reach it by a route that a batch can take")

    async def read(self, model: Model, request: Request, native: dict[str, Any]) -> Body:
        """What a live call would make of this response. Raises HttpError or NoReply as that does."""
        return await self._answered(model, request, 200, json.dumps(native))

    async def read_error(self, model: Model, request: Request, error: HttpError) -> HttpError:
        """The error with what LiteLLM makes of it in a live call, which may be the model's result."""
        try:
            await self._answered(model, request, error.status, str(error))
        except (HttpError, NoReply) as live:
            if isinstance(live, HttpError):
                return HttpError(error.status, str(error), error.headers, live.library_kind)
        return error

    async def close(self) -> None:
        await self._transport.close()

    async def _answered(self, model: Model, request: Request, status: int, text: str) -> Body:
        async def answer(sent: HttpRequest) -> HttpResponse:
            return HttpResponse(status, {"content-type": "application/json"}, text.encode(errors="replace"))

        return await self._complete(model, request, answer)

    async def _complete(self, model: Model, request: Request, carrier: Carrier) -> Body:
        # The address can decide the route. The key decides nothing, so it is not read.
        address = Address(model.api_base, PLACEHOLDER)
        return await self._transport.complete(model, address, request, SECONDS, carrier)


def _telling_headers(model: Model, sent: HttpRequest) -> dict[str, str]:
    own = {name.lower() for field in HEADER_FIELDS for name in model.extra.get(field, {})}
    return {
        name: value
        for name, value in sent.headers.items()
        if name in {*own, "anthropic-beta"} and "auth" not in name and not SECRET_NAME.search(name)
    }
