"""Printing. Users' and models' text is never read as markup or as terminal escapes."""

import sys

from rich.console import Console


def _console(*, stderr: bool) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    # A pipe has no width, and folding its lines would break ids and paths in two.
    width = None if stream.isatty() else 1000
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


out = _console(stderr=False)
err = _console(stderr=True)
