"""The schedule and the sensor under Dagster's real daemon."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import dagster as dg
import pytest

from lostconv_assets.definitions import build_definitions
from lostconv_assets.defs.instance import open_instance
from lostconv_assets.home import bundled
from tests.support.nights import ListingProvider, Webhook, endpoint, files_holding
from tests.support.sums import rows

PATIENCE_SECONDS = 400
PERSONA = "You are the help desk of a bicycle shop."


def request_for_help(number):
    shards = ["write a reply to my customer", f"their order is number {number}", "it ships on Friday"]
    return {
        "task_id": f"order-{number}",
        "task": "rubric",
        "question": f"Tell my customer that order {number} ships on Friday.",
        "rubric": ["Says that it ships on Friday."],
        "shards": shards,
    }


class Shop:
    is_worse = False

    def __call__(self, request):
        last = request.messages[-1]["content"]
        if request.body["model"] == "judge":
            return json.dumps({"criteria": [{"id": 1, "met": "Friday" in last.rpartition("Reply:")[2]}]})
        assert request.messages[0]["content"].startswith(PERSONA)
        forgets = self.is_worse and request.body["model"] == "desk"
        return f"Your order ships {'on Friday' if 'Friday' in last and not forgets else 'soon'}."


@contextmanager
def daemon(home):
    command = [sys.executable, "-c", "from dagster._daemon.cli import main; main()"]
    environment = os.environ | {"DAGSTER_HOME": str(home.dagster)}
    with Path("daemon.log").open("w") as log:
        process = subprocess.Popen(
            [*command, "run", "--workspace", bundled("workspace.yaml")],
            env=environment,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        yield
    finally:
        process.send_signal(signal.SIGINT)
        try:
            process.wait(60)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)


def wait_for_nights(instance, count):
    deadline = time.monotonic() + PATIENCE_SECONDS
    scheduled = dg.RunsFilter(tags={"dagster/schedule_name": "every_night"})
    while len(runs := [run for run in instance.get_runs(scheduled) if run.is_finished]) < count:
        assert time.monotonic() < deadline, Path("daemon.log").read_text()
        time.sleep(1)
    assert all(run.is_failure for run in runs), Path("daemon.log").read_text()


@pytest.mark.dagster
@pytest.mark.slow
def test_a_listed_model_is_compared_and_a_worse_one_trips_the_alarm(lostconv, home, monkeypatch):
    shop = Shop()
    Path("desk.json").write_text(json.dumps([request_for_help(number) for number in range(10)]))
    near_noon = f"Etc/GMT{datetime.now(UTC).hour - 12:+}"  # so that both ticks fall on one date
    with ListingProvider(shop, ["desk", "judge", "desk-next"]) as provider, Webhook() as webhook:
        monkeypatch.setenv("HOOK", webhook.address)
        assistant = f'{endpoint(provider)}system_prompt = "{PERSONA}"\n'
        Path("lostconv.toml").write_text(
            f'[models.desk]\nid = "hosted_vllm/desk"\n{assistant}'
            f'[models.judge]\nid = "hosted_vllm/judge"\n{endpoint(provider)}'
            f'[watch.shop]\nprovider = "hosted_vllm"\npatterns = "desk*"\n{assistant}'
            '[experiments.desk]\ninstructions = "desk.json"\njudge = "judge"\nruns = 3\n'
            f'[nightly]\nenabled = true\ncron = "* * * * *"\ntimezone = "{near_noon}"\nexperiment = "desk"\n'
            'moving = "desk"\nwebhook_env = "HOOK"\nmax_runs = 2\n'
        )
        assert lostconv("run", "--experiment", "desk", "--model", "desk").code == 0
        assert lostconv("baseline", "desk").code == 0
        shop.is_worse = True

        with open_instance(home) as instance, daemon(home):
            wait_for_nights(instance, 1)
            n_calls = len(provider.requests)
            wait_for_nights(instance, 2)
            assert len(provider.requests) == n_calls
            # Only the sensor registers a listed model that is not due.
            assert {"shop:desk", "shop:desk-next"} <= set(instance.get_dynamic_partitions("model"))
            key = dg.AssetCheckKey(dg.AssetKey("nights"), "no_model_has_regressed")
            checks = instance.event_log_storage.get_asset_check_execution_history(key, limit=10)
            assert [check.status.name for check in checks][-2:] == ["FAILED", "FAILED"]
            sampled = instance.get_runs(dg.RunsFilter(job_name="evaluate_model"))
            assert [run.tags["dagster/partition"] for run in sampled] == ["shop:desk-next", "desk", "desk"]

    assert rows("select model, verdict, sample_performance from nightly_verdicts order by model") == [
        ("desk", "regressed", 0),
        ("shop:desk-next", "undecided", 100),
    ]
    (message,) = webhook.texts
    assert "against desk: regressed. SHARDED went from 100.0 to 0.0" in message
    assert not files_holding(Webhook.SECRET, ".")


@pytest.mark.parametrize(
    ("text", "cron", "zone"),
    [
        ('[nightly]\ncron = "30 2 * * 1"\ntimezone = "Asia/Tokyo"', "30 2 * * 1", "Asia/Tokyo"),
        ('[nightly]\nenabled = true\ncron = "at three"', "0 3 * * *", "UTC"),
        ("[nightly", "0 3 * * *", "UTC"),
    ],
)
def test_the_schedule_is_off_until_turned_on_and_loads_whatever_the_config(text, cron, zone):
    Path("lostconv.toml").write_text(text)
    schedule = build_definitions().resolve_schedule_def("every_night")
    assert (schedule.cron_schedule, schedule.execution_timezone) == (cron, zone)
    assert schedule.default_status == dg.DefaultScheduleStatus.STOPPED
