"""What a night shows in the UI."""

import time
from pathlib import Path

import dagster as dg
import pytest

from lostconv_assets.defs.jobs import JOB_NAME, NIGHTLY_JOB_NAME
from lostconv_assets.defs.nightly import NO_REGRESSION
from tests.defs.conftest import seen
from tests.support.nights import bare_run
from tests.support.provider import Provider
from tests.support.sums import adds_up, configure, forgets, rows, write_sums

pytestmark = [pytest.mark.slow, pytest.mark.warehouse_file]


@pytest.fixture
def provider(lostconv):
    with Provider(adds_up) as provider:
        configure("concurrency = 4", bot=provider)
        with Path("lostconv.toml").open("a") as file:
            file.write('\n[defaults]\ninstructions = "sums.json"\nsettings = "sharded"\nruns = 2\n')
            file.write('[nightly]\nmoving = "bot"\nmax_runs = 2\n')
        write_sums(30)
        bare_run("bot")
        assert lostconv("baseline", "bot").code == 0
        yield provider


def night(launch, day):
    return launch(NIGHTLY_JOB_NAME, run_config={"ops": {"nights": {"config": {"date": f"2026-03-0{day}"}}}})


def nightly_checks(run):
    return [run.checks.get(name) for name in ("no_model_has_regressed", "every_model_has_a_verdict")]


def test_a_regression_fails_the_run_and_stands_until_another_verdict(launch, instance, provider):
    assert launch([NO_REGRESSION.key]).checks == {}
    provider.respond = forgets
    worse = night(launch, 1)
    assert (worse.status, nightly_checks(worse)) == ("FAILURE", [False, True])
    assert "regressed" in worse.failures[0]
    assert worse.failures[0] in worse.lines
    assert worse.green["nights"]["dagster/row_count"] == 1
    assert worse.green["nightly_verdicts"]["bot: change"] == -100
    assert [each.data["verdict"] for each in worse.green["nightly_verdicts"]["results"].records] == [
        "regressed"
    ]

    other = launch(JOB_NAME, "bot")
    assert other.status == "SUCCESS"
    assert "nights" not in other.planned | other.green.keys()
    assert nightly_checks(other) == [None, None]

    def terminates_the_sample(request):
        instance.run_launcher.terminate(instance.get_runs(limit=1)[0].run_id)
        provider.respond = lambda request: time.sleep(0.5) or adds_up(request)
        return adds_up(request)

    provider.respond = terminates_the_sample
    cancelled = night(launch, 2)
    sample = seen(instance, instance.get_runs(dg.RunsFilter(job_name=JOB_NAME), limit=1)[0].run_id)
    assert (cancelled.status, sample.status) == ("CANCELED", "CANCELED")
    assert "nights" not in cancelled.green and "transcripts" not in sample.green
    assert nightly_checks(cancelled) == [False, False]
    assert rows("select verdict from nightly_verdicts order by night") == [("regressed",), ("no verdict",)]
    assert launch([NO_REGRESSION.key]).checks["no_model_has_regressed"] is False

    again = launch(JOB_NAME, "bot", tags={"lostconv/night": "2026-03-02"})
    assert "Run that night again" in again.failures[0]

    provider.respond = adds_up
    mended = night(launch, 2)
    assert (mended.status, set(mended.checks.values())) == ("SUCCESS", {True})
