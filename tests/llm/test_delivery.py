import subprocess
import sys

import pytest

from lostconv_assets.config.models import Model
from lostconv_assets.errors import BudgetHeld, InputError, Interrupted
from lostconv_assets.llm.budget import Budget
from lostconv_assets.llm.delivery import why_not_deliverable
from lostconv_assets.llm.pool import ModelPool
from lostconv_assets.llm.pricing import price
from tests.support.provider import Provider

PRICES = {"input_usd_per_million": 1, "output_usd_per_million": 2}
OWN = {"api_base": "http://127.0.0.1:1/v1"}


def model(model_id, delivery=None, **fields):
    return Model(id=model_id, name=model_id, delivery=delivery, **fields)


@pytest.mark.parametrize("prompt_tokens", [1000, 300_000])
@pytest.mark.parametrize(
    ("model_id", "delivery", "fields"),
    [
        ("gpt-6-luna", "flex", {}),
        ("gpt-6-luna", "batch", {}),
        ("gemini/gemini-3.8-flash", "flex", {}),
        ("claude-haiku-5-5", "batch", {}),
        ("claude-haiku-5-5", "batch", {"extra": {"inference_geo": "us"}}),
        ("claude-mythos-preview", "batch", {}),  # listed with no batch rate
        ("gpt-5.5-pro", "batch", {}),  # listed with none for long prompts
        ("claude-haiku-5-5", "batch", PRICES),
        ("gpt-6-luna", "flex", {"output_usd_per_million": 9}),
        ("openai/mine", "flex", OWN | PRICES | {"cached_input_usd_per_million": 0.1}),
    ],
)
def test_every_kind_of_token_costs_half(model_id, delivery, fields, prompt_tokens):
    tokens = (prompt_tokens, 500, 300, 200)
    live = price(model(model_id, **fields)).cost_usd(*tokens)
    assert live > 0
    assert price(model(model_id, delivery, **fields)).cost_usd(*tokens) == pytest.approx(live / 2)


def test_the_listed_rate_holds_where_it_is_not_half():
    tuned = "ft:gpt-4o-2024-08-06:acme::x"
    assert price(model(tuned, "batch")).output > 0.8 * price(model(tuned)).output


def test_cached_tokens_get_no_second_discount_unless_one_is_listed():
    live, batch = price(model("gpt-4.1")), price(model("gpt-4.1", "batch"))
    assert live.cached_input < batch.cached_input == batch.input == live.input / 2


@pytest.mark.parametrize(
    ("refused", "cause", "choices"),
    [
        (model("a", "batch", callable="a:b", version="1"), "it is a callable", "live"),
        (model("local/a/b", "flex"), "self-hosted", "live"),
        (model("hosted_vllm/gpt-6-luna", "batch", **OWN), "self-hosted", "live"),
        (model("openrouter/openai/gpt-6-luna", "flex"), "reseller", "live"),
        (model("gpt-6-luna", "batch", router=True), "router", "live"),
        (model("gemini/gemini-3.8-flash", "batch"), "only to OpenAI and Anthropic", "flex or live"),
        (model("openai/x", "batch", api_base="https://api.x.ai/v1"), "only to OpenAI", "live"),
        (model("gpt-5.3-codex", "batch", **PRICES), "takes no batches", "live"),
        (model("gpt-6-luna", "batch", extra={"service_tier": "priority"}), "priority tier", "live"),
        (model("gpt-6-luna", "batch", extra={"service_tier": "flex"}), "flex tier is", "flex or live"),
        (
            model("gpt-6-luna", "flex", extra={"extra_body": {"service_tier": "auto"}}),
            "auto",
            "batch or live",
        ),
        (model("claude-haiku-5-5", "flex"), "no way to ask", "batch or live"),
        (model("gpt-4o-mini", "flex", **PRICES), "no flex price", "batch or live"),
        (model("openai/mine", "flex", **PRICES), "not in LiteLLM's catalogue", "batch or live"),
        (model("openai/mine", "flex", **OWN), "give its live prices", "batch or live"),
    ],
    ids=lambda value: getattr(value, "id", ""),
)
def test_a_model_that_cannot_be_delivered_so_is_refused_with_the_cause_and_the_cure(
    home, refused, cause, choices
):
    with pytest.raises(InputError, match=f"cannot be called in.*{cause}.* to {choices}\\.$"):
        ModelPool(home, Budget(1)).check(refused, None, 100)
    assert why_not_deliverable(refused.delivered("live")) is None


@pytest.mark.parametrize(
    "taken",
    [
        model("gpt-5.1", "batch"),  # its entry has a batch rate, and does not list the endpoint
        model("gpt-4-turbo", "batch"),
        model("claude-haiku-5-5", "batch", extra={"service_tier": "standard_only"}, **OWN),
        model("openai/mine", "batch", **OWN),
        model("azure/mine", "flex", base_model="azure/gpt-5.4"),
        model("openai/mine", "flex", **OWN, **PRICES),
    ],
    ids=lambda value: value.id,
)
def test_others_are_taken(taken):
    assert why_not_deliverable(taken) is None


def test_the_answer_loads_no_client():
    code = (
        "import sys; from lostconv_assets.config.models import Model; "
        "from lostconv_assets.llm.delivery import why_not_deliverable as why; "
        "import lostconv_assets.llm.batches.choice; "
        "assert why(Model(id='gpt-4o', name='m', delivery='flex')); "
        "assert not {'litellm', 'openai', 'anthropic'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_model_at_the_batch_price_is_never_called_live(litellm_bench):
    with Provider(lambda request: "Hi") as provider, pytest.raises(InputError, match="one at a time"):
        litellm_bench.ask(litellm_bench.model(provider, delivery="batch", **PRICES))
    assert not provider.requests


def test_only_a_stop_for_held_money_can_be_taken_back(home):
    pool = ModelPool(home, Budget(1))
    pool.stop(BudgetHeld("Held."))
    pool.resume()
    assert pool.stopped is None
    for error in (BudgetHeld("Held."), Interrupted("Stopped."), BudgetHeld("Held.")):
        pool.stop(error)
    pool.resume()
    assert isinstance(pool.stopped, Interrupted)
