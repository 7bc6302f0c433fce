"""Publishes the warehouse: builds it in a copy, then swaps the copy in."""

import ctypes
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection
from filelock import FileLock

from lostconv_assets.config.file import Config
from lostconv_assets.errors import LostconvError
from lostconv_assets.home import Home
from lostconv_assets.store.blame_table import missing_findings
from lostconv_assets.store.build import Build
from lostconv_assets.store.connections import (
    OFFLINE,
    HeldByWriter,
    damage_in,
    open_read_only,
    open_warehouse,
    waiting_copy,
)
from lostconv_assets.store.gaps import missing_conversations
from lostconv_assets.store.leftovers import remove_leftovers
from lostconv_assets.store.manifest import Manifest, read_manifest
from lostconv_assets.store.models import sql_project
from lostconv_assets.store.originals import keep_originals
from lostconv_assets.store.own_build import is_current
from lostconv_assets.store.own_models import OwnSql, own_sql, read_own_sql
from lostconv_assets.store.pinned_files import PinnedFiles
from lostconv_assets.store.quotes import identifier, literal
from lostconv_assets.store.spend import store_all_calls

__all__ = ["Publication", "is_outdated", "open_warehouse", "publish"]

Connect = Callable[[Path, dict[str, Any]], AbstractContextManager[DuckDBPyConnection]]

DRAFT_CONFIG = OFFLINE | {
    "storage_compatibility_version": "v1.0.0",
    "threads": min(os.cpu_count() or 1, 2),  # each one buffers rows of its own
    "preserve_insertion_order": False,
    "write_buffer_row_group_count": 1,
    "enable_external_file_cache": False,
    "read_ahead_depth": 0,
    "allocator_flush_threshold": "16MB",
    "allocator_bulk_deallocation_flush_threshold": "16MB",
}
ROW_GROUP_ROWS = 8192
"""A group is held in memory until it is full, and DuckDB's own 122,880 long replies are a gigabyte."""
MEMORY_SETTINGS: tuple[dict[str, Any], ...] = (
    {"memory_limit": "256MB"},
    {"memory_limit": "256MB", "threads": 1},
    {"memory_limit": "512MB"},
    {"memory_limit": "1GB"},
    {},  # its own limit, most of the RAM
)
"""Tried in turn, since DuckDB cannot spill everything to disk."""
MOST_LOSSES_NAMED = 5
# By its words: during a commit or a checkpoint it is raised under other classes.
OUT_OF_MEMORY = re.compile(r"Out of Memory|(?:failed to|could not) (?:allocate|pin) (?:data|block)")


@dataclass(frozen=True)
class Publication:
    path: Path
    is_live: bool
    """False if the results wait beside a warehouse that is open for writing."""
    row_counts: dict[str, int]
    """Of our tables, and of the user's that were built."""
    warnings: tuple[str, ...] = ()
    """For the user: what is missing, lost or broken, and each table of theirs that had to be renamed."""
    broken: dict[str, str] = field(default_factory=dict)
    """The file and the cause for each of the user's tables that was not built, by its name."""


def connect_plainly(path: Path, config: dict[str, Any]) -> DuckDBPyConnection:
    # Only `attach` takes the size of a row group.
    connection = duckdb.connect(config=config | {"temp_directory": f"{path}.tmp"})
    name = identifier(path.stem)
    try:
        connection.execute(f"attach {literal(path)} as {name} (row_group_size {ROW_GROUP_ROWS}); use {name}")
    except duckdb.Error:
        connection.close()
        raise
    return connection


def is_outdated(home: Home) -> bool:
    """Whether other SQL than today's built the warehouse, so that it may lack columns."""
    if not (home.warehouse.exists() and home.has_results):
        return False
    with open_warehouse(home) as warehouse:
        return read_manifest(warehouse).sql_hash != sql_project().sql_hash


def publish(home: Home, connect: Connect = connect_plainly, config: Config | None = None) -> Publication:
    """Bring the warehouse up to date with what is stored, and with the SQL of the project in `config`.

    Outside a project, the user's tables are built from the folder that they last came from.
    """
    own = own_sql(config) if config else None
    if config and own and not (config.path or own.models or own.broken):
        own = None
    home.locks.mkdir(parents=True, exist_ok=True)
    workspace = home.root / ".publishing"
    limits = list(MEMORY_SETTINGS)
    with FileLock(home.locks / "publish.lock"):
        remove_leftovers(home)
        keep_originals(home)
        losses = _at_most_a_few(store_all_calls(home)) + missing_findings(home)
        while True:
            shutil.rmtree(workspace, ignore_errors=True)  # left by a killed process
            settings = DRAFT_CONFIG | limits[0]
            try:
                if publication := _publish(home, workspace, connect, settings, own):
                    return replace(publication, warnings=(*losses, *publication.warnings))
            except (duckdb.Error, LostconvError) as error:
                if OUT_OF_MEMORY.search(str(error)) and len(limits) > 1:
                    limits.pop(0)
                elif damage := damage_in(home, error):
                    raise damage from None
                elif isinstance(error, LostconvError):
                    raise
                else:
                    raise LostconvError(f"The warehouse could not be published: {error}") from None
            finally:
                shutil.rmtree(workspace, ignore_errors=True)


