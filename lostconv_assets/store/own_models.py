"""Reads a user's own SQL files: what each builds, from what, in which order, and which are broken."""

import json
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import duckdb

from lostconv_assets.config.file import Config
from lostconv_assets.errors import LostconvError
from lostconv_assets.hashing import content_hash
from lostconv_assets.home import bundled, expand_home
from lostconv_assets.reading import read_text
from lostconv_assets.store.lineage import names_read
from lostconv_assets.store.models import sql_project

OTHER_ASSETS = frozenset(
    {"humaneval", "livecodebench", "spider", "bfcl", "gsm8k", "totto", "summhay", "multichallenge"}
    | {"released_shards", "custom_shards", "generated_shards", "verified_shards", "validated_shards"}
    | {"transcripts", "extracted_answers", "scores", "instruction_sets", "nights", "report", "blame_replays"}
)
"""Our assets that are not tables. A user's table is an asset too, so it cannot have their names."""

_HEADER = re.compile(r"\s*--[ \t]*unique[ \t]+key[ \t]*:(?P<key>.*)", re.IGNORECASE)
_GAP = r"(?:\s|--[^\n]*+|/\*.*?\*/)*+"
_FLAGS = re.IGNORECASE | re.DOTALL
_NAME = r'(?:"?main"?\.)?"?(?P<name>[^\s".(]+)"?'
_CREATE = re.compile(
    rf"{_GAP}create\s+(?:or\s+replace\s+)?table\s+(?:if\s+not\s+exists\s+)?{_NAME}{_GAP}as\b(?P<query>.*)",
    _FLAGS,
)
_COMMENT = re.compile(
    rf'{_GAP}comment\s+on\s+(?:table|column)\s+{_NAME}(?:\.(?P<column>"[^"]+"|\w+))?\s+is{_GAP}'
    r"(?:'(?P<text>(?:[^']|'')*)')?",
    _FLAGS,
)


@dataclass(frozen=True)
class OwnModel:
    """A table of the user's."""

    name: str
    path: Path
    description: str
    columns: dict[str, str]
    """The comment on each column that has one."""
    key: tuple[str, ...]
    table_inputs: tuple[str, ...]
    """The tables that it reads, of ours and of the user's files."""
    has_other_inputs: bool
    """It reads a file or a table made by hand, whose changes cannot be seen."""
    query: str


@dataclass(frozen=True)
class OwnSql:
    """A user's folder of SQL files."""

    folder: Path | None = None
    models: tuple[OwnModel, ...] = ()
    """In build order."""
    broken: dict[str, str] = field(default_factory=dict)
    """The file and the cause, by table name. Only building finds the rest, such as a missing column."""

    @property
    def sql_hash(self) -> str | None:
        contents = [[each.name, each.description, each.columns, each.key, each.query] for each in self.models]
        return content_hash([str(self.folder), contents]) if self.models else None


def own_sql(config: Config) -> OwnSql:
    """The SQL of this project. It never raises."""
    project = config.path.parent if config.path else config.folder
    folder = project / expand_home(config.sql or "sql")
    if config.sql and not os.path.isdir(folder):  # noqa: PTH112 (Path's raises on some names)
        return OwnSql(folder, broken={"sql": f"{config.path}: `sql` names {folder}, which is not a folder."})
    return read_own_sql(folder)


def read_own_sql(folder: Path) -> OwnSql:
    if os.path.realpath(folder) == os.path.realpath(bundled("sql")):
        return OwnSql()
    paths: dict[str, list[Path]] = {}
    for path in _table_files(folder):
        paths.setdefault(re.sub(r"[^a-z0-9_]", "_", path.stem.lower()), []).append(path)
    ours = {path.stem for path in sql_project().texts if path.parent.name != "staging"}
    models, broken = {}, {}
    for name, (path, *namesakes) in paths.items():
        try:
            if name in ours | OTHER_ASSETS:
                raise LostconvError(f"lostconv has a table or asset named {name}. Choose another name.")
            if namesakes:
                raise LostconvError(f"{namesakes[0]} has the same name. Rename one of them.")
            models[name] = _read_model(name, path, {*ours, *paths})
        except (LostconvError, duckdb.Error) as error:
            broken[name] = cause_in(path, error)
    return OwnSql(folder, tuple(_in_order(models, broken, ours)), broken)


def cause_in(path: Path, error: object) -> str:
    """On one line, without DuckDB's drawing of where the error is."""
    cause = " ".join(re.split(r"\n\s*LINE \d+:", str(error))[0].split())
    return cause if cause.startswith(str(path)) else f"{path}: {cause}"


def _table_files(folder: Path) -> Iterator[Path]:
    """Those that begin with our header. A team's other SQL is left alone, whatever its encoding."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(parent, name) for name in sorted(names) if name.lower().endswith(".sql")):
            try:
                if path.name.startswith(".") or not path.is_file():
                    continue
                with path.open("rb") as file:
                    start = file.read(4096)
            except OSError:
                yield path  # it may be one of them, and reading it again names the cause
            else:
                if _HEADER.match(start.decode(json.detect_encoding(start), errors="replace")):
                    yield path


def _read_model(name: str, path: Path, tables: Collection[str]) -> OwnModel:
    text = read_text(path)
    if name != path.stem.lower():
        raise LostconvError("The file is named for its table, so use only a to z, digits and _ in its name.")
    header = _HEADER.match(text)
    listed = header["key"].partition("--")[0].strip(" \t();,") if header else ""
    key = tuple(column.strip().strip('"') for column in listed.split(","))
    if not all(key):
        raise LostconvError("Its first line must name the key's columns, as in `-- unique key: model, task`.")

    first, *rest = [each.query for each in duckdb.extract_statements(text)] or [""]
    created, comments = _CREATE.match(first), [_COMMENT.match(each) for each in rest]
    texts = {
        (each["column"] or "").strip('"'): (each["text"] or "").replace("''", "'")
        for each in comments
        if each
    }
    if not created or not all(each and each["name"].lower() == name for each in (created, *comments)):
        raise LostconvError(
            f"It must hold `create table {name} as QUERY;`, and after that only `comment on table {name}` "
            f"and `comment on column {name}.COLUMN`."
        )
    try:
        read = set(names_read(name, created["query"]))
    except (LostconvError, RecursionError):  # DuckDB knows more syntax than sqlglot does
        read = {""} | set(re.findall(r"\w+", created["query"].lower())) - {name}
    return OwnModel(
        name=name,
        path=path,
        description=texts.pop("", "") or f"Built from {path.name}.",
        columns=texts,
        key=key,
        table_inputs=tuple(sorted(read.intersection(tables))),
        has_other_inputs=not read.issubset(tables),
        query=created["query"],
    )


def _in_order(models: dict[str, OwnModel], broken: dict[str, str], ours: set[str]) -> Iterator[OwnModel]:
    """Adds to `broken` those that are in a cycle, or that read a broken one."""
    while True:
        try:
            graph = {name: model.table_inputs for name, model in models.items() if name not in broken}
            order = list(TopologicalSorter(graph).static_order())
            break
        except CycleError as error:
            cycle = error.args[1][::-1]
            for name in cycle:
                broken[name] = cause_in(models[name].path, f"It is in a cycle: {' reads '.join(cycle)}.")
    for model in (models[name] for name in order if name in graph):
        if cause := broken_input(model, broken.keys() - ours):
            broken[model.name] = cause
        else:
            yield model


def broken_input(model: OwnModel, broken: Collection[str]) -> str | None:
    names = [name for name in model.table_inputs if name in broken]
    return cause_in(model.path, f"It reads {names[0]}, which is broken.") if names else None
