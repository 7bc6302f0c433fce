import duckdb
import numpy as np
import polars as pl
import pytest
from scipy.stats import ttest_1samp

from lostconv_assets.store.models import sql_project
from tests.support.stored_results import published, read, store_results

FIGURES = ("full_performance", "sharded_performance", "sharded_retention", "sharded_change")
WITH_LIMITS = ", ".join(f"[{name}_low, {name}, {name}_high]" for name in FIGURES)


def test_intervals_are_sensible_at_the_edges(home):
    cases = [(n, full, sharded) for n in (1, 2, 30) for full in (0.1, 50, 100) for sharded in (0, 50, 100)]
    for n, full, sharded in cases:
        model = f"{n} {full} {sharded}"
        store_results(home, {index: [full] for index in range(n)}, model=model)
        store_results(home, {index: [sharded] for index in range(n)}, model=model, setting="sharded")
    rows = published(home, f"select {WITH_LIMITS} from leaderboard")
    performances = read(home, "select performance_low, performance, performance_high from metrics")
    assert len(rows) == len(cases)
    for low, estimate, high in performances + [figure for row in rows for figure in row[:2]]:
        assert 0 <= low <= estimate <= high <= 100
        assert high - low > 1
    for low, estimate, high in (row[2] for row in rows):
        assert 0 <= low <= estimate < high < float("inf")
    for low, estimate, high in (row[3] for row in rows):
        assert -100 <= low <= estimate <= high <= 100
        assert high - low > 1


def draw_scores(random, shape, runs, full, sharded, is_graded):
    """Mean scores of instructions that are hard or easy alike in both settings."""
    concentration = 12 if is_graded else 1.5
    ease = random.beta(full * concentration, (1 - full) * concentration, shape)
    kept = random.beta(4 * sharded / full, 4 * (1 - sharded / full), shape)
    for chance in (ease, ease * kept):
        if is_graded:
            chance = chance.clip(1e-9, 1 - 1e-9)
            yield 100 * random.beta(20 * chance, 20 * (1 - chance), (runs, *shape)).mean(axis=0)
        else:
            yield 100 * random.binomial(runs, chance) / runs


def measure_coverage(n_tasks, n, runs, full, sharded, is_graded, n_draws):
    """The share of redrawn sets whose interval holds the truth, from the leaderboard's own SQL."""
    shape = (n_draws, n_tasks, n)
    draws, tasks, indexes = (axis.ravel() for axis in np.indices(shape))
    scores = draw_scores(np.random.default_rng(0), shape, runs, full, sharded, is_graded)
    drawn = pl.DataFrame({"draw": draws, "task": tasks, "index": indexes})
    drawn = drawn.with_columns(a=next(scores).ravel(), b=next(scores).ravel())
    project = sql_project()
    leaderboard = next(model for model in project.models if model.name == "leaderboard")
    with duckdb.connect() as connection:
        connection.register("drawn", drawn)
        connection.execute(f"""
            create table instruction_metrics as
            select
                concat_ws('/', draw, task, setting) as condition_id, 'g' as grading_id, task::text as task,
                'set' as instruction_set, concat_ws('/', task, index) as instruction_hash, draw, setting,
                if(setting = 'full', a, b) as performance,
                {runs} as n_runs, 0 as n_failed, 0 as n_unfinished, 0 as n_skipped
            from drawn, (values ('full'), ('sharded')) as settings(setting);
            create table evaluations as
            select distinct draw as evaluation_id, condition_id, grading_id, setting,
                'p' as protocol_id, null as remedy, null as user_mode, null as user_model,
                null as persona
            from instruction_metrics;
            create table conditions as
            select condition_id, null as model, null as snapshot, null as temperature, null as max_tokens,
                null as framing_hash, null as origin
            from evaluations;
            create table gradings as select 'g' as grading_id, 'rules' as labeller, 'none' as judge""")
        for statement in (*project.macros, *leaderboard.views):
            connection.execute(statement)
        truths = zip(FIGURES, (full, sharded, sharded / full, sharded - full), strict=True)
        shares = ", ".join(
            f"avg(({100 * truth} between {name}_low and {name}_high)::int)" for name, truth in truths
        )
        return connection.execute(f"select {shares} from ({leaderboard.query})").fetchone()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("n_tasks", "n", "runs", "full", "sharded", "is_graded"),
    [
        (1, 100, 10, 0.8, 0.5, False),
        (1, 100, 1, 0.5, 0.2, False),
        (1, 100, 3, 0.4, 0.25, True),
        (3, 40, 10, 0.7, 0.4, False),
    ],
)
def test_intervals_cover_the_truth(n_tasks, n, runs, full, sharded, is_graded):
    *shares, of_change = measure_coverage(n_tasks, n, runs, full, sharded, is_graded, n_draws=2000)
    for share in shares:
        assert 0.93 <= share <= 0.97
    # Graded scores differ little, so the variance that is assumed widens their interval.
    assert 0.93 <= of_change <= (0.99 if is_graded else 0.97)


def test_the_difference_is_paired_by_instruction_and_weighs_tasks_alike(home):
    random = np.random.default_rng(0)
    differences = {}
    for task, n in [("math", 300), ("code", 100)]:
        full = random.uniform(50, 100, n)
        differences[task] = -random.uniform(0, 50, n) * (1 if task == "math" else 0.8)
        for setting, scores in [("full", full), ("sharded", full + differences[task])]:
            store_results(home, dict(enumerate([each] for each in scores)), task=task, setting=setting)
    ((overall,),) = published(home, "select sharded_change from leaderboard")
    (in_math,) = read(
        home,
        "select change_low, change_high from leaderboard_tasks where task = 'math' and setting = 'sharded'",
    )
    assert overall == pytest.approx(np.mean([each.mean() for each in differences.values()]))
    assert in_math == pytest.approx(ttest_1samp(differences["math"], 0).confidence_interval(), abs=0.1)
