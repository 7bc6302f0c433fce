"""Which option of a multiple-choice question an answer chooses: by its letter, its text, or both."""

import re
from collections.abc import Mapping

from lostconv_assets.tasks.exact.matching import SECOND_THOUGHT, is_match, normal_form
from lostconv_assets.tasks.plain.short_answers import LONGEST_ANSWER, NEGATION

MARKUP = re.compile(r"\\(?:text|math)[a-z]{0,6}|\\[()\[\]]|\*\*|__|[{}$`\"\u201c\u201d]|(?<!\S)\*|\*(?!\S)")
SPACING = re.compile(r"(?:\s|\\[ ,;:]|\\q?quad|~)++")
NAMED = r"(?i:option|choice|letter|alternative):? [(\[]?(?P<named>[A-Za-z])\b[)\]]?"
BRACKETED = r"[(\[]?(?P<bracketed>[A-Za-z])[)\]]"
BARE = r"(?P<bare>[A-Z])(?=[.:,;!]?(?: |\Z)|[:\u2013\u2014])"
CUE = (
    r"\b(?i:is|be|it's|choose|pick|select|go with|say|matches|corresponds to|so|thus|therefore|hence)[:,]? "
    r"|[:\u2013\u2014-] | (?=\()\(??|, (?=(?i:option|choice))"
)
CHOICE = re.compile(rf"(?:\A[^\w(\[]*+|{CUE})(?:the )?(?:{NAMED}|{BRACKETED}|{BARE})")
# "A" before a word is the article, and "I" the pronoun.
MENTION = re.compile(r"(?<![\w'(])\(?(?:([a-z])\)|(?![AI] (?!and|or|is)[a-z]|I')([A-Z])(?![\w+#]))")
SEPARATOR = re.compile(r" ?(?:[.:,;!=(\u2013\u2014]|- )? ?")
IS_DISCUSSED = re.compile(r"\)? (?:is|are|was|were|has|have|does|do|would|can|cannot|seems)(?:n't)?\b")
IS_AFFIRMED = re.compile(r"\)? (?:is|seems|would be) (?:the (?!wrong|incorrect)|correct|right|best|true|my )")
IS_REJECTED = re.compile(
    r"\W*+(?:is )?(?:wrong|incorrect|false|not (?:correct|right|it)|no)\W*+\Z|\W*+is(?: not|n't) the\b", re.I
)
JOINED = re.compile(r"\W*+(?:(?:and|or|also|options?|choice) \W*+)*+", re.IGNORECASE)
REASON = re.compile(r"\b(?:because|since|as|not|while|whereas|than|unlike)\b|[.!] ")
WAVERS = re.compile(
    r"(?:\A|[.,;!(\u2014])\W*+(?:(?:or|maybe|perhaps|possibly|actually|wait|sorry|unless|if)\b|no[,!])"
    r"|\b(?:could|might|may) (?:also )?be\b|\b(?:also|too|instead)\W*+(?:\Z|correct|right)",
    re.IGNORECASE,
)


def is_choice(answer: str, letter: str, options: Mapping[str, str]) -> bool:
    """Whether it chooses `letter` and no other. `options` is empty where the question lists none."""
    texts = {key: _flat(text) for key, text in options.items()}
    flat = _flat(answer[:LONGEST_ANSWER])
    if not is_letter(flat) and (spelt_out := [key for key, text in texts.items() if text == flat]):
        return letter in spelt_out
    for found in CHOICE.finditer(flat):
        chosen = (found["named"] or found["bracketed"] or found["bare"]).upper()
        if chosen in (texts or [chosen]) and (rest := _after_label(found, texts.get(chosen))) is not None:
            others = {key: text for key, text in texts.items() if text != texts.get(chosen)}
            before = flat[: found.start()].rstrip(" .,:").removesuffix(texts.get(chosen, ""))
            if _stands_alone(chosen, before, rest, others):
                return chosen == letter
            if texts:
                return False
    if is_match(answer, [letter]):
        return True
    named = [key for key, text in options.items() if not is_letter(text) and _gives(answer, text)]
    return named == [letter]


def is_letter(text: str) -> bool:
    return bool(re.fullmatch("[a-z]", normal_form(text)))


def _flat(text: str) -> str:
    return SPACING.sub(" ", MARKUP.sub("", text.replace("\n", "; "))).strip().removesuffix(".")


def _gives(answer: str, text: str) -> bool:
    return is_match(answer, [text]) or is_match(_flat(answer), [_flat(text)])


def _after_label(found: re.Match[str], own_text: str | None) -> str | None:
    """What follows the letter and its option's text. None if the letter is only a word or a topic."""
    rest = found.string[found.end() :]
    if own_text and (repeated := re.match(rf"{SEPARATOR.pattern}{re.escape(own_text)}(?!\.?\w)", rest, re.I)):
        return rest[repeated.end() :]
    if found["bare"] and re.match(r" (?!because|since|as |and |or |is |seems |would )\w", rest):
        return None
    return None if IS_DISCUSSED.match(rest) and not IS_AFFIRMED.match(rest) else rest


def _stands_alone(chosen: str, before: str, rest: str, others: Mapping[str, str]) -> bool:
    """Whether nothing around the letter denies it, gives it another option's text, or offers a second."""

    def rivals(text: str) -> list[re.Match[str]]:
        letters = ((each, (each[1] or each[2]).upper()) for each in MENTION.finditer(text))
        return [each for each, key in letters if key != chosen and key in (others or [key])]

    def is_others_text(text: str) -> bool:
        return any(_gives(text.strip(" ()"), other) for other in others.values())

    if NEGATION.search(before) or SECOND_THOUGHT.search(before) or IS_REJECTED.match(rest):
        return False
    rest = rest[_end(SEPARATOR, rest) :]
    claim, joined = REASON.split(rest)[0], _end(JOINED, rest)
    if is_others_text(before) or is_others_text(claim[joined:]):
        return False
    for rival in rivals(claim):
        is_conjoined = rival.start() <= joined and re.match(r"\W*+(?:and|or|&|/)", rest)
        if is_conjoined or not IS_DISCUSSED.match(claim, rival.end()):
            return False
    names_another = rivals(rest) or any(
        re.search(rf"(?<!\w){re.escape(text)}(?!\w)", rest, re.IGNORECASE) for text in others.values()
    )
    return not (WAVERS.search(rest) and (names_another or not others))


def _end(pattern: re.Pattern[str], text: str) -> int:
    return found.end() if (found := pattern.match(text)) else 0
