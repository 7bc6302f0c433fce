"""Reads the manual's pages, for the tests that run their examples."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def section(page, heading):
    """The text of a page in docs/, from this second-level heading to the next."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    [found] = [
        part for part in re.split(r"^## ", text, flags=re.MULTILINE) if part.startswith(f"{heading}\n")
    ]
    return found


def blocks(language, *texts):
    """The fenced code blocks of one language, in order."""
    pattern = re.compile(rf"^ *```{language}\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
    return [block for text in texts for block in pattern.findall(text)]
