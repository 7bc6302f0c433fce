"""Turns an answer into the program to test: its definitions and what they need, without its examples."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from lostconv_assets.tasks.code.pieces import find_pieces
from lostconv_assets.tasks.code.preload import BUILTINS, imports_for
from lostconv_assets.tasks.code.syntax import IMPORTS, Statement, called_names
from lostconv_assets.tasks.code.tested_function import Function, choose_entry, expression

MAX_DEFINITIONS = 300
OUTSIDE_CALLS = frozenset({"input", "exit", "quit", "_exit", "readline", "sleep"})
PLACEHOLDERS = frozenset({"None", "[]", "{}", "()", "set()", "dict()", "list()"})


@dataclass(frozen=True)
class Program:
    source: str
    entry: str
    """An expression that gives the function to test."""


def build_program(
    answer: str, name: str | None, n_arguments: int | None, given: Sequence[Statement] = ()
) -> Program | None:
    """None if no function fits. `given` is the problem's own code, which an answer need not repeat."""
    statements = [statement for piece in find_pieces(answer) for statement in piece.statements]
    n_definitions = sum(each.text.count("def ") or each.is_definition for each in statements)
    entry = choose_entry(statements, name, n_arguments) if n_definitions <= MAX_DEFINITIONS else None
    if entry is None:
        return None
    kept = [*given, *_without_examples(statements, entry)]
    lines = [
        *(each.text for each in kept if _is_future(each)),
        *imports_for({read for each in kept for read in each.reads}),
        *(_guarded(each) for each in kept if not _is_future(each)),
    ]
    return Program("\n".join(lines) + "\n", expression(entry, statements))


def _without_examples(statements: Sequence[Statement], entry: Function) -> list[Statement]:
    definitions = [each for each in statements if each.is_definition]
    last = statements.index(definitions[-1])
    barred = _barred(definitions, entry)
    defined = {name for each in definitions for name in each.binds}
    rebinding = _rebinding(statements, entry)
    waiting = [
        statement
        for at, statement in enumerate(statements)
        if statement.is_definition
        # An example's `sum = 0` must not take the place of the builtin.
        or not (
            _is_example(statement, barred)
            or statement in rebinding
            or (at > last and statement.binds & BUILTINS)
        )
    ]
    # Methods written without their class reach each other through `self`, not by name.
    needed = set(defined if entry.has_receiver and not entry.owner else entry.statement.binds)
    used: set[Statement] = set()
    for _ in range(MAX_DEFINITIONS):
        found = [each for each in waiting if each not in used and _prepares(each, needed, defined)]
        if not found:
            break
        used.update(found)
        needed.update(read for each in found for read in each.reads)
    return [
        each for each in statements if each in used or each.is_definition or isinstance(each.node, IMPORTS)
    ]


def _rebinding(statements: Sequence[Statement], entry: Function) -> set[Statement]:
    """What, below the entry, gives a new value to a function's name or to a constant that one reads."""
    definitions = [each for each in statements if each.is_definition]
    defined = {name for each in definitions for name in each.binds}
    read = {name for each in definitions for name in each.reads}
    below = statements.index(entry.statement)
    settled: set[str] = set()
    found = set()
    for at, statement in enumerate(statements):
        is_update = statement.is_definition or isinstance(statement.node, ast.AugAssign)
        replaced = set() if is_update or at < below else (statement.binds & settled) - statement.reads
        is_computed = bool(statement.reads & defined)
        if replaced & defined or (replaced & read and not is_computed):
            found.add(statement)
        elif not _is_placeholder(statement.node):
            settled |= statement.binds
    return found


def _is_placeholder(node: ast.stmt) -> bool:
    if not isinstance(node, ast.Assign | ast.AnnAssign):
        return False
    return node.value is None or ast.unparse(node.value) in PLACEHOLDERS


def _barred(definitions: Sequence[Statement], entry: Function) -> set[str]:
    """The entry, and the functions that lead to it or to the outside."""
    barred = set(entry.statement.binds)
    calls = {each: called_names(each.node) for each in definitions if not isinstance(each.node, ast.ClassDef)}
    while True:
        leading = [each for each in calls if calls[each] & (OUTSIDE_CALLS | (barred & each.reads))]
        if not (found := {name for each in leading for name in each.binds} - barred):
            return barred
        barred |= found


def _is_example(statement: Statement, barred: set[str]) -> bool:
    if "__name__" in statement.reads or isinstance(statement.node, ast.Assert | ast.Return | ast.Delete):
        return True
    calls = called_names(statement.node)
    is_shown = "print" in calls and not statement.binds
    return (
        is_shown
        or bool(calls & (OUTSIDE_CALLS | (barred & statement.reads)))
        or "sys.stdin" in statement.text
    )


def _prepares(statement: Statement, needed: set[str], defined: set[str]) -> bool:
    """Whether it sets or may change something that the functions read."""
    if statement.binds & needed or statement.is_definition:
        return bool(statement.binds & needed)
    if isinstance(statement.node, ast.Expr) and called_names(statement.node) & defined:
        return True
    changed = [
        node.func if isinstance(node, ast.Call) else node
        for node in ast.walk(statement.node)
        if isinstance(node, ast.Call) or isinstance(getattr(node, "ctx", None), ast.Store)
    ]
    is_handed_over = isinstance(statement.node, ast.Expr | ast.For | ast.While)
    roots = statement.reads if is_handed_over else set(map(_root, changed))
    return bool((roots & needed) - BUILTINS) or "getcontext" in statement.text


def _root(node: ast.AST) -> str:
    """`table` for `table[0].append`; nothing for a bare name."""
    inner = node
    while isinstance(inner, ast.Attribute | ast.Subscript | ast.Call):
        inner = inner.func if isinstance(inner, ast.Call) else inner.value
    return inner.id if isinstance(inner, ast.Name) and inner is not node else ""


def _is_future(statement: Statement) -> bool:
    return isinstance(statement.node, ast.ImportFrom) and statement.node.module == "__future__"


def _guarded(statement: Statement) -> str:
    """A statement that fails, such as an import for an example, costs only what depends on it."""
    return f"try:\n    exec({statement.text!r})\nexcept Exception:\n    pass"
