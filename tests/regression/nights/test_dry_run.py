"""`lostconv nightly --dry-run` says by day what the night would cost, and what would stop it."""

from pathlib import Path

import pytest

from tests.support.nights import Webhook, bare_run, endpoint
from tests.support.provider import Provider
from tests.support.sums import adds_up, write_sums

NO_VERDICT = "A real night would give bot no verdict: "


@pytest.fixture
def provider(monkeypatch):
    write_sums(3)
    with Provider(adds_up) as provider, Webhook() as webhook:
        monkeypatch.setenv("HOOK", webhook.address)
        monkeypatch.setenv("BOT_KEY", "a-key")
        Path("lostconv.toml").write_text(
            f'[models.bot]\nid = "hosted_vllm/bot"\napi_key_env = "BOT_KEY"\n{endpoint(provider)}'
            "input_usd_per_million = 0\noutput_usd_per_million = 1000\nmax_tokens = 10\n"
            '[nightly]\nmoving = "bot"\nwebhook_env = "HOOK"\nmax_runs = 2\n'
            '[defaults]\ninstructions = "sums.json"\nsettings = "sharded"\nruns = 2\n'
        )
        yield provider
        assert webhook.requests == []


@pytest.fixture
def pinned(provider, lostconv):
    bare_run("bot", instructions="sums.json", settings="sharded", runs=2)
    assert lostconv("baseline", "bot").code == 0
    provider.requests.clear()


def test_it_prices_the_night_and_leaves_no_trace(lostconv, provider, pinned, home):
    def files():
        return {path: path.read_bytes() for path in home.root.rglob("*") if path.is_file()}

    before = files()
    result = lostconv("nightly", "--dry-run")

    assert (result.code, result.err) == (0, "")
    assert "In all: 18 calls, $0.18" in result.out
    assert provider.requests == []
    assert files() == before
    assert "will not cover this" in lostconv("nightly", "--dry-run", "--budget", 0.1).out


def test_it_warns_that_no_baseline_is_pinned(lostconv, provider):
    assert f"{NO_VERDICT}No baseline is pinned." in lostconv("nightly", "--dry-run").err


def test_it_warns_of_a_missing_key_and_webhook_and_still_gives_the_price(lostconv, pinned, monkeypatch):
    monkeypatch.delenv("BOT_KEY")
    monkeypatch.delenv("HOOK")
    result = lostconv("nightly", "--dry-run")

    assert f"{NO_VERDICT}The key of bot is read from the variable BOT_KEY" in result.err
    assert "could not call the webhook, since HOOK is not set" in result.err
    assert "In all: 18 calls" in result.out


def test_it_warns_of_a_baseline_that_does_not_match(lostconv, pinned):
    write_sums(4)
    assert "the baseline lacks sum-3" in lostconv("nightly", "--dry-run").err


def test_it_warns_of_a_baseline_with_another_labeller(lostconv, pinned):
    with Path("lostconv.toml").open("a") as config:
        config.write('labeller = "bot"\n')
    assert "The baseline of bot was graded differently" in lostconv("nightly", "--dry-run").err
