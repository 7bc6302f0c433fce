"""Which temperatures a model takes, as far as that is known before it is called."""

import re

from lostconv_assets.config.models import Model
from lostconv_assets.llm.catalogue import OPENAI_REASONING_NAME, asks_for_thinking, claude_entry
from lostconv_assets.llm.ids import is_openrouter, split_id
from lostconv_assets.llm.model_info import base_name, entries, entry
from lostconv_assets.llm.transport import TemperatureRefused

LOOPS_WHEN_COLD = re.compile(r"gemini-[3-9]")
VENDORS = {"openai", "azure", "anthropic", "bedrock", "vertex_ai", "gemini"}
"""They refuse a temperature that their model does not take. A gateway may drop it and answer."""


def refuses(model: Model, temperature: float) -> bool:
    """Whether the model's vendor does."""
    listed, name = entry(model), base_name(model)
    if "claude" in name:
        is_fixed = any(
            each.get("supports_sampling_params") is False for each in (listed, claude_entry(model))
        )
        return temperature != 1 and (is_fixed or asks_for_thinking(model))
    if listed.get("supports_sampling_params") is False or "-search-api" in name:
        return True
    if listed.get("supports_reasoning") and OPENAI_REASONING_NAME.match(name):
        usual = (entries().get(name, {}) | listed).get("default_reasoning_effort")
        effort = model.request_fields.get("reasoning_effort") or usual
        return temperature != 1 and effort != "none"
    return False


def loops_at(model: Model, temperature: float) -> bool:
    """Google warns that below 1, Gemini 3 can repeat itself up to the token limit."""
    return temperature < 1 and bool(LOOPS_WHEN_COLD.search(base_name(model)))


def fails_every_call(model: Model, temperature: float) -> bool:
    """If so, no home holds a reply at this temperature."""
    provider, _ = split_id(model)
    is_gateway = provider == "openai" and not OPENAI_REASONING_NAME.match(base_name(model))
    return provider in VENDORS and not is_gateway and refuses(model, temperature)


def check_temperature(model: Model, temperature: float) -> None:
    """Raises TemperatureRefused where only the vendor would refuse it, or OpenRouter would drop it."""
    is_unchecked = is_openrouter(model) or (split_id(model)[0] in VENDORS and "claude" in base_name(model))
    if is_unchecked and temperature != 1 and refuses(model, temperature):
        raise TemperatureRefused(f"its vendor does not take {temperature:g} with these settings.")


def left_out_notice(model: Model) -> str:
    return f"{model.name} refuses our default temperature, or can loop at it, so that one is not sent."
