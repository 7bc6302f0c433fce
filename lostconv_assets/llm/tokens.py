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
MOST_CHARACTERS_A_TOKEN = 6.5
"""Plain English, which packs best, comes to about 5."""
FEWEST_TOKENS_MISSED = 500


def estimate_tokens(messages: Sequence[Message]) -> int:
    return sum(FRAME_TOKENS + estimate_text_tokens(_text(message)) for message in messages)


def estimate_text_tokens(text: str) -> int:
    return -(-_n_bytes(text) // BYTES_A_TOKEN)


def most_tokens(messages: Sequence[Message]) -> int:
    """An upper bound for any tokenizer, since a token holds at least one byte."""
    return MOST_PREAMBLE_TOKENS + sum(MOST_FRAME_TOKENS + _n_bytes(_text(each)) for each in messages)


def is_too_few(n_tokens: int, messages: Sequence[Message]) -> bool:
    """Whether no tokenizer would make so few tokens of these messages."""
    if n_tokens + FEWEST_TOKENS_MISSED > estimate_tokens(messages):
        return False
    n_characters = sum(len(" ".join(each["content"].split())) for each in messages)  # padding packs well
    return n_tokens < n_characters / MOST_CHARACTERS_A_TOKEN


def _text(message: Message) -> str:
    return (
        message["content"] + json.dumps(calls) if (calls := message.get("tool_calls")) else message["content"]
    )


def _n_bytes(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="surrogatepass"))
