"""Brings the tables of a private draft up to date with the Parquet files."""

from collections.abc import Sequence
from itertools import count

import duckdb
from duckdb import DuckDBPyConnection

from lostconv_assets.errors import LostconvError
from lostconv_assets.records import FORMAT_VERSION
from lostconv_assets.store.gaps import count_calls, count_unstored, shrunken_spend
from lostconv_assets.store.manifest import Manifest, checksum, count_rows, list_relations, read_manifest
from lostconv_assets.store.models import INFO_TABLE, SHARED_PARQUET, SqlModel, SqlProject
from lostconv_assets.store.own_build import build_own_tables, drop_own_tables
from lostconv_assets.store.own_models import OwnSql
from lostconv_assets.store.pinned_files import SHARED, PinnedFiles
from lostconv_assets.store.quotes import identifier, literal

# These two columns are all that a partition's rows take from the shared files.
STALE_PARTITIONS = """
    select distinct partition_id
    from graded_conversations as graded
    left join instructions using (instruction_set, instruction_hash)
    left join gradings using (grading_id)
    where graded.instruction_id is distinct from instructions.instruction_id
        or graded.grader_id is distinct from gradings.grader_id"""


class Build:
    def __init__(self, connection: DuckDBPyConnection, project: SqlProject, files: PinnedFiles) -> None:
        self._connection, self._project, self._files = connection, project, files
        self._before = read_manifest(connection)
        self._is_fresh = self._before.sql_hash != project.sql_hash
        self._renewed: set[str] = set()
        self._row_counts = {} if self._is_fresh else dict(self._before.row_counts)
        self._checksums = {} if self._is_fresh else dict(self._before.checksums)
        self._views: set[str] = set()
        self._in_view: dict[str, Sequence[str]] = {}
        self.warnings: list[str] = []
        self.broken: dict[str, str] = {}
        """Why each of the user's tables that could not be built could not."""

    def run(self, own: OwnSql) -> Manifest:
        manifest = self._build_ours()
        manifest.own, self.broken = build_own_tables(self._connection, own, self._project.macros)
        manifest.write(self._connection)
        self._connection.execute("checkpoint")
        return manifest

    def _build_ours(self) -> Manifest:
        models, now = self._project.models, self._files.fingerprints
        before = {} if self._is_fresh else self._before.fingerprints
        changed = {partition for partition in {*before, *now} if before.get(partition) != now.get(partition)}
        changed.discard(SHARED)
        spend = count_calls(self._connection) if "llm_calls" in self._before.descriptions else (0, 0.0)
        self._connection.begin()
        drop_own_tables(self._connection, self._before.own)
        self._prepare()

        self._files.pin([*sorted(changed), SHARED])
        for model in models:
            if model.is_shared and self._is_due(model):
                self._renew(model, [])
        if not self._is_fresh and self._renewed & {"instructions", "gradings"}:
            stale = {row[0] for row in self._connection.execute(STALE_PARTITIONS).fetchall()} - changed
            self._files.pin(stale)
            changed |= stale
        if changed:
            self._clear(sorted(changed))
        for model in models:
            if not model.is_shared and ((model.is_partitioned and changed) or self._is_due(model)):
                self._renew(model, sorted(changed))

        has_new_calls = "llm_calls" in self._renewed
        manifest = Manifest(
            sql_hash=self._project.sql_hash,
            fingerprints=now,
            shared_fingerprints=self._files.shared_fingerprints,
            checksums=self._checksums,
            descriptions={model.name: model.description for model in models},
            row_counts=self._row_counts,
            unstored=count_unstored(self._connection) if has_new_calls else self._before.unstored,
        )
        self.warnings += shrunken_spend(spend, count_calls(self._connection))
        self._connection.commit()
        return manifest

    def _is_due(self, model: SqlModel) -> bool:
        """Whether it must be built although no partition has changed."""
        if self._is_fresh or model.is_partitioned:
            return self._is_fresh
        before, now = self._before.shared_fingerprints, self._files.shared_fingerprints
        return (
            model.name == INFO_TABLE
            or any(before.get(table) != now[table] for table in model.parquet_inputs)
            or not self._renewed.isdisjoint(model.table_inputs)
            or self._checksums.get(model.name) != checksum(self._connection, model.name)
        )

    def _clear(self, partitions: list[str]) -> None:
        """With a checkpoint, so that the new rows take the room of the old, and the file does not double."""
        for model in self._project.models:
            if model.is_partitioned and not self._is_fresh:
                self._connection.execute(f"delete from {model.name} where {_within(model, partitions)}")
        self._connection.execute("commit; checkpoint; begin")

    def _renew(self, model: SqlModel, partitions: list[str]) -> None:
        self._build(model, partitions)
        self._renewed.add(model.name)
        self._row_counts[model.name] = count_rows(self._connection, model.name)
        if not model.is_partitioned:
            self._checksums[model.name] = checksum(self._connection, model.name)

    def _prepare(self) -> None:
        self._connection.execute(f"set variable format_version = {FORMAT_VERSION}")
        if self._is_fresh:
            self._make_room()
        for macros in self._project.macros:
            self._connection.execute(macros)

    def _make_room(self) -> None:
        for name in self._before.descriptions:
            self._connection.execute(f"drop table {identifier(name)}")
        ours = {model.name for model in self._project.models}
        relations = list_relations(self._connection)
        taken = {name.lower() for name, _, _ in relations}
        for name, kind, _ in relations:
            if name.lower() in ours:
                candidates = (f"{name}_yours_{number}" for number in count(1))
                new_name = next(candidate for candidate in candidates if candidate.lower() not in taken)
                try:
                    self._connection.execute(
                        f"alter {kind} {identifier(name)} rename to {identifier(new_name)}"
                    )
                except duckdb.Error as error:
                    raise LostconvError(
                        f"Your {kind} {name} in the warehouse has a name that lostconv needs. "
                        f"Rename it and run again; no result is lost. ({error})"
                    ) from None
                self.warnings.append(
                    f"lostconv needs the name {name} in the warehouse, so your {name} is now {new_name}."
                )

    def _build(self, model: SqlModel, partitions: list[str]) -> None:
        groups = self._files.groups(partitions) if model.is_partitioned else [[]]
        # The first would take whole replies through joins, where the SQL takes only what it finds in them.
        disabled = "projection_placement" + ",join_order,build_side_probe_side" * model.keeps_join_order
        try:
            self._connection.execute(f"set disabled_optimizers = '{disabled}'")
            if not (self._is_fresh or model.is_partitioned):
                self._connection.execute(f"delete from {model.name}")
            for number, group in enumerate(groups):
                self._show_inputs(model, group)
                rows = f"select * from (\n{model.query}\n) where {_within(model, group)}"
                if self._is_fresh and number == 0:
                    self._connection.execute(f"create table {model.name} as {rows}; {model.comments}")
                else:
                    self._connection.execute(f"insert into {model.name} by name {rows}")
            self._verify_key(model)
        except (duckdb.Error, UnicodeDecodeError) as error:  # the second, where its message quotes a bad page
            if not isinstance(error, duckdb.OutOfMemoryException):
                self._files.name_damage()
            raise LostconvError(f"The table {model.name} could not be built: {error}") from None

    def _show_inputs(self, model: SqlModel, group: Sequence[str]) -> None:
        self._connection.execute(f"set variable partitions_being_built = [{', '.join(map(literal, group))}]")
        for table in model.parquet_inputs:
            partitions = [SHARED] if table in SHARED_PARQUET else group
            if self._in_view.get(table) != partitions:
                self._connection.execute(self._files.view(table, partitions))
                self._in_view[table] = partitions
        for view in model.views:
            if view not in self._views:
                self._connection.execute(view)
                self._views.add(view)

    def _verify_key(self, model: SqlModel) -> None:
        # Not a PRIMARY KEY: its index would have to fit in memory.
        key = ", ".join(model.key)
        query = f"select {key} from {model.name} group by {key} having count(*) > 1 limit 1"
        if repeated := self._connection.execute(query).fetchone():
            raise LostconvError(
                f"The table {model.name} would have more than one row with ({key}) = {repeated}, so nothing "
                "was published. Look for a Parquet file that is stored twice."
            )


def _within(model: SqlModel, partitions: Sequence[str]) -> str:
    if not model.is_partitioned:
        return "true"
    return f"partition_id in ({', '.join(map(literal, partitions))})" if partitions else "false"
