"""What a failed try means."""

import json
import math
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Literal

from lostconv_assets.llm.dropped_tools import DROPPED
from lostconv_assets.llm.keys import scrub
from lostconv_assets.llm.transport import HttpError, NoReply

Kind = Literal[
    # The model's result
    "context_overflow",
    "content_filter",
    "length",
    # No call will do better
    "setup",
    "key",
    "quota",
    "model",
    "parameter",
    "redirect",
    # This call will do no better
    "rejected",
    # Worth another try
    "no_capacity",
    "throttled",
    "unreachable",
    "unavailable",
    "timeout",
    "broken",
]


def _any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases), re.IGNORECASE)


OVERFLOW = _any_of(
    r"context_length_exceeded|maximum context length|exceeds? the context window",  # OpenAI, Azure, vLLM
    r"input tokens exceed the configured limit",  # OpenAI
    r"prompt is too long|exceeds? context limit",  # Anthropic
    r"input token count.{0,40}exceeds the maximum",  # Gemini
    r"longer than the (maximum model|model's context) length|model's context length is only",  # vLLM, SGLang
    r"exceed_context_size|exceeds the available context size",  # llama.cpp
    r"input is too long|ContextWindowExceeded",  # Bedrock, a LiteLLM proxy
    r"(longer than|exceeds) the context length",  # Ollama
    r"maximum prompt length is",  # xAI
    r"`inputs` tokens \+ `max_new_tokens` must be",  # Text Generation Inference
    r"current length is.{0,40}while limit is",  # Cerebras
    r"input token count is.{0,80}only supports up to",  # Vertex AI
)
# Said of a long prompt, but also of a rate limit and of a max_tokens that the model does not allow.
TOO_MANY_TOKENS = _any_of(r"too many (input )?tokens")
THROTTLING = _any_of(r"throttl|rate[ _]?limit|please wait|per (second|min|hour|day)")
OUTPUT_LIMIT = _any_of(r"max[ _]tokens must be")
CUT_OFF = _any_of(r"could not finish the message because max_tokens")  # OpenAI
FILTERED = _any_of(
    r"content_policy_violation|safety system|flagged as potentially violating",  # OpenAI
    r"content_filter|content management policy|ResponsibleAIPolicyViolation",  # Azure
    r"content filtering policy",  # Anthropic
    r"PROHIBITED_CONTENT|blockReason|(prompt|response) was blocked",  # Gemini
    r"input was flagged|ContentPolicyViolation",  # OpenRouter, a LiteLLM proxy
    r"limited access to this content for safety reasons",  # OpenAI
    r"content violates usage guidelines|SAFETY_CHECK_TYPE",  # xAI
    r"content exists risk",  # DeepSeek
    r"data_?inspection_?failed",  # DashScope
)
BAD_KEY = _any_of(r"API key not valid|API_KEY_INVALID|API key expired|(invalid|incorrect)[ _]api[ _]key")
NO_CREDIT = _any_of(
    r"insufficient[ _](quota|balance|credits)|credit balance is too low|billing_hard_limit|budget_exceeded",
    r"reached your specified.{0,20} usage limits|PerDay",
    r"used all available credits|reached its monthly spending limit",
)
# Gemini says this of a limit for one minute too, but then adds when to come back.
OVER_QUOTA = _any_of(r"exceeded your current quota")
PASSING = _any_of(r"PerMinute|retryDelay|retry in")
NO_MODEL = _any_of(
    r"model_not_found|invalid model|unknown model|not a valid model|model identifier is invalid",
    r"model.{0,80}(not exist|not found)",
)
NEEDS_A_REGION = _any_of(r"on-demand throughput isn.{1,6}t supported")  # Bedrock
NO_SYSTEM_ROLE = _any_of(
    r"system (role|message|prompt|instruction)s?.{0,30}(not |n't |un)(supported|allowed|enabled)",
    r"(not|n't) support.{0,20}\bsystem\b|only user and assistant roles",
    r"developer instruction is not enabled",  # Gemma at Gemini
    r"conversation roles must alternate",  # chat templates; ours always do, after the system prompt
)
NO_TOOLS = _any_of(
    r"enable-auto-tool-choice|--tool-call-parser",  # vLLM
    r"tools param requires --jinja",  # llama.cpp
    r"(not|n't) support (tools|tool (use|call)|function call)",  # Ollama, Bedrock, DeepSeek
    r"no endpoints found that support tool",  # OpenRouter
    r"\b(tools|tool use|(tool|function) calling)\W{0,2} (is |are )?not (supported|enabled)",  # OpenAI, Gemini
    r"(unsupported parameter|request arguments? supplied|not support parameters): \W{0,3}tools(?![\w.\[])",
    DROPPED,
)
# These quote a schema or the model's own words, in which any of the other phrases may occur.
BAD_TOOL = _any_of(
    r"invalid schema for function|invalid_function_parameters",  # OpenAI
    r"tools\.\d+\.(custom\.)?input_schema|function_declarations\[\d",  # Anthropic, Gemini
    r"tool_use_failed",  # Groq
)
BAD_PARAMETER = _any_of(
    r"unsupported[ _]?(param|value)|un(known|recognized)[ _](request )?(parameter|argument|field|name)",
    r"extra inputs are not permitted|(does not|doesn't) support|not supported",
    r"\b(temperature|top_p|top_k|max_tokens|max_completion_tokens|maxOutputTokens|reasoning_effort)\b",
)
RETRY_IN = re.compile(r"(?:retry|try again) in (\d+(?:\.\d+)?) ?(ms|s)\b", re.IGNORECASE)
GATEWAY_TIMEOUTS = {408, 504, 524}


