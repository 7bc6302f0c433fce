"""Reads calls written as JSON, in the shapes that providers and chat templates teach."""

import ast
import json
import re
from typing import Any

from lostconv_assets.tasks.actions.python_syntax import parse_expression

NAME_KEYS = (
    "name",
    "function",
    "function_name",
    "func_name",
    "tool",
    "tool_name",
    "action",
    "recipient_name",
)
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
HOLDS_CALLS = re.compile(r"functions?|tools?(?:_?uses?)?|actions|.*calls?", re.IGNORECASE)
CALL_TYPES = ("function", "function_call", "tool", "tool_call", "tool_use")
UNREADABLE = (SyntaxError, ValueError, TypeError, ArithmeticError, MemoryError, RecursionError)
"""The parsers report too deep a nesting as MemoryError or RecursionError."""

NamedArguments = tuple[str, dict[str, Any]]


def read_json_calls(source: str, may_be_flat: bool = True) -> list[NamedArguments]:
    """Raises one of `UNREADABLE` unless all of it is calls. A flat call has its arguments beside its name."""
    if named := NAME_FIRST.match(source):
        return [(named[named.lastindex or 0], _arguments(source[named.end() :]))]
    return _calls(_load(source), may_be_flat)


def is_meant_as_calls(source: str, may_be_flat: bool) -> bool:
    """True also of a broken call, which spoils an answer, but not of other data or a function's schema."""
    try:
        return bool(read_json_calls(source, may_be_flat))
    except UNREADABLE:
        has_keys = NAME_KEY.search(source) and ARGUMENT_KEY.search(source) and not SCHEMA_KEY.search(source)
        return bool(has_keys or NAME_FIRST.match(source))


def is_flat(source: str) -> bool:
    """Of a source that is meant as calls: whether it gives only names."""
    try:
        return not ARGUMENT_KEY.search(source) and not any(given for _, given in read_json_calls(source))
    except UNREADABLE:
        return False


def _calls(value: object, may_be_flat: bool) -> list[NamedArguments]:
    if isinstance(value, list):
        return [call for item in value for call in _calls(item, may_be_flat)]
    if not isinstance(value, dict):
        raise ValueError("not a call")
    name = next((value[key] for key in NAME_KEYS if isinstance(value.get(key), str)), None)
    if name and (given := [value[key] for key in ARGUMENT_KEYS if key in value]):
        arguments = _arguments(given[0])
        if "properties" in arguments and arguments.get("type") in ("dict", "object"):
            raise ValueError("a schema")
        if name == "multi_tool_use.parallel":  # OpenAI's wrapper
            return _calls(arguments, may_be_flat)
        return [(name.removeprefix("functions."), arguments)]
    for key, inner in value.items():
        if HOLDS_CALLS.fullmatch(str(key)) and isinstance(inner, dict | list):
            return _calls(inner, may_be_flat)
    if name:
        name, arguments = _flat_call(value)
        if arguments and not may_be_flat:
            raise ValueError("may be data")
        return [(name, arguments)]
    ((name, arguments),) = value.items()  # BFCL's own shape
    return [(str(name), _arguments(arguments))]


def _flat_call(value: dict[str, Any]) -> NamedArguments:
    """The first key that can name the function does. A later `name` or `action` is an argument."""
    arguments = dict(value)
    name = arguments.pop(next(key for key in value if key in NAME_KEYS and isinstance(value[key], str)))
    if value.get("type") in CALL_TYPES:
        del arguments["type"]
    if isinstance(value.get("id"), str) and (
        value.get("type") in CALL_TYPES or value["id"].startswith("call")
    ):
        del arguments["id"]
    if not re.fullmatch(r"[\w.-]+", name) or arguments.keys() == {"description"}:
        raise ValueError("data, or a function's description")
    return name.removeprefix("functions."), arguments


def _arguments(value: object) -> dict[str, Any]:
    loaded = _load(value) if isinstance(value, str) else value
    if not isinstance(loaded, dict):
        raise ValueError("the arguments are not an object")
    return loaded


def _load(source: str) -> object:
    try:
        return json.loads(source, strict=False)
    except ValueError:
        return ast.literal_eval(parse_expression(source))
