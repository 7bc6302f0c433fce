"""Finds a model's entry in the catalogue that comes with LiteLLM."""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from lostconv_assets.config.models import Model
from lostconv_assets.llm.ids import SELF_HOSTED, is_openrouter, split_id

ModelInfo = dict[str, Any]

VENDOR_NAMES = ("gpt-", "claude-", "gemini-", "o1", "o3", "o4")
# OpenRouter's name for a vendor, and how the keys of that vendor's own entries start.
VENDOR_PREFIXES = {
    "openai": "",
    "anthropic": "",
    "google": "gemini/",
    "x-ai": "xai/",
    "mistralai": "mistral/",
    "deepseek": "deepseek/",
    "moonshotai": "moonshot/",
    "z-ai": "zai/",
    "qwen": "dashscope/",
}


def own_entry(model: Model) -> ModelInfo:
    """The entry for this model at this provider, or behind a proxy for its vendor. Empty if there is none."""
    provider, name = split_id(model)
    if model.base_model:
        name = model.base_model.removeprefix(f"{provider}/")
    # Open weights cost what their host charges; only a vendor's own name marks a proxy for that vendor.
    elif provider in SELF_HOSTED and not (provider == "hosted_vllm" and name.startswith(VENDOR_NAMES)):
        return {}
    listed = entries()
    if name.startswith("ft:"):
        name = ":".join(name.split(":")[:2])  # a fine-tune is listed by its base model
    if (qualified := f"{provider}/{name}") in listed:
        return listed[qualified]
    entry = listed.get(name) or listed.get(name.removeprefix("openai/").removeprefix("anthropic/"), {})
    is_proxied = model.api_base is not None or provider == "litellm_proxy" or model.base_model
    return entry if is_proxied or entry.get("litellm_provider", "").startswith(provider) else {}


def entry(model: Model) -> ModelInfo:
    """Its own entry; for a model that OpenRouter resells, its vendor's where it has none."""
    return own_entry(model) or (_resold_entry(split_id(model)[1]) if is_openrouter(model) else {})


def base_name(model: Model) -> str:
    """What the vendor calls it, as far as the id or `base_model` tells: no host, no folder."""
    return (model.base_model or split_id(model)[1]).rpartition("/")[2].lower()


@cache
def _resold_entry(name: str) -> ModelInfo:
    vendor, _, bare = name.lstrip("~").partition(":")[0].lower().partition("/")  # a suffix picks a route
    listed = entries()
    if vendor in VENDOR_PREFIXES:
        for spelling in (bare, bare.replace(".", "-")):
            # What a vendor gives away, OpenRouter may still charge for.
            if (found := listed.get(VENDOR_PREFIXES[vendor] + spelling, {})).get("output_cost_per_token"):
                return found
    # Open weights have no vendor's price, so the dearest host's stands in.
    hosts = [each for key, each in listed.items() if key.lower().rpartition("/")[2] == bare]
    paid = (each for each in hosts if each.get("output_cost_per_token"))
    dearest = max(paid, key=lambda each: each["output_cost_per_token"], default={})
    return {
        key: value for key, value in dearest.items() if key not in ("deprecation_date", "successor_model")
    }


@cache
def entries() -> dict[str, ModelInfo]:
    """The chat models. Read from the package's folder, because importing LiteLLM takes seconds."""
    spec = find_spec("litellm")
    assert spec and spec.origin
    listed: dict[str, ModelInfo] = json.loads(
        Path(spec.origin).with_name("model_prices_and_context_window_backup.json").read_bytes()
    )
    return {name: each for name, each in listed.items() if each.get("mode") in ("chat", "responses")}
