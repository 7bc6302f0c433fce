"""Finds the chosen option in a reply that writes options on lines of their own, as `C) Helium`."""

import re
from collections.abc import Sequence

OPTION_LINE = re.compile(
    r"(?:[-*\u2022#]++ )?\**+(?:(?i:option|choice) )?\(?([A-Z])"
    r"(?:\**+\Z|\)|\**+(?:\.(?: (?![A-Z]\.)|\**\Z)|:| [-\u2013] ))"
)
APPROVED = re.compile(r"(?<!not )(?<!n't )\bcorrect\b|[\u2713\u2714\u2705]", re.IGNORECASE)
_OPTION = r"[\W_]*+(?:(?i:options?|choices?) )?\(?"
AFFIRMS = re.compile(
    rf"{_OPTION}([A-Z])\b[)*]*+(?: \([^()]++\)|(?<=\)) [^.,]{{1,60}}?)?"
    r" is (?:the )?\**+(?:correct|right|best)"
    r"(?: (?:answer|option|choice|one))?\**+(?:[.!:]|,? (?:because|since|as)\b|\Z)"
)
REOPENS = re.compile(
    r"\A\W*+(?:so|thus|therefore|hence|but|however|actually|wait|no|or|hmm+|sorry|oops)\b"
    r"|\b(?:(?<!not )(?<!n't )(?:correct|right|true)"
    r"|better|best|answer|choose|pick|instead|maybe|mistake|works|fits)\b",
    re.IGNORECASE,
)
DISMISSES = re.compile(
    rf"(?:{_OPTION}[A-Z]\b[)*]*+(?:,? (?:and )?[A-Z]\b)*+(?: \([^()]++\))?"
    r"|(?:The|All) (?:others?|rest)(?: \w++)?)"
    r" (?:is|are) (?:all |both )?(?:wrong|incorrect|false|not (?:correct|right))\b"
)


def without_dismissals(statements: Sequence[str]) -> list[str]:
    """Without the end of a reply that has made its choice and goes on to the other options."""
    kept = list(statements)
    while len(kept) > 1 and (dismissal := DISMISSES.match(kept[-1])):
        if any(_names(letter, kept[-2:-1]) for letter in re.findall(r"\b[A-Z]\b", dismissal[0])):
            break  # it takes the choice back
        kept.pop()
    affirmed = [(at, found[1]) for at, text in enumerate(kept) if (found := AFFIRMS.match(text))]
    if len(affirmed) == 1:
        ((at, letter),) = affirmed
        later = kept[at + 1 :]
        is_concluded = later and (len(later[-1].split()) < 3 or OPTION_LINE.match(later[-1]))
        if not (is_concluded or _names(letter, later) or any(map(REOPENS.search, later))):
            return kept[: at + 1]
    return kept


def _names(letter: str, statements: Sequence[str]) -> bool:
    return any(re.search(rf"\b{letter}\b", text) for text in statements)


def chosen_line(statements: Sequence[str]) -> str | None:
    """The one line that is called correct, or that opens the reply. Options that end it are given whole."""
    letters = {at: found[1] for at, text in enumerate(statements) if (found := OPTION_LINE.match(text))}
    if not letters or (len(statements) - 1 in letters and len(set(letters.values())) == 1):
        return None
    if len(approved := [at for at in letters if APPROVED.search(statements[at])]) == 1:
        return statements[approved[0]]
    runs_on = letters.get(0) == "A" and "B" in letters.values()
    if 0 in letters and not runs_on and (1 not in letters or (letters[1] < letters[0] and len(letters) > 2)):
        return statements[0]
    ordered = list(letters.values())
    if len(statements) - 1 in letters and ordered == sorted(set(ordered)):
        return "\n".join(statements[at] for at in letters)
    return None
