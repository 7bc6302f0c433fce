from functools import partial

import numpy as np
import pytest
from scipy import stats

from benchmarks.verdicts import nights
from benchmarks.verdicts.unequal_runs import compare_with_itself
from benchmarks.verdicts.world import Simulated, summed
from lostconv_assets.regression.differences import Runs, number_tasks, paired_difference
from lostconv_assets.regression.sequential import Design


def difference(before, after, tasks=None, confidence=0.99):
    return paired_difference(
        number_tasks(tasks or ["t"] * len(before)), Runs.of(before), Runs.of(after), confidence
    )


def test_on_a_large_set_it_is_the_paired_t_interval():
    random = np.random.default_rng(0)
    before, after = (100.0 * (random.random((2000, 3)) < random.random((2000, 1))) for _ in range(2))
    found = difference(before.tolist(), after.tolist(), confidence=0.95)
    expected = stats.ttest_rel(after.mean(axis=1), before.mean(axis=1)).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected, abs=0.01)


def test_tasks_weigh_the_same_whatever_their_size():
    found = difference([[100]] * 40, [[100]] * 30 + [[0]] * 10, ["large"] * 30 + ["small"] * 10)
    assert (found.before, found.after, found.change) == pytest.approx((100, 50, -50))


@pytest.mark.parametrize(
    ("n", "n_broken", "verdict"),
    [
        (1, 1, "undecided"),
        (3, 3, "undecided"),
        (20, 0, "undecided"),
        (20, 2, "undecided"),
        (8, 8, "regressed"),
        (100, 0, "no change"),
        (100, 1, "no change"),
        (100, 4, "undecided"),
        (100, 15, "regressed"),
    ],
)
def test_a_deterministic_model_is_judged_by_its_instructions_and_not_by_its_runs(n, n_broken, verdict):
    before, after = [[100] * 10] * n, [[0] * 10] * n_broken + [[100] * 10] * (n - n_broken)
    assert difference(before, after).verdict(margin=5) == verdict
    assert difference(after, before).verdict(margin=5) == verdict.replace("regressed", "improved")


def test_lost_conversations_cannot_make_or_hide_a_verdict():
    mixed, wrong_ones_lost = [[100, 0]] * 200, [[100, None]] * 200
    assert difference(mixed, wrong_ones_lost).change == pytest.approx(50)
    assert difference(mixed, wrong_ones_lost).verdict(5) == "undecided"
    assert difference(wrong_ones_lost, mixed).verdict(5) == "undecided"
    assert difference([[100]] * 200, [[100]] * 150 + [[None]] * 25 + [[]] * 25).verdict(5) == "undecided"
    assert difference([[100]] * 200, [[0]] * 150 + [[None]] * 50).verdict(5) == "regressed"
    assert difference([[100]], [[None]]) is None


def design(n, seed="a", max_runs=5, margin=5):
    random = np.random.default_rng(0)
    model = Simulated.like_the_paper(random, n)
    return Design(model.tasks, summed(model.play(random, 10)), max_runs, margin, seed)


def test_batches_are_seeded_nested_and_balanced():
    looks, tasks = design(627).looks, design(627).tasks
    assert [look.n_conversations for look in looks] == [162, 318, 627, 1254, 1881, 3135]
    assert [set(np.bincount(tasks[look.rows])) for look in looks[:2]] == [{27}, {53}]
    assert set(looks[0].rows) < set(looks[1].rows) < set(looks[2].rows) == set(range(627))
    assert list(looks[0].rows) == list(design(627).looks[0].rows) != list(design(627, "b").looks[0].rows)
    assert [look.runs for look in design(30, max_runs=1).looks] == [1]


def test_a_smaller_budget_detects_less():
    reaches = [design(627, margin=1).smallest_detectable(n) for n in (162, 627, 3135)]
    assert reaches[0] > reaches[1] > reaches[2] > 1
    assert design(627).smallest_detectable(161) is None
    hopeless = Design(number_tasks(["t"] * 50), Runs.of([[1, 1]] * 50), 5, 5, "a")
    assert hopeless.smallest_detectable() is None


@pytest.mark.slow
def test_nights_are_quiet_when_nothing_changed_and_catch_five_points():
    make = partial(Simulated.like_the_paper, n=627)
    quiet = nights.simulate(make, nights.unchanged, 200, 5, seed=1)
    assert quiet.share("regressed") + quiet.share("improved") <= 0.01
    for play in (nights.worse_everywhere, nights.broken_in_places, nights.broken_as_stated):
        worse = nights.simulate(make, play, 100, 1, seed=1)
        assert worse.share("regressed") >= 0.9
        assert np.mean(worse.n_conversations) <= 1200


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mean", "concentration", "play"),
    [
        (0.05, 50, nights.unchanged),
        (0.5, 1.5, nights.repeating_itself),
        (0.5, 1.5, nights.failing_when_wrong),
    ],
)
def test_hard_cases_do_not_cry_wolf(mean, concentration, play):
    make = partial(Simulated.one_task, n=100, mean=mean, concentration=concentration)
    quiet = nights.simulate(make, play, 500, 1, seed=1)
    assert quiet.share("regressed") + quiet.share("improved") <= 0.01


@pytest.mark.slow
def test_two_runs_against_ten_show_no_change_in_any_metric():
    found = compare_with_itself(627, 10, seed=1)
    assert set(found) == {"performance", "aptitude", "unreliability"}
    for differences in found.values():
        assert abs(np.mean([each.change for each in differences])) < 1.5
