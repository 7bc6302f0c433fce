from datetime import date
from pathlib import Path

import pytest

from lostconv_assets.config.models import Model
from lostconv_assets.llm import retirement
from tests.support.provider import Provider
from tests.support.sums import forgets, helps, run_arguments, write_sums

WARNING = "retires on 2027-01-14. Its successor is gpt-6-luna."


@pytest.fixture(autouse=True)
def today(monkeypatch):
    def set_today(day):
        monkeypatch.setattr(retirement, "today", lambda: date.fromisoformat(day))

    set_today("2026-12-01")
    return set_today


@pytest.mark.parametrize("model_id", ["gpt-4o", "gpt-4o-mini"])
@pytest.mark.parametrize(
    ("day", "words"),
    [("2026-10-15", "None"), ("2026-10-16", WARNING), ("2027-02-01", "was retired on 2027-01-14")],
)
def test_notice_starts_90_days_ahead(today, model_id, day, words):
    today(day)
    assert words in str(retirement.retirement(Model(id=model_id, name=model_id)))


def test_every_command_warns_once_of_a_model_in_any_role(lostconv):
    write_sums()
    with Provider(forgets) as tested, Provider(helps) as helper:
        Path("lostconv.toml").write_text(
            f'[models.tested]\nid = "hosted_vllm/tested"\napi_base = "{tested.url}"\n'
            f'[models.old]\nid = "hosted_vllm/gpt-4o-mini"\napi_base = "{helper.url}"\n'
            '[defaults]\nlabeller = "old"\ninstructions = "sums.json"\n'
            '[nightly]\nmoving = ["tested"]\nmax_runs = 1'
        )
        run = lostconv(*run_arguments(runs=2))
        doctor = lostconv("doctor", *run_arguments("--no-calls")[1:])
        others = [lostconv("baseline", "tested"), lostconv("baseline"), lostconv("nightly", "--dry-run")]
        others += [lostconv("nightly"), lostconv("nightly")]

    assert (run.code, doctor.code) == (0, 0)
    assert f"old (labeller) {WARNING}\n" in run.err
    assert [(each.out + each.err).count(WARNING) for each in (run, doctor, *others)] == [1] * 7


@pytest.mark.slow
def test_the_papers_experiment_keeps_its_roles_and_names_their_successors(lostconv):
    arguments = ["--experiment", "paper", "--task", "math", "--instructions", "starter", "--dry-run"]

    warnings = lostconv("run", "--model", "gpt-6-luna", *arguments).err

    assert f"gpt-4o-mini (labeller, user) {WARNING}" in warnings
    assert f"gpt-4o (judge) {WARNING} To change over, pass --judge gpt-6-luna." in warnings


@pytest.mark.parametrize(
    ("model_id", "api_base", "successor", "is_at_hand"),
    [
        ("openrouter/openai/gpt-4o", None, "openrouter/openai/gpt-6-luna", True),
        ("litellm_proxy/gpt-4o", "https://proxy.example", "gpt-6-luna", False),
    ],
)
def test_no_flag_is_advised_that_would_change_provider(model_id, api_base, successor, is_at_hand):
    retired = retirement.retirement(Model(id=model_id, name=model_id, api_base=api_base))
    assert (retired.successor, retired.is_successor_at_hand) == (successor, is_at_hand)
