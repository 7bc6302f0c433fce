"""Parses a model's text as a Python expression. Nothing is run."""

import ast
import threading
import warnings

_FILTERS = threading.Lock()
"""The warning filters are the whole process's: two threads in `catch_warnings` would leave them changed."""


def parse_expression(source: str) -> ast.expr:
    with _FILTERS, warnings.catch_warnings(action="ignore"):  # about odd escapes in the model's strings
        return ast.parse(source.lstrip(" \t"), mode="eval").body
