"""Makes a run's model calls: within the budget and the limits, and again where a try fails."""

import asyncio
import random
import time
import warnings
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from dataclasses import replace

from lostconv_assets.config.models import Model
from lostconv_assets.errors import BudgetHeld, Fault, InputError, LostconvError, Rejected, RunStopped
from lostconv_assets.home import Home
from lostconv_assets.llm.advice import setting, stop_for
from lostconv_assets.llm.agents.session import AgentSession, check_agent
from lostconv_assets.llm.budget import Budget
from lostconv_assets.llm.checks import check_extra
from lostconv_assets.llm.delivery import check_delivery
from lostconv_assets.llm.exchange import send
from lostconv_assets.llm.failures import Failure
from lostconv_assets.llm.flex import is_full
from lostconv_assets.llm.ids import LOCAL, SELF_HOSTED, split_id
from lostconv_assets.llm.keys import address_of
from lostconv_assets.llm.pricing import price
from lostconv_assets.llm.routes import Route, Routes
from lostconv_assets.llm.temperatures import check_temperature, left_out_notice
from lostconv_assets.llm.tokens import estimate_tokens, is_too_few
from lostconv_assets.llm.transport import TemperatureRefused
from lostconv_assets.records import Reply, Request

MOST_TRIES = 10
MOST_THROTTLED_TRIES = 40
"""Counted apart, since a 429 says nothing against the request."""
# In first retry delays, so 3 seconds and a minute by default.
LONGEST_BACKOFF = 6
LONGEST_THROTTLED_BACKOFF = 120
LONGEST_RETRY_AFTER_SECONDS = 600
LONGEST_FIRST_WAIT_SECONDS = 20
"""What a failing endpoint may ask us to wait, before it has ever answered."""
AGENT_TIMEOUT_SECONDS = 600.0
ENDS_THE_RUN = {"setup", "key", "quota", "model", "parameter", "redirect"}


