"""Chooses the batch service of a model."""

from collections.abc import Mapping

from lostconv_assets.config.models import Model
from lostconv_assets.errors import InputError
from lostconv_assets.llm.batches.service import BatchService
from lostconv_assets.llm.ids import split_id


def service_for(model: Model, headers: Mapping[str, str] = {}) -> BatchService:
    """It has the address and key of a live call. `headers`, and those in `extra`, go with every request."""
    # Imported here, since each SDK takes a second to load.
    match split_id(model)[0]:
        case "openai":
            from lostconv_assets.llm.batches.openai_service import OpenaiService

            return OpenaiService(model, headers)
        case "anthropic":
            from lostconv_assets.llm.batches.anthropic_service import AnthropicService

            return AnthropicService(model, headers)
    raise InputError(f"{model.name} is not at OpenAI or Anthropic, so it has no batches.")
