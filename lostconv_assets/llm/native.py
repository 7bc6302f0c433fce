"""Takes from a provider's own response what LiteLLM drops of it, or fails on."""

import json
from contextlib import suppress
from typing import Any

from lostconv_assets.llm.transport import Body, NoReply

GEMINI_TEXT_KEYS = {"text", "thought", "thoughtSignature"}


def native_response(logged: list[object]) -> dict[str, Any]:
    """The first JSON object among what LiteLLM logged of a call."""
    for text in logged:
        with suppress(ValueError, RecursionError):
            if isinstance(text, str) and isinstance(response := json.loads(text), dict):
                return response
    return {}


def as_completion(native: dict[str, Any]) -> Body | None:
    """For a response in which LiteLLM found no text. None if there is nothing to add to its reading."""
    with suppress(LookupError, TypeError, AttributeError):
        if "choices" in native:
            return native if isinstance(native["choices"][0]["message"], dict) else None
        if kinds := _gemini_kinds(native) if "candidates" in native else _anthropic_kinds(native):
            usage = native.get("usageMetadata") or {}
            return {
                "choices": [{"message": {"content": [{"type": kind} for kind in kinds]}}],
                "model": native.get("modelVersion"),
                "usage": {
                    "prompt_tokens": usage.get("promptTokenCount"),
                    "total_tokens": usage.get("totalTokenCount"),
                },
            }
    return None


def restore(choice: dict[str, Any], native: dict[str, Any]) -> None:
    """Put back into a choice with no text what LiteLLM left out of it."""
    if completion := as_completion(native):
        own = completion["choices"][0]
        choice |= {"message": own["message"], "error": own.get("error")}
    # LiteLLM calls it a cut-off, but no higher limit would help.
    if native.get("stop_reason") == "pause_turn":
        choice["finish_reason"] = "stop"


def check_finished(native: dict[str, Any]) -> None:
    """Ollama answers with a 200 also where its runner died midway, or only loaded the model."""
    if native.get("done") is False or native.get("done_reason") in ("load", "unload"):
        raise NoReply("broken", "the server ended the reply before the model had")


def _gemini_kinds(native: dict[str, Any]) -> list[str]:
    candidate = native["candidates"][0]
    if (reason := str(candidate.get("finishReason"))).startswith("MALFORMED"):
        return [reason]
    return [key for part in candidate["content"]["parts"] for key in part if key not in GEMINI_TEXT_KEYS]


def _anthropic_kinds(native: dict[str, Any]) -> list[str]:
    kinds = [part["type"] for part in native["content"] if part["type"] not in ("text", "thinking")]
    return [*kinds, "pause_turn"] if native.get("stop_reason") == "pause_turn" else kinds
