import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from lostconv_assets.errors import LostconvError
from lostconv_assets.home import Home
from lostconv_assets.store.warehouse import connect_plainly, publish
from tests.support.stored_results import published, read, store_results
from tests.support.warehouse_holder import held

pytestmark = pytest.mark.slow

COUNT = "select count(*) from conversations"


@pytest.fixture
def live(home):
    """A published warehouse, with one more conversation stored since."""
    store_results(home, {"a": [100]})
    publish(home)
    store_results(home, {"a": [0]}, model="later")
    return home.warehouse


def change(path, sql):
    with duckdb.connect(path) as connection:
        connection.execute(sql)


def test_no_warehouse_is_a_clear_error(home):
    with pytest.raises(LostconvError, match="no warehouse"):
        read(home, COUNT)


def test_the_users_objects_are_kept_and_ours_stay_out_of_the_way(home, live):
    change(
        live,
        """create table notes as select 1 as n; create macro twice(x) as 2 * x; create schema mine;
        create table mine.metrics as select 5 as n; create view seen as from lostconv.main.conversations""",
    )
    query = "select twice(n), (from mine.metrics), (select count(*) from seen) from notes"
    assert published(home, query) == [(2, 5, 2)]
    assert read(home, "select function_name from duckdb_functions() where not internal") == [("twice",)]
    assert read(home, "select view_name from duckdb_views() where not internal") == [("seen",)]
    storage = read(home, "select tags['storage_version'] from duckdb_databases() where not internal")
    assert storage == [("v1.0.0+",)]


def test_a_reader_does_not_stop_the_swap(home, live):
    with held(live, read_only=True) as run:
        assert publish(home).is_live
        assert run(COUNT) == "[(1,)]"
        assert read(home, COUNT) == [(2,)]


def test_under_a_writer_the_copy_waits_and_is_never_promoted(home, live):
    with held(live, read_only=False) as run:
        with pytest.raises(LostconvError, match="open for writing"):
            read(home, COUNT)
        waiting = publish(home)
        assert not waiting.is_live
        assert read(home, COUNT) == [(2,)]
        store_results(home, {"a": [0]}, model="third")
        assert published(home, COUNT) == [(3,)]
        run("create table notes as select 7")
    assert read(home, f"select ({COUNT}), (from notes)") == [(3, 7)]
    assert publish(home).path == live
    assert not waiting.path.exists()
    assert read(home, f"select ({COUNT}), (from notes)") == [(3, 7)]


def test_a_writer_in_this_process_is_respected(home, live):
    with duckdb.connect(live):
        assert not publish(home).is_live
        assert read(home, COUNT) == [(2,)]


def test_a_dead_writers_log_is_kept_once(home, live):
    with held(live, read_only=False, is_killed=True) as run:
        run("create table notes as select 7")
    log = live.with_name(f"{live.name}.wal")
    assert log.exists()
    assert published(home, f"select ({COUNT}), * from notes") == [(2, 7)]
    assert not log.exists()


def test_writers_are_kept_out_from_copy_to_swap(home, live):
    refusals = []

    def connect(path, config):
        command = [sys.executable, "-c", "import duckdb, sys; duckdb.connect(sys.argv[1])", str(live)]
        refusals.append(subprocess.run(command, capture_output=True, text=True).stderr)
        return connect_plainly(path, config)

    publish(home, connect)
    assert "Could not set lock" in refusals[0]


def test_a_file_made_during_the_first_publish_is_kept(home):
    def connect(path, config):
        if not home.warehouse.exists():
            change(home.warehouse, "create table notes as select 7")
        return connect_plainly(path, config)

    publish(home, connect)
    assert read(home, f"select ({COUNT}), * from notes") == [(0, 7)]


@pytest.mark.parametrize("kind", ["table", "view"])
def test_a_users_namesake_is_renamed_with_a_warning(home, live, kind):
    change(live, f"drop table metrics; create {kind} Metrics as select 7")
    assert "Metrics_yours_1" in publish(home).warnings[0]
    assert read(home, "select (select count(*) from metrics), * from metrics_yours_1") == [(2, 7)]


def test_publishers_take_turns(home, live):
    with ThreadPoolExecutor(3) as pool:
        publications = list(pool.map(publish, [home] * 3))
    assert [(each.is_live, each.row_counts["conversations"]) for each in publications] == [(True, 2)] * 3


def test_a_newer_warehouse_is_refused(home, live):
    change(live, "update warehouse_info set format_version = 999")
    for use in (publish, lambda home: read(home, COUNT)):
        with pytest.raises(LostconvError, match="format version 999"):
            use(home)


def test_a_damaged_warehouse_is_left_alone(home, live):
    live.write_text("not a database")
    with pytest.raises(LostconvError, match="Move it away"):
        publish(home)
    assert live.read_text() == "not a database"


@pytest.mark.parametrize("name", ['it\'s "a" [b]*? {c,d} é', "task=x"])
def test_odd_paths(tmp_path, name):
    home = Home(tmp_path / name)
    store_results(home, {"a": [100]})
    publish(home)
    store_results(home, {"a": [0]})
    assert published(home, "select task, score from conversations") == [("math", 0)]
