"""Parts the thoughts that a model writes between markers from its reply."""

import re
from collections.abc import Iterator

_TAG_NAME = r"(?i:(?:\w{1,12}:)?(?:think(?:ing)?|thoughts?))"
_ATTRIBUTES = r"""(?: [\w-]++=["'][^<>"'\n]*+["'])*+ ?"""
_TOKEN_NAME = r"(?i:think(?:ing)?|thought|reasoning)"
_NEXT_MESSAGE = r"(?:<\|end\|>\s*)?(?:<\|start\|>\s*assistant\s*)?"
_HEADER_END = r"(?:[^<\n]{0,80}<\|constrain\|>)?[^<\n]{0,80}<\|message\|>"
_COMMENTARY = (
    r"(?:\A\s*|<\|end\|>\s*|(?:<\|end\|>\s*)?<\|start\|>\s*assistant\s*)"
    r"<\|channel\|>\s*commentary\s*<\|message\|>"
)

MARKERS = (
    (rf"<{_TAG_NAME}{_ATTRIBUTES}>", rf"</{_TAG_NAME}>"),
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
        rf"{_NEXT_MESSAGE}<\|channel\|>\s*(?:final{_HEADER_END}|(?=commentary\s+to=))|{_COMMENTARY}",
    ),
    (  # gpt-oss, from a server that drops special tokens
        r"\A\s*analysis(?=[A-Z][a-z']*+[ ,:.](?!\s*=)|(?s:.*?)assistantfinal)",
        r"assistantfinal|assistant(?=commentary to=)|assistantcommentary",
    ),
    (r"\A\s*Here is my thought process:", r"(?<![^\n])Here is my response:"),  # Granite
    (r"\A\s*Here are my reasoning steps:", r"\[BEGIN FINAL RESPONSE\]"),  # Apriel
    (r"\A\s*Thinking\.\.\.(?=(?s:.*?)\.\.\. ?done thinking\.)", r"\.\.\. ?done thinking\."),  # Ollama
    (rf"""<details(?=[^<>]*? type=["']reasoning["']){_ATTRIBUTES}>""", r"</details>"),  # Open WebUI
)
"""What opens a thought and what closes it, for each family of models."""
PROMPTED_TAGS = (
    *("reasoning", "reason", "analysis", "reflection", "scratchpad", "inner[_ -]monologue"),
    "(?:thought|thinking|reasoning)[_ -]?process",
    "chain[_ -]of[_ -]thought",
)
FENCE_LINE = r"(?<![^\n])(?:```+|~~~+)"
PROMPTED = (
    *((rf"<(?i:{name}){_ATTRIBUTES}>", rf"</(?i:{name})>") for name in PROMPTED_TAGS),
    (rf"\[{_TOKEN_NAME}\]", rf"\[/{_TOKEN_NAME}\]"),
    (rf"{FENCE_LINE}{_TOKEN_NAME}[ \t\r]*+\n", rf"{FENCE_LINE}(?P<language>\w*+)[ \t\r]*+(?![^\n])"),
)
"""Markers that a prompt can ask for. An answer may use them too, so they do not always hold a thought."""
ONLY_IN_PAIRS = re.compile(
    r"Here is my response:|\[BEGIN FINAL|</details>|\.\.\. ?done"
    rf"|(?:assistant|{_NEXT_MESSAGE}<\|channel\|>\s*)commentary\s+to="
)
"""Closing markers that can also follow text which is no thought, as a second tool call does."""
WRAPPER = r"<\|(?i:(?:begin_of_|end_of_|start_|end_)(?:solution|response|box)|end|return)\|>"
"""Special tokens around a reply or its answer."""
FRAMING = re.compile(r"\[END FINAL RESPONSE\]|\A\s*<(?:response|output)>|</(?:response|output)>\s*\Z")
"""What some models put around the reply that follows a thought."""

QUOTE = r"""['"`]"""
FENCED = (
    r"^[ \t]*+(?P<fence>```|~~~)[^\n`]*+\n(?:(?![ \t]*+(?P=fence))[^\n]*+\n)*+[ \t]*+(?P=fence)[ \t\r]*+$"
)
INLINE = r"(?<!`)(?P<ticks>`{1,3})[^`\n]++(?P=ticks)(?!`)"
ELEMENT = re.compile(r"\A\s*+(?:<\?xml[^<>]*+>\s*+)?<(?!response|output)(\w++)[^<>]*+>")
OPENING = [re.compile(opening) for opening, _ in (*MARKERS, *PROMPTED)]
CLOSING = [re.compile(closing) for _, closing in (*MARKERS, *PROMPTED)]
_EVERY = [*(each for pair in MARKERS for each in pair), *(opening for opening, _ in PROMPTED)]
# The lookahead spares most characters the whole list.
MARKER = re.compile(rf"(?:\A|(?=[<\[◁H]|assistant|```|~~~|\.\.\.))(?:{'|'.join(_EVERY)})")
MARKER_STARTS = ("<", "[", "◁", "Here is my", "assistant", "```", "~~~", "...")
"""A marker that does not open the text starts with one of these, which are far quicker to look for."""
# Code and quotes are matched only to pass over the markers that they mention.
PIECE, WRAPPER_PIECE = (
    re.compile(rf"(?P<marker>{each})|{FENCED}|{INLINE}|(?P<quote>{QUOTE})(?:{each})(?P=quote)", re.MULTILINE)
    for each in (MARKER.pattern, WRAPPER)
)


