"""Hosts that speak OpenAI's chat protocol. Most of their calls skip LiteLLM, which would only pass them on.

The first calls of each shape go through LiteLLM, and are watched. Where it sent the messages as they were, in
an envelope that stayed the same, we send that envelope ourselves. Where it read a response as we would, we
read those of that shape ourselves. Any other response, such as an error, is handed to LiteLLM to read.
"""

import json
import os
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import urlsplit

from pydantic_core import from_json
from yarl import URL

from lostconv_assets.config.models import Model
from lostconv_assets.llm.hosted import LitellmTransport, sent_messages
from lostconv_assets.llm.http_client import HttpRequest, HttpResponse
from lostconv_assets.llm.prices import Price
from lostconv_assets.llm.replies import read_reply
from lostconv_assets.llm.shapes import completion_shape, dialogue_shape
from lostconv_assets.llm.transport import Address, Body, Heard, HttpError, NoReply
from lostconv_assets.records import Request

KEY_HEADERS = ("authorization", "api-key")
MOST_SHAPES = 4096
"""Remembered for a model. Each set of tools has shapes of its own."""
TELLING_PRICE = Price(input=1, output=1e3, cached_input=1e6, cache_write=1e9)
"""Unlike for each kind of token, so that two readings cost the same only if all their counts agree."""

Value = TypeVar("Value")


@dataclass(frozen=True, repr=False)
class Envelope:
    """A request but for its messages."""

    url: URL | str
    headers: Mapping[str, str]
    body: Body

    def around(self, messages: list[dict[str, Any]]) -> HttpRequest:
        return HttpRequest(self.url, self.headers, json.dumps(self.body | {"messages": messages}).encode())


@dataclass(repr=False)
class Observed:
    """What LiteLLM was seen to do for one model, by shape."""

    model: Model
    seen_once: dict[Hashable, tuple[Envelope, int]] = field(default_factory=dict)
    """With a hash of the messages that it held."""
    envelopes: dict[Hashable, Envelope] = field(default_factory=dict)
    served_models: dict[Hashable, str | None] = field(default_factory=dict)
    """For the responses that we read alike, LiteLLM's name for the model that gave them."""

    def note_request(self, shape: Hashable, envelope: Envelope, messages: list[dict[str, Any]]) -> None:
        """It takes two, with other words, to show that nothing in an envelope changes from call to call."""
        words = hash(json.dumps(messages))
        earlier, earlier_words = self.seen_once.pop(shape, (None, words))
        if envelope == earlier and words != earlier_words:
            _remember(self.envelopes, shape, envelope)
        else:
            _remember(self.seen_once, shape, (envelope, words))

    def note_response(self, request: Request, response: HttpResponse, body: Body) -> None:
        native, shape = _parsed(response, request)
        if shape is None or shape in self.served_models:
            return
        with suppress(HttpError, NoReply):
            ours = native | {"model": body.get("model")}
            if all(
                read_reply(ours, request, TELLING_PRICE, states_cost)
                == read_reply(body, request, TELLING_PRICE, states_cost)
                for states_cost in (False, True)
            ):
                _remember(self.served_models, shape, body.get("model"))

    def read(self, request: Request, response: HttpResponse) -> Body | None:
        native, shape = _parsed(response, request)
        return native | {"model": self.served_models[shape]} if shape in self.served_models else None


class CompatibleTransport(LitellmTransport):
    def __init__(self) -> None:
        super().__init__()
        self._observed: dict[int, Observed] = {}
        """By the id of a model, which each entry keeps alive."""

    async def send(
        self, model: Model, address: Address, request: Request, timeout_seconds: float, heard: Heard
    ) -> Body:
        observed = self._observed.get(id(model)) or self._observed.setdefault(id(model), Observed(model))
        messages = sent_messages(model, request)
        tools = request.tools and json.dumps(request.tools)
        dialogue = dialogue_shape(messages)
        shape = (address, timeout_seconds, request.temperature, request.max_tokens, tools or None, dialogue)
        unread: list[HttpResponse] = []
        if envelope := observed.envelopes.get(shape):
            response = await self.fetch(envelope.around(messages), heard)
            if body := observed.read(request, response):
                return body
            unread.append(response)
        exchanges: list[tuple[HttpRequest, HttpResponse]] = []

        async def carry(sent: HttpRequest) -> HttpResponse:
            exchanges.append((sent, unread.pop() if unread else await self.fetch(sent, heard)))
            return exchanges[-1][1]

        body = await self.complete(model, address, request, timeout_seconds, carry)
        if len(exchanges) == 1 and dialogue is not None:
            ((sent, response),) = exchanges
            if seen := _envelope(sent, messages, address):
                observed.note_request(shape, seen, messages)
                observed.note_response(request, response, body)
        return body


def _envelope(sent: HttpRequest, messages: list[dict[str, Any]], address: Address) -> Envelope | None:
    """None unless it is a chat call with these very messages, and a key that will not expire."""
    if sent.method != "POST" or not urlsplit(str(sent.url)).path.endswith("/chat/completions"):
        return None
    keys = {sent.headers[name].removeprefix("Bearer ") for name in KEY_HEADERS if name in sent.headers}
    if not all(key == address.api_key or key in os.environ.values() for key in keys):
        return None
    body = json.loads(sent.content)
    if body.get("messages") != messages:
        return None
    return Envelope(sent.url, sent.headers, body | {"messages": None})


def _parsed(response: HttpResponse, request: Request) -> tuple[Body, Hashable | None]:
    if response.status == 200 and "json" in response.headers.get("content-type", ""):
        with suppress(ValueError, RecursionError):
            native = from_json(response.content)
            return native, completion_shape(native, bool(request.tools))
    return {}, None


def _remember(known: dict[Hashable, Value], shape: Hashable, value: Value) -> None:
    known[shape] = value
    if len(known) > MOST_SHAPES:
        del known[next(iter(known))]
