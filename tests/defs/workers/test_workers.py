import asyncio
import logging
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import dagster as dg
import psutil
import pytest

from lostconv_assets.defs.instance import open_instance
from lostconv_assets.defs.partitions import register
from lostconv_assets.home import Home
from lostconv_assets.llm.ledger import Account, Ledger
from lostconv_assets.store.models import sql_models
from tests.support.playing import play
from tests.support.provider import Provider, Stall
from tests.support.sums import forgets, helps, rows, run_arguments, write_sums
from tests.support.waiting import wait_until

ROOT = Path(__file__).parents[3]
LAUNCH = run_arguments("--model", "c", "--helper", "helper", "--concurrency", 1, model="b")
PRICED = "input_usd_per_million = 1\noutput_usd_per_million = 1\n"
CLOCKS = {"created_at", "called_at", "published_at"}


def configure(provider):
    table = '[models.{0}]\nid = "hosted_vllm/{0}"\napi_base = "{1}"\n' + PRICED
    Path("lostconv.toml").write_text(
        "".join(table.format(name, provider.url) for name in ("b", "helper"))
        + '[models.c]\ncallable = "worker_agent:reply"\nversion = 1\n'
        + f'[models.desk]\nurl = "{provider.url}"\nversion = 1\nheaders.x-token = "HEADER-SECRET"\n'
        + 'body.text = "{{messages}}"\nreply_path = "reply"\n'
    )
    Path("worker_agent.py").write_text(
        "from pathlib import Path\ndef reply(messages): return Path('reply.txt').read_text()"
    )
    Path("reply.txt").write_text("The answer is 210.")


def respond(request):
    return {"b": forgets, "helper": helps}[request.body["model"]](request)


def tables():
    columns = {
        each.name: [f'"{name}"' for name in each.columns if name not in CLOCKS]
        for each in sql_models()
        if each.name != "launches"  # ids, times and paths
    }
    return {
        name: rows(f"select {', '.join(kept)} from {name} order by all") for name, kept in columns.items()
    }


@pytest.fixture(scope="module")
def workers(servers, tmp_path_factory):
    """Two, with no home or working folder in common with any launch."""
    folder = tmp_path_factory.mktemp("workers")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("LOSTCONV_BROKER", servers[0])
        monkeypatch.setenv("LOSTCONV_POSTGRES", servers[1])
        command = [sys.executable, "-m", "lostconv_assets", "worker"]
        started = [subprocess.Popen(command, cwd=folder, start_new_session=True) for _ in range(2)]
        yield started
    for worker in started:
        if worker.poll() is None:
            os.killpg(worker.pid, signal.SIGKILL)
            worker.wait()


def at_work_on_b(workers):
    """The worker, and its process that holds the model's lock."""
    return next(
        (worker, child)
        for worker in workers
        if worker.poll() is None
        for child in psutil.Process(worker.pid).children()
        if any(Path(file.path).name.startswith("hosted-vllm-b-") for file in child.open_files())
    )


def set_up(home, n_blocks):
    """With the first blocks of YAML in the docs."""
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / "scaling.md").read_text(), re.S)
    home.dagster.mkdir(parents=True)
    (home.dagster / "dagster.yaml").write_text(
        (ROOT / "dagster.yaml").read_text() + "".join(blocks[:n_blocks])
    )


def assert_one_ledger_has_all_tries(home):
    [ledger] = home.ledgers.iterdir()
    [(journalled,)] = rows("select sum(cost_usd) from llm_calls")
    with Ledger(ledger).updating(Account()) as counted:
        assert counted.spent_usd == pytest.approx(journalled)
        assert (counted.doubtful_usd > 0, counted.reserved_usd) == (True, 0)


@pytest.mark.dagster
@pytest.mark.slow
def test_with_no_daemon_workers_give_the_tables_of_one_process_even_if_one_is_killed(
    workers, lostconv, monkeypatch, tmp_path
):
    write_sums(3)
    with Provider(respond) as provider:
        configure(provider)
        assert lostconv(*LAUNCH).code == 0
        expected, n_calls = tables(), len(provider.requests)
        assert len(expected["leaderboard"]) == 2
        assert "Postgres" in lostconv(*LAUNCH, "--workers", 2).err

        def kills_a_worker(request):
            if request.body["model"] != "b" or sum(r.body["model"] == "b" for r in provider.requests) != 7:
                return respond(request)
            os.killpg(at_work_on_b(workers)[0].pid, signal.SIGKILL)
            return Stall()

        provider.respond, provider.requests = kills_a_worker, []
        monkeypatch.setenv("LOSTCONV_HOME", str(tmp_path / "shared"))
        set_up(home := Home.from_environment(), n_blocks=1)
        result = lostconv(*LAUNCH, "--workers", 2)
    assert result.code == 0, result.err
    assert "b: A worker was lost." in result.err
    assert "c: Played" in result.err
    assert tables() == expected
    assert sorted(worker.poll() is None for worker in workers) == [False, True]
    assert n_calls < len(provider.requests) <= n_calls + 2  # the assistant's and the helper's, in flight
    assert_one_ledger_has_all_tries(home)
    with open_instance(home) as instance:
        runs = instance.get_runs(limit=3)
        stored = repr([(run, instance.all_logs(run.run_id)) for run in runs])
    assert sorted(run.job_name for run in runs if run.is_success) == [
        *["evaluate_model"] * 2,
        "evaluate_on_workers",
    ]
    assert ("HEADER-SECRET" in stored, "BROKER-SECRET" in stored) == (False, False)


