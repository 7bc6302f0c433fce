"""A user's own SQL files are built with ours."""

import shutil
from pathlib import Path

import duckdb
import pytest

from lostconv_assets.config.file import load_config, read_config
from lostconv_assets.home import bundled
from lostconv_assets.store.models import sql_models
from lostconv_assets.store.own_models import OTHER_ASSETS, own_sql
from lostconv_assets.store.warehouse import publish
from tests.support.logs import log, write_logs
from tests.support.stored_results import read, store_results
from tests.support.sums import write_sums

BEST = """-- unique key: model
create table best as
select model, max(score) as score from conversations group by model;

comment on table best is 'One row is a model''s best; no more.';
comment on column best.score is 'From 0 to 100.';
"""


def write(name, query=None, key="model", text=None):
    path = Path("sql", f"{name}.sql")
    path.parent.mkdir(parents=True, exist_ok=True)
    text = text or f"-- unique key: {key}\ncreate table {path.stem} as {query};"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def tables(home):
    names = {name for (name,) in read(home, "select table_name from duckdb_tables()")}
    return names - {model.name for model in sql_models()} - {"manifest"}


@pytest.mark.parametrize(
    "saved",
    [
        BEST.encode(),
        BEST.replace("\n", "\r\n").encode("utf-8-sig"),
        BEST.encode("utf-16"),
        ("\n" + BEST.replace("-- unique key:", "--UNIQUE KEY :") + "-- the end").encode(),
        BEST.replace("create table best as", '/* a; b */ CREATE OR REPLACE TABLE "Best" AS -- c').encode(),
        BEST.replace("comment on column", "-- why\nCOMMENT ON COLUMN").rstrip(";\n").encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(saved):
    write("deep/er/best", text=saved)
    own = own_sql(load_config())
    [model] = own.models
    assert (own.broken, model.name, model.key, model.table_inputs) == (
        {},
        "best",
        ("model",),
        ("conversations",),
    )
    assert (model.description, model.columns) == (
        "One row is a model's best; no more.",
        {"score": "From 0 to 100."},
    )


def test_the_key_sql_names_the_folder_and_other_files_are_left_alone():
    write("best", text=BEST)
    write("migration", text="drop table metrics; -- é".encode("latin-1"))
    Path("sql").rename("mine")
    Path("lostconv.toml").write_text('sql = "mine"')
    own = own_sql(load_config())
    assert ([model.name for model in own.models], own.broken) == (["best"], {})

    Path("lostconv.toml").write_text('sql = "gone"')
    assert "gone, which is not a folder" in own_sql(load_config()).broken["sql"]
    in_our_checkout = own_sql(read_config(None, bundled("sql").parent))
    assert (in_our_checkout.models, in_our_checkout.broken) == ((), {})


@pytest.mark.slow
def test_each_broken_file_is_named_and_stops_nothing_else(home):
    store_results(home, {"a": [100, 0]})
    write("best", text=BEST)
    write("a_reader", "select model, score / 2 as half from best")
    write("no_key", "from best", key="")
    write("syntax", "selec 1 frm")
    write("no_column", "select model, nothing from best")
    write("wrong_key", "from best", key="modle")
    write("repeats", "select model from conversations")
    write("hen", "from egg")
    write("egg", "from hen")
    write("metrics", "from best")
    write("of_ours", "select model from metrics")
    write("latin", text="-- unique key: a\ncreate table latin as select 'é' as a".encode("latin-1"))
    write("misnamed", text=BEST)
    write("does_more", "from best; drop table turns")
    write("staged", "select call_id as model from stg_paid_calls")
    write("after_syntax", "from syntax")
    write("after_repeats", "from repeats")
    write("one/twice", "from best")
    write("two/twice", "from best")
    write("my table", "from best")
    causes = {
        "no_key": "must name the key's columns",
        "syntax": "syntax error",
        "no_column": '"nothing"',
        "wrong_key": "key names modle, but its columns are: model, score",
        "repeats": "more than one row has model = m",
        "hen": "in a cycle",
        "egg": "in a cycle",
        "metrics": "Choose another name",
        "latin": "line 2: byte 0xe9 is not valid UTF-8",
        "misnamed": "must hold `create table misnamed as",
        "does_more": "after that only `comment",
        "staged": "stg_paid_calls does not exist",
        "after_syntax": "reads syntax, which is broken",
        "after_repeats": "reads repeats, which is broken",
        "twice": "has the same name",
        "my_table": "digits and _",
    }

    publication = publish(home, config=load_config())

    assert publication.broken.keys() == causes.keys()
    for name, cause in publication.broken.items():
        assert causes[name] in cause
        assert cause.startswith(str(Path.cwd() / "sql"))
        assert f"Your table {name} was not built. {cause}" in publication.warnings
    assert tables(home) == {"best", "a_reader", "of_ours"}
    assert read(home, "select half, performance from a_reader, metrics") == [(50, 50)]
    assert publication.row_counts["a_reader"] == 1


@pytest.mark.slow
def test_tables_follow_their_files_and_their_inputs(home):
    store_results(home, {"a": [40]})
    best = write("best", text=BEST)
    reader = write("reader", "select model, score / 2 as half from best")
    publish(home, config=load_config())
    before = home.warehouse.stat().st_mtime_ns
    assert publish(home, config=load_config()).row_counts["reader"] == 1
    assert home.warehouse.stat().st_mtime_ns == before

    store_results(home, {"a": [80]})
    publish(home, config=read_config(None, Path("elsewhere")))
    assert read(home, "from reader") == [("m", 40)]

    write("reader", "select model, score / 4 as quarter from best")
    publish(home, config=load_config())
    assert read(home, "select quarter from reader") == [(20,)]

    write("best", text=BEST.replace("max(score)", "max(nothing)"))
    for _ in range(2):
        assert publish(home, config=load_config()).broken.keys() == {"best", "reader"}
        assert tables(home) == set()

    best.write_text(BEST)
    reader.unlink()
    assert publish(home, config=load_config()).warnings == ()
    assert tables(home) == {"best"}

    shutil.rmtree("sql")
    publish(home, config=load_config())
    assert tables(home) == set()


@pytest.mark.slow
def test_a_table_made_by_hand_can_be_read_and_is_never_replaced(home):
    publish(home)
    write("notes", "select 'file' as model")
    write("teams", "select * from labels, 'teams.csv'")
    for team in ("red", "blue"):
        Path("teams.csv").write_text(f"team\n{team}\n")
        with duckdb.connect(home.warehouse) as connection:
            connection.execute("create table if not exists notes as select 'mine' as note")
            connection.execute(f"create or replace table labels as select '{team}' as model")
        assert "made by hand" in publish(home, config=load_config()).broken["notes"]
        assert read(home, "from notes, teams") == [("mine", team, team)]


@pytest.mark.slow
@pytest.mark.warehouse_file
def test_each_command_that_publishes_builds_them(lostconv, home):
    logs = write_logs("logs.jsonl", log("a", ("210", 1.0)))
    for command in (["import", logs, "--instructions", write_sums()], ["export", "out"], ["report"]):
        shutil.rmtree("sql", ignore_errors=True)
        write(f"by_{command[0]}", "select model from metrics")
        write("broken", "from nowhere")
        result = lostconv(*command)
        assert (result.code, tables(home)) == (0, {f"by_{command[0]}"})
        assert "Your table broken was not built" in result.err


@pytest.mark.slow
def test_no_asset_of_ours_can_be_named_by_a_file():
    from lostconv_assets.definitions import defs

    keys = {key.to_user_string() for key in defs.resolve_asset_graph().get_all_asset_keys()}
    assert keys == OTHER_ASSETS | {model.name for model in sql_models()}
