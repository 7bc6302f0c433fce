"""Parses calls written as Python or JSON. Only literals and small sums are read; nothing is run."""

import ast
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lostconv_assets.tasks.actions import json_calls
from lostconv_assets.tasks.actions.python_syntax import parse_expression
from lostconv_assets.tasks.actions.spans import call_spans

MAX_CHARACTERS = 100_000
MAX_OPERAND = 1e100
MAX_EXPONENT = 100
OPERATORS: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: operator.pow,
}


@dataclass(frozen=True)
class Call:
    name: str
    arguments: dict[str, Any]


def parse_calls(answer: str) -> list[Call] | None:
    """The calls of one list, or of none. As in BFCL, a malformed call or a second list spoils them all."""
    if len(answer) > MAX_CHARACTERS:
        return None
    sources = [answer[start:end] for start, end in call_spans(answer)]
    if len(sources) > 1 and any(source.startswith("[") for source in sources):
        return None
    try:
        return [call for source in sources for call in _calls(source)]
    except json_calls.UNREADABLE:
        return None


def _calls(source: str) -> list[Call]:
    if json_calls.START.match(source):
        return [Call(*named) for named in json_calls.read_json_calls(source)]
    return [_call(node) for node in _nodes(source)]


def _nodes(source: str) -> list[ast.expr]:
    if source.startswith("[") and source.endswith(")"):
        source += "]"  # BFCL forgives this too
    body = parse_expression(source)
    return body.elts if isinstance(body, ast.List) else [body]


def _call(node: ast.expr) -> Call:
    if not isinstance(node, ast.Call) or node.args:
        raise ValueError("not a call with named arguments")
    arguments = {keyword.arg: _value(keyword.value) for keyword in node.keywords if keyword.arg}
    if len(arguments) != len(node.keywords):
        raise ValueError("an argument is repeated or unpacked")
    return Call(ast.unparse(node.func), arguments)


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return name  # BFCL reads a bare word as that string
        case ast.List(items):
            return [_value(item) for item in items]
        case ast.Tuple(items):
            return tuple(_value(item) for item in items)
        case ast.Dict(keys, values):
            return {_value(key): _value(value) for key, value in zip(keys, values, strict=True)}
        case ast.UnaryOp(ast.USub(), operand):
            return -_number(operand)
        case ast.UnaryOp(ast.UAdd(), operand):
            return _number(operand)
        case ast.BinOp(left, operation, right) if type(operation) in OPERATORS:
            limit = MAX_EXPONENT if isinstance(operation, ast.Pow) else MAX_OPERAND
            return OPERATORS[type(operation)](_number(left), _number(right, limit))
    raise ValueError("not a literal")


def _number(node: ast.expr, limit: float = MAX_OPERAND) -> float:
    value: float = _value(node)
    if type(value) not in (int, float) or abs(value) > limit:
        raise ValueError("not a number of a sensible size")
    return value