def _at_most_a_few(losses: list[str]) -> list[str]:
    if len(losses) <= MOST_LOSSES_NAMED:
        return losses
    return [*losses[:MOST_LOSSES_NAMED], f"{len(losses):,} files of the journal have lost replies in all."]


def _publish(
    home: Home, workspace: Path, connect: Connect, settings: dict[str, Any], own: OwnSql | None
) -> Publication | None:
    """None if someone made the warehouse file meanwhile, so that the work must start again from theirs."""
    project, files = sql_project(), PinnedFiles(home, workspace / "parquet")
    target, guard = _guard_target(home)
    is_live = target == home.warehouse
    warnings: list[str] = []
    with ExitStack() as stack:
        manifest = read_manifest(stack.enter_context(guard)) if guard else Manifest()
        own = own or (read_own_sql(manifest.own.folder) if manifest.own.folder else OwnSql())
        broken = own.broken
        is_same = (manifest.sql_hash, manifest.fingerprints) == (project.sql_hash, files.fingerprints)
        if not (is_same and is_current(manifest, own)):
            workspace.mkdir(exist_ok=True)
            # DuckDB cannot write where the path has a "?": it misplaces its log.
            site = Path(stack.enter_context(TemporaryDirectory())) if "?" in str(workspace) else workspace
            draft = site / home.warehouse.name  # the user's views may name the database
            if guard:
                _copy_database(target, draft)
            _return_freed_memory()
            with connect(draft, settings) as connection:
                build = Build(connection, project, files)
                manifest = build.run(own)
            draft = Path(shutil.move(draft, workspace / draft.name))
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            if is_live and not guard and target.exists():
                return None
            _swap(draft, target)
            warnings, broken = build.warnings, broken | build.broken
    if is_live:
        waiting_copy(home).unlink(missing_ok=True)
        _wal(waiting_copy(home)).unlink(missing_ok=True)
    warnings += missing_conversations(home, manifest.unstored)
    warnings += [f"Your table {name} was not built. {cause}" for name, cause in broken.items()]
    return Publication(
        target, is_live, manifest.row_counts | manifest.own.row_counts, tuple(warnings), broken
    )


def _return_freed_memory() -> None:
    """glibc keeps what a run has freed, and DuckDB, which has an allocator of its own, cannot use that."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def _guard_target(home: Home) -> tuple[Path, DuckDBPyConnection | None]:
    """The file to replace and, if it can be built upon, a connection that keeps writers out of it."""
    with suppress(HeldByWriter):
        return home.warehouse, open_read_only(home.warehouse)
    with suppress(LostconvError):
        return waiting_copy(home), open_read_only(waiting_copy(home))
    return waiting_copy(home), None


def _copy_database(source: Path, draft: Path) -> None:
    """In another process: closing the file in this one would silently drop the guard's POSIX lock."""
    for old, new in ((source, draft), (_wal(source), _wal(draft))):
        if old.exists():
            script = "import shutil, sys; shutil.copy(*sys.argv[1:])"
            command = [sys.executable, "-I", "-S", "-c", script, str(old), str(new)]
            copied = subprocess.run(command, capture_output=True, text=True, check=False)
            if copied.returncode:
                cause = copied.stderr.strip().rpartition("\n")[2]
                raise LostconvError(f"{old} could not be copied: {cause}")


def _swap(draft: Path, target: Path) -> None:
    """A log left by a writer that died is in the draft already, and must not be replayed onto it."""
    log, set_aside = _wal(target), target.with_name(f"{target.name}.replaced-wal")
    has_log = log.exists()
    if has_log:
        log.replace(set_aside)
    try:
        draft.replace(target)
    finally:
        if has_log and draft.exists():
            set_aside.replace(log)
    set_aside.unlink(missing_ok=True)


def _wal(database: Path) -> Path:
    return database.with_name(f"{database.name}.wal")