class ModelPool:
    """One a run, on one event loop."""

    def __init__(
        self,
        home: Home,
        budget: Budget,
        warn: Callable[[str], None] = warnings.warn,
        shared_routes: Routes | None = None,
    ) -> None:
        """`warn` may be given one message many times. Whoever gives `shared_routes` also closes them."""
        self.stopped: RunStopped | None = None
        self._budget, self._warn = budget, warn
        self._routes, self._owns_routes = shared_routes or Routes(home), shared_routes is None
        self._waits: set[asyncio.Timeout] = set()
        self._dearest_usd: dict[str, float] = {}
        self._first_calls: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def check(
        self, model: Model, temperature: float | None, max_tokens: int, is_temperature_optional: bool = False
    ) -> None:
        """Raise InputError for a model that cannot be called like this. Sends nothing."""
        check_delivery(model)
        if model.is_agent:
            price(model)
            check_agent(model)
            return
        check_extra(model)
        if split_id(model)[0] != LOCAL:
            address_of(model)
        transport = self._routes.transport(model)
        try:
            transport.check(model, temperature, max_tokens)
            if temperature is not None and model.send_temperature:
                check_temperature(model, temperature)
        except TemperatureRefused as refusal:
            if not is_temperature_optional:
                raise InputError(
                    f"{model.name} refuses `temperature`: {refusal}\nChoose another, or set "
                    f"{setting(model, 'send_temperature = false')}."
                ) from None
            transport.check(model, None, max_tokens)
            self.leave_out_temperature(self._routes.route(model))
        self._routes.route(model)

    def route(self, model: Model) -> Route:
        return self._routes.route(model)

    def concurrency(self, model: Model) -> int:
        return self._routes.endpoint(model).throttle.ceiling

    async def complete(self, model: Model, request: Request, session: AgentSession | None = None) -> Reply:
        """Raises Fault where this call fails, and RunStopped where every call would.

        With a `session`, an agent keeps its instance or session from one call to the next.
        """
        self._raise_if_stopped()
        try:
            if model.delivery == "batch":
                # Its route has the batch's price, so the budget would count half of what is billed.
                raise InputError(
                    f"{model.name} is to be called in batches, but this work makes its calls one at a time. "
                    "Set --delivery (for a helper, --helper-delivery) to flex or live."
                )
            if model.is_agent:
                return await self._call(model, request, session)
            return await self._complete(self._routes.route(model), request)
        except Fault:
            raise
        except LostconvError as error:
            self.stop(error if isinstance(error, RunStopped) else RunStopped(str(error)))
            if isinstance(error, InputError):
                raise
        assert self.stopped
        raise self.stopped.with_traceback(None)

    def stop(self, error: RunStopped) -> None:
        """Calls in flight finish and return. Waiting and later ones raise the first error that lasts."""
        is_passing = isinstance(self.stopped, BudgetHeld) and not isinstance(error, BudgetHeld)
        if self.stopped is None or is_passing:
            self.stopped = error
            for wait in self._waits:
                if not wait.expired():
                    wait.reschedule(0)

    def resume(self) -> None:
        """Take calls again after a stop for money that batches held. Any other stop lasts."""
        if isinstance(self.stopped, BudgetHeld):
            self.stopped = None

    async def close(self) -> None:
        if self._owns_routes:
            await self._routes.close()

    async def _complete(self, route: Route, request: Request) -> Reply:
        health = route.endpoint.health
        request_key = hash(tuple((each["content"], str(each.get("tool_calls"))) for each in request.messages))
        n_failed = n_throttled = 0
        request = route.as_sent(request)
        while isinstance(outcome := await self._try_until_there_is_room(route, request), Failure):
            if outcome.kind == "context_overflow" and split_id(route.model)[0] in SELF_HOSTED - {LOCAL}:
                self._warn(
                    f"A dialogue did not fit the context of {route.model.name}, which counts as its result. "
                    "If the server's limit or context_tokens is below the model's own, raise it and take a "
                    "new --snapshot."
                )
            if outcome.kind == "context_overflow" or outcome.kind == "content_filter":
                return Reply(text="", finish_reason=outcome.kind, cost_usd=0.0)
            if outcome.kind == "rejected":
                raise Rejected(f"{route.model.name} rejected the request ({outcome.detail}).")
            if (
                outcome.blames_temperature
                and request.is_temperature_optional
                and request.temperature is not None
            ):
                self.leave_out_temperature(route)
                return await self._complete(route, request)
            is_known = health.has_answered or outcome.kind == "throttled"
            if (
                outcome.kind in ENDS_THE_RUN
                or route.endpoint.silence.is_final
                or outcome.retry_after_seconds
                > (LONGEST_RETRY_AFTER_SECONDS if is_known else LONGEST_FIRST_WAIT_SECONDS)
                or health.is_down_after(outcome, request_key, route.retry_seconds)
            ):
                raise stop_for(route.model, outcome)
            if outcome.kind == "throttled":
                n_throttled += 1
                backoff = min(2 ** (n_throttled - 1), LONGEST_THROTTLED_BACKOFF)
            else:
                n_failed += 1
                backoff = min(2 ** (n_failed - 1), LONGEST_BACKOFF)
            if n_failed == MOST_TRIES or n_throttled == MOST_THROTTLED_TRIES:
                if outcome.kind == "unreachable":
                    raise stop_for(route.model, outcome)
                raise Fault(f"{route.model.name} failed {n_failed + n_throttled} times ({outcome.detail}).")
            delay = backoff * route.retry_seconds * random.uniform(0.5, 1)
            async with self.until_stopped():
                await asyncio.sleep(max(delay, outcome.retry_after_seconds))
        health.answered(request_key)
        if not route.may_drop_turns and is_too_few(outcome.prompt_tokens or 0, request.messages):
            route.may_drop_turns = True
            self._warn(
                f"{route.model.name} reports far fewer prompt tokens than it was sent, so its server may be "
                "dropping early turns, which would lower the scores. Give the server a longer context, and "
                "run with a new --snapshot. For Ollama, name the model as ollama/<name>."
            )
        return outcome

    def leave_out_temperature(self, route: Route) -> None:
        route.refuses_our_temperature = True
        self._warn(left_out_notice(route.model))

    async def _try_until_there_is_room(self, route: Route, request: Request) -> Reply | Failure:
        """One try, but for those that the flex tier refuses for want of capacity."""
        if not (flex := route.flex):
            return await self._try(route, request)
        backoff = 1
        while (
            isinstance(outcome := await self._try(route, request), Failure) and outcome.kind == "no_capacity"
        ):
            route.endpoint.health.was_full()
            self._warn(flex.waiting_notice)
            delay = backoff * route.retry_seconds * random.uniform(0.5, 1)
            async with self.until_stopped():
                await asyncio.sleep(max(delay, min(outcome.retry_after_seconds, LONGEST_RETRY_AFTER_SECONDS)))
            backoff = min(2 * backoff, LONGEST_THROTTLED_BACKOFF)
        if notice := flex.billing_notice:  # a stop alone is not shown after a run's last call
            self._warn(notice)
        if flex.other_tier:
            self.stop(flex.stop())
        return outcome

    async def _try(self, route: Route, request: Request) -> Reply | Failure:
        throttle, budget = route.endpoint.throttle, self._budget
        spent_usd = doubtful_usd = 0.0
        with ExitStack() as held:
            async with self.until_stopped():
                await throttle.enter()
                held.callback(throttle.leave)
                address = await route.address()
                # Last but for the pace, so that money is held only by calls that are about to go.
                await budget.reserve(worst_usd := route.most_usd(request))
                held.callback(
                    lambda: budget.settle(worst_usd, spent_usd=spent_usd, doubtful_usd=doubtful_usd)
                )
                if route.endpoint.pacer.holds_back:
                    await route.endpoint.pacer.pace(estimate_tokens(request.prompt) + request.max_tokens)

            sent_at, doubtful_usd = time.monotonic(), worst_usd  # stays so if the call is cancelled
            outcome = await send(route, address, request, budget)
            if isinstance(outcome, Reply):
                spent_usd, doubtful_usd = outcome.cost_usd or 0.0, 0.0
                route.note_cost(outcome)
                throttle.speed_up()
            elif not outcome.may_be_billed:
                doubtful_usd = 0.0
                if route.flex and is_full(outcome):
                    return replace(outcome, kind="no_capacity")  # fewer calls at once would make no room
                # An endpoint that has worked, and now says that it is overloaded, will work again.
                if outcome.kind == "unavailable" and route.endpoint.health.has_answered:
                    outcome = replace(outcome, kind="throttled")
                if outcome.kind == "throttled":
                    # A longer one stops this run. The models that share the throttle must hear it themselves.
                    is_waited_for = outcome.retry_after_seconds <= LONGEST_RETRY_AFTER_SECONDS
                    for each in {throttle, route.endpoint.pacer}:
                        each.slow_down(sent_at, outcome.retry_after_seconds if is_waited_for else 0.0)
            return outcome

    async def _call(self, model: Model, request: Request, session: AgentSession | None) -> Reply:
        throttle, budget, spent_usd = self._routes.endpoint(model).throttle, self._budget, 0.0
        async with AsyncExitStack() as held:
            if session is None:
                session = AgentSession()
                held.push_async_callback(session.aclose)
            async with self.until_stopped():
                await held.enter_async_context(self._alone_until_a_reply(model))
                await throttle.enter()
                held.callback(throttle.leave)
                # What an agent spends is known only afterwards, so its dearest reply stands for the worst.
                worst_usd = self._dearest_usd.get(model.name, 0.0)
                await budget.reserve(worst_usd)
                held.callback(lambda: budget.settle(worst_usd, spent_usd=spent_usd))
                await throttle.pace(estimate_tokens(request.messages))
            seconds = model.timeout_seconds or AGENT_TIMEOUT_SECONDS
            reply = await session.reply(model, request, seconds)
            spent_usd = reply.cost_usd or 0.0
            self._dearest_usd[model.name] = max(spent_usd, self._dearest_usd.get(model.name, 0.0))
        return reply

    @asynccontextmanager
    async def _alone_until_a_reply(self, model: Model) -> AsyncIterator[None]:
        """Before its first reply an agent has no cost to reserve, so the budget cannot hold calls back."""
        async with self._first_calls[model.name]:
            if model.name not in self._dearest_usd:
                yield
                return
        yield

    @asynccontextmanager
    async def until_stopped(self) -> AsyncIterator[None]:
        """`stop` ends any wait inside it."""
        self._raise_if_stopped()
        try:
            async with asyncio.timeout(None) as wait:
                self._waits.add(wait)
                try:
                    yield
                finally:
                    self._waits.discard(wait)
        except TimeoutError:
            self._raise_if_stopped()
            raise
        self._raise_if_stopped()

    def _raise_if_stopped(self) -> None:
        if self.stopped:
            raise self.stopped.with_traceback(None)