@dataclass(frozen=True)
class Failure:
    kind: Kind
    detail: str
    """Safe to show and store."""
    may_be_billed: bool = False
    retry_after_seconds: float = 0.0

    @property
    def blames_temperature(self) -> bool:
        return self.kind == "parameter" and "temperature" in self.detail.lower()


def diagnose(error: HttpError | NoReply, key: str | None) -> Failure:
    if isinstance(error, NoReply):
        return Failure(error.kind, scrub(str(error), key), may_be_billed=error.kind in ("timeout", "broken"))
    return Failure(
        _kind(error.status, str(error), error.library_kind),
        f"HTTP {error.status}: {scrub(_message(str(error)), key)}",
        may_be_billed=error.status in GATEWAY_TIMEOUTS,
        retry_after_seconds=_retry_after(error),
    )


def _kind(status: int, text: str, library_kind: Kind | None) -> Kind:
    if status < 400:
        return "redirect"
    if status == 401 or (status < 500 and BAD_KEY.search(text)):
        return "key"
    if status == 402 or (status < 500 and NO_CREDIT.search(text)):
        return "quota"
    if status == 429:
        if OVER_QUOTA.search(text) and not PASSING.search(text):
            return "quota"
        # Larger than a whole minute's allowance, so no wait helps.
        return "rejected" if "request too large" in text.lower() else "throttled"
    if status < 500 and BAD_TOOL.search(text):
        return "rejected"
    if status <= 500 and NO_TOOLS.search(text):
        return "parameter"
    if status < 500 and CUT_OFF.search(text):
        return "length"
    if status <= 500 and OVERFLOW.search(text):
        return "context_overflow"
    if TOO_MANY_TOKENS.search(text):
        if THROTTLING.search(text):
            return "throttled"
        if status <= 500:
            return "parameter" if OUTPUT_LIMIT.search(text) else "context_overflow"
    if status <= 500 and NO_SYSTEM_ROLE.search(text):
        return "parameter"
    if library_kind:
        return library_kind
    if status >= 500 or status in (408, 409, 425):
        return "unavailable" if status in (503, 529) else "broken"
    if FILTERED.search(text):
        return "content_filter"
    if status in (403, 407):
        return "key"
    if status in (404, 405) or NEEDS_A_REGION.search(text):
        return "model"
    if BAD_PARAMETER.search(text):
        return "parameter"
    return "model" if NO_MODEL.search(text) else "rejected"


def _message(text: str) -> str:
    with suppress(ValueError, AttributeError, LookupError, TypeError, RecursionError):
        body = json.loads(text)
        return str(body.get("error", body)["message"])
    return text


def _retry_after(error: HttpError) -> float:
    seconds = 0.0
    with suppress(ValueError, OverflowError):
        if milliseconds := error.headers.get("retry-after-ms"):
            seconds = float(milliseconds) / 1000
        elif header := error.headers.get("retry-after"):
            seconds = (
                parsedate_to_datetime(header).timestamp() - time.time() if ":" in header else float(header)
            )
        elif said := RETRY_IN.search(str(error)):
            seconds = float(said[1]) / (1000 if said[2].lower() == "ms" else 1)
    return max(0.0, seconds) if math.isfinite(seconds) else 0.0
