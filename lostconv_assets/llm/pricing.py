"""Finds what a model costs as it is configured: from its config, else from the catalogue."""

import re

from lostconv_assets.config.models import Model
from lostconv_assets.errors import InputError
from lostconv_assets.llm.catalogue import cache_marker_tokens, is_router
from lostconv_assets.llm.ids import LOCAL, is_openrouter, split_id
from lostconv_assets.llm.model_info import ModelInfo, entry
from lostconv_assets.llm.prices import FREE, MILLION, Price

CACHE_WRITE_FACTOR = 1.25
LONG_PROMPT_KEY = re.compile(r"input_cost_per_token(_above_(\d+)k_tokens)")
RATE_KEY = re.compile(r"(\w+_cost_per_\w*?token|cache_\w+_input_token_cost)(_above_\d+k_tokens)?")
PLAIN_TIERS = {"auto", "default", "standard", "standard_only", "on_demand", "flex"}
"""None of them costs more than the listed price."""


def price(model: Model) -> Price | None:
    """None where it is unknown. A listed id keeps its price behind a proxy, so that the budget binds."""
    listed = _listed_price(model)
    read, written = model.input_usd_per_million, model.output_usd_per_million
    cached = model.cached_input_usd_per_million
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


def dearer_tier(model: Model) -> str | None:
    """The name of the faster service that its `extra` asks for."""
    fields = model.request_fields
    tier = fields.get("service_tier") or fields.get("serviceTier") or fields.get("speed")
    name = str(tier.get("type") if isinstance(tier, dict) else tier).lower()
    return name if tier and name not in PLAIN_TIERS else None


def _listed_price(model: Model) -> Price | None:
    provider, name = split_id(model)
    if provider == LOCAL or (is_openrouter(model) and name.endswith(":free")):
        return FREE
    if is_router(model):  # it is listed at its own fee, without the model that it picks
        return None
    listed = entry(model)
    if tier := dearer_tier(model):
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
    # A rate that the tier does not list rises as its output does.
    own = {key.removesuffix(suffix): cost for key, cost in listed.items() if key.endswith(suffix)}
    return _scaled(listed, raised / base) | own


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
        cached_input=(listed.get("cache_read_input_token_cost") or read) * MILLION,
        cache_write=(listed.get("cache_creation_input_token_cost") or read) * MILLION,
        long_prompts=tuple((threshold, rates) for threshold, rates in longer if rates),
    )
