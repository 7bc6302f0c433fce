"""`lostconv nightly`, night after night."""

import json
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
from aiohttp import web

from lostconv_assets.config.file import load_config
from lostconv_assets.defs.instance import open_instance
from lostconv_assets.home import Home
from lostconv_assets.regression.nights import webhook as posting
from lostconv_assets.regression.nights.night import Night
from lostconv_assets.store.warehouse import publish
from tests.regression.nights.watching import bare_night, configure, history, night, pin
from tests.support.nights import Webhook, bare_run, endpoint, evaluate, files_holding
from tests.support.provider import Completion, Status
from tests.support.sums import adds_up, facts, forgets, write_sums


@pytest.mark.dagster
def test_a_night_launches_a_dagster_run_for_each_model(lostconv, provider, webhook, home):
    configure(provider)
    pin(lostconv, 2)
    night(lostconv, 1)
    assert history(1, "model, change") == [("bot", 0)]
    with open_instance(home) as instance:
        runs = [(each.job_name, each.is_success) for each in instance.get_runs()]
    assert runs == [("evaluate_model", True), ("nightly", True)]


@pytest.mark.dagster
@pytest.mark.slow
def test_new_and_moving_models_over_three_nights(lostconv, provider, webhook, home):
    configure(provider, "max_new_models = 1\nmargin = 10")
    provider.models = ["older", "bot", "<!channel> & @here"]
    pin(lostconv, 200)
    since = len(provider.requests)
    assert night(lostconv, 1, "--dry-run").out.splitlines()[1:4] == [
        "bot@nightly-2026-03-01: moving",
        "lab:<!channel> & @here@nightly-2026-03-01: new",
        "Estimate for bot@nightly-2026-03-01: 400 conversations still to do.",
    ]

    assert night(lostconv, 1).code == 0
    assert history(1, "model, verdict, n_conversations") == [
        ("bot", "no change", 100),
        ("lab:<!channel> & @here", "no change", 100),
    ]
    assert len(provider.requests) - since == 2 * 100 * 3
    assert "lab:&lt;!channel&gt; &amp; @\N{ZERO WIDTH SPACE}here" in webhook.texts[0]
    since = len(provider.requests)
    assert night(lostconv, 1).code == 0
    assert (len(provider.requests), len(webhook.texts)) == (since, 1)

    provider.respond = lambda request: (
        forgets(request) if request.body["model"] == "bot" else adds_up(request)
    )
    provider.served_model, webhook.status = "test-model-v2", 403
    worse = night(lostconv, 2)
    assert worse.code == 1
    assert history(2, "model, verdict, change, is_new_version") == [
        ("bot", "regressed", -100, True),
        ("lab:older", "no change", 0, False),
    ]
    assert "now served by test-model-v2, not test-model-v1" in worse.out
    assert "The webhook in HOOK failed (HTTP 403)" in worse.err
    assert Webhook.SECRET not in worse.out + worse.err

    sample = "bot@nightly-2026-03-02"
    compared = json.loads(lostconv("compare", "baseline", sample, "--format", "json").out)
    assert history(2, "change_high, confidence")[0] == pytest.approx(
        (compared["judged"]["high"], compared["confidence"])
    )
    assert f"{sample} is a nightly sample, not a full evaluation." in compared["notes"]
    assert "it is a nightly sample" in lostconv("baseline", sample).err

    write_sums(201)
    since, webhook.status = len(provider.requests), 200
    assert night(lostconv, 3).code == 1
    assert len(provider.requests) == since
    assert history(3) == [("bot", "no verdict")]
    assert "the baseline lacks sum-200" in webhook.texts[-1]
    assert f"2026-03-02: {sample} against bot: regressed" in webhook.texts[-1]
    assert not files_holding(Webhook.SECRET, home.root)


@pytest.mark.slow
def test_nights_with_no_verdict_are_reported_and_do_not_pile_up(lostconv, provider, webhook):
    configure(provider)
    write_sums(10)
    page, provider.page = provider.page, lambda query: web.Response(status=500)
    assert [(each.model, each.verdict) for each in bare_night(1)] == [
        ("lab:*", "no verdict"),
        ("bot", "no verdict"),
    ]
    assert "could not be read (HTTP 500)" in webhook.texts[0] and "No baseline is pinned" in webhook.texts[0]

    provider.page = page
    pin(lostconv, 10)
    provider.respond = lambda request: Status(503) if len(facts(request)) == 2 else adds_up(request)
    for day in (2, 3):
        (down,) = bare_night(day)
        assert (down.snapshot, down.verdict, down.n_unscored) == ("nightly-2026-03-02", "no verdict", 10)
        assert "is down" in webhook.texts[day - 1]

    provider.respond, provider.served_model = forgets, "test-model-v2"
    given_up, fresh = bare_night(4)
    assert "changed from test-model-v1 to test-model-v2 midway" in given_up.reason
    assert (fresh.snapshot, fresh.verdict) == ("nightly-2026-03-04", "regressed")

    def turns_down_half(request):
        return Status(400) if facts(request) and facts(request)[0] % 2 else adds_up(request)

    provider.respond = turns_down_half
    assert "no verdict. 5 of 10 conversations have no score" in bare_night(5)[0].summary


