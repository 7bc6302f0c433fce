"""One try at a call: sends it, and reads the reply or the failure."""

import asyncio
from functools import partial

from lostconv_assets.llm.budget import Budget
from lostconv_assets.llm.checks import check_tools
from lostconv_assets.llm.failures import Failure, diagnose
from lostconv_assets.llm.ids import is_openrouter
from lostconv_assets.llm.model_list import listed_entry
from lostconv_assets.llm.replies import cut_off_reply, read_reply
from lostconv_assets.llm.routes import RETRY_SECONDS, Route
from lostconv_assets.llm.transport import Address, HttpError, NoReply
from lostconv_assets.records import Reply, Request

PROBE = Request(messages=[{"role": "user", "content": "Say OK."}], temperature=None, max_tokens=16)
PROBE_PAUSE_SECONDS = 2.0


async def send(route: Route, address: Address, request: Request, budget: Budget) -> Reply | Failure:
    """`budget` is for the probe of an endpoint that stays silent."""
    if request.tools:
        check_tools(route.model)
    seconds, silence = route.timeout_seconds(request.max_tokens), route.endpoint.silence
    # Whoever sets a timeout has said how long a silence may last.
    is_watched = not (route.model.timeout_seconds or route.endpoint.server or route.is_slow_to_start)
    try:
        async with asyncio.timeout(seconds) as deadline:
            if silence.is_over or not is_watched:
                return await _exchange(route, address, request, seconds)
            patience = max(1.0, route.retry_seconds / RETRY_SECONDS)
            with silence.ending(deadline, partial(_probe, route, address, budget), patience):
                return await _exchange(route, address, request, seconds)
    except TimeoutError:
        detail = "no sign of life since its first call" if silence.is_final else f"no reply in {seconds:g} s"
        return diagnose(NoReply("timeout", detail), address.api_key)


async def _exchange(route: Route, address: Address, request: Request, seconds: float) -> Reply | Failure:
    heard = route.endpoint.silence.heard
    try:
        body = await route.transport.send(route.model, address, request, seconds, heard)
        heard()
        price = route.flex.price_of(body) if route.flex and isinstance(body, dict) else route.price
        return read_reply(body, request, price, states_cost=is_openrouter(route.model))
    except (HttpError, NoReply) as error:
        failure = diagnose(error, address.api_key)
        if isinstance(error, HttpError) and (error.status < 500 or failure.kind == "context_overflow"):
            heard()
        return cut_off_reply(request, route.price) if failure.kind == "length" else failure


async def _probe(route: Route, address: Address, budget: Budget) -> None:
    # A server that writes one reply at a time would queue a call, but it still lists its models.
    has_list = await asyncio.to_thread(listed_entry, route.model) is not None
    while not has_list and budget.write_off(route.most_usd(PROBE)):
        await _exchange(route, address, PROBE, route.timeout_seconds(PROBE.max_tokens))
        await asyncio.sleep(PROBE_PAUSE_SECONDS)  # a sign of life cancels this
    route.endpoint.silence.heard()  # also with no money left to ask
