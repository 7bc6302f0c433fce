"""Short ways to watch the model `bot`, pin it, run a night and read its verdicts."""

from datetime import date
from pathlib import Path
from unittest.mock import Mock

from lostconv_assets.config.file import load_config
from lostconv_assets.home import Home
from lostconv_assets.regression.nights.night import Night
from tests.support.nights import bare_run, endpoint, evaluate
from tests.support.sums import rows, write_sums

PRICED = "input_usd_per_million = 0\noutput_usd_per_million = 1000\nmax_tokens = 10\n"


def configure(provider, more="", each_model=""):
    Path("lostconv.toml").write_text(
        f'[models.bot]\nid = "hosted_vllm/bot"\n{endpoint(provider)}{each_model}'
        '[experiments.ours]\ninstructions = "sums.json"\nsettings = "sharded"\nruns = 2\nmodels = "bot"\n'
        f'[watch.lab]\nprovider = "hosted_vllm"\npatterns = "*"\n{endpoint(provider)}{each_model}'
        f'[nightly]\nexperiment = "ours"\nmoving = "bot"\nwebhook_env = "HOOK"\nmax_runs = 2\n{more}'
    )


def bare_night(day, budget=None):
    tonight = Night(Home.from_environment(), load_config(), Mock(), date(2026, 3, day), budget)
    tonight.run(evaluate)
    return tonight.checks


def pin(lostconv, n):
    write_sums(n)
    bare_run("bot", experiment="ours")
    assert lostconv("baseline", "bot").code == 0


def night(lostconv, day, *more):
    return lostconv("nightly", "--date", f"2026-03-{day:02}", *more)


def history(day, columns="model, verdict"):
    return rows(f"select {columns} from nightly_verdicts where day(night) = {day} order by started_at")
