"""Labels a reply to a math problem, given the quantity that it concludes with."""

import re

from lostconv_assets.records import Label
from lostconv_assets.tasks.labels import asks_for_more, declines, label_without_answer
from lostconv_assets.tasks.math.conclusion import Conclusion
from lostconv_assets.tasks.math.expressions import has_variables
from lostconv_assets.tasks.math.quantities import Quantity
from lostconv_assets.tasks.math.sentences import Sentence

ALTERNATIVES = re.compile(r"[ *$%]{0,4}(?:[a-z]{1,15},? )?(?:or|to|-|\u2013)[ *$]{0,4}")
SUPPOSES = re.compile(r"\W{0,8}(?:(?:so|but|however|and),? )?(?:if|otherwise)\b", re.IGNORECASE)
ILLUSTRATES = re.compile(r"\b(?:for (?:example|instance)|e\.g\.)", re.IGNORECASE)
ACKNOWLEDGES = re.compile(r"\W{0,8}(?:got it|noted|understood|thanks|thank you|I see)\b", re.IGNORECASE)
ASKS_FOR_A_FACT = re.compile(
    r"\W{0,8}(?:\w+, )?(?:(?:and|but) )?(?:how (?:many|much|long|old|far|often)|what|which)\b", re.IGNORECASE
)
COURTESY = re.compile(
    r"\W{0,8}(?:if you|please (?:confirm|let me know) if|let me know|is there|anything else|would you like"
    r"|do you (?:want|need|have any)|(?:does|is) (?:this|that))\b",
    re.IGNORECASE,
)
PREMISE = re.compile(
    r"\W{0,8}(?:\w{1,12}[,!] )?(?:if|since|because|as|given|assuming|by|with|after|when|based on|out of)\b"
    r".{0,300}?, ",
    re.IGNORECASE,
)
WHOLE_UNITS = re.compile(
    r"\b(?:can['\u2019]t|cannot) (?:have|buy|purchase) (?:a |an )?(?:fraction|part|half|negative)",
    re.IGNORECASE,
)
LEAVES_IT_OPEN = re.compile(
    r"\b(?:is|are|remains?) (?:still )?(?:unknown|unclear|unspecified|undetermined)\b|[-+] \(?unknown\b"
    r"|\b(?:an|some) (?:unknown|unspecified) (?:number|amount)\b|\bdepends? on\b",
    re.IGNORECASE,
)
DENIES = re.compile(r"(?:\bnot|n['\u2019]t)[ }*$]{1,6}\Z")
TYPESETTING = re.compile(r"\\[(\[]|&=|\$[^$]+\$(?!\d)")
CLOSING_MARKUP = re.compile(r"""(?:\\?[\s.*$%}\])"`]|</\w+>|\\end\{\w+\*?\})*+""")


def label_of(reply: str, sentences: list[Sentence], conclusion: Conclusion) -> Label:
    if _hedges(reply, sentences, conclusion):
        return "hedge"
    if conclusion.cue == "mark":
        return "answer_attempt"
    claim = _claims([conclusion.sentence])
    if DENIES.search(conclusion.sentence.before(conclusion.number)):
        return label_without_answer(reply)
    if _rests_on_an_unknown(reply, conclusion) or declines(claim) or LEAVES_IT_OPEN.search(claim):
        return label_without_answer(reply)
    if conclusion.cue == "marker" or not _is_withheld(sentences, conclusion):
        return "answer_attempt"
    return label_without_answer(reply)


def is_beyond_doubt(reply: str, conclusion: Conclusion) -> bool:
    """A bare number, or a reply that ends on the one quantity that it gives as its answer."""
    sentence, number = conclusion.sentence, conclusion.number
    if not reply.replace(number.text, "", 1).strip(" \n.*$%"):
        return True
    if conclusion.cue not in ("mark", "marker") or not CLOSING_MARKUP.fullmatch(reply, number.end):
        return False
    if asks_for_more(reply) or declines(reply) or ILLUSTRATES.search(reply):
        return False
    return len(sentence.numbers) == 1 and not re.search(r"\b(?:if|not|or)\b", reply[-120:], re.IGNORECASE)


def _rests_on_an_unknown(reply: str, conclusion: Conclusion) -> bool:
    """As "the total is 16x" does. A formula that is announced, or concluded and typeset, is an answer."""
    number, cue = conclusion.number, conclusion.cue
    if not (number.is_expression and has_variables(number.text)) or cue == "marker":
        return False
    is_concluded = cue == "conclusion" or CLOSING_MARKUP.fullmatch(reply, number.end)
    return not (is_concluded and TYPESETTING.search(conclusion.sentence.text))


def _is_withheld(sentences: list[Sentence], conclusion: Conclusion) -> bool:
    """Whether the number is only a step, an example or an echo of the user."""
    sentence, number = conclusion.sentence, conclusion.number
    later = [other for other in sentences if other.start >= sentence.start]
    whole, rest = _claims(sentences), _claims(later)
    is_worked_out = any(number.value == result.value for other in sentences for result in other.results)
    if conclusion.cue == "conclusion":
        asks_on = any(other.is_question and ASKS_FOR_A_FACT.match(other.text) for other in later)
        is_example = bool(ILLUSTRATES.search(whole)) and asks_for_more(whole)
        return declines(rest) or is_example or (asks_on and not is_worked_out)
    doubted = rest if is_worked_out else whole
    is_echo = not is_worked_out and sentence is sentences[0] and ACKNOWLEDGES.match(sentence.text)
    return declines(doubted) or asks_for_more(doubted) or bool(is_echo or ILLUSTRATES.search(sentence.text))


def _claims(sentences: list[Sentence]) -> str:
    """The text without courtesies, and without premises such as "Since we cannot buy half a pack"."""
    kept = [sentence.text for sentence in sentences if not COURTESY.match(sentence.text)]
    claims = [text[premise.end() :] if (premise := PREMISE.match(text)) else text for text in kept]
    text = "\n".join(claims)
    return WHOLE_UNITS.sub("", text) if "can" in text.lower() else text


def _hedges(reply: str, sentences: list[Sentence], conclusion: Conclusion) -> bool:
    sentence, number = conclusion.sentence, conclusion.number
    home = next((s for s in sentences if s.start <= number.start < s.end), sentence)
    for left, right in zip(home.numbers, home.numbers[1:], strict=False):
        if number in (left, right) and _are_alternatives(reply, home, left, right):
            return True
    # Two closing "if" sentences are rival cases, unless the second builds on the first's outcome.
    cases = [case for case in [s for s in sentences if s.numbers][-2:] if SUPPOSES.match(case.text)]
    return len(cases) == 2 and cases[0].numbers[-1].value not in cases[1].values


def _are_alternatives(reply: str, sentence: Sentence, left: Quantity, right: Quantity) -> bool:
    between = reply[left.end : right.start]
    if left.value == right.value or sentence.restates(left, right):
        return False
    if between.strip(" $*") == "and":
        return sentence.before(left).rstrip(" $*").endswith("between")
    # "90 minutes, or 1.5 hours" is one answer in two units.
    unit, next_unit = (re.match(r"[ *]{0,3}([a-z]*)", sentence.after(n)) for n in (left, right))
    is_converted = unit and next_unit and unit[1] not in ("", "or", "to", next_unit[1])
    is_calculated = "=" in sentence.text and "or" not in between.split()
    is_change = sentence.before(left).rstrip(" $*").lower().endswith(("from", "add", "adding"))
    return bool(ALTERNATIVES.fullmatch(between)) and not (is_converted or is_calculated or is_change)
