"""Reads sql/: what each file builds, from what, and in which order."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from graphlib import TopologicalSorter
from pathlib import Path

import duckdb

from lostconv_assets.errors import LostconvError
from lostconv_assets.hashing import content_hash
from lostconv_assets.home import bundled
from lostconv_assets.records import FORMAT_VERSION
from lostconv_assets.store.lineage import relations_read

Reader = Callable[[str, str], list[str]]
"""Gives what the query of a name reads."""

INFO_TABLE = "warehouse_info"
PARQUET_PREFIX = "parquet_"
SHARED_PARQUET = ("instructions", "gradings", "launches", "nightly_verdicts")
"""Every other Parquet table is split by model folder and task."""

_STRING = r"'((?:[^']|'')*)'"
_VIEW_HEAD = re.compile(r"^create temp view \w+ as\s", re.MULTILINE)
_TABLE_FILE = re.compile(
    r"^-- unique key: (?P<key>[^\n]+)\n.*?^create table (?P<name>\w+) as\s(?P<query>.*?);\s*"
    rf"(?P<comments>comment on table (?P=name) is\s+{_STRING}.*)",
    re.DOTALL | re.MULTILINE,
)


@dataclass(frozen=True)
class SqlModel:
    """A published table."""

    name: str
    description: str
    columns: dict[str, str]
    """The comment on each."""
    key: tuple[str, ...]
    table_inputs: tuple[str, ...]
    parquet_inputs: tuple[str, ...]
    """Both kinds of input are those that it reads itself or through staging."""
    views: tuple[str, ...]
    """The statements that make the staging views that it reads, in order."""
    query: str
    comments: str
    keeps_join_order: bool

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(sorted({*self.table_inputs, *self.parquet_inputs}))

    @property
    def is_partitioned(self) -> bool:
        """Only the rows of changed partitions are made again."""
        return "partition_id" in self.columns

    @property
    def is_shared(self) -> bool:
        """Made from the shared Parquet tables alone."""
        return bool(self.parquet_inputs) and not self.table_inputs and not self.is_partitioned


@dataclass(frozen=True)
class SqlProject:
    """The files of sql/. They are parsed only for `models`, which reading a warehouse does not need."""

    texts: dict[Path, str]

    @property
    def sql_hash(self) -> str:
        return content_hash([FORMAT_VERSION, *self.texts.values()])

    @property
    def macros(self) -> tuple[str, ...]:
        return tuple(text for path, text in self.texts.items() if path.match("staging/*_macros.sql"))

    @cached_property
    def models(self) -> tuple[SqlModel, ...]:
        views = {path.stem: text for path, text in self.texts.items() if path.parent.name == "staging"}
        tables = {path: text for path, text in self.texts.items() if path.parent.name != "staging"}
        names = {path.stem for path in tables}
        with duckdb.connect(config={"threads": 1}) as parser:
            reads = cache(partial(relations_read, parser))
            models = {
                path.stem: _read_model(path, text, views, names, reads) for path, text in tables.items()
            }
        order = TopologicalSorter({name: model.table_inputs for name, model in models.items()}).static_order()
        return tuple(models[name] for name in sorted(order, key=lambda name: name == INFO_TABLE))


def sql_models() -> list[SqlModel]:
    """The published tables, in build order."""
    return list(sql_project().models)


def sql_project() -> SqlProject:
    return read_project(bundled("sql"))


@cache
def read_project(folder: Path) -> SqlProject:
    return SqlProject({path: path.read_text(encoding="utf-8") for path in sorted(folder.glob("*/*.sql"))})


def _read_model(path: Path, text: str, views: dict[str, str], tables: set[str], reads: Reader) -> SqlModel:
    found = _TABLE_FILE.search(text)
    if not found or found["name"] != path.stem:
        raise LostconvError(
            f"{path} must hold, in order: '-- unique key: COLUMNS', 'create table {path.stem} as QUERY;', "
            f"'comment on table {path.stem} is ...;' and a comment on each column."
        )
    read = list(dict.fromkeys(_relations(path.stem, found["query"], views, reads)))
    columns = re.findall(rf"comment on column {path.stem}\.(\w+) is\s+{_STRING}", found["comments"])
    parquet = [name.removeprefix(PARQUET_PREFIX) for name in read if name.startswith(PARQUET_PREFIX)]
    model = SqlModel(
        name=path.stem,
        description=found[5].replace("''", "'"),
        columns={name: comment.replace("''", "'") for name, comment in columns},
        key=tuple(column.strip() for column in found["key"].split(",")),
        table_inputs=tuple(sorted(tables.intersection(read) - {path.stem})),
        parquet_inputs=tuple(sorted(parquet)),
        views=tuple(views[name] for name in read if name in views),
        query=found["query"],
        comments=found["comments"],
        keeps_join_order="\n-- join order: as written" in text,
    )
    if parquet and not (model.is_partitioned or (model.is_shared and set(parquet) <= set(SHARED_PARQUET))):
        raise LostconvError(
            f"{path} reads Parquet, of which only the changed partitions are in view. "
            "Read published tables instead, or give it a partition_id column."
        )
    return model


def _relations(name: str, query: str, views: dict[str, str], reads: Reader) -> Iterator[str]:
    """The tables and views that it reads, each view after those that it reads in turn."""
    for read in reads(name, query):
        if read in views:
            yield from _relations(read, _VIEW_HEAD.sub("", views[read]), views, reads)
        yield read
