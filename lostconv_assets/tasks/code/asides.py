"""Tells a later block that only tests an earlier one, or contrasts with it, from a new version of it."""

import ast
import re

from lostconv_assets.tasks.code.pieces import Piece
from lostconv_assets.tasks.code.tested_function import Function, choose_entry, functions

FINAL = re.compile(r"\b(?:final|corrected|revised|together)\b", re.IGNORECASE)
IMPROVED = re.compile(r"\b(?:updated|fixed|improved|new|better|complete|full|instead|replaces?)\b", re.I)
MAY_BE_ASIDE = re.compile(
    r"\b(?:to (?:test|verify|check|compare)|for (?:comparison|testing|reference)|example usage|avoid this"
    r"|(?:wrong|incorrect|buggy) (?:version|way|approach))\b",
    re.IGNORECASE,
)
"""Not enough alone: "to check every number" only says what a function does."""
_OF_THE_CODE = (
    r"(?= ?(?:[,:.]|\Z|against|correctness|(?:that )?(?:it|this) (?:works|against|out)|it ?[,:.]|it with"
    r"|(?:that )?(?:the|your|this|our|my|its) (?:\w+ )?"
    r"(?:function|solution|code|implementation|correctness|(?:result|output|answer)s?(?! (?:for|of) ))))"
)
TESTS_IT = re.compile(rf"\b(?:to (?:test|verify|check)|for testing){_OF_THE_CODE}|\bto test this[,:]", re.I)
CONTRASTS = re.compile(
    rf"\b(?:to compare|for (?:comparison|reference)){_OF_THE_CODE}"
    r"|(?:^\W*+|[.!] |\b(?:should|but|so) )avoid this\b"
    r"|\b(?:wrong|incorrect|buggy) (?:version|way|approach)\b(?![^\n]*[.!;] )",
    re.IGNORECASE,
)
LESSER = re.compile(r"(?<![a-z])(?:brute|naive|slow|original|old|reference)(?:force|er)?(?![a-z])", re.I)
TOOL = re.compile(r"(?<![a-z])(?:helper|harness|random|gen|generat[a-z]+|benchmark|cases)(?![a-z])", re.I)
TAKE_COLLECTIONS = frozenset(
    {"len", "sum", "all", "any", "sorted", "reversed", "list", "set", "enumerate", "zip", "map", "filter"}
)


def is_aside(lead: str, piece: Piece, earlier: Piece) -> bool:
    """`lead` introduces `piece`. The less its code is like the earlier, the less the words need to say."""
    if FINAL.search(lead) or not MAY_BE_ASIDE.search(lead):
        return False
    last_sentence = re.split(r"[.!] ", lead)[-1]
    names, earlier_names = ({each.name for each in functions(one.statements)} for one in (piece, earlier))
    own, other = (choose_entry(one.statements, None, None) for one in (piece, earlier))
    is_redefined = not names.isdisjoint(earlier_names)
    if own and other and not is_redefined and not _could_replace(own, other):
        return bool(TOOL.search(own.name)) or not IMPROVED.search(last_sentence)
    if IMPROVED.search(last_sentence):
        return False
    if CONTRASTS.search(lead):
        return True
    if is_redefined:
        return bool(TESTS_IT.search(lead) and LESSER.search(last_sentence))
    described = f"{last_sentence} {own.name if own else ''}"
    return bool(TESTS_IT.search(lead) or LESSER.search(described) or TOOL.search(described))


def _could_replace(later: Function, earlier: Function) -> bool:
    """Whether it gives the same kind of result from the same inputs, or from more."""
    results, earlier_results = _results(later), _results(earlier)
    if (earlier.returns and not later.returns) or (
        results and earlier_results and not results & earlier_results
    ):
        return False
    own, others = (each.parameters[each.has_receiver :] for each in (later, earlier))
    if own[: len(others)] == others:
        return True
    return len(own) == len(others) and _collections(later) >= _collections(earlier)


def _results(function: Function) -> set[str]:
    """The kinds of value that it plainly returns."""
    kinds = set()
    for node in ast.walk(function.node):
        match node.value if isinstance(node, ast.Return) else None:
            case (
                ast.Compare()
                | ast.Constant(bool())
                | ast.UnaryOp(ast.Not())
                | ast.Call(ast.Name("all" | "any"))
            ):
                kinds.add("truth")
            case ast.List() | ast.ListComp() | ast.Call(ast.Name("list" | "sorted")):
                kinds.add("list")
            case ast.Constant(int() | float()) | ast.Call(ast.Name("len" | "sum" | "int" | "round")):
                kinds.add("number")
    return kinds


def _collections(function: Function) -> set[int]:
    """The places of the parameters that it loops over, indexes or measures."""
    used: list[ast.expr] = []
    for node in ast.walk(function.node):
        match node:
            case (
                ast.For(iter=value)
                | ast.comprehension(iter=value)
                | ast.Subscript(value)
                | ast.Attribute(value)
            ):
                used.append(value)
            case ast.Call(ast.Name(name), arguments) if name in TAKE_COLLECTIONS:
                used += arguments
    names = {each.id for each in used if isinstance(each, ast.Name)}
    return {at for at, name in enumerate(function.parameters[function.has_receiver :]) if name in names}
