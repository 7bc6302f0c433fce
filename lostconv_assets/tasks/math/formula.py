"""Parses a tidy LaTeX formula straight into its value. No text is ever run as code."""

import re
import zlib
from dataclasses import dataclass
from typing import TypeAlias

from lostconv_assets.tasks.math import arithmetic
from lostconv_assets.tasks.math.arithmetic import CONTEXT, NoValue, Number, bounded
from lostconv_assets.tasks.math.notation import FUNCTIONS

MAX_TOKENS = 300
MAX_DEPTH = 30

TOKEN = re.compile(
    r"\\(?:begin|end)\{[pb]matrix\}|\d*\.\d*\\overline(?:\{\d+\}|\d)|\d+\.\d+|\.\d+|\d+|\\[A-Za-z]+|\\[{}]|\S",
    re.ASCII,
)
NUMBER = re.compile(r"\d*\.?\d+|(\d*\.(\d*))\\overline\{?(\d+)\}?", re.ASCII)
VARIABLE = re.compile(r"[A-Za-z]|\\(?:alpha|beta|gamma|delta|theta|lambda|mu|rho|sigma|tau|phi|omega)")
FUNCTION = re.compile(rf"\\(?:{FUNCTIONS})")
CONSTANTS = {r"\pi": +CONTEXT.pi, "e": +CONTEXT.e, "i": CONTEXT.j, r"\infty": CONTEXT.inf}
OPENERS = ("(", "{", r"\frac", r"\sqrt", r"\binom", r"\infty", r"\pi")
RELATIONS = ("=", r"\approx", r"\in", "<", ">", r"\le", r"\ge", r"\ne", ":")


@dataclass(frozen=True)
class Group:
    """Several values that make one answer."""

    kind: str
    """A pair of brackets such as `(]`; `,` for a bare list; `{}` for a set or a union; or `matrix`."""
    items: tuple["Value", ...]


@dataclass(frozen=True)
class Relation:
    """An equation, an inequality or a ratio."""

    sides: tuple["Value", ...]
    signs: tuple[str, ...]
    names: tuple[str | None, ...]
    """For each side, the variable that it consists of, if any."""


Value: TypeAlias = "Number | Group | Relation"


def evaluate(formula: str, sample: int, sign: int = 1) -> Value:
    """Its value where each variable has a number of that sign, fixed by its name and `sample`."""
    try:
        return _Parser(formula, sample, sign).whole()
    except (TypeError, ZeroDivisionError) as error:  # a TypeError is arithmetic on a group
        raise NoValue from error


