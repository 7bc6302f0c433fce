import subprocess
import sys
import tomllib

import pytest

from lostconv_assets.config.file import Config
from lostconv_assets.config.models import Model
from lostconv_assets.errors import InputError
from lostconv_assets.llm.budget import Budget
from lostconv_assets.llm.catalogue import context_tokens, is_reasoning, resolved_id
from lostconv_assets.llm.ids import is_own_endpoint
from lostconv_assets.llm.pool import ModelPool
from lostconv_assets.llm.pricing import price

OWN = "http://127.0.0.1:1/v1"  # never called


def model(model_id, **fields):
    return Model(id=model_id, name=model_id, **fields)


@pytest.mark.parametrize(
    ("given", "resolved"),
    [
        (model("gpt-4o-mini"), "openai/gpt-4o-mini"),
        (model("openai/gpt-4o-mini", api_base=OWN), "openai/gpt-4o-mini"),
        (model("gpt-99-unlisted"), "openai/gpt-99-unlisted"),
        (model("o3"), "openai/o3"),
        (model("claude-sonnet-4-5"), "anthropic/claude-sonnet-4-5"),
        (model("llama", api_base=OWN), "openai/llama"),
        (model("hosted_vllm/Qwen/Qwen3-8B"), "hosted_vllm/Qwen/Qwen3-8B"),
    ],
)
def test_resolved_ids_are_pinned(given, resolved):
    assert resolved_id(given) == resolved


def test_prices_come_from_the_config_then_the_catalogue():
    listed = price(model("gpt-4o-mini"))
    assert 0 < listed.cached_input < listed.input < listed.output
    for proxied in ("gpt-4o-mini", "hosted_vllm/gpt-4o-mini", "openai/openai/gpt-4o-mini"):
        assert price(model(proxied, api_base=OWN)) == listed
    assert price(model("azure/gpt-4o-mini", api_base=OWN)).output > 0
    changed = price(model("gpt-4o-mini", output_usd_per_million=7))
    assert (changed.input, changed.output) == (listed.input, 7)
    assert price(model("local/a/b")).cost_usd(1000, 1000) == 0
    assert price(model("hosted_vllm/x", api_base=OWN)) is price(model("ollama/llama3")) is None


def test_a_long_prompt_pays_the_higher_tier():
    gemini = price(model("gemini/gemini-2.5-pro"))
    assert gemini.cost_usd(300_000, 0) > 3.5 * gemini.cost_usd(100_000, 0)
    assert gemini.most_usd(300_000, 100) >= gemini.cost_usd(300_000, 100)


def test_the_config_overrides_reasoning_and_context():
    assert is_reasoning(model("o3"))
    assert not is_reasoning(model("o3", reasoning=False))
    assert not is_reasoning(model("gpt-4o-mini"))
    assert context_tokens(model("gpt-4o-mini")) == 128_000
    assert context_tokens(model("gpt-4o-mini", context_tokens=9)) == 9
    assert context_tokens(model("openai/unlisted")) is None


def test_the_catalogue_does_not_import_litellm():
    code = (
        "import sys; from lostconv_assets.llm import pricing, pool;"
        "from lostconv_assets.config.file import Config;"
        "assert pricing.price(Config().model('gpt-4o')) and 'litellm' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (model("llama"), "names no provider"),
        (model("nobody/llama"), "names no provider"),
        (model("openai/"), "names no provider"),
        (model("hosted_vllm/x"), "--api-base"),
        (model("claude-sonnet-4-5"), "ANTHROPIC_API_KEY"),
        (model("gpt-4o-mini", api_key_env="UNSET_VARIABLE"), "UNSET_VARIABLE"),
        (model("gpt-5"), "send_temperature = false"),
        (model("claude-sonnet-4-5", extra={"seed": 1}), "refuses `seed`"),
        (model("gpt-4o-mini", extra={"n": 5}), "may not set n"),
        (model("gpt-4o-mini", extra={"extra_body": {"max_tokens": 9}}), "may not set max_tokens"),
        (model("gpt-4o-mini", extra={"service_tier": "fastest"}), "fastest tier"),
        (model("azure/my-deployment", api_base=OWN), "price of azure/my-deployment is not known"),
        (model("x", api_base=OWN, input_usd_per_million=1), "needs both"),
    ],
)
def test_check_names_the_cause(home, monkeypatch, given, words):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    with pytest.raises(InputError, match=words):
        ModelPool(home, Budget(5)).check(given, 0.0, 100)


def test_the_advice_of_check_works(home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    pool = ModelPool(home, Budget(5))
    pool.check(model("gpt-5", send_temperature=False), 0.0, 100)
    with pytest.raises(InputError) as refusal:
        pool.check(model("openai/unlisted-4.5"), 1.0, 100)
    lines = str(refusal.value).partition("\n\n")[2].replace("<price>", "2")
    configured = Config.model_validate(tomllib.loads(lines)).model("openai/unlisted-4.5")
    pool.check(configured, 1.0, 100)
    assert price(configured).output == 2


@pytest.mark.parametrize(
    ("model_id", "host", "is_own"),
    [
        ("deepinfra/unlisted", "api.deepinfra.com", False),
        ("cerebras/unlisted", "gateway.example", False),
        ("openai/unlisted", "api.cerebras.ai", False),
        ("deepinfra/unlisted", "localhost:8000", True),
        ("cerebras/unlisted", "192.168.1.5", True),
        ("cerebras/unlisted", "[::1]", True),
        ("openai/unlisted", "gateway.example", True),
        ("litellm_proxy/unlisted", "gateway.example", True),
        ("hosted_vllm/unlisted", "gateway.example", True),
    ],
)
def test_only_an_own_endpoint_needs_no_price(model_id, host, is_own):
    assert is_own_endpoint(model(model_id, api_base=f"https://{host}/v1")) == is_own


def test_opt_in_thinking_counts_only_when_it_is_on():
    for extra in ({}, {"thinking": {"type": "disabled"}}, {"reasoning_effort": "none"}):
        assert not is_reasoning(model("claude-sonnet-4-5", extra=extra))
    for extra in ({"thinking": {"type": "enabled", "budget_tokens": 2000}}, {"reasoning_effort": "low"}):
        assert is_reasoning(model("claude-sonnet-4-5", extra=extra))
    assert is_reasoning(model("claude-fable-5"))
