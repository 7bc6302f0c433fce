import asyncio

import pytest

from lostconv_assets.config.models import Model
from lostconv_assets.errors import Interrupted, RunStopped
from lostconv_assets.llm import silence
from lostconv_assets.llm.pricing import price
from tests.support import sums
from tests.support.batch_servers import OpenaiServer
from tests.support.provider import Provider, Status
from tests.support.vendors import KEY, Gemini

FULL = Status(429, {"error": {"message": "Resource Unavailable", "code": "resource_unavailable"}})
REFUSALS = [
    FULL,
    Status(429, {"error": {"message": "Too many requests just now.", "code": "rate_limit_exceeded"}}),
    Status(429, "Resource has been exhausted (e.g. check quota)."),
    Status(503, "The model is overloaded."),
]


def flex(server, model_id="gpt-6-luna", **fields):
    fields = {"api_base": server.url, "retry_seconds": 1e-5, "delivery": "flex"} | fields
    return Model(id=model_id, name="tested", **fields)


def serving(reply):
    return OpenaiServer(reply, key=None)


def live_usd(model, reply):
    return price(model.delivered("live")).cost_usd(reply.prompt_tokens, reply.completion_tokens)


def test_refusals_for_capacity_are_waited_out_past_every_limit_on_tries(litellm_bench):
    answers = iter(REFUSALS * 12)
    with serving(lambda request: next(answers, "Hi")) as server:
        reply = litellm_bench.ask(model := flex(server))
    assert [request.body["service_tier"] for request in server.requests] == ["flex"] * 49
    assert reply.cost_usd == litellm_bench.budget.spent_usd == pytest.approx(live_usd(model, reply) / 2)
    assert litellm_bench.budget.doubtful_usd == 0
    (warning,) = set(litellm_bench.warnings)
    assert "has no room" in warning


@pytest.mark.parametrize(
    ("refusal", "message"),
    [("Rate limit reached for requests per min.", "holding back"), ("insufficient_quota", "no quota")],
)
def test_the_accounts_own_limits_still_stop_the_run(litellm_bench, refusal, message):
    with serving(lambda request: Status(429, refusal)) as server, pytest.raises(RunStopped, match=message):
        litellm_bench.ask(flex(server))


def test_a_stop_ends_the_wait_and_a_long_retry_after_holds_up_no_live_call(litellm_bench):
    def reply(request):
        return Status(429, FULL.body, {"Retry-After": "3000"}) if "service_tier" in request.body else "Hi"

    async def scenario(pool):
        waiting = asyncio.create_task(pool.complete(model, litellm_bench.request()))
        while not litellm_bench.warnings:
            assert not waiting.done()
            await asyncio.sleep(0.01)
        assert (await pool.complete(model.delivered("live"), litellm_bench.request())).text == "Hi"
        pool.stop(Interrupted("Stopped."))
        await waiting

    with serving(reply) as server, pytest.raises(Interrupted):
        model = flex(server)
        litellm_bench.run(scenario)
    assert len(server.requests) == 2


def test_a_slow_flex_call_is_not_probed_and_leaves_room_for_live_ones(litellm_bench, monkeypatch):
    monkeypatch.setattr(silence, "QUIET_SECONDS", 0.01)
    monkeypatch.setattr(silence, "PROBE_SECONDS", 0.01)

    async def reply(request):
        while "service_tier" in request.body and len(server.requests) < 2:
            await asyncio.sleep(0.01)
        return "Hi"

    async def scenario(pool):
        assert pool.route(model).timeout_seconds(100) > 900
        slow = asyncio.create_task(pool.complete(model, litellm_bench.request("slow")))
        while not (server.requests or slow.done()):
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.2)
        live = model.delivered("live").model_copy(update={"timeout_seconds": 60})
        await pool.complete(live, litellm_bench.request("live"))
        return await slow

    with Provider(reply) as server:
        model = flex(server, concurrency=1)
        assert litellm_bench.run(scenario).text == "Hi"
    assert [request.messages[0]["content"] for request in server.requests] == ["slow", "live"]
    assert "do not say which tier" in litellm_bench.warnings[0]


def test_both_tiers_share_the_limit_a_minute(litellm_bench):
    async def scenario(pool):
        await pool.complete(model, litellm_bench.request())
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(pool.complete(model.delivered("live"), litellm_bench.request()), 0.3)

    with serving(lambda request: "Hi") as server:
        model = flex(server, requests_per_minute=1)
        litellm_bench.run(scenario)
    assert len(server.requests) == 1


