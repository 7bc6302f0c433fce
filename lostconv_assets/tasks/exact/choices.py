"""Which option of a multiple-choice question an answer chooses: by its letter, its text, or both."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from lostconv_assets.tasks.exact.equality import SECOND_THOUGHT, is_match, normal_form
from lostconv_assets.tasks.plain.short_answers import ILLUSTRATES, LONGEST_ANSWER, NEGATION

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
# After a quantity a letter is its unit, as in "5 A", "100 degrees C" and "3 N/C".
QUANTITY = re.compile(
    r"(?:[\d\u00b2\u00b3\u00b9\u2070-\u2079] ?(?:[^\W\d]{1,3}[/\u00b7\u22c5])?"
    r"|(?:[\u00b0\u00ba]|circ|degrees?) ?)\Z"
)
SEPARATOR = re.compile(r" ?(?:[.:,;!=(\u2013\u2014]|- )? ?")
IS_DISCUSSED = re.compile(r"\)? (?:is|are|was|were|has|have|does|do|would|can|cannot|seems)(?:n't)?\b")
MORE_LETTERS = re.compile(r"(?:\)?,? (?:and |or )?\(?[A-Z]\b)*+")
IS_AFFIRMED = re.compile(r"\)? (?:is|seems|would be) (?:the (?!wrong|incorrect)|correct|right|best|true|my )")
IS_REJECTED = re.compile(
    r"\W*+(?:is )?(?:wrong|incorrect|false|not (?:correct|right|it)|no)\W*+\Z|\W*+is(?: not|n't) the\b", re.I
)
DISMISSES = re.compile(
    r"\b(?:(?:common|frequent|typical|tempting|classic) (?:mistake|error|trap|wrong \w+)|distractors?"
    r"|mistakenly|wrongly|incorrectly|rul(?:es?|ed|ing) out|eliminat(?:es?|ed|ing))"
    r"(?: (?:here|is|are|to|pick(?:ing)?|choos(?:e|ing)|options?|and|or|\(?[A-Z]\)?,?))* \Z",
    re.IGNORECASE,
)
"""Words that bring an option up only to put it aside."""
JOINED = re.compile(r"\W*+(?:(?:and|or|also|options?|choice) \W*+)*+", re.IGNORECASE)
REASON = re.compile(r"\b(?:because|since|as|not|while|whereas|than|unlike)\b|[.!] ")
WAVERS = re.compile(
    r"(?:\A|[.,;!(\u2014])\W*+(?:(?:or|maybe|perhaps|possibly|actually|wait|sorry|unless|if)\b|no[,!])"
    r"|\b(?:could|might|may) (?:also )?be\b|\b(?:also|too|instead)\W*+(?:correct|right)|\binstead\W*+\Z"
    # "B too" and "B is right too" offer B, where "B is a noble gas too" only describes it.
    r"|(?:(?:\A|[.,;] |and |option )\S++(?: is| are)?"
    r"|\b(?:correct|right|true|valid|possible|acceptable|fine|answer|works?|fits?|applies)\b[^.;]{0,40})"
    r" (?:also|too)\W*+\Z",
    re.IGNORECASE,
)
LISTS_ON = re.compile(r"\W*+(?:and|or)\b| ?[&/]|, \(?[A-Z]\b")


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
            # Where the option's text is reworded, the letters in it are still to come.
            reworded = texts.get(chosen, "") if rest == flat[found.end() :] else ""
            if _stands_alone(chosen, reworded, before, rest, others):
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
    return is_match(answer, [text]) or is_match(_closed_up(answer), [_closed_up(text)])


def _closed_up(text: str) -> str:
    """Without the space between a number and its unit."""
    return re.sub(r"(?<=\d) (?=[\u00b0%]|[^\W\d]{1,2}\Z)", "", _flat(text))


def _after_label(found: re.Match[str], own_text: str | None) -> str | None:
    """What follows the letter and its option's text. None if the letter is only a word or a topic."""
    rest = found.string[found.end() :]
    if own_text and (repeated := re.match(rf"{SEPARATOR.pattern}{re.escape(own_text)}(?!\.?\w)", rest, re.I)):
        rest = rest[repeated.end() :]
        return f".{rest}" if re.match(" [A-Z]", rest) else rest  # a new sentence
    if found["bare"] and re.match(r" (?!because|since|as |and |or |is |seems |would )\w", rest):
        return None
    return None if IS_DISCUSSED.match(rest) and not IS_AFFIRMED.match(rest) else rest


def _stands_alone(chosen: str, reworded: str, before: str, rest: str, others: Mapping[str, str]) -> bool:
    """Whether nothing around the letter denies it, gives it another option's text, or offers a second."""

    def is_others_text(text: str) -> bool:
        return any(_gives(text.strip(" ()"), other) for other in others.values())

    if NEGATION.search(before) or SECOND_THOUGHT.search(before) or IS_REJECTED.match(rest):
        return False
    if re.search(rf"{ILLUSTRATES}\W*+\Z", before):
        return False
    is_new_sentence, wording = rest.startswith(". "), "" if LISTS_ON.match(rest) else reworded
    rest = rest[_end(SEPARATOR, rest) :]
    claim, joined = REASON.split(rest)[0], _end(JOINED, rest)
    if is_others_text(before) or is_others_text(claim[joined:]):
        return False
    rivals = [each for each in _labels(rest, wording) if _key(each) in (others or {_key(each)} - {chosen})]
    for rival in (each for each in rivals if each.end() <= len(claim)):
        is_conjoined = rival.start() <= joined and re.match(r"\W*+(?:and|or|&|/)", rest)
        after = claim[rival.end() :]
        is_topic = IS_DISCUSSED.match(after) or (is_new_sentence and _goes_on(after, others.get(_key(rival))))
        if is_conjoined or not (is_topic or DISMISSES.search(claim[: rival.start()])):
            return False
    names_another = rivals or any(
        re.search(rf"(?<!\w){re.escape(text)}(?!\w)", rest, re.IGNORECASE) for text in others.values()
    )
    return not (WAVERS.search(rest) and (names_another or not others))


def _labels(text: str, wording: str) -> Iterator[re.Match[str]]:
    """Its lone letters, without units and as many as the chosen option's `wording` holds."""
    spare = Counter(re.findall(r"\b[A-Z]\b", wording))
    for letter in MENTION.finditer(text):
        before = text[: letter.start()]
        is_label = letter[1] or (text.startswith(") ", letter.end()) and "(" not in before + letter[0])
        is_offered = before.endswith(" or ") and " or " not in wording
        spare[letter[2]] -= 1
        if is_label or is_offered or not (spare[letter[2]] >= 0 or QUANTITY.search(before[-20:])):
            yield letter


def _key(letter: re.Match[str]) -> str:
    return (letter[1] or letter[2]).upper()


def _goes_on(after: str, own_text: str | None) -> bool:
    """Whether a sentence says something of an option, after its letter, and does not just list it."""
    if re.match(r"[):] |[ ]?[-\u2013\u2014] ", after) and not IS_DISCUSSED.match(after):
        return False
    after = after[_end(MORE_LETTERS, after) :].lower()
    return bool(re.search(r"\w", after.replace((own_text or "").lower(), "", 1)))


def _end(pattern: re.Pattern[str], text: str) -> int:
    return found.end() if (found := pattern.match(text)) else 0
