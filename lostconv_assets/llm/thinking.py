"""Parts the thoughts that a model writes between markers from its reply."""

import re
from collections.abc import Iterator

_TAG_NAME = r"(?i:(?:\w{1,12}:)?(?:think(?:ing)?|thoughts?|reasoning|scratchpad|inner_monologue))"
_TOKEN_NAME = r"(?i:think(?:ing)?|thought|reasoning)"
_NEXT_MESSAGE = r"(?:<\|end\|>\s*)?(?:<\|start\|>\s*assistant\s*)?"
_HEADER_END = r"(?:[^<\n]{0,80}<\|constrain\|>)?[^<\n]{0,80}<\|message\|>"

MARKERS = (
    (rf"<{_TAG_NAME}>", rf"</{_TAG_NAME}>"),
    (r"\[(?:THINK(?:ING)?|THOUGHT|REASONING)\]", r"\[/(?:THINK(?:ING)?|THOUGHT|REASONING)\]"),  # Mistral
    (r"◁think▷", r"◁/think▷"),  # Kimi
    (  # Cohere, OpenThoughts
        rf"<\|(?i:begin_of_|start_)?{_TOKEN_NAME}(?:_start)?\|>",
        rf"<\|(?:(?i:end_of_|end_|/){_TOKEN_NAME}|{_TOKEN_NAME}_end|content)\|>",
    ),
    (r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),  # Apertus
    (r"(?:<\|channel>|<unused94>)thought", r"<channel\|>|<unused95>"),  # Gemma
    (  # gpt-oss
        rf"{_NEXT_MESSAGE}<\|channel\|>\s*analysis{_HEADER_END}",
        rf"{_NEXT_MESSAGE}<\|channel\|>\s*(?:final{_HEADER_END}|(?=commentary\s+to=))",
    ),
    (  # gpt-oss, from a server that drops special tokens
        r"\A\s*analysis(?=[A-Z][a-z']*+[ ,:.](?!\s*=)|(?s:.*?)assistantfinal)",
        r"assistantfinal|assistant(?=commentary to=)",
    ),
    (r"\A\s*Here is my thought process:", r"(?<![^\n])Here is my response:"),  # Granite
    (r"\A\s*Here are my reasoning steps:", r"\[BEGIN FINAL RESPONSE\]"),  # Apriel
)
"""What opens a thought and what closes it, for each family of models."""
ONLY_IN_PAIRS = re.compile(
    rf"Here is my response:|\[BEGIN FINAL|(?:assistant|{_NEXT_MESSAGE}<\|channel\|>\s*)commentary"
)
"""Closing markers that can also follow text which is no thought, as a second tool call does."""
FRAMING = re.compile(
    r"<\|(?i:(?:begin_of_|end_of_|start_|end_)(?:solution|response)|end|return)\|>|\[END FINAL RESPONSE\]"
    r"|\A\s*<(?:response|output)>|</(?:response|output)>\s*\Z"
)
"""What some of them put around the reply that follows a thought."""

QUOTE = r"""['"`]"""
FENCED = (
    r"^[ \t]*+(?P<fence>```|~~~)[^\n`]*+\n(?:(?![ \t]*+(?P=fence))[^\n]*+\n)*+[ \t]*+(?P=fence)[ \t\r]*+$"
)
INLINE = r"(?<!`)(?P<ticks>`{1,3})[^`\n]++(?P=ticks)(?!`)"
OPENING = [re.compile(opening) for opening, _ in MARKERS]
CLOSING = [re.compile(closing) for _, closing in MARKERS]
# The lookahead spares most characters the whole list.
MARKER = re.compile(rf"(?:\A|(?=[<\[◁H]|assistant))(?:{'|'.join(each for pair in MARKERS for each in pair)})")
# Code and quotes are matched only to pass over the markers that they mention.
PIECE = re.compile(
    rf"{FENCED}|{INLINE}|(?P<quote>{QUOTE})(?:{MARKER.pattern})(?P=quote)|(?P<marker>{MARKER.pattern})",
    re.MULTILINE,
)


def split_thinking(content: str) -> tuple[str, list[str]]:
    """The text, and the thoughts that were in it."""
    if not MARKER.search(content):
        return content, []
    text, thoughts, rest = "", [], content
    while marker := next((m for m in _markers(rest) if not ONLY_IN_PAIRS.match(rest, m.start())), None):
        before = rest[: marker.start()]
        family = next((n for n, opening in enumerate(OPENING) if opening.match(rest, marker.start())), None)
        rest = rest[marker.end() :]
        if family is None:
            # With no opening marker, the chat template wrote it, and everything so far is thought.
            thoughts.append(before)
            continue
        text += before
        end = _end_of_thought(rest, CLOSING[family])
        thoughts.append(rest[: end.start()] if end else rest)
        rest = rest[end.end() :] if end else ""
    return (FRAMING.sub("", text + rest) if thoughts else content), thoughts


def without_thinking(content: str) -> str:
    """The text that is graded."""
    text, thoughts = split_thinking(content)
    return text.strip() if thoughts else text


def _markers(text: str) -> Iterator[re.Match[str]]:
    return (piece for piece in PIECE.finditer(text) if piece["marker"])


def _end_of_thought(text: str, closing: re.Pattern[str]) -> re.Match[str] | None:
    outside_code = (end for marker in _markers(text) if (end := closing.match(text, marker.start())))
    # A stray backtick in a thought can make its end look like code.
    unquoted = (end for end in closing.finditer(text) if not _is_quoted(text, end))
    return next(outside_code, None) or next(unquoted, None)


def _is_quoted(text: str, marker: re.Match[str]) -> bool:
    before = text[marker.start() - 1 : marker.start()]
    return bool(re.match(QUOTE, before)) and text.startswith(before, marker.end())
