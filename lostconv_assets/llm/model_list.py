"""What a server that the user runs says of a model in its list of models."""

import json
import os
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from lostconv_assets.config.models import Model
from lostconv_assets.errors import LostconvError
from lostconv_assets.llm.ids import LOCAL, OLLAMA, PROTOCOLS, SELF_HOSTED, is_own_endpoint, split_id
from lostconv_assets.llm.keys import address_of
from lostconv_assets.web import request

LIST_SECONDS = 3


def listed_entry(model: Model) -> dict[str, Any] | None:
    """Empty where the list lacks the model, and None where there is no list to be had."""
    provider, name = split_id(model)
    if provider == LOCAL or provider not in SELF_HOSTED | PROTOCOLS:
        return None
    # Many servers have no list, and the calls themselves will show one that is down.
    with suppress(LostconvError, ValueError, RecursionError, LookupError, TypeError, AttributeError):
        api_base, key = _address(model)
        if not (api_base and is_own_endpoint(model.model_copy(update={"api_base": api_base}))):
            return None
        parts = urlsplit(api_base)
        path = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/api/chat")
        route, listed, named = (
            ("api/tags", "models", "name") if provider == OLLAMA else ("models", "data", "id")
        )
        headers = {**model.extra.get("extra_headers", {}), "Authorization": f"Bearer {key}"}
        page = request(parts._replace(path=f"{path}/{route}").geturl(), headers, seconds=LIST_SECONDS)
        return next(
            (each for each in json.loads(page)[listed] if each[named] in (name, f"{name}:latest")), {}
        )
    return None


def served_checkpoint(model: Model) -> str | None:
    """The weights behind the name: vLLM's `root`, or Ollama's `digest`."""
    entry = listed_entry(model) or {}
    checkpoint = entry.get("root") or entry.get("digest")
    return checkpoint if isinstance(checkpoint, str) else None


def _address(model: Model) -> tuple[str | None, str | None]:
    address = address_of(model)
    if address.api_base or split_id(model)[0] != "openai":
        return address.api_base, address.api_key
    api_base = os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_BASE")
    return api_base, address.api_key or os.environ.get("OPENAI_API_KEY")
