import asyncio
from itertools import count

import pytest
from aiohttp import web

from lostconv_assets.errors import RunStopped
from lostconv_assets.llm import silence
from lostconv_assets.llm.exchange import PROBE
from lostconv_assets.llm.pool import MOST_TRIES
from tests.support.provider import Completion, Provider, Stall, Status
from tests.support.vendors import Vllm


@pytest.fixture(autouse=True)
def probes_early(monkeypatch):
    monkeypatch.setattr(silence, "QUIET_SECONDS", 0.05)


def is_probe(request):
    return request.messages == PROBE.messages


async def outlast_the_watch(bench, model):
    while not bench.pool._routes.endpoint(model).silence._watch.done():
        await asyncio.sleep(0.01)


@pytest.mark.parametrize("status", [503, 529])
def test_a_burst_of_overload_is_waited_out_once_the_endpoint_has_answered(bench, monkeypatch, status):
    monkeypatch.setattr(silence, "QUIET_SECONDS", 60)
    monkeypatch.setattr("lostconv_assets.llm.pool.LONGEST_THROTTLED_BACKOFF", 1)
    numbers = count()

    def overloaded_for_a_while(request):
        return Status(status, "Overloaded") if 0 < next(numbers) <= MOST_TRIES + 5 else "fine"

    with Provider(overloaded_for_a_while) as provider:
        replies = bench.ask_all(bench.model(provider, concurrency=1), range(2))
    assert [reply.text for reply in replies] == ["fine", "fine"]


def test_an_endpoint_that_never_shows_life_stops_the_run_before_any_timeout(bench, monkeypatch):
    monkeypatch.setattr(silence, "PROBE_SECONDS", 0.2)
    with Provider(lambda _: Stall()) as provider:
        errors = bench.ask_all(bench.model(provider, concurrency=2), range(5))
    assert all(isinstance(error, RunStopped) for error in errors)
    assert "no sign of life" in str(bench.pool.stopped)
    assert "timeout_seconds" in str(bench.pool.stopped)


def test_an_endpoint_that_has_never_answered_may_not_ask_for_a_long_wait(bench):
    with (
        Provider(lambda _: Status(503, "Loading", {"Retry-After": "120"})) as provider,
        pytest.raises(RunStopped),
    ):
        bench.ask(bench.model(provider))


def test_a_long_first_reply_is_waited_for_where_a_short_one_comes(bench, monkeypatch):
    monkeypatch.setattr("lostconv_assets.llm.exchange.PROBE_PAUSE_SECONDS", 0.5)

    async def slow(request):
        if len(provider.requests) == 2:
            return Status(529, "Overloaded")
        if not is_probe(request):
            await outlast_the_watch(bench, model)
        return "done"

    with Provider(slow) as provider:
        model = bench.model(provider, input_usd_per_million=1, output_usd_per_million=1)
        assert bench.ask(model).text == "done"
    assert sum(map(is_probe, provider.requests)) >= 2
    assert bench.budget.doubtful_usd > 0


@pytest.mark.parametrize("sign", ["its list", "its headers"])
def test_a_server_that_writes_one_reply_at_a_time_shows_life_by(bench, sign):
    class OneAtATime(Vllm if sign == "its list" else Provider):
        async def _handle(self, http):
            request = await http.json()
            self.requests.append(request)
            response = web.StreamResponse(headers={"Content-Type": "application/json"})
            if sign == "its headers":
                await response.prepare(http)
            await outlast_the_watch(bench, model)
            await response.prepare(http)
            await response.write(
                web.json_response(self._completion(None, Completion("done", usage=False))).body
            )
            return response

    with OneAtATime(None) as provider:
        model = bench.model(provider)
        assert bench.ask(model).text == "done"
