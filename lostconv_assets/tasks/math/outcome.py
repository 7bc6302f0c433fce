"""Picks, among the numbers of a sentence, the one that it arrives at."""

import re
from collections.abc import Iterable

from lostconv_assets.tasks.math.calculations import DRESSING
from lostconv_assets.tasks.math.expressions import is_arithmetic
from lostconv_assets.tasks.math.quantities import Quantity
from lostconv_assets.tasks.math.sentences import Sentence

MARKER = re.compile(
    r"\b(?:answer|final result)\b(?: to [\w ']{1,40}?)?"
    r"[* ]{0,3}(?:is\b|would be\b|will be\b|should be\b|[:=])"
    r"|^\W{0,8}(?:final )?answer\W{0,8}$|^A:|^####(?= ?[-$]{0,2}[\d,.]{1,30} ?$)",
    re.IGNORECASE,
)
AFTER_VERB = re.compile(
    r"(?:\b(?:is|are|was|were|be|equals?|of (?=[$*])|total of|comes to|to get|us)|:)"
    rf"(?: (?:about|approximately|exactly|only|still|now))?{DRESSING}"
)
AFTER_OUTCOME_VERB = re.compile(
    r"\b(?:(?:gives?|giving|leaves|leaving|yields?|makes|costs?|takes)(?: (?:you|him|her|them))?"
    r"|and get|(?<=\d )make|total(?:s|l?ing)|(?:adds? up|amounts?|total) to"
    r"|result(?:s|ing) in|(?:ends? up|left) with|now ha(?:s|ve))" + DRESSING
)
BEFORE_TOTAL = re.compile(
    r"(?: [a-z]{1,15})? (?:in (?:total|all)|altogether|left|remain(?:s|ing)?)(?:[.!,]|$)"
)
AFTER_PREPOSITION = re.compile(
    r"\b(?:after|for|in|over|with|at|on|from|of|by|than|per|all|the|his|her|their|its|those|these|each|every|"
    rf"first|last|next|within|among|if|a){DRESSING}",
    re.IGNORECASE,
)
SIDE_CLAUSE = re.compile(
    r"\b(?:because|since|assuming|given|to ensure|so that|with each|which|including|not"
    r"|(?:when|if|as) the|leaving(?! \$?[\d.,]{1,30}$))\b",
    re.IGNORECASE,
)
LEAD_IN = re.compile(
    r"\W{0,8}(?:\w{1,12}[,!] )?"
    r"(?:if|since|because|as|given|assuming|having|by|with|after|when|once|based on|out of|to|at|for"
    r"|[a-z]{2,12}ing(?= (?:\$?\d+|the|these|those|this|that|up|with|at|from|for|in|all|both|an?)\b))\b"
    r".{0,300}?, (?!\$?[\d.]{1,12}(?:,| and) |and \$?\d)",  # a comma within a list ends nothing
    re.IGNORECASE,
)
"""An opening phrase that names what goes in, as in "Adding 10 and 200, you have 210"."""
LEADS_TO = re.compile(r"[,;]\$? (?:and )?(?:so|which (?:makes|gives|leaves|is a total of))\b(?=\D{0,80}\d)")


def pick_outcome(sentence: Sentence, earlier: Iterable[Sentence] = ()) -> Quantity:
    """It favours a number that the `earlier` sentences have worked out."""
    if len(sentence.numbers) == 1:
        return sentence.numbers[0]
    earlier_results = [number for each in earlier for number in each.results]
    recency = {number.value: rank for rank, number in enumerate(earlier_results, 1 - len(earlier_results))}
    # A clause that works something out is no aside.
    settled = (sentence.results or sentence.numbers[:1])[-1]
    side_clause = SIDE_CLAUSE.search(sentence.text, settled.end - sentence.start)
    last_result = sentence.results[-1:]
    marker = MARKER.search(sentence.text)
    premise = LEADS_TO.search(sentence.text) or LEAD_IN.match(sentence.text)

    def is_sum(number: Quantity) -> bool:
        return number.is_expression and is_arithmetic(number.text)

    def weight(number: Quantity) -> float:
        before = sentence.before(number)
        is_in_brackets = before.rfind("(") > before.rfind(")") and "\\(" not in before
        rank = recency.get(number.value)
        return (
            9 * (number in sentence.bold)
            + 9 * (marker is not None and 0 <= number.start - sentence.start - marker.end() <= 6)
            + 8 * (number in last_result and not is_in_brackets)
            - 7 * (premise is not None and number.start - sentence.start < premise.end())
            - 4 * (side_clause is not None and number.start - sentence.start > side_clause.start())
            + (0 if rank is None else 4 if rank == 0 else 1 + 1 / (1 - rank))
            + _weight_of_wording(before, sentence.after(number))
            - 8 * (number in sentence.operands or is_sum(number))
            - 3 * is_in_brackets
            - 3 * bool(re.match("-[a-z]", sentence.after(number)))
        )

    outcome = max(sentence.numbers, key=weight)
    # A rate is worked out as a fraction, and then given as the percentage that was asked for.
    percentages = [
        number
        for number in sentence.numbers
        if number.start > outcome.start
        and sentence.restates(outcome, number)
        and "%" in sentence.after(number)[:2]
    ]
    return percentages[0] if percentages else outcome


def _weight_of_wording(before: str, after: str) -> float:
    if AFTER_VERB.search(before):
        return 3.5
    if AFTER_OUTCOME_VERB.search(before) or BEFORE_TOTAL.match(after):
        return 1.5
    return -2 if AFTER_PREPOSITION.search(before) else 0
