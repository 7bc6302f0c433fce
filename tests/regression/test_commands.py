"""`lostconv compare` and `lostconv baseline`."""

import json
from pathlib import Path

import pytest

from lostconv_assets.store.warehouse import publish
from tests.support.nights import bare_run, endpoint
from tests.support.provider import Provider
from tests.support.stored_results import read, store_results
from tests.support.sums import adds_up, forgets, helps, write_sums


def obeys_its_prompt(request):
    if request.body["model"] == "helper":
        return helps(request)
    return forgets(request) if "Be hasty" in request.messages[0]["content"] else adds_up(request)


def test_two_system_prompts_are_compared_and_another_user_is_refused(lostconv):
    with Provider(obeys_its_prompt) as provider:
        options = {"instructions": write_sums(10), "settings": "sharded", "runs": 2}
        for prompt in ("Be careful.", "Be hasty."):
            Path("lostconv.toml").write_text(
                f'[models.tested]\nid = "hosted_vllm/bot"\n{endpoint(provider)}system_prompt = "{prompt}"\n'
                f'[models.helper]\nid = "hosted_vllm/helper"\n{endpoint(provider)}'
            )
            bare_run("tested", **options)
        bare_run("tested", helper="helper", snapshot="helped", **options)

    Path("lostconv.toml").unlink()  # nothing says now which prompt the name stands for
    unclear = lostconv("compare", "tested", "tested")
    assert unclear.code == lostconv("baseline", "tested").code == 2
    careful, hasty = (
        next(line.split()[0] for line in unclear.err.splitlines() if word in line).removeprefix("tested:")
        for word in ("careful", "hasty")
    )
    worse = lostconv("compare", careful, hasty[:8], "--instructions", "sums.json")
    assert worse.code == 1
    assert "Verdict: regressed. SHARDED went from 100.0 to 0.0" in worse.out
    assert "sum-0" in worse.out and "served by test-model-v1" in worse.out
    better = lostconv("compare", hasty, careful)
    assert (better.code, "Verdict: improved" in better.out) == (0, True)
    refused = lostconv("compare", careful, "tested@helped")
    assert refused.code == 2
    assert "The user differs: scripted against hosted_vllm/helper" in refused.err
    assert "The grading of math differs: labels by rules" in refused.err
    assert "several evaluations" not in refused.err
    unclear = lostconv("compare", "tested", "tested@helped")
    assert (unclear.code, "The user differs" in unclear.err) == (2, True)
    assert careful in unclear.err and hasty in unclear.err


def store(home, model, outcomes, **more):
    store_results(home, dict(enumerate(outcomes)), model=model, setting="sharded", **more)


def test_figures_are_the_warehouses_and_unequal_sides_are_named(home, lostconv):
    store(home, "a", [[100, 100, 0, 100]] * 12)
    store(home, "a", [[30, 50, 10, 70]] * 6, task="summary")
    store(home, "b", [[0, 100, 0, 0]] * 11 + [[0, 0, 0, 0]])
    store(home, "b", [[20, 45, 10, 60]] * 6, task="summary")
    for model in ("a", "b"):
        outcomes = dict(enumerate([[100]] * 40 + [["not_applicable"]] * 40))
        store_results(home, outcomes, model=model, setting="correction")
    store(home, "two-runs", [[100, 100]] * 12)
    store(home, "one-run", [[100]] * 12)
    store(home, "fewer", [[100]] * 8)
    store(home, "short-context", [[100]] * 11 + [["skipped"]])
    store(home, "regraded", [[100]] * 12, gradings=["other"])
    publish(home)

    def figures(*arguments):
        found = json.loads(lostconv("compare", *arguments, "--format", "json").out)
        return found, {(each["task"], each["metric"]): each for each in reversed(found["figures"])}

    found, by_name = figures("a", "b")
    (correction,) = (each for each in found["figures"] if each["setting"] == "correction")
    assert -10 < correction["low"] < correction["high"] < 10
    assert (found["verdict"], found["b"]["model"]) == ("regressed", "b")
    assert found["most_changed"][0]["instruction_id"] == "math-11"
    overall = read(
        home, "select sharded_performance from leaderboard where model in ('a', 'b') order by model"
    )
    assert [found["judged"]["before"], found["judged"]["after"]] == pytest.approx([row[0] for row in overall])
    for metric in ("performance", "aptitude", "unreliability"):
        sql = f"select task, {metric} from metrics where model = 'b' and setting = 'sharded'"
        for task, value in read(home, sql):
            assert by_name[task, metric]["after"] == pytest.approx(value)

    found, by_name = figures("a", "two-runs", "--task", "math")
    assert by_name[None, "unreliability"]["change"] == 0
    assert "The runs differ" in found["notes"][-1]
    assert set(figures("a", "one-run", "--task", "math")[1]) == {(None, "performance")}
    assert figures("a", "fewer", "--common")[0]["judged"]["n_instructions"] == 8
    assert figures("one-run", "short-context")[0]["judged"]["n_instructions"] == 11
    for arguments, cause in (
        (["one-run", "fewer"], "only one-run has math-10, math-11, math-8 and 1 more"),
        (["one-run", "regraded"], "The grading of math differs"),
        (["a", "b", "--task", "code"], "No instruction is in both"),
        (["a", "nobody"], "No evaluation named 'nobody'"),
        (["baseline", "a"], "No baseline is pinned"),
        (["a", "b", "--margin", "nan"], "--margin"),
    ):
        refused = lostconv("compare", *arguments)
        assert (refused.code, cause in refused.err) == (2, True), refused.err


def test_a_pinned_baseline_never_moves_and_is_never_partial_unasked(home, lostconv):
    store(home, "good", [[100, 100]] * 12)
    store(home, "faulty", [[100, "failed"]] * 12)
    publish(home)
    assert "Nothing is pinned" in lostconv("baseline").out
    refused = lostconv("baseline", "faulty")
    assert (refused.code, "12 of its SHARDED conversations have no score" in refused.err) == (2, True)
    assert "The partial baseline" in lostconv("baseline", "faulty", "--accept-partial").out
    assert lostconv("baseline", "good", "--for", "nobody").code == 2
    assert lostconv("baseline", "good").code == 0

    store(home, "good", [[0, 0, 0]] * 12)
    publish(home)
    assert "good (good/g)" in lostconv("baseline").out
    assert "regressed. SHARDED went from 100.0 to 0.0" in lostconv("compare", "baseline", "good").out

    (pinned,) = home.baselines.iterdir()
    pinned.write_text("{")
    assert f"{pinned} is damaged" in lostconv("baseline").err
