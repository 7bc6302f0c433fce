import pytest

from lostconv_assets.config.models import Model
from lostconv_assets.errors import InputError
from lostconv_assets.llm.catalogue import is_reasoning
from lostconv_assets.llm.checks import check_price
from lostconv_assets.llm.pricing import price
from tests.llm.conftest import Bench
from tests.support.provider import Completion, Provider

PRICES = {"input_usd_per_million": 1, "output_usd_per_million": 2}


def model(model_id, **fields):
    return Model(id=model_id, name=model_id, **fields)


@pytest.mark.parametrize(
    ("resold", "own"),
    [
        ("anthropic/claude-haiku-5.5", "claude-haiku-5-5"),
        ("openai/gpt-5.5:nitro", "gpt-5.5"),
        ("google/gemini-3.8-flash", "gemini/gemini-3.8-flash"),
        ("x-ai/grok-4.7", "xai/grok-4.7"),
    ],
)
def test_openrouter_is_reserved_at_the_vendors_price(resold, own):
    assert price(model(f"openrouter/{resold}")) == price(model(own))
    assert price(model(own)).output > 0


def test_open_weights_at_openrouter_are_reserved_at_the_dearest_hosts_price():
    resold = price(model("openrouter/openai/gpt-oss-120b"))
    assert resold.output >= price(model("together_ai/openai/gpt-oss-120b")).output > 0
    assert price(model("openrouter/openai/gpt-oss-120b:free")).output == 0


def test_a_resold_model_keeps_the_token_limit_that_its_stored_results_can_have():
    assert is_reasoning(model("openrouter/openai/gpt-5.5"))
    assert not is_reasoning(model("openrouter/openai/gpt-5.5", **PRICES))


@pytest.mark.parametrize(
    ("stated", "cost_usd"),
    [
        ({"cost": 0.25}, 0.25),
        ({"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.5}}, 0.75),
        ({}, (10 * 1 + 5 * 2) / 1e6),
        ({"cost": -1}, (10 * 1 + 5 * 2) / 1e6),
    ],
)
def test_openrouters_own_cost_is_recorded(home, stated, cost_usd):
    bench, usage = Bench(home, "openrouter"), {"prompt_tokens": 10, "completion_tokens": 5} | stated
    with Provider(lambda _: Completion("4", usage=usage)) as provider:
        assert bench.ask(bench.model(provider, **PRICES)).cost_usd == pytest.approx(cost_usd)
    assert bench.budget.spent_usd == pytest.approx(cost_usd)


def test_the_cap_holds_where_openrouter_charges_more_than_the_vendor(home):
    bench, usage = Bench(home, "openrouter"), {"prompt_tokens": 100, "completion_tokens": 100, "cost": 0.3}
    with Provider(lambda _: Completion("4", usage=usage)) as provider:
        bench.ask_all(bench.model(provider, concurrency=1, **PRICES), range(10), budget=1)
    assert 0.3 <= bench.budget.spent_usd <= 1


def test_claudes_cache_is_marked_at_openrouter(home):
    bench = Bench(home, "openrouter")
    messages = [{"role": "system", "content": "word " * 5000}, {"role": "user", "content": "a"}]
    with Provider(lambda _: "4") as provider:
        claude = bench.model(provider, id="openrouter/anthropic/claude-haiku-5.5")
        bench.run(
            lambda pool: pool.complete(claude, bench.request().model_copy(update={"messages": messages}))
        )
    assert "cache_control" in provider.requests[0].messages[0]["content"][-1]


@pytest.mark.parametrize(
    ("model_id", "extra", "factor"),
    [
        ("gpt-6-luna", {"service_tier": "priority"}, 2),
        ("gpt-6-luna", {"extra_body": {"service_tier": "fast"}}, 2),
        ("gpt-6-luna", {"service_tier": "default"}, 1),
        ("gpt-6-astra", {"service_tier": "ultrafast"}, 6),
        ("claude-opus-5", {"speed": "fast"}, 2),
        ("claude-opus-5", {"speed": "fast", "inference_geo": "us"}, 2.2),
    ],
)
@pytest.mark.parametrize("prompt_tokens", [1000, 500_000])
def test_a_faster_tier_is_charged_at_its_own_price(model_id, extra, factor, prompt_tokens):
    tokens = (prompt_tokens, 100, 200, 300)
    plain = price(model(model_id)).cost_usd(*tokens)
    assert price(model(model_id, extra=extra)).cost_usd(*tokens) == pytest.approx(factor * plain)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (model("gpt-6-luna", extra={"service_tier": "ultrafast"}), "ultrafast tier"),
        (model("claude-sonnet-5", extra={"speed": "fast"}, api_base="http://127.0.0.1:1"), "fast tier"),
        (model("azure_ai/model_router"), "is a router"),
        (model("azure/ours", base_model="model-router"), "is a router"),
        (model("openrouter/openrouter/auto"), "is a router"),
        (model("openrouter/nobody/unheard-of"), "is not known"),
    ],
)
def test_a_price_that_cannot_be_known_is_asked_for(given, cause):
    with pytest.raises(InputError, match=cause):
        check_price(given)
    check_price(given.model_copy(update=PRICES))


def test_what_a_vendor_gives_away_is_not_free_at_openrouter():
    assert price(model("gemini/gemma-3-27b-it")).output == 0
    assert price(model("openrouter/google/gemma-3-27b-it")).output > 0


def test_the_cap_holds_where_a_model_that_was_to_be_free_states_a_cost(home):
    bench, usage = Bench(home, "openrouter"), {"prompt_tokens": 100, "completion_tokens": 100, "cost": 0.3}
    with Provider(lambda _: Completion("4", usage=usage)) as provider:
        bench.ask_all(bench.model(provider, id="openrouter/a/b:free", concurrency=1), range(10), budget=1)
    assert bench.budget.spent_usd == pytest.approx(0.9)
