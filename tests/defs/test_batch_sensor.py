"""The sensor goes on with a run that was left in a batch."""

import dagster as dg
import pytest

from lostconv_assets.defs.jobs import build_definitions
from lostconv_assets.defs.schedules import go_on_with_batches
from lostconv_assets.store.locks import model_lock
from lostconv_assets.store.models import sql_models
from tests.support.batch_runs import BATCH, serving_sums
from tests.support.sums import rows, run_arguments, write_sums


@pytest.fixture
def server():
    with serving_sums() as server:
        yield server


def tick(instance):
    with dg.build_sensor_context(instance_ref=instance.get_ref(), definitions=build_definitions()) as context:
        return go_on_with_batches.evaluate_tick(context)


def test_it_waits_until_a_batch_has_ended_and_nobody_else_sees_to_it(lostconv, server, instance, home):
    assert tick(instance).skip_message == "No run waits for a batch."
    server.hold()
    lostconv(*BATCH, "--no-wait")
    assert "has not ended" in tick(instance).skip_message
    server.release()
    with model_lock(home, next(home.batches.iterdir()).name):
        assert "a run is at work" in tick(instance).skip_message
    assert [each.partition_key for each in tick(instance).run_requests] == ["tested"]
    lostconv("batches", "cancel")
    assert tick(instance).run_requests == []


@pytest.mark.parametrize("meanwhile", ["cancelled", "edited"])
def test_its_run_spends_nothing_on_what_is_no_longer_asked_for(lostconv, server, instance, launch, meanwhile):
    lostconv(*BATCH, "--no-wait")
    [request] = tick(instance).run_requests
    lostconv("batches", "cancel") if meanwhile == "cancelled" else write_sums(20)
    run = launch("evaluate_model", "tested", run_config=request.run_config, tags=request.tags)
    assert (run.status, len(server.batches), tick(instance).run_requests) == ("FAILURE", 1, [])
    assert ("has ended" if meanwhile == "cancelled" else "have changed") in run.failures[0]


def every_table():
    """But for times, what depends on the price, and the record of the launches."""
    tables = {}
    for name in sorted({model.name for model in sql_models()} - {"launches"}):
        columns = rows(f"select column_name from (describe {name})")
        kept = [f'"{each}"' for (each,) in columns if not (each.endswith("_at") or "usd" in each)]
        tables[name] = rows(f"select {', '.join(kept)} from {name} order by all")
    return tables


@pytest.mark.slow
@pytest.mark.dagster
def test_its_run_ends_with_the_tables_of_a_live_one(lostconv, server, instance, launch, home, monkeypatch):
    assert lostconv(*BATCH, "--no-wait").code == 1
    [request] = tick(instance).run_requests
    assert (
        launch("evaluate_model", "tested", run_config=request.run_config, tags=request.tags).status
        == "SUCCESS"
    )
    assert tick(instance).run_requests == []
    assert rows("select count(*), count(distinct launch_id) from launches") == [(2, 1)]
    in_batches = every_table()

    monkeypatch.setenv("LOSTCONV_HOME", str(home.root.with_name("live")))
    assert lostconv(*run_arguments()).code == 0
    assert len(in_batches) > 20 and in_batches["llm_calls"] and every_table() == in_batches
