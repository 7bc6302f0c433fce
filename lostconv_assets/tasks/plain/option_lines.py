"""Finds the chosen option in a reply that writes options on lines of their own, as `C) Helium`."""

import re
from collections.abc import Sequence

OPTION_LINE = re.compile(
    r"(?:[-*\u2022#]++ )?\**+(?:(?i:option|choice) )?\(?([A-Z])"
    r"(?:\**+\Z|\)|\**+(?:\.(?: (?![A-Z]\.)|\**\Z)|:| [-\u2013] ))"
)
APPROVED = re.compile(r"(?<!not )(?<!n't )\bcorrect\b|[\u2713\u2714\u2705]", re.IGNORECASE)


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
