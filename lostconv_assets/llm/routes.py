"""Everything that a pool keeps for reaching its models."""

import math
import os
from dataclasses import dataclass
from functools import cached_property

from lostconv_assets.config.models import Model
from lostconv_assets.errors import InputError
from lostconv_assets.hashing import content_hash
from lostconv_assets.home import Home
from lostconv_assets.llm import local
from lostconv_assets.llm.checks import check_extra, check_price
from lostconv_assets.llm.delivery import check_delivery
from lostconv_assets.llm.flex import FLEX_WAIT_SECONDS, Flex
from lostconv_assets.llm.health import Health
from lostconv_assets.llm.ids import HTTP, LOCAL, OLLAMA, PYTHON, split_id
from lostconv_assets.llm.keys import address_of
from lostconv_assets.llm.model_info import entry
from lostconv_assets.llm.prices import Price
from lostconv_assets.llm.pricing import price
from lostconv_assets.llm.silence import Silence
from lostconv_assets.llm.throttle import Throttle
from lostconv_assets.llm.tokens import most_tokens
from lostconv_assets.llm.transport import Address, Transport
from lostconv_assets.llm.transports import Transports
from lostconv_assets.records import Reply, Request

DEFAULT_CONCURRENCY = {LOCAL: local.SLOTS, "hosted_vllm": 64, OLLAMA: 4, PYTHON: 8, HTTP: 8}
HOSTED_CONCURRENCY = 16
RETRY_SECONDS = 0.5
WAIT_SECONDS = 120.0
SLOWEST_TOKENS_A_SECOND = 10
LOCAL_TIMEOUT_SECONDS = 3600.0


@dataclass(frozen=True)
class Endpoint:
    """One model at one address, whatever its aliases. Flex has its own, so that it blocks no live call."""

    throttle: Throttle
    pacer: Throttle
    """That of the live calls, since the provider counts both tiers against one limit a minute."""
    health: Health
    silence: Silence
    server: local.LocalServer | None


@dataclass
class Route:
    model: Model
    endpoint: Endpoint
    transport: Transport
    price: Price | None
    retry_seconds: float
    markup: float = 1.0
    """The most that a reply has cost for its tokens, against `price`. A reseller states its own costs."""
    dearest_unlisted_usd: float = 0.0
    """The most that a reply has cost where `price` said that it is free, or nothing."""
    refuses_our_temperature: bool = False
    may_drop_turns: bool = False
    """It has reported far fewer prompt tokens than it was sent."""
    flex: Flex | None = None

    @cached_property
    def is_slow_to_start(self) -> bool:
        """Flex, and the models that only OpenAI's Responses API serves, can take minutes to say a word."""
        return self.flex is not None or entry(self.model).get("mode") == "responses"

    def as_sent(self, request: Request) -> Request:
        """Without a temperature that lostconv chose, once the model has refused it."""
        if request.is_temperature_optional and self.refuses_our_temperature:
            return request.model_copy(update={"temperature": None})
        return request

    def most_usd(self, request: Request) -> float:
        rates = self.flex.worst_price if self.flex else self.price
        listed = rates.most_usd(most_tokens(request.prompt), request.max_tokens) if rates else 0
        return self.markup * listed or self.dearest_unlisted_usd

    def note_cost(self, reply: Reply) -> None:
        listed = (
            self.price.most_usd(reply.prompt_tokens or 0, reply.completion_tokens or 0) if self.price else 0
        )
        if listed and reply.cost_usd:
            self.markup = max(self.markup, reply.cost_usd / listed)
        elif reply.cost_usd:
            self.dearest_unlisted_usd = max(self.dearest_unlisted_usd, reply.cost_usd)

    async def address(self) -> Address:
        server = self.endpoint.server
        return Address(await server.start(), server.api_key) if server else address_of(self.model)

    def timeout_seconds(self, max_tokens: int) -> float:
        usual = (FLEX_WAIT_SECONDS if self.flex else WAIT_SECONDS) + max_tokens / SLOWEST_TOKENS_A_SECOND
        return self.model.timeout_seconds or (LOCAL_TIMEOUT_SECONDS if self.endpoint.server else usual)


class Routes:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._routes: list[Route] = []
        self._by_identity: dict[int, tuple[Model, Route]] = {}
        """Each entry keeps its model alive, and so its id its own."""
        self._endpoints: dict[tuple[str, str, str, bool], Endpoint] = {}
        self._transports = Transports()

    def endpoint(self, model: Model) -> Endpoint:
        provider, name = split_id(model)
        is_flex = model.delivery == "flex"
        key = (provider, name, "" if provider == LOCAL else (model.api_base or "").rstrip("/"), is_flex)
        live = self.endpoint(model.delivered(None)) if is_flex else None
        if key not in self._endpoints:
            shared_rates = self._home.locks / f"rate-{content_hash(list(key))}"
            throttle = Throttle(DEFAULT_CONCURRENCY.get(provider, HOSTED_CONCURRENCY), shared_rates)
            server = local.LocalServer(model.id, self._home) if provider == LOCAL else None
            self._endpoints[key] = Endpoint(
                throttle, live.throttle if live else throttle, Health(), Silence(), server
            )
        self._endpoints[key].throttle.obey(model)
        return self._endpoints[key]

    def transport(self, model: Model) -> Transport:
        return self._transports.of(model)

    def route(self, model: Model) -> Route:
        if id(model) not in self._by_identity:  # comparing models takes too long for each call
            equal = next((route for route in self._routes if route.model == model), None)
            self._by_identity[id(model)] = model, equal or self._new_route(model)
        return self._by_identity[id(model)][1]

    def _new_route(self, model: Model) -> Route:
        check_extra(model)
        check_delivery(model)
        check_price(model)
        route = Route(
            model, self.endpoint(model), self.transport(model), price(model), retry_seconds_of(model)
        )
        if model.delivery == "flex":
            route.flex = Flex(model)
        self._routes.append(route)
        return route

    async def close(self) -> None:
        for endpoint in self._endpoints.values():
            await endpoint.silence.close()
            if endpoint.server:
                await endpoint.server.stop()
        await self._transports.close()


def retry_seconds_of(model: Model) -> float:
    if model.retry_seconds is not None:
        return model.retry_seconds
    try:
        seconds = float(os.environ.get("LOSTCONV_RETRY_SECONDS") or RETRY_SECONDS)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise InputError("LOSTCONV_RETRY_SECONDS must be a number of seconds, 0 or more.")
    return seconds
