import csv

import pytest

from tests.support.stored_results import published, store_results

pytestmark = pytest.mark.usefixtures("tables_when_read")


@pytest.mark.slow
def test_the_papers_table_gives_its_overall_retention(home, shared_data):
    def rows(name):
        return list(csv.DictReader((shared_data / "paper" / name).read_text().splitlines()))

    for row in rows("table1.csv"):
        store_results(home, {"all": [float(row.pop("performance"))]}, **row)
    found = published(home, "select model, [concat_retention, sharded_retention] from leaderboard")
    assert dict(found) == {
        row["model"]: pytest.approx(
            [float(row["concat_over_full"]), float(row["sharded_over_full"])], abs=0.15
        )
        for row in rows("table1_overall.csv")
    }


def test_settings_rest_on_the_same_instructions(home):
    store_results(home, {"a": [100], "b": [0]})
    store_results(home, {"a": [50], "b": ["failed"]}, setting="sharded")
    columns = "full_performance, sharded_retention, concat_performance, n_instructions_left_out, n_failed"
    assert published(home, f"select {columns} from leaderboard") == [(100, 50, None, 1, 1)]


def test_a_small_trial_of_concat_does_not_shrink_the_row(home):
    store_results(home, {"a": [100], "b": [100]})
    store_results(home, {"a": [100], "b": [0]}, setting="sharded")
    store_results(home, {"a": [100]}, setting="concat")
    columns = "n_instructions, sharded_retention, concat_performance"
    assert published(home, f"select {columns} from leaderboard") == [(2, 50, None)]


def test_tasks_weigh_the_same_and_retention_leaves_some_out(home):
    for task, n, full, sharded in [("math", 9, 80, 40), ("code", 1, 0, 20), ("translation", 1, 40, 60)]:
        store_results(home, {index: [full] for index in range(n)}, task=task)
        store_results(home, {index: [sharded] for index in range(n)}, task=task, setting="sharded")
    rows = published(home, "select full_performance, sharded_performance, sharded_retention from leaderboard")
    assert rows == [(40, 40, 50)]


def test_no_retention_where_full_is_zero(home):
    store_results(home, {"a": [0]})
    store_results(home, {"a": [100]}, setting="sharded")
    assert published(home, "select columns('sharded_retention.*') from leaderboard") == [(None, None, None)]


def test_a_task_run_in_fewer_settings_is_named_and_left_out(home):
    store_results(home, {"a": [100]})
    store_results(home, {"a": [50]}, setting="sharded")
    store_results(home, {"a": [0]}, task="code")
    rows = published(home, "select tasks, tasks_left_out, full_performance from leaderboard")
    assert rows == [(["math"], ["code"], 100)]


def test_only_like_rows_share_a_comparison(home):
    both = {"a": [100], "b": [0]}
    store_results(home, both, model="one")
    store_results(home, {"a": [0, 0], "b": [0, "failed"]}, model="two")
    store_results(home, {"a": [100], "b": ["failed"]}, model="fewer")
    store_results(home, both, model="regraded", gradings=["other"])
    store_results(home, both, model="elsewhere", sets=["other"])
    rows = published(
        home, "select list_sort(list(model)) from leaderboard group by comparison_id order by all"
    )
    assert rows == [(["elsewhere"],), (["fewer"],), (["one", "two"],), (["regraded"],)]
