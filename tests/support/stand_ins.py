"""Spares a test the costs that it is not about: Dagster, tables that it never reads, a validation repeated.

The stages, the stored files, DuckDB and the SQL are the real ones.
"""

import re
from contextlib import closing, nullcontext
from functools import cache
from itertools import count

import duckdb

from lostconv_assets.errors import LostconvError
from lostconv_assets.instructions import suite
from lostconv_assets.instructions.validation import store_validation
from lostconv_assets.runner.launch_records import recorded
from lostconv_assets.store import connections, warehouse
from lostconv_assets.store.build import Build
from lostconv_assets.store.manifest import count_rows
from lostconv_assets.store.models import sql_project
from lostconv_assets.store.pinned_files import SHARED, PinnedFiles


def skip_dagster(monkeypatch):
    """`run`, `shard` and `nightly` do the work of their jobs' assets directly."""
    stand_ins = {
        "api.launcher.open_instance": nullcontext,
        "api.launcher.register": lambda instance, names: None,
        "api.launcher.execute": _execute,
        "cli.shard.open_instance": nullcontext,
        "cli.shard.execute_sharding": _execute_sharding,
        "cli.nightly.open_instance": nullcontext,
        "cli.nightly.execute_job": _execute_night,
    }
    for name, stand_in in stand_ins.items():
        monkeypatch.setattr(f"lostconv_assets.{name}", stand_in)


def evaluate(run, kind="run"):
    """The assets up to `scores`."""
    with closing(run):
        for _, validation in run.launch.validations:
            store_validation(validation, run.launch.home)
        if run.launch.obstacle:
            raise LostconvError(run.launch.obstacle)
        with recorded(run, kind):
            run.simulate()
            run.extract()
            return run.score()


def _execute(run, instance):
    evaluate(run)
    _publish(run.launch.home, run.launch.watcher, run.launch.config)


def _execute_sharding(run, instance):
    run.generate()
    if run.asked.verify:
        run.verify()


def _execute_night(name, launcher, instance, config):
    launcher.night.run(lambda run: evaluate(run, "night"))
    _publish(launcher.home, launcher.watcher, launcher.night.config)


def _publish(home, watcher, config):
    for warning in warehouse.publish(home, config=config).warnings:
        watcher.warn(warning)


def remember_validations(monkeypatch):
    """An expectation takes 10 ms over any rows, and many tests give it equal columns."""
    known, validate = {}, suite._validate

    def key(frame, expectation):
        columns = getattr(expectation, "column_list", None) or [expectation.column]
        read = frame.select(column for column in columns if column in frame.columns)
        return repr((expectation.configuration.kwargs, type(expectation), read.rows()))

    def validate_new(tables, by_table):
        keys, new = {}, {}
        for table, expectations in by_table.items():
            for check, expectation in expectations.items():
                keys[check] = check, key(tables[table], expectation)
                if keys[check] not in known:
                    new.setdefault(table, {})[check] = expectation
        if new:
            known.update((keys[check], result) for check, result in validate(tables, new).items())
        return {check: known[each] for check, each in keys.items()}

    monkeypatch.setattr(suite, "_validate", validate_new)


def build_tables_when_read(monkeypatch, folder):
    """Publishing only pins the Parquet files. A query then builds, in memory, the tables that it names.

    A home that has a warehouse file, as one that a subprocess wrote to, is published and read as usual.
    """
    publish_file, open_file = warehouse._publish, connections.open_read_only
    published, numbers = {}, count()

    def publish(home, *how):
        if home.warehouse.exists():
            return publish_file(home, *how)
        files = published[home.warehouse] = PinnedFiles(home, folder / str(next(numbers)))
        files.pin(files.fingerprints)
        return warehouse.Publication(home.warehouse, True, _RowCounts(files))

    def open_read_only(path):
        return _Reader(published[path]) if path in published and not path.exists() else open_file(path)

    monkeypatch.setattr(warehouse, "_publish", publish)
    monkeypatch.setattr(connections, "open_read_only", open_read_only)


class _Tables(Build):
    """Holds the tables of one publication at a time, so that the macros and views are made only once."""

    def __init__(self):
        super().__init__(duckdb.connect(config=warehouse.DRAFT_CONFIG | {"threads": 1}), sql_project(), None)
        self._models, self._built = {model.name: model for model in self._project.models}, set()
        self._prepare()

    def connect(self):
        return self._connection.cursor()

    def provide(self, files, names):
        if files is not self._files:
            self._connection.execute("".join(f"drop table if exists {name};" for name in self._built))
            self._files, self._in_view, self._built = files, {}, set()
        for name in names:
            if name in self._models and name not in self._built:
                self.provide(files, self._models[name].table_inputs)
                self._built.add(name)
                self._build(self._models[name], sorted(files.fingerprints.keys() - {SHARED}))


_tables = cache(_Tables)


class _Reader:
    def __init__(self, files):
        self._files, self._connection = files, _tables().connect()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._connection.close()

    def __getattr__(self, name):
        return getattr(self._connection, name)

    def execute(self, sql, *parameters):
        self._provide(sql)
        return self._connection.execute(sql, *parameters)

    def sql(self, sql, **options):
        self._provide(sql)
        return self._connection.sql(sql, **options)

    def _provide(self, sql):
        _tables().provide(self._files, re.findall(r"(?<![.\w])\w+", sql))


class _RowCounts:
    def __init__(self, files):
        self._files = files

    def __getitem__(self, name):
        with _Reader(self._files) as reader:
            return count_rows(reader, name)
