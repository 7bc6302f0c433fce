"""Marks the prefixes worth caching, for providers that cache nothing unasked."""

from typing import Any

from lostconv_assets.config.models import Model
from lostconv_assets.llm.catalogue import cache_marker_tokens
from lostconv_assets.llm.tokens import estimate_tokens
from lostconv_assets.records import Message


def with_cache_markers(model: Model, messages: list[Message]) -> list[dict[str, Any]]:
    """A copy. Writing to the cache costs extra, so only a prefix that will be sent again is marked."""
    marked: list[dict[str, Any]] = [dict(message) for message in messages]
    shortest = cache_marker_tokens(model)
    if shortest is None or not messages:
        return marked
    ends = [0] if messages[0]["role"] == "system" else []
    if any(message["role"] == "assistant" for message in messages):
        ends.append(len(messages) - 1)  # the next turn begins with all of this one
    for end in ends:
        text = messages[end]["content"]
        if text and estimate_tokens(messages[: end + 1]) >= shortest:
            marked[end]["content"] = [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]
    return marked