def test_a_moving_model_is_not_new_under_another_spelling(provider):
    provider.models = ["gpt-4o"]
    Path("lostconv.toml").write_text(
        f'[models.gpt-4o]\n{endpoint(provider)}[watch.lab]\npatterns = "*"\n{endpoint(provider)}'
        f'[defaults]\ninstructions = "{write_sums()}"\n[nightly]\nmoving = "gpt-4o"\n'
    )
    assert [each.model for each in bare_night(1)] == ["gpt-4o"]


def test_a_callable_with_one_remedy_is_held_against_the_same_remedy(lostconv, home, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("night_agent.py").write_text(
        "import os, re\n"
        "def reply(messages):\n"
        "    facts = re.findall(r'(\\d+) (?:red|green)', messages[-1]['content'])\n"
        '    return f\'The answer is {sum(map(int, facts)) + len(os.environ.get("SLIP", ""))}.\'\n'
    )
    config = (
        '[models.bot]\ncallable = "night_agent:reply"\nversion = 1\n[nightly]\nmoving = "bot"\nmax_runs = 1\n'
        f'[defaults]\ninstructions = "{write_sums(10)}"\nsettings = "sharded"\nruns = 1\n'
    )
    Path("lostconv.toml").write_text(config + 'remedies = "user-turns-only"')
    bare_run("bot")
    helped = lostconv("compare", "bot", "bot+user-turns-only@1").out
    assert "B: bot+user-turns-only@1" in helped and "improved. SHARDED went from 0.0 to 100.0" in helped
    assert "bot@1 on" in (choices := lostconv("compare", "bot", "bot+other").err) and "bot+user-t" in choices

    assert "is bot@1 " in lostconv("baseline", "bot").out
    assert "`lostconv baseline bot+user-turns-only`" in bare_night(1)[0].reason
    assert lostconv("baseline", "bot+user-turns-only").code == 0
    monkeypatch.setenv("SLIP", "x")
    (check,) = bare_night(1)
    sample = "bot+user-turns-only@nightly-2026-03-01"
    assert check.summary.startswith(f"{sample} against bot+user-turns-only@1: regressed")
    assert check.n_unpriced_calls == 10 * 3
    publish(home)
    assert lostconv("compare", "baseline", sample).code == 1

    Path("lostconv.toml").write_text(config + 'remedies = ["user-turns-only", "ask-first"]')
    assert "one remedy or none" in bare_night(2)[0].reason


@pytest.mark.dagster
@pytest.mark.slow
def test_a_night_that_cannot_start_tells_the_webhook_once(lostconv, provider, webhook, home):
    configure(provider)
    for path in (home.nights / "2026-02-28" / "bot.json", home.dagster / "dagster.yaml"):
        path.parent.mkdir(parents=True)
        path.write_text("{")
    assert night(lostconv, 1).code == 2
    tonight = Night(Home.from_environment(), load_config(), Mock())
    with pytest.raises(posting.LostconvError, match="damaged"), tonight.reporting_failure():
        tonight.run(evaluate)
    first, second = webhook.texts
    assert "2026-03-01: the night did not finish." in first and "dagster.yaml" in first
    assert "bot.json is damaged" in second


def test_the_webhook_tries_again_and_never_shows_its_address(webhook, monkeypatch):
    monkeypatch.setattr(posting, "RETRY_SECONDS", (0, 0))
    webhook.status = 503
    for address, cause in (
        (webhook.address, "HTTP 503"),
        (f"{webhook.address} x", "failed"),
        ("", "not set"),
    ):
        monkeypatch.setenv("HOOK", address)
        with pytest.raises(posting.LostconvError, match=cause) as raised:
            posting.post("HOOK", "hello")
        assert Webhook.SECRET not in str(raised.value)
    assert webhook.texts == ["hello"] * 3


def test_nothing_to_watch_is_bad_usage(lostconv):
    refused = lostconv("nightly")
    assert (refused.code, "nothing to do at night" in refused.err) == (2, True)


def test_a_night_asks_again_for_the_unreadable_replies_of_the_last(lostconv, provider, webhook):
    configure(provider)
    pin(lostconv, 10)
    provider.respond, since = lambda request: Completion(None, reasoning="210"), len(provider.requests)
    assert bare_night(1)[0].verdict == "no verdict"
    assert len(provider.requests) - since <= 10

    provider.respond = forgets
    assert [each.verdict for each in bare_night(2)] == ["regressed", "regressed"]


def test_a_night_gives_up_a_sample_whose_checkpoint_has_changed(lostconv, provider, webhook):
    configure(provider)
    pin(lostconv, 10)
    provider.page = lambda query: {"data": [{"id": "bot", "root": root}]}
    root, provider.respond = "step-1", lambda request: Status(401) if facts(request) else adds_up(request)
    assert bare_night(1)[0].verdict == "no verdict"

    root, provider.respond = "step-2", forgets
    given_up, fresh = bare_night(2)
    assert "checkpoint changed" in given_up.reason
    assert fresh.verdict == "regressed"
