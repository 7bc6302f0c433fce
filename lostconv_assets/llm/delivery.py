"""Which models can be had in the flex tier, or in batches."""

from urllib.parse import urlsplit

from lostconv_assets.config.models import Delivery, Model
from lostconv_assets.errors import InputError
from lostconv_assets.llm.advice import setting
from lostconv_assets.llm.catalogue import is_router
from lostconv_assets.llm.ids import BILLING_DOMAINS, SELF_HOSTED, is_openrouter, split_id
from lostconv_assets.llm.model_info import own_entry
from lostconv_assets.llm.pricing import asked_tier, batch_rates, dearer_tier, price

BATCH_DOMAINS = {"openai": ".openai.com", "anthropic": ".anthropic.com"}
"""The providers whose batches we can submit."""
FLEX_PROVIDERS = {"openai", "azure", "azure_ai", "gemini", "vertex_ai", "bedrock", "litellm_proxy"}
"""LiteLLM sends them the tier, and reads back which one served the call."""


def why_not_deliverable(model: Model) -> str | None:
    """The cause and the cure, or None if it can be delivered as `model.delivery` says."""
    if model.delivery in (None, "live") or not (cause := _cause(model)):
        return None
    way = "in batches" if model.delivery == "batch" else "in the flex tier"
    other: Delivery = "flex" if model.delivery == "batch" else "batch"
    choices = "live" if _cause(model.delivered(other)) else f"{other} or live"
    return (
        f"{model.name} cannot be called {way}: {cause}. "
        f"To use it as it is, set --delivery (for a helper, --helper-delivery) to {choices}."
    )


def check_delivery(model: Model) -> None:
    if reason := why_not_deliverable(model):
        raise InputError(reason)


def _cause(model: Model) -> str | None:
    if model.is_agent:
        return f"it is {model.kind}, which makes its own calls"
    if split_id(model)[0] in SELF_HOSTED:
        return "it is self-hosted, so no provider offers a cheaper way to it"
    if is_router(model) or is_openrouter(model):
        return "a router or a reseller decides who serves each call, and at what price"
    tier = asked_tier(model)
    clashes = tier not in (None, "flex") if model.delivery == "flex" else tier == "flex" or dearer_tier(model)
    if clashes:
        return f"the {tier} tier is asked for in {setting(model, '`extra`')}"
    return _against_flex(model) if model.delivery == "flex" else _against_batches(model)


def _against_batches(model: Model) -> str | None:
    provider, _ = split_id(model)
    host = f".{urlsplit(model.api_base or '').hostname}"
    if provider not in BATCH_DOMAINS or (
        host.endswith(BILLING_DOMAINS) and not host.endswith(BATCH_DOMAINS[provider])
    ):
        return "lostconv submits batches only to OpenAI and Anthropic"
    if (listed := own_entry(model)) and not batch_rates(listed):
        return "LiteLLM's catalogue says that its provider takes no batches for it"
    return None


def _against_flex(model: Model) -> str | None:
    if split_id(model)[0] not in FLEX_PROVIDERS:
        return "lostconv knows of no way to ask its provider for that tier"
    if listed := own_entry(model):
        return (
            None if "output_cost_per_token_flex" in listed else "LiteLLM's catalogue has no flex price for it"
        )
    if not model.api_base:
        return "it is not in LiteLLM's catalogue, so nothing says that it has that tier"
    if not price(model):
        keys = "input_usd_per_million and output_usd_per_million"
        return f"its price is not known. To try that tier, give its live prices as {setting(model, keys)}"
    return None
