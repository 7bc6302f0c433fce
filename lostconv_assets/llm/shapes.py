"""The shape of a dialogue or a chat completion: all of it that LiteLLM's rules depend on.

Two of one shape differ only in their words and counts. The shape is None where the words themselves matter.
"""

import json
import re
from collections.abc import Hashable
from itertools import pairwise
from typing import Any

NAMING_KEYS = {"role", "type", "name", "model", "object", "finish_reason", "native_finish_reason"}
ID_KEYS = {"id", "tool_call_id"}
PLAIN_ID = re.compile(r"(?!.*__)[a-zA-Z0-9_-]{1,40}")
"""LiteLLM shortens a longer id, and keeps signatures behind two underscores."""
THOUGHT_TAG = re.compile(r"\s*<")


def dialogue_shape(messages: list[dict[str, Any]]) -> Hashable | None:
    """Which shapes of message follow which, so that a dialogue keeps its shape as it grows."""
    try:
        shapes = [None, *map(_shape, messages), None]
        return frozenset(pairwise(shapes))
    except (ValueError, RecursionError):
        return None


def completion_shape(body: Any, has_tools: bool) -> Hashable | None:
    try:
        (choice,) = body["choices"]
        text = choice["message"].get("content") or ""
        if not (text.strip() or choice["message"].get("tool_calls")) or THOUGHT_TAG.match(text):
            return None
        if has_tools and text.lstrip().startswith(("{", "[")):  # it may be taken for a call
            return None
        return _shape(body | {"id": None}), _count_order(body.get("usage") or {}), has_tools
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
        return None


def _shape(value: Any, key: str = "") -> Hashable:
    """Raises ValueError for a value that has none."""
    if isinstance(value, str):
        if key in NAMING_KEYS:
            return value
        if key in ID_KEYS and not PLAIN_ID.fullmatch(value):
            raise ValueError(key)
        if key == "arguments" and not isinstance(json.loads(value), dict):
            raise ValueError(key)
        return "words" if value and not value.isspace() else value
    if isinstance(value, dict):
        return dict, *value, *map(_shape, value.values(), value)
    if isinstance(value, list):
        return list, *map(_shape, value)
    return type(value).__name__, bool(value)


def _count_order(usage: dict[str, Any]) -> Hashable:
    """Which counts are equal and which larger, since LiteLLM picks among them and mends their total."""
    tables = [usage, *(value for value in usage.values() if isinstance(value, dict))]
    counts = [value for table in tables for value in table.values() if type(value) is int]
    total, read, written = (usage.get(f"{kind}_tokens") or 0 for kind in ("total", "prompt", "completion"))
    counts += [0, total - read - written]
    return tuple(map(sorted(counts).index, counts))
