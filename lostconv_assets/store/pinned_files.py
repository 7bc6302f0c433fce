"""The Parquet files as one publish sees them, whatever other runs write meanwhile."""

import glob
import os
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import duckdb
import polars as pl

from lostconv_assets.hashing import content_hash
from lostconv_assets.home import Home
from lostconv_assets.store import tables
from lostconv_assets.store.blame_table import FINDINGS
from lostconv_assets.store.launch_table import LAUNCHES
from lostconv_assets.store.models import PARQUET_PREFIX, SHARED_PARQUET
from lostconv_assets.store.nightly_table import NIGHTLY_VERDICTS
from lostconv_assets.store.parquet import Damaged, read_checked, read_schema
from lostconv_assets.store.quotes import literal

SHARED = "*"
"""Stands as the partition of the files that belong to no model."""

# Last written first, so that whatever a file refers to is at least as new as the file.
TABLES = (
    LAUNCHES,
    FINDINGS,
    tables.CONSTRAINTS,
    NIGHTLY_VERDICTS,
    tables.SCORES,
    tables.EXTRACTED_ANSWERS,
    tables.TRANSCRIPTS,
    tables.LLM_CALLS,
    tables.EVALUATIONS,
    tables.FORGOTTEN,
    tables.CONDITIONS,
    tables.GRADINGS,
    tables.INSTRUCTIONS,
)
BYTES_AT_ONCE = 16 * 2**20


class StoredFile(NamedTuple):
    table: str
    path: str
    """From the table's folder."""
    size: int
    modified_ns: int
    inode: int


class PinnedFiles:
    """Files are listed before they are read, so one replaced in between counts as changed next time too."""

    def __init__(self, home: Home, folder: Path) -> None:
        self._source, self._folder = home.parquet, folder
        self._files: dict[str, list[StoredFile]] = {SHARED: []}
        self._schemas: dict[Path, str] = {}
        for table in TABLES:
            for file in _list_files(home, table.name):
                partition = SHARED if table.name in SHARED_PARQUET else file.path.rpartition("/")[0]
                self._files.setdefault(partition, []).append(file)
        self.fingerprints = {partition: content_hash(files) for partition, files in self._files.items()}
        self.shared_fingerprints = {
            table: content_hash([file for file in self._files[SHARED] if file.table == table])
            for table in SHARED_PARQUET
        }

    def pin(self, partitions: Iterable[str]) -> None:
        """Hard-link their files, so that every table is built from the same version of each."""
        for partition in partitions:
            self._files[partition] = [file for file in self._files.get(partition, []) if self._pin(file)]

    def groups(self, partitions: Iterable[str]) -> Iterator[list[str]]:
        """As many partitions at once as fit in memory with ease."""
        group: list[str] = []
        size = 0
        for partition in sorted(partitions):
            added = sum(file.size for file in self._files[partition])
            if group and size + added > BYTES_AT_ONCE:
                yield group
                group, size = [], 0
            group.append(partition)
            size += added
        yield group

    def view(self, table: str, partitions: Sequence[str]) -> str:
        """The statement that shows these pinned partitions as `parquet_<table>`."""
        folder = self._folder / table
        files = [file for partition in partitions for file in self._files[partition] if file.table == table]
        # One scan for each schema: with `union_by_name`, DuckDB keeps a reader for every file in memory.
        by_schema = defaultdict(list)
        for path in (self._empty_file(table), *(folder / file.path for file in files)):
            by_schema[self._schemas[path]].append(literal(glob.escape(str(path))))
        scans = (
            f"select *, parse_dirpath(substr(filename, {len(str(folder)) + 2})) as partition_id "
            f"from read_parquet([{', '.join(paths)}], hive_partitioning = false)"
            for paths in by_schema.values()
        )
        return f"create or replace temp view {PARQUET_PREFIX}{table} as {' union all by name '.join(scans)}"

    def name_damage(self) -> None:
        """Raises for the first pinned file that DuckDB cannot read. One with no checksum gets this far."""
        for link in self._folder.glob("*/**/*.parquet"):
            query = f"select max(hash(stored)) from read_parquet({literal(glob.escape(str(link)))}) as stored"
            try:
                with duckdb.connect() as connection:
                    connection.execute(query).fetchall()
            except (duckdb.Error, UnicodeDecodeError):
                raise Damaged(
                    self._source / link.relative_to(self._folder), "a page cannot be read"
                ) from None

    def _pin(self, file: StoredFile) -> bool:
        source, link = self._source / file.table / file.path, self._folder / file.table / file.path
        link.parent.mkdir(parents=True, exist_ok=True)
        try:
            try:
                os.link(source, link)
            except OSError:  # a file system without hard links
                shutil.copyfile(source, link)
        except FileNotFoundError:
            return False
        read_checked(source)  # refuses a damaged file or a newer format
        self._note_schema(link)
        return True

    def _note_schema(self, path: Path) -> None:
        self._schemas[path] = sys.intern(str(read_schema(path)))

    def _empty_file(self, name: str) -> Path:
        """Gives the view its columns even when nothing is stored."""
        path = self._folder / f"{name}.parquet"
        if path not in self._schemas:
            path.parent.mkdir(parents=True, exist_ok=True)
            schema = next(table.schema for table in TABLES if table.name == name)
            pl.DataFrame(schema=schema).write_parquet(path)
            self._note_schema(path)
        return path


def _list_files(home: Home, table: str) -> list[StoredFile]:
    root, found = str(home.parquet / table), []
    for folder, _, names in os.walk(root):
        for name in (each for each in names if each.endswith(".parquet") and not each.startswith(".")):
            with suppress(FileNotFoundError):
                stat = os.stat(path := f"{folder}/{name}")  # noqa: PTH116 (a Path costs more than the call)
                found.append(
                    StoredFile(table, path[len(root) + 1 :], stat.st_size, stat.st_mtime_ns, stat.st_ino)
                )
    return sorted(found)
