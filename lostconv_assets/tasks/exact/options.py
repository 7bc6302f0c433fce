"""The options that a multiple-choice question lists."""

import re
from itertools import pairwise

LABEL = r"\(?([A-Za-z])(?:\)|[.:](?=\s))"
ON_ITS_OWN_LINE = re.compile(rf"^[ \t*-]*+{LABEL}", re.MULTILINE)
WITHIN_A_LINE = re.compile(rf"(?<!\S){LABEL}")


def options_in(question: str) -> dict[str, str]:
    """Each one's text, by its capital letter. Empty unless two or more run on from A."""
    for pattern, last_ends_at in ((ON_ITS_OWN_LINE, r"\n"), (WITHIN_A_LINE, r"\n|[.?] ")):
        runs: list[list[re.Match[str]]] = [[]]
        for label in pattern.finditer(question):
            if label[1] in "Aa":
                runs.append([label])
            elif runs[-1] and ord(label[1]) == ord(runs[-1][-1][1]) + 1:
                runs[-1].append(label)
        if labels := next((run for run in reversed(runs) if len(run) > 1), None):
            texts = [question[this.end() : following.start()] for this, following in pairwise(labels)]
            texts.append(re.split(last_ends_at, question[labels[-1].end() :].strip())[0])
            return {
                label[1].upper(): text.strip().rstrip(",;") for label, text in zip(labels, texts, strict=True)
            }
    return {}
