"""Chooses the function to test. In a sharded conversation the model never learns its name."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lostconv_assets.tasks.code.syntax import FUNCTIONS, Statement, called_names

SHOWING_NAME = re.compile(
    r"(?:show|display|print|pretty|demo|report)(?![a-z])|format_?(?:[rR]esult|[oO]utput)"
)
CAPTION = re.compile(r"[^\W\d]{2}.*(?:[:=]|\bis) *$|^ *(?:is|=|->) *$|\) *(?:=|->) *$")


@dataclass(frozen=True, eq=False)
class Function:
    name: str
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    statement: Statement
    owner: str | None = None
    """Its class."""

    @property
    def parameters(self) -> list[str]:
        return [each.arg for each in (*self.node.args.posonlyargs, *self.node.args.args)]

    @property
    def has_receiver(self) -> bool:
        if self.owner is None:
            return self.parameters[:1] == ["self"]
        decorators = getattr(self.node, "decorator_list", [])
        return not any(isinstance(each, ast.Name) and each.id == "staticmethod" for each in decorators)

    @property
    def is_driver(self) -> bool:
        """It takes nothing and returns nothing: a test, or a `main` that shows the answer at work."""
        if len(self.parameters) > self.has_receiver or self.node.args.vararg:
            return self.name.startswith("test_") and not self.returns
        return not self.returns

    @property
    def is_stub(self) -> bool:
        return not isinstance(self.node, ast.Lambda) and all(map(_does_nothing, self.node.body))

    def takes(self, n_arguments: int | None) -> bool:
        if n_arguments is None:
            return True
        arguments, most = self.node.args, len(self.parameters) - self.has_receiver
        is_enough = n_arguments >= most - len(arguments.defaults) and None not in arguments.kw_defaults
        return is_enough and (n_arguments <= most or arguments.vararg is not None)

    def uses(self, other: "Function") -> bool:
        if other.owner is None and not other.has_receiver:
            return other is not self and other.name in self.statement.reads
        if other.owner != self.owner and other.owner not in self.statement.reads:
            return False
        attributes = (each.attr for each in ast.walk(self.node) if isinstance(each, ast.Attribute))
        return other is not self and other.name in attributes

    def only_shows(self, other: "Function") -> bool:
        """It hands its own arguments to the other, and prints the result or puts a caption on it."""
        if not (self.uses(other) and other.returns):
            return False
        nodes = list(ast.walk(self.node))
        calls = [each for each in nodes if isinstance(each, ast.Call)]
        if "print" in called_names(self.node) and not self.returns:
            return True
        is_handed_on = any(
            ast.unparse(call.func).rpartition(".")[2] == other.name
            and list(map(ast.unparse, call.args)) == self.parameters[self.has_receiver :]
            for call in calls
        )
        results = [each.value for each in nodes if isinstance(each, ast.Return)]
        is_captioned = len(results) == 1 and _has_caption(results[0])
        return is_handed_on and (is_captioned or bool(SHOWING_NAME.match(self.name)))

    @property
    def returns(self) -> bool:
        is_lambda = isinstance(self.node, ast.Lambda)
        return is_lambda or any(isinstance(each, ast.Return) and each.value for each in ast.walk(self.node))


def functions(statements: Sequence[Statement]) -> list[Function]:
    """Those that a caller can reach, in order. Of two with one name the later counts, as in Python."""
    defining = [statement for statement in statements if statement.is_definition]
    latest = {statement.binds: statement for statement in defining}
    found = [
        each for statement in defining if latest[statement.binds] is statement for each in _in(statement)
    ]
    return list({(each.owner, each.name): each for each in found}.values())


def choose_entry(
    statements: Sequence[Statement], name: str | None, n_arguments: int | None
) -> Function | None:
    """The expected name if it fits, else the function that fits and that the others exist to serve."""
    everything = functions(statements)
    fitting = [each for each in everything if each.takes(n_arguments) and not each.name.startswith("__")]
    if named := [each for each in fitting if each.name == name and not each.is_stub]:
        return named[-1]
    drivers = {each for each in everything if each.is_driver or any(map(each.only_shows, fitting))}
    working = [each for each in everything if each not in drivers]
    read_by_functions = {read for each in working for read in each.statement.reads}
    loose = [each for each in statements if not each.is_definition]
    for_constants = {read for each in loose if each.binds & read_by_functions for read in each.reads}
    examples = [each.node for each in loose] + [each.node for each in drivers]
    shown = {called for node in examples for called in called_names(node)}

    def rank(function: Function) -> tuple[bool, ...]:
        return (
            not (function in drivers or function.is_stub),
            not any(other.uses(function) for other in working) and function.name not in for_constants,
            function.owner == "Solution",
            not function.name.startswith("_"),
            function.returns,
            function.name in shown,
        )

    return max(reversed(fitting), key=rank, default=None)


def expression(entry: Function, statements: Sequence[Statement]) -> str:
    """Python that gives the callable. A method gets a new object for each call, as on LeetCode."""
    owner = entry.owner
    if owner is None and entry.has_receiver:  # methods written without their class
        methods = [each.name for each in functions(statements) if not each.owner and each.has_receiver]
        owner = f"type('Solution', (), {{{', '.join(f'{name!r}: {name}' for name in methods)}}})"
    if owner is None:
        return entry.name
    return f"lambda *_values, **_named: {owner}().{entry.name}(*_values, **_named)"


def _in(statement: Statement) -> Iterator[Function]:
    match node := statement.node:
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            yield Function(node.name, node, statement)
        case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda() as function):
            yield Function(name, function, statement)
        case ast.ClassDef():
            methods = (each for each in node.body if isinstance(each, FUNCTIONS))
            yield from (Function(method.name, method, statement, node.name) for method in methods)


def _has_caption(node: ast.expr | None) -> bool:
    """As in `f"Result: {value}"`, however the text is put together."""
    match node:
        case ast.JoinedStr(values=parts):
            return any(map(_has_caption, parts))
        case ast.BinOp(left=text) | ast.Call(func=ast.Attribute(value=text, attr="format")):
            return _has_caption(text)
        case ast.Constant(value=str(words)):
            return any(CAPTION.search(part[-80:]) for part in re.split(r"[{%]", words))
    return False


def _does_nothing(node: ast.stmt) -> bool:
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_text or isinstance(node, ast.Pass | ast.Raise)
