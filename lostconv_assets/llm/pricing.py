"""Finds what a model costs as it is configured: from its config, else from the catalogue."""

import re

from lostconv_assets.config.models import Model
from lostconv_assets.errors import InputError
from lostconv_assets.llm.catalogue import cache_marker_tokens, is_router
from lostconv_assets.llm.ids import LOCAL, is_openrouter, split_id
from lostconv_assets.llm.model_info import ModelInfo, entry
from lostconv_assets.llm.prices import FREE, MILLION, Price

CACHE_WRITE_FACTOR = 1.25
DISCOUNT = 0.5
"""What flex and batches cost, as a share of the live price, where the catalogue does not say."""
CACHE_READ_KEY = "cache_read_input_token_cost"
LONG_PROMPT_KEY = re.compile(r"input_cost_per_token(_above_(\d+)k_tokens)")
RATE_KEY = re.compile(r"(\w+_cost_per_\w*?token|cache_\w+_input_token_cost)(_above_\d+k_tokens)?")
PLAIN_TIERS = {"auto", "default", "standard", "standard_only", "on_demand", "flex"}
"""None of them costs more than the listed price."""


def price(model: Model) -> Price | None:
    """As it is delivered; None where that is unknown. A price in its config is the live one.

    A listed id keeps its price behind a proxy, so that the budget binds.
    """
    listed = _listed_price(model)
    share = DISCOUNT if model.delivery in ("flex", "batch") else 1
    given = model.input_usd_per_million, model.output_usd_per_million, model.cached_input_usd_per_million
    read, written, cached = (None if usd is None else usd * share for usd in given)
    if read is None and written is None and cached is None:
        return listed
    if listed is None:
        if read is None or written is None:
            raise InputError(
                f"The price of {model.name} needs both input_usd_per_million and output_usd_per_million."
            )
        listed = FREE
    if read is None:
        read, usual_cached, cache_write = listed.input, listed.cached_input, listed.cache_write
    else:
        usual_cached, cache_write = read, read * (CACHE_WRITE_FACTOR if cache_marker_tokens(model) else 1)
    output = listed.output if written is None else written
    return Price(read, output, usual_cached if cached is None else cached, cache_write)


def price_in_tier(model: Model, tier: str) -> Price | None:
    """Of a call that was served in that tier, whichever was asked for. Failing that, the live price."""
    live = model.delivered(None)
    return price(live.model_copy(update={"extra": {"service_tier": tier}})) or price(live)


def asked_tier(model: Model) -> str | None:
    """The name of the service that its `extra` asks for."""
    fields = model.request_fields
    tier = fields.get("service_tier") or fields.get("serviceTier") or fields.get("speed")
    return str(tier.get("type") if isinstance(tier, dict) else tier).lower() if tier else None


def dearer_tier(model: Model) -> str | None:
    tier = asked_tier(model)
    return None if tier in PLAIN_TIERS else tier


def batch_rates(listed: ModelInfo) -> ModelInfo:
    """The entry with the rates of a batch in place of its own; empty for a model that is not batched."""
    if "output_cost_per_token_batches" in listed:
        return _in_cheaper_tier(listed, "batches")
    # Both halve the price of whatever they batch, and Anthropic batches every model.
    if listed.get("litellm_provider") == "anthropic":
        return _scaled(listed, DISCOUNT)
    is_batched = "/v1/batch" in listed.get("supported_endpoints", ["/v1/batch"])
    if listed.get("litellm_provider") == "openai" and is_batched:
        return _without_cache_reads(_scaled(listed, DISCOUNT))
    return {}


def _listed_price(model: Model) -> Price | None:
    provider, name = split_id(model)
    if provider == LOCAL or (is_openrouter(model) and name.endswith(":free")):
        return FREE
    if is_router(model):  # it is listed at its own fee, without the model that it picks
        return None
    listed = entry(model)
    if model.delivery == "batch":
        listed = batch_rates(listed)
    elif model.delivery == "flex":
        listed = _in_cheaper_tier(listed, "flex")
    elif tier := dearer_tier(model):
        listed = _in_tier(listed, tier)
    if factor := listed.get("provider_specific_entry", {}).get(
        str(model.request_fields.get("inference_geo"))
    ):
        listed = _scaled(listed, factor)
    return _with_long_prompts(listed)


def _in_tier(listed: ModelInfo, tier: str) -> ModelInfo:
    """The entry with that tier's rates in place of its own; empty if it has none."""
    if factor := listed.get("provider_specific_entry", {}).get(tier):
        return _scaled(listed, factor)
    suffix = "_priority" if tier == "fast" else f"_{tier}"
    base, raised = listed.get("output_cost_per_token"), listed.get(f"output_cost_per_token{suffix}")
    if not (base and raised) or "tiered_pricing" in listed:
        return {}
    # A rate that the tier does not list changes as its output does.
    own = {key.removesuffix(suffix): cost for key, cost in listed.items() if key.endswith(suffix)}
    return _scaled(listed, raised / base) | own


def _in_cheaper_tier(listed: ModelInfo, tier: str) -> ModelInfo:
    rates = _in_tier(listed, tier)
    return rates if f"{CACHE_READ_KEY}_{tier}" in listed else _without_cache_reads(rates)


def _without_cache_reads(listed: ModelInfo) -> ModelInfo:
    """The two discounts add up only for some models, so cached tokens cost what others do."""
    return {key: value for key, value in listed.items() if not key.startswith(CACHE_READ_KEY)}


def _scaled(listed: ModelInfo, factor: float) -> ModelInfo:
    return listed | {key: cost * factor for key, cost in listed.items() if cost and RATE_KEY.fullmatch(key)}


def _with_long_prompts(listed: ModelInfo) -> Price | None:
    if tiers := [tier for tier in listed.get("tiered_pricing", []) if "range" in tier]:
        steps = sorted(((int(tier["range"][0]), tier) for tier in tiers), key=lambda step: step[0])
        (_, first), *rest = steps
        return _rates(first, [(threshold, _rates(tier, [])) for threshold, tier in rest])
    longer = []
    for match in filter(None, map(LONG_PROMPT_KEY.fullmatch, listed)):
        raised = {key.removesuffix(match[1]): cost for key, cost in listed.items() if key.endswith(match[1])}
        longer.append((int(match[2]) * 1000, _rates(listed | raised, [])))
    return _rates(listed, sorted(longer, key=lambda step: step[0]))


def _rates(listed: ModelInfo, longer: list[tuple[int, Price | None]]) -> Price | None:
    read, written = listed.get("input_cost_per_token"), listed.get("output_cost_per_token")
    if read is None or written is None:
        return None
    return Price(
        input=read * MILLION,
        # Where thinking costs more than the reply, all output is priced as thinking: never too little.
        output=max(written, listed.get("output_cost_per_reasoning_token") or 0) * MILLION,
        cached_input=(listed.get(CACHE_READ_KEY) or read) * MILLION,
        cache_write=(listed.get("cache_creation_input_token_cost") or read) * MILLION,
        long_prompts=tuple((threshold, rates) for threshold, rates in longer if rates),
    )