class _Parser:
    """Recursive descent, with a method for each level of precedence."""

    def __init__(self, formula: str, sample: int, sign: int) -> None:
        self.tokens: list[str] = TOKEN.findall(formula)
        self.at = self.depth = 0
        self.sample, self.sign = sample, sign

    def whole(self) -> Value:
        if len(self.tokens) > MAX_TOKENS:
            raise NoValue
        items = self.items(",", ";")
        self.expect("")
        return items[0] if len(items) == 1 else Group(",", items)

    def items(self, *separators: str) -> tuple[Value, ...]:
        items = [self.relation()]
        while self.take(*separators):
            items.append(self.relation())
        return tuple(items)

    def relation(self) -> Value:
        sides: list[Value] = []
        signs: list[str] = []
        names: list[str | None] = []
        while True:
            start = self.at
            sides.append(self.union())
            text = "".join(self.tokens[start : self.at])
            names.append(text if re.fullmatch(rf"(?:{VARIABLE.pattern})(?:_.+|\([a-z]\))?", text) else None)
            if not (sign := self.take(*RELATIONS)):
                return Relation(tuple(sides), tuple(signs), tuple(names)) if signs else sides[0]
            signs.append(sign)

    def union(self) -> Value:
        parts = [self.sum()]
        while self.take(r"\cup"):
            parts.append(self.sum())
        return parts[0] if len(parts) == 1 else Group("{}", tuple(parts))

    def sum(self) -> Value:
        value: Number = self.product()
        while self.next in ("+", "-"):
            value = bounded(value + self.product())
        return value

    def product(self) -> Value:
        value: Number = self.signed()
        while True:
            if self.take("/"):
                value = bounded(value / self.signed())
            elif self.take("*"):
                value = bounded(value * self.signed())
            elif self.is_at_factor() or FUNCTION.fullmatch(self.next):
                value = bounded(value * self.power())
            else:
                return value

    def signed(self) -> Value:
        sign = self.take("-", "+")
        value: Number = self.power()
        return -value if sign == "-" else value

    def power(self) -> Value:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise NoValue
        value: Number = self.atom()
        while suffix := self.take("!", r"\degree"):
            if self.next == "!":  # a double factorial is not a factorial taken twice
                raise NoValue
            value = arithmetic.factorial(value) if suffix == "!" else value * CONTEXT.pi / 180
        if self.take("^"):
            value = arithmetic.power(value, self.signed())
        self.depth -= 1
        return value

    def atom(self) -> Value:
        token = self.pop()
        if NUMBER.fullmatch(token):
            return self.number(token)
        if token in CONSTANTS:
            return CONSTANTS[token]
        if VARIABLE.fullmatch(token):
            return self.variable(token)
        if FUNCTION.fullmatch(token):
            return self.function(token[1:])
        if token == r"\frac":
            return bounded(self.argument() / self.argument())
        if token == r"\binom":
            return arithmetic.binomial(self.argument(), self.argument())
        if token == r"\sqrt":
            degree = self.enclosed("]") if self.take("[") else CONTEXT.mpf(2)
            return arithmetic.root(self.argument(), degree)
        if token == "|":
            return abs(self.enclosed("|"))
        return self.group(token)

    def group(self, opening: str) -> Value:
        if opening.startswith(r"\begin"):
            return self.matrix(opening.replace("begin", "end"))
        if opening == r"\{":
            items = () if self.next == r"\}" else self.items(",")
            self.expect(r"\}")
            return Group("{}", items)
        if opening not in ("(", "[", "{"):
            raise NoValue
        items = self.items(",")
        closing = self.expect("}") if opening == "{" else self.expect(")", "]")
        return items[0] if len(items) == 1 else Group("," if opening == "{" else opening + closing, items)

    def matrix(self, closing: str) -> Group:
        rows = [self.items("&")]
        while self.take(";") and self.next != closing:
            rows.append(self.items("&"))
        self.expect(closing)
        if len(rows) == 1 or all(len(row) == 1 for row in rows):  # a vector is a tuple
            return Group("()", tuple(item for row in rows for item in row))
        return Group("matrix", tuple(Group("()", row) for row in rows))

    def number(self, token: str) -> Number:
        if (found := NUMBER.fullmatch(token)) and found[3]:
            repeating = CONTEXT.mpf(int(found[3])) / (10 ** len(found[3]) - 1) / 10 ** len(found[2])
            return CONTEXT.mpf(f"0{found[1]}0") + repeating
        value = bounded(CONTEXT.mpf(token))
        # A whole number before a fraction of whole numbers is a mixed number, not a product.
        following = " ".join(self.tokens[self.at : self.at + 7])
        is_exponent = self.tokens[self.at - 2] == "^"
        if not is_exponent and re.match(r"\\frac (?:\d\d|(?:\{ \d+ \}|\d) (?:\{ \d+ \}|\d))", following):
            return value + self.atom()
        return value

    def variable(self, name: str) -> Number:
        if self.take("_"):
            name += str(self.argument())
        fraction = CONTEXT.mpf(zlib.adler32(name.encode()) ** (self.sample + 3) % 999_983) / 999_983
        return self.sign * (1 + fraction)

    def function(self, name: str) -> Number:
        base = self.argument() if name == "log" and self.take("_") else None
        exponent = self.argument() if self.take("^") else 1
        if exponent == -1 and name in ("sin", "cos", "tan"):
            name, exponent = f"arc{name}", 1
        if self.take("("):
            argument: Number = self.enclosed(")")
        else:
            argument = self.power()
            while self.is_at_factor():
                argument = bounded(argument * self.power())
        value = arithmetic.apply(name, argument)
        return arithmetic.power(value if base is None else value / arithmetic.apply("ln", base), exponent)

    def argument(self) -> Number:
        """A group in braces, or one character, as in `\\frac43`."""
        if self.take("{"):
            return self.enclosed("}")
        if self.next.isascii() and self.next.isdigit():
            digit, rest = self.next[0], self.next[1:]
            self.tokens[self.at : self.at + 1] = [rest] if rest else []
            return CONTEXT.mpf(digit)
        if self.take("("):
            return self.enclosed(")")
        if self.next.startswith("\\") and self.next not in CONSTANTS and not VARIABLE.fullmatch(self.next):
            raise NoValue
        return self.atom()

    def enclosed(self, closing: str) -> Number:
        value = self.sum()
        self.expect(closing)
        return value

    def is_at_factor(self) -> bool:
        if NUMBER.fullmatch(self.next):  # two numbers side by side are no product
            return self.tokens[self.at - 1] == ")"
        return self.next in OPENERS or bool(VARIABLE.fullmatch(self.next))

    @property
    def next(self) -> str:
        """Empty at the end."""
        return self.tokens[self.at] if self.at < len(self.tokens) else ""

    def pop(self) -> str:
        token = self.next
        self.at += 1
        return token

    def take(self, *tokens: str) -> str | None:
        return self.pop() if self.next in tokens else None

    def expect(self, *tokens: str) -> str:
        if self.next not in tokens:
            raise NoValue
        return self.pop()
