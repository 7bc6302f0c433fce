"""Users' own SQL files and Dagster assets, beside ours."""

import re
import runpy
from pathlib import Path

import dagster as dg
import duckdb
import pytest

from lostconv_assets.defs.jobs import JOB_NAME, build_definitions
from lostconv_assets.defs.resources import Warehouse
from lostconv_assets.errors import LostconvError
from lostconv_assets.store.warehouse import publish
from tests.support.provider import Provider
from tests.support.sums import adds_up, configure, rows, write_sums

SUMS = {"instructions": ["sums.json"], "runs": 1}


@pytest.fixture
def provider():
    with Provider(adds_up) as provider:
        configure(tested=provider)
        write_sums()
        yield provider


def write_table(name, query):
    Path("sql").mkdir(exist_ok=True)
    Path("sql", f"{name}.sql").write_text(f"-- unique key: model\ncreate table {name} as {query};")


@pytest.mark.slow
def test_own_tables_are_assets_and_a_broken_one_is_named_and_stops_nothing(launch, provider):
    write_table("best", "select model, max(performance) as top from metrics group by model")
    write_table("typo", "select model, nothing from best")
    run = launch(JOB_NAME, "tested", **SUMS)

    assert (run.status, rows("from best")) == ("SUCCESS", [("tested", 100)])
    assert (run.green["best"]["dagster/row_count"], "typo" in run.green) == (1, False)
    assert any("typo.sql" in line and "nothing" in line for line in run.lines)
    assert build_definitions().resolve_asset_graph().get(dg.AssetKey("best")).parent_keys == {
        dg.AssetKey("metrics")
    }
    assert run.built == launch(["typo"]).built == {"best": True, "typo": False}


@pytest.mark.slow
def test_the_docs_project_loads_our_assets_with_one_of_its_own_downstream(launch, provider, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "running.md").read_text()
    Path("theirs.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    monkeypatch.setattr("lostconv_assets.definitions.defs", build_definitions())  # for this test's home
    theirs = runpy.run_path("theirs.py")["defs"]
    # A project's own executor and its common names of resources do not clash with ours.
    more = dg.Definitions(executor=dg.multiprocess_executor, resources={"duckdb": 1, "warehouse": 2})
    dg.Definitions.validate_loadable(dg.Definitions.merge(theirs, more))

    run = launch([], "tested", definitions=theirs, **SUMS)
    assert (run.status, run.green["best_model"]) == ("SUCCESS", {"model": "tested"})


def test_the_resource_reads_the_freshest_results_and_cannot_write(home):
    resource = Warehouse(database=str(home.warehouse))
    with pytest.raises(LostconvError, match="no warehouse"), resource.get_connection():
        pass
    with duckdb.connect(home.root.mkdir() or home.warehouse):
        assert not publish(home).is_live
        with resource.get_connection() as connection:
            assert connection.sql("select count(*) from metrics").fetchall() == [(0,)]
            with pytest.raises(duckdb.Error, match="read-only"):
                connection.execute("drop table metrics")
