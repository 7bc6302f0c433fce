"""Counts tokens without a tokenizer."""

import json
from collections.abc import Sequence

from lostconv_assets.records import Message

BYTES_A_TOKEN = 4
FRAME_TOKENS = 4
"""What a chat template usually adds to a message."""
MOST_FRAME_TOKENS = 16
MOST_PREAMBLE_TOKENS = 128
"""Room for a system prompt that the provider's template adds."""
MOST_TOOL_PREAMBLE_TOKENS = 1024
"""Room for the provider's hidden prompt on how to call tools. Anthropic lists up to 804 tokens."""
MOST_CHARACTERS_A_TOKEN = 6.5
"""Plain English, which packs best, comes to about 5."""
FEWEST_TOKENS_MISSED = 500


def estimate_tokens(messages: Sequence[Message]) -> int:
    return sum(FRAME_TOKENS + estimate_text_tokens(_text(message)) for message in messages)


def estimate_text_tokens(text: str) -> int:
    return -(-_n_bytes(text) // BYTES_A_TOKEN)


def most_tokens(messages: Sequence[Message]) -> int:
    """An upper bound for any tokenizer, since a token holds at least one byte.

    That holds for hidden thinking too, which is passed back encrypted.
    """
    preamble = MOST_PREAMBLE_TOKENS + MOST_TOOL_PREAMBLE_TOKENS * _lists_tools(messages)
    return preamble + sum(MOST_FRAME_TOKENS + _n_bytes(_text(each)) for each in messages)


def is_too_few(n_tokens: int, messages: Sequence[Message]) -> bool:
    """Whether no tokenizer would make so few tokens of these messages."""
    if n_tokens + FEWEST_TOKENS_MISSED > estimate_tokens(messages):
        return False
    n_characters = sum(len(" ".join(each["content"].split())) for each in messages)  # padding packs well
    return n_tokens < n_characters / MOST_CHARACTERS_A_TOKEN


def _lists_tools(messages: Sequence[Message]) -> bool:
    """Whether they start with a list of tools, as `Request.prompt` does for a request that has some."""
    first = messages[0]["content"] if messages and messages[0]["role"] == "system" else ""
    return first.startswith('[{"') and '"function"' in first


def _text(message: Message) -> str:
    """Its content, and any calls, ids and thinking that go with it."""
    if len(message) == 2:  # by far the commonest
        return message["content"]
    others = (value for key, value in message.items() if value and key not in ("role", "content"))
    return message["content"] + "".join(json.dumps(value, ensure_ascii=False) for value in others)


def _n_bytes(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="surrogatepass"))