@pytest.mark.parametrize("model_id", ["gpt-6-luna", "gpt-5.5-pro"], ids=["chat", "responses"])
@pytest.mark.parametrize("has_flex", [True, False])
def test_a_reply_is_priced_by_the_tier_that_served_it(litellm_bench, model_id, has_flex):
    with serving(lambda request: "Hi") as server:
        server.has_flex = has_flex
        reply = litellm_bench.ask(model := flex(server, model_id))
    assert reply.cost_usd == pytest.approx(live_usd(model, reply) / (2 if has_flex else 1))
    assert bool(litellm_bench.pool.stopped) != has_flex
    assert ["the 'default' tier" in each for each in litellm_bench.warnings] == ([] if has_flex else [True])


def test_the_budget_holds_where_a_gateway_drops_the_tier(litellm_bench):
    with serving(lambda request: "x" * 396) as server:
        server.has_flex, server.latency = False, 0.05
        model = flex(server, input_usd_per_million=0, output_usd_per_million=10_000)
        outcomes = litellm_bench.ask_all(model, range(8), budget=2.5)
    assert litellm_bench.budget.spent_usd == pytest.approx(2) and len(server.billed) == 2
    assert sum(isinstance(outcome, RunStopped) for outcome in outcomes) == 6


def test_gemini_is_sent_the_tier(litellm_bench, monkeypatch):
    monkeypatch.setenv("MINE", KEY)
    with Gemini(lambda request: "Hi") as server:
        model = flex(
            server, "gemini/gemini-3.5-flash", api_base=f"{server.origin}/v1beta", api_key_env="MINE"
        )
        reply = litellm_bench.ask(model)
    assert server.requests[0].body["serviceTier"] == "flex"
    assert reply.cost_usd == pytest.approx(live_usd(model, reply) / 2)


def run(lostconv, server, monkeypatch, *more):
    for name, value in server.environment().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("LOSTCONV_RETRY_SECONDS", "0.001")
    return lostconv(*sums.run_arguments(*more, model="gpt-6-luna", instructions=sums.write_sums()))


def tables():
    return (
        sums.rows("select conversation_id, status, score from conversations order by all"),
        sums.rows("select * from turns order by all"),
    )


def cost_usd():
    return sums.rows("select sum(cost_usd) from llm_calls")[0][0]


@pytest.mark.slow
def test_a_flex_run_gives_the_tables_of_a_live_one_at_half_the_cost(lostconv, monkeypatch, tmp_path):
    with OpenaiServer(sums.forgets) as server:
        assert run(lostconv, server, monkeypatch).code == 0
    live, live_cost = tables(), cost_usd()

    monkeypatch.setenv("LOSTCONV_HOME", str(tmp_path / "other"))
    refusals = iter(REFUSALS * 2)
    with OpenaiServer(lambda request: next(refusals, None) or sums.forgets(request)) as server:
        result = run(lostconv, server, monkeypatch, "--delivery", "flex")
    assert result.code == 0 and result.err.count("has no room") == 1
    assert {each.delivery for each in server.billed} == {"flex"}
    assert len(live[0]) == 6 and tables() == live
    assert cost_usd() == pytest.approx(live_cost / 2)


@pytest.mark.slow
def test_a_run_that_loses_the_flex_tier_stops_and_ends_live_paying_nothing_twice(lostconv, monkeypatch):
    def reply(request):
        server.has_flex = len(server.billed) < 2
        return sums.forgets(request)

    with OpenaiServer(reply) as server:
        stopped = run(lostconv, server, monkeypatch, "--delivery", "flex", "--concurrency", "1")
        assert stopped.code == 1 and "answered in the 'default' tier" in stopped.err
        assert [each.delivery for each in server.billed] == ["flex", "flex", "flex", "live"]
        assert run(lostconv, server, monkeypatch).code == 0
    # Each instruction has a FULL and a CONCAT call, and three turns.
    assert len(server.billed) == 10 == sums.rows("select count(*) from llm_calls")[0][0]
    rates = price(Model(id="gpt-6-luna", name="live"))
    bill = [
        rates.cost_usd(each.prompt_tokens, each.completion_tokens) / (2 if each.delivery == "flex" else 1)
        for each in server.billed
    ]
    assert cost_usd() == pytest.approx(sum(bill))