def split_thinking(content: str) -> tuple[str, list[str]]:
    """The text, and the thoughts that were in it."""
    text, thoughts = content, list[str]()
    if MARKER.match(content) or (any(map(content.__contains__, MARKER_STARTS)) and MARKER.search(content)):
        text, thoughts = _split_own(content)
        text, prompted = _split_prompted(text)
        thoughts += prompted
    if "<|" in text:
        text = WRAPPER_PIECE.sub(lambda piece: "" if piece["marker"] else piece[0], text)
    return (FRAMING.sub("", text) if thoughts else text), thoughts


def without_thinking(content: str) -> str:
    """The text that is graded."""
    text, thoughts = split_thinking(content)
    return text.strip() if thoughts else text


def _split_own(content: str) -> tuple[str, list[str]]:
    """By `MARKERS`."""
    text, thoughts, rest, is_aloud = "", [], content, False
    while marker := next((m for m in _markers(rest) if _is_own(m)), None):
        before, family = rest[: marker.start()], _family(marker)
        rest = rest[marker.end() :]
        end: re.Match[str] | None = marker
        if family is not None:
            text += before + "\n\n" * is_aloud
            end = _end_of_thought(rest, CLOSING[family])
            thoughts.append(rest[: end.start()] if end else rest)
            rest = rest[end.end() :] if end else ""
        elif is_aloud:
            text += f"{before}\n\n"
        else:
            # With no opening marker, the chat template wrote it, and everything so far is thought.
            thoughts.append(before)
        is_aloud = bool(end and "commentary" in end[0])  # gpt-oss speaks to the user there too
    return text + rest, thoughts


def _split_prompted(content: str) -> tuple[str, list[str]]:
    """By `PROMPTED`. Where nothing is said outside them, they hold the reply itself."""
    text, thoughts, position = "", list[str](), 0
    unclosed: set[int] = set()
    while marker := next(_markers(content, position), None):
        text += content[position : marker.start()]
        position, family = marker.end(), _family(marker)
        if family is not None and family not in unclosed and _opens_a_passage(text):
            if end := _end_of_prompted(marker, CLOSING[family]):
                thoughts.append(content[position : end.start()])
                position = end.end()
                continue
            if not text.strip() and not marker[0].startswith("["):  # "[Reasoning]" may be a heading
                return "", [*thoughts, content[position:]]
            unclosed.add(family)
        text += marker[0]
    text += content[position:]
    return (content, []) if text.rstrip()[-1:] in ("", ":") and "?" not in text else (text, thoughts)


def _opens_a_passage(before: str) -> bool:
    """Within a sentence a tag is a placeholder, and within another element it is data."""
    element = ELEMENT.match(before)
    if element and f"</{element[1]}>" not in before:
        return False
    return not before.strip() or bool(re.search(r"(?:\n|[.!?] ?)\Z", before[-2:]))


def _end_of_prompted(opening: re.Match[str], closing: re.Pattern[str]) -> re.Match[str] | None:
    depth = 1
    for end in closing.finditer(opening.string, opening.end()):
        if not _is_quoted(opening.string, end):
            depth += 1 if end.groupdict().get("language") else -1  # a fence within a fence
        if not depth:
            return end
    return None


def _family(marker: re.Match[str]) -> int | None:
    """None for a closing marker."""
    return next(
        (n for n, opening in enumerate(OPENING) if opening.match(marker.string, marker.start())), None
    )


def _is_own(marker: re.Match[str]) -> bool:
    return (_family(marker) or 0) < len(MARKERS) and not ONLY_IN_PAIRS.match(marker.string, marker.start())


def _markers(text: str, start: int = 0) -> Iterator[re.Match[str]]:
    return (piece for piece in PIECE.finditer(text, start) if piece["marker"])


def _end_of_thought(text: str, closing: re.Pattern[str]) -> re.Match[str] | None:
    outside_code = (end for marker in _markers(text) if (end := closing.match(text, marker.start())))
    # A stray backtick in a thought can make its end look like code.
    unquoted = (end for end in closing.finditer(text) if not _is_quoted(text, end))
    return next(outside_code, None) or next(unquoted, None)


def _is_quoted(text: str, marker: re.Match[str]) -> bool:
    before = text[marker.start() - 1 : marker.start()]
    return bool(re.match(QUOTE, before)) and text.startswith(before, marker.end())