@pytest.mark.slow
def test_a_launch_from_the_ui_outlives_its_worker_and_can_be_terminated(workers, home):
    from dagster._core.test_utils import in_process_test_workspace
    from dagster._core.types.loadable_target_origin import LoadableTargetOrigin
    from dagster._daemon.monitoring import execute_run_monitoring_iteration
    from dagster._daemon.run_coordinator.queued_run_coordinator_daemon import QueuedRunCoordinatorDaemon
    from dagster_graphql.client.query import LAUNCH_PIPELINE_EXECUTION_MUTATION
    from dagster_graphql.test.utils import execute_dagster_graphql, infer_job_selector

    async def is_killed_and_then_terminated(request):
        if len(provider.requests) == 3:
            at_work_on_b(workers)[1].kill()
            return Stall()
        if len(provider.requests) == 5:
            await asyncio.to_thread(instance.run_coordinator.cancel_run, run.run_id)
            await asyncio.sleep(2)
        return forgets(request)

    set_up(home, n_blocks=2)
    options = {"instructions": [write_sums(9)], "settings": ["full"], "runs": 1, "concurrency": 1}
    with (
        Provider(is_killed_and_then_terminated) as provider,
        dg.DagsterInstance.from_config(str(home.dagster)) as instance,
        in_process_test_workspace(
            instance, LoadableTargetOrigin(module_name="lostconv_assets.definitions")
        ) as ui,
    ):
        configure(provider)
        register(instance, ["b"])
        launch = {
            "selector": infer_job_selector(ui, "evaluate_model"),
            "runConfigData": {"resources": {"launch": {"config": options}}},
            "executionMetadata": {"tags": [{"key": "dagster/partition", "value": "b"}]},
        }
        execute_dagster_graphql(ui, LAUNCH_PIPELINE_EXECUTION_MUTATION, {"executionParams": launch})
        [run] = instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.QUEUED]))
        assert not any(QueuedRunCoordinatorDaemon(1).run_iteration(ui.process_context))

        def has_ended():
            assert not any(execute_run_monitoring_iteration(ui.process_context, logging.getLogger()))
            return instance.get_run_by_id(run.run_id).is_finished

        wait_until(has_ended)
        assert instance.get_run_by_id(run.run_id).status == dg.DagsterRunStatus.CANCELED
    assert len(provider.requests) == 5
    assert rows("select count(*) from conversations where status = 'completed'") == [(4,)]
    assert_one_ledger_has_all_tries(home)


@pytest.mark.dagster
@pytest.mark.slow
def test_a_run_that_no_worker_can_take_up_fails_after_three_tries(workers, lostconv, home):
    write_sums()
    set_up(home, n_blocks=1)
    with Provider(respond) as provider:
        configure(provider)
        play(*run_arguments(model="b"))  # whole scores must not make it pass
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(
            "lostconv_assets.defs.workers.dispatch.Assignment.of",
            classmethod(
                lambda cls, *_: cls(home=Home(home.root / "absent"), config_path=None, folder=Path())
            ),
        )
        result = lostconv(*run_arguments("--workers", 1, model="b"))
    assert result.code == 1
    assert result.err.count("Mount it there on every machine") == 3
    assert "the last of 3 tries" in result.err


def test_a_bad_broker_address_is_not_quoted(lostconv, monkeypatch):
    monkeypatch.setenv("LOSTCONV_BROKER", "redis://:SECRET/x@127.0.0.1:1/0")
    result = lostconv("worker")
    assert (result.code, "SECRET" in result.err) == (2, False)


def test_a_worker_without_a_broker_says_what_to_set(lostconv, monkeypatch):
    monkeypatch.delenv("LOSTCONV_BROKER", raising=False)
    result = lostconv("worker")
    assert result.code == 2
    assert "LOSTCONV_BROKER" in result.err or "--extra cluster" in result.err
