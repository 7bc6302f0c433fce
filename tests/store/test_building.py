import shutil

import duckdb
import polars as pl
import pytest

from lostconv_assets.errors import LostconvError
from lostconv_assets.home import bundled, folder_name
from lostconv_assets.store import models, pinned_files, tables, warehouse
from lostconv_assets.store.build import Build
from lostconv_assets.store.launch_table import LAUNCHES
from lostconv_assets.store.models import sql_models
from lostconv_assets.store.warehouse import publish
from tests.support.stored_results import published, read, store_instructions, store_results

pytestmark = pytest.mark.slow


def contents(home):
    publish(home)
    names = [model.name for model in sql_models() if model.name != "warehouse_info"]
    return {name: read(home, f"from {name} order by all") for name in names}


def test_an_empty_store_publishes_every_table_with_its_comments(home):
    counts = publish(home).row_counts
    assert set(counts) == {model.name for model in sql_models()}
    assert {name for name, count in counts.items() if count} - {"paper_results"} == {"warehouse_info"}
    descriptions = dict(read(home, "select table_name, comment from duckdb_tables()"))
    columns = read(home, "select table_name, column_name, comment from duckdb_columns() where not internal")
    for model in sql_models():
        assert descriptions[model.name] == model.description
        assert {name: comment for table, name, comment in columns if table == model.name} == model.columns
        assert set(model.key) <= set(model.columns)


def test_inputs_are_found_through_staging_and_built_first():
    by_name = {}
    for model in sql_models():
        assert set(model.table_inputs) <= set(by_name)
        by_name[model.name] = model
    assert by_name["turns"].parquet_inputs == ("extracted_answers", "transcripts")
    assert by_name["turns"].table_inputs == ("conversations",)
    assert "instruction_metrics" in by_name["leaderboard"].table_inputs


def test_incremental_equals_from_scratch(home, monkeypatch):
    for model in ("kept", "changed", "removed"):
        store_results(home, {"a": [100, 0], "b": [33.3]}, model=model)
    store_instructions(home, [{"instruction_hash": "math-a", "instruction_id": "before"}])
    publish(home)
    store_results(home, {"a": [0, "failed"]}, model="changed", gradings=["g", "new"])
    store_results(home, {"a": [70]}, model="added", task="code")
    store_instructions(home, [{"instruction_hash": "math-a", "instruction_id": "after"}])
    for folder in home.parquet.glob(f"*/{folder_name('removed')}"):
        shutil.rmtree(folder)
    incremental = contents(home)
    home.warehouse.unlink()
    monkeypatch.setattr(pinned_files, "BYTES_AT_ONCE", 1)
    assert contents(home) == incremental
    assert read(home, "select distinct model from metrics order by all") == [
        ("added",),
        ("changed",),
        ("kept",),
    ]


def test_only_what_changed_is_touched(home):
    store_results(home, {"a": [100]})
    publish(home)
    with duckdb.connect(home.warehouse) as connection:
        connection.execute("update turns set reply = 'marked'")
    before = home.warehouse.stat()
    assert publish(home).row_counts["turns"] == 1
    assert home.warehouse.stat().st_mtime_ns == before.st_mtime_ns
    store_results(home, {"a": [100]}, model="other")
    store_instructions(home, [{"instruction_hash": "new"}], instruction_set="other")
    assert published(home, "select reply from turns order by all") == [("marked",), ("say",)]


def test_a_new_launch_alone_builds_only_its_table_and_those_that_were_edited(home, monkeypatch):
    store_results(home, {"a": [100]})
    publish(home)
    with duckdb.connect(home.warehouse) as connection:
        connection.execute("update metrics set performance = 1")
    LAUNCHES.write(LAUNCHES.path(home, "all"), [{"run_id": "new"}])
    built, verify_key = [], Build._verify_key
    monkeypatch.setattr(
        Build, "_verify_key", lambda *given: built.append(given[1].name) or verify_key(*given)
    )

    assert published(home, "select run_id, performance from launches, metrics") == [("new", 100)]
    assert built == ["launches", "metrics", "recovery", "warehouse_info"]


@pytest.mark.parametrize("damage", ["drop table turns", "delete from turns"])
def test_a_table_that_the_user_cut_is_restored(home, damage):
    store_results(home, {"a": [100]})
    publish(home)
    with duckdb.connect(home.warehouse) as connection:
        connection.execute(damage)
    assert published(home, "select count(*) from turns") == [(1,)]


def test_a_file_replaced_midway_is_seen_whole_next_time(home, monkeypatch):
    store_results(home, {"a": [0]})
    verify_key = Build._verify_key

    def another_run_writes(build, model):
        verify_key(build, model)
        if model.name == "graded_conversations":
            store_results(home, {"a": [100]})

    query = "select conversations.score, attempts.score from conversations, attempts"
    with monkeypatch.context() as patch:
        patch.setattr(Build, "_verify_key", another_run_writes)
        assert published(home, query) == [(0, 0)]
    assert published(home, query) == [(100, 100)]


def test_a_repeated_key_publishes_nothing(home):
    store_results(home, {"a": [100]})
    publish(home)
    [path] = tables.TRANSCRIPTS.files(home)
    shutil.copy(path, path.with_stem("copy"))
    with pytest.raises(LostconvError, match="more than one row"):
        publish(home)
    assert read(home, "select count(*) from conversations") == [(1,)]


def test_a_newer_parquet_file_is_refused(home):
    store_results(home, {"a": [100]})
    [path] = tables.SCORES.files(home)
    pl.read_parquet(path).write_parquet(path, metadata={"format_version": "999"})
    with pytest.raises(LostconvError, match="format version 999"):
        publish(home)


def test_a_metric_is_one_sql_file(home, tmp_path, monkeypatch):
    store_results(home, {"a": [100, 0]})
    publish(home)
    folder = shutil.copytree(bundled("sql"), tmp_path / "sql")
    (folder / "marts" / "best.sql").write_text(
        "-- unique key: model\ncreate table best as select model, max(score) as score from conversations\n"
        "group by model;\ncomment on table best is 'One row is a model''s best; no more.';\n"
    )
    with monkeypatch.context() as patch:
        patch.setattr(models, "bundled", lambda name: folder)
        assert published(home, "from best") == [("m", 100)]
    assert published(home, "from duckdb_tables() where table_name = 'best'") == []


def test_a_publish_that_runs_out_of_memory_starts_again_with_more(home, monkeypatch):
    store_results(home, {"a": [100, 0]})
    monkeypatch.setattr(warehouse, "MEMORY_SETTINGS", ({"memory_limit": "1MB"},))
    with pytest.raises(LostconvError, match="Out of Memory"):
        publish(home)

    monkeypatch.setattr(warehouse, "MEMORY_SETTINGS", ({"memory_limit": "1MB"}, {}))
    publish(home)
    assert read(home, "select performance from metrics") == [(50,)]
