import polars as pl
import pytest

from lostconv_assets.home import folder_name
from lostconv_assets.store import tables
from tests.support.stored_results import published, read, store_instructions, store_results, turn, write

pytestmark = pytest.mark.usefixtures("tables_when_read")


def test_aptitude_and_unreliability_by_passes_of_ten(home):
    store_results(home, {passes: [100] * passes + [0] * (10 - passes) for passes in range(11)})
    rows = published(home, "select performance, aptitude, unreliability from instruction_metrics order by 1")
    middle = [(10 * passes, 100, 100) for passes in range(2, 9)]
    assert rows == [(0, 0, 0), (10, 10, 10), *middle, (90, 100, 10), (100, 100, 0)]


def test_one_run_has_no_aptitude_or_unreliability(home):
    store_results(home, {"a": [100], "b": [0]})
    assert published(home, "select performance, aptitude, unreliability from metrics") == [(50, None, None)]


def test_faults_are_counted_and_not_scored(home):
    store_results(home, {"a": [100] * 4 + [0] + ["failed"] * 5})
    assert published(home, "select performance, n_failed, n_conversations, runs_max from metrics") == [
        (80, 5, 10, 5)
    ]


def test_instructions_weigh_the_same_whatever_their_runs(home):
    store_results(home, {"a": [100, 100, 100], "b": [0]})
    assert published(home, "select performance, runs_min, runs_max from metrics") == [(50, 1, 3)]


def test_a_row_stands_when_nothing_completed(home):
    store_results(home, {"a": ["failed", None, "unfinished"]})
    columns = "performance, performance_low, performance_high, n_instructions, n_failed, n_unfinished"
    assert published(home, f"select {columns} from metrics") == [(None, None, None, 0, 1, 2)]
    assert read(home, "select full_performance, tasks, n_failed from leaderboard") == [(None, [], 1)]


def test_conditions_gradings_and_sets_stay_apart(home):
    store_results(home, {"a": [0]}, gradings=["old"])
    store_results(home, {"a": [100]}, gradings=["old", "new"], sets=["first", "second"])
    store_results(home, {"a": [40]}, gradings=["new"], sets=["first"], setting="sharded")
    rows = published(
        home, "select setting, grading_id, instruction_set, performance from metrics order by all"
    )
    assert rows == [
        ("full", "new-math", "first", 100),
        ("full", "new-math", "second", 100),
        ("full", "old-math", "first", 0),
        ("full", "old-math", "second", 0),
        ("sharded", "new-math", "first", 40),
    ]
    assert read(
        home, "select grading_id, instruction_set, score from conversations where setting = 'full'"
    ) == [("new-math", "first", 100)]
    assert read(home, "select score from attempts order by all") == [(40,), (100,)]


def test_a_skip_covers_every_setting_of_that_assistant_alone(home):
    store_results(home, {"long": ["skipped"], "short": [0]})
    store_results(home, {"long": [100], "short": [0]}, setting="sharded")
    store_results(home, {"long": [100], "short": [0]}, model="roomy")
    assert published(home, "select model, n_skipped, performance from metrics order by all") == [
        ("m", 1, 0),
        ("m", 1, 0),
        ("roomy", 0, 50),
    ]


def test_a_skip_under_an_older_grading_does_not_outlive_a_result(home):
    store_results(home, {"a": ["skipped"]}, gradings=["old"])
    store_results(home, {"a": [100]}, gradings=["old", "new"])
    assert published(home, "select status, score from conversations") == [("completed", 100)]


def store_calls(home, calls):
    rows = [{"call_id": str(n), "conversation_id": "m/math/full/a/1"} | call for n, call in enumerate(calls)]
    write(home, tables.LLM_CALLS, (folder_name("m"), "math", "full"), rows)


def test_cost_counts_only_that_gradings_grader_and_paid_calls(home):
    store_results(home, {"a": [0]}, gradings=["old"])
    store_results(home, {"a": [0]}, gradings=["old", "new"])
    graders = [{"cost_usd": 2.0, "grader_id": "old"}, {"cost_usd": 4.0, "grader_id": "new"}]
    store_calls(home, [{"cost_usd": 1.0}, *graders, {"finish_reason": "context_overflow"}])
    rows = published(home, "select grading_id, cost_usd, n_unpriced_calls from metrics order by all")
    assert rows == [("new-math", 5, 0), ("old-math", 3, 0)]
    assert read(home, "select count(*) from llm_calls") == [(3,)]


@pytest.mark.parametrize(
    ("costs", "expected"),
    [([None], (None, 1)), ([0.0, None], (None, 1)), ([2.0, None], (2, 1)), ([0.0], (0, 0))],
)
def test_unknown_cost_is_never_zero(home, costs, expected):
    store_results(home, {"a": [0]})
    store_calls(home, [{"cost_usd": cost} for cost in costs])
    assert published(home, "select cost_usd, n_unpriced_calls from metrics") == [expected]


def test_later_turns_are_kept_but_not_counted(home):
    odd = {"user_fallback": "bad_json", "finish_reason": "length"}
    store_results(home, {"a": [100]}, turns=[turn(1, **odd), turn(2, **odd)])
    key = {"conversation_id": "m/math/full/a/1", "grading_id": "g-math"}
    labels = [key | {"turn": number, "label": "hedge", "label_source": "fallback"} for number in (1, 2)]
    write(home, tables.EXTRACTED_ANSWERS, (folder_name("m"), "math", "full-g"), labels)
    rows = published(home, "select turn, is_counted, label from turns order by all")
    assert rows == [(1, True, "hedge"), (2, False, "hedge")]
    assert read(home, "select n_user_fallbacks, n_label_fallbacks, n_cut_off from metrics") == [(1, 1, 1)]


def test_repeated_content_keeps_its_first_valid_row(home):
    same = {"instruction_hash": "h", "shards": [{"shard_id": 1, "text": "x"}, {"shard_id": 1, "text": "y"}]}
    rows = [same | {"instruction_id": name, "is_valid": name != "a"} for name in "abc"]
    store_instructions(home, rows)
    store_instructions(home, rows[:1], instruction_set="other")
    assert published(home, "select instruction_set, instruction_id from instructions order by all") == [
        ("other", "a"),
        ("set", "b"),
    ]
    assert read(home, "select shard_id, text from shards") == [(1, "x")]


def test_counted_turns_with_no_label_are_counted(home):
    store_results(home, {"a": [100], "b": [0], "c": [0]}, turns=[turn(1), turn(2)])
    labels = [
        {"conversation_id": f"m/math/full/{name}/1", "grading_id": "g-math", "turn": number, "label": label}
        for name, number, label in [("a", 1, "hedge"), ("a", 2, None), ("b", 1, None), ("b", 2, "hedge")]
    ]
    write(home, tables.EXTRACTED_ANSWERS, (folder_name("m"), "math", "full-g"), labels)
    assert published(home, "select origin, n_turns, n_unlabelled from metrics") == [("simulated", 3, 2)]


def test_files_from_before_a_column_was_added_are_published(home):
    store_results(home, {"a": [100]})
    (path,) = tables.SCORES.files(home)
    attempts = [{"turn": 1, "answer": "4", "score": None, "basis": None}]
    older = pl.List(
        pl.Struct({"turn": pl.Int64, "answer": pl.String, "score": pl.Float64, "basis": pl.String})
    )
    rows = [row | {"attempts": attempts} for row in tables.SCORES.read(path)]
    tables.Table("scores", {**tables.SCORES.schema, "attempts": older}).write(path, rows)
    assert published(home, "select answer, score, logged_score from attempts") == [("4", None, None)]
