"""Reads calls written as JSON, in the shapes that providers and chat templates teach."""

import ast
import json
import re
import warnings
from typing import Any

NAME_KEYS = ("name", "function", "function_name", "func_name", "tool", "tool_name", "action")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "kwargs", "input", "tool_input", "action_input")
# Mistral, Llama, gpt-oss and DeepSeek put the name before the JSON of its arguments.
NAME_FIRST = re.compile(
    r"(?:(?<![\w.])([\w.]++)\[ARGS\]|<function=([\w.]++)>|to=functions\.([\w.]+?)(?:json)?(?![\w.])[^{\n]{0,60}+"
    r"|<\uff5ctool\u2581sep\uff5c>([\w.]++)\s*+```json)\s*+(?=\{)"
)
START = re.compile(rf"""{NAME_FIRST.pattern}|(?:\[\s*+)?\{{\s*+["']""")
NAME_KEY, ARGUMENT_KEY = (
    re.compile(rf"""["'](?:{"|".join(keys)})["']\s*+:""") for keys in (NAME_KEYS, ARGUMENT_KEYS)
)
SCHEMA_KEY = re.compile(r"""["']properties["']\s*+:""")
UNREADABLE = (SyntaxError, ValueError, TypeError, ArithmeticError, MemoryError, RecursionError)
"""The parsers report too deep a nesting as MemoryError or RecursionError."""

NamedArguments = tuple[str, dict[str, Any]]


def read_json_calls(source: str) -> list[NamedArguments]:
    """Raises one of `UNREADABLE` unless all of it is calls."""
    if named := NAME_FIRST.match(source):
        return [(named[named.lastindex or 0], _arguments(source[named.end() :]))]
    return _calls(_load(source))


def is_meant_as_calls(source: str) -> bool:
    """True also of a broken call, which spoils an answer, but not of other data or a function's schema."""
    try:
        return bool(read_json_calls(source))
    except UNREADABLE:
        has_keys = NAME_KEY.search(source) and ARGUMENT_KEY.search(source) and not SCHEMA_KEY.search(source)
        return bool(has_keys or NAME_FIRST.match(source))


def _calls(value: object) -> list[NamedArguments]:
    if isinstance(value, list):
        return [call for item in value for call in _calls(item)]
    if not isinstance(value, dict):
        raise ValueError("not a call")
    name = next((value[key] for key in NAME_KEYS if isinstance(value.get(key), str)), None)
    given = [value[key] for key in ARGUMENT_KEYS if key in value]
    if name and (given or value.keys() <= {*NAME_KEYS, "type", "id"}):
        arguments = _arguments(given[0]) if given else {}
        if "properties" in arguments and arguments.get("type") in ("dict", "object"):
            raise ValueError("a schema")
        return [(name.removeprefix("functions."), arguments)]
    for key, inner in value.items():
        if re.fullmatch(r"functions?|tools?|actions|.*calls?", str(key), re.I) and isinstance(
            inner, dict | list
        ):
            return _calls(inner)
    ((name, arguments),) = value.items()  # BFCL's own shape
    return [(str(name), _arguments(arguments))]


def _arguments(value: object) -> dict[str, Any]:
    loaded = _load(value) if isinstance(value, str) else value
    if not isinstance(loaded, dict):
        raise ValueError("the arguments are not an object")
    return loaded


def _load(source: str) -> object:
    try:
        return json.loads(source, strict=False)
    except ValueError:
        with warnings.catch_warnings(action="ignore"):  # about odd escapes in the model's strings
            return ast.literal_eval(source)
