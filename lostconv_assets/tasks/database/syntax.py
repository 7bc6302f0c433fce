"""SQL as text: its tokens, and what can be told from them without a database."""

import re
import sqlite3
import threading
from collections.abc import Iterator

# Not sqlglot's tokenizer: this one must also pass over prose and broken SQL, and never raise.
TOKEN = re.compile(
    r"""
      (?P<comment>--[^\n]*+|/\*.*?(?:\*/|\Z))
    | (?P<string>'(?:[^']++|'')*+')
    | (?P<quoted>"(?:[^"]++|"")*+"|`[^`\n]++`|\[[^\[\]\n]*+\])
    | (?P<number>(?:\d++(?:\.\d++)?+|(?<![\w\])`"])\.\d++)(?:[eE][-+]?\d{1,3})?+(?!\w))
    | (?P<word>\w++)
    | (?P<symbol>[<>!][ ]?=|<>|\S)
    """,
    re.VERBOSE | re.DOTALL,
)
MAX_PARSED_CHARACTERS = 50_000

Token = re.Match[str]
_thread = threading.local()


def tokens(sql: str) -> Iterator[Token]:
    """Without comments. A token's kind is its `lastgroup`."""
    return (token for token in TOKEN.finditer(sql) if token.lastgroup != "comment")


def words(sql: str) -> list[str]:
    """The tokens in lower case, so that layout and comments make no difference."""
    return [token[0].lower() for token in tokens(sql) if token[0] != ";"]


def as_run(sql: str) -> str:
    """Without comments or a closing semicolon, and with `> =` closed up, as Spider's evaluator does."""

    def rewrite(token: Token) -> str:
        if token.lastgroup == "comment":
            return " "
        return token[0].replace(" ", "") if token.lastgroup == "symbol" else token[0]

    return TOKEN.sub(rewrite, sql).rstrip("; \t\r\n")


def without_outer_distinct(sql: str) -> str:
    """A DISTINCT in a subquery or a count stays, since it changes values and not only repeats."""
    depth, before = 0, ""

    def rewrite(token: Token) -> str:
        nonlocal depth, before
        word = token[0].lower()
        depth += (word == "(") - (word == ")")
        is_dropped, before = (depth, before, word) == (0, "select", "distinct"), word
        return " " if is_dropped else token[0]

    return TOKEN.sub(rewrite, sql)


def is_well_formed(sql: str) -> bool:
    """Asks SQLite's own parser. Nothing runs: the authorizer turns down whatever gets past it."""
    if len(sql) > MAX_PARSED_CHARACTERS:
        return False
    if not hasattr(_thread, "parser"):
        _thread.parser = _Parser()
    try:
        _thread.parser.connection.execute(sql)
    except (sqlite3.Error, ValueError) as error:
        return str(error) == "not authorized"
    return False


class _Parser:
    def __init__(self) -> None:
        self.connection = sqlite3.connect(":memory:", check_same_thread=False)
        self.connection.set_authorizer(lambda *_: sqlite3.SQLITE_DENY)

    def __del__(self) -> None:
        self.connection.close()
