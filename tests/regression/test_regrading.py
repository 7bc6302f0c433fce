"""After a scorer changes, what is stored stays usable and nothing is paid for again."""

import json
import tarfile
from pathlib import Path

import pytest
from filelock import FileLock

from lostconv_assets import dialogue
from lostconv_assets.errors import InputError
from lostconv_assets.llm import replies
from lostconv_assets.records import Mark, Reading
from lostconv_assets.runner import gradings
from lostconv_assets.tasks.math.task import MathTask
from lostconv_assets.tasks.rubric.task import RubricTask
from tests.support.nights import bare_run
from tests.support.provider import Provider
from tests.support.sums import adds_up, configure, forgets, helps, rows, run_arguments, write_sums

NIGHTLY = (
    '\n[experiments.ours]\ninstructions = "sums.json"\nhelper = "helper"\n'
    '[nightly]\nexperiment = "ours"\nmoving = "tested"\nmax_runs = 2\n'
)
MOVED = "4 of its SHARDED scores changed, and it moved from 0.0 to 100.0."
SHARDED = {"instructions": "sums.json", "settings": "sharded", "runs": 1}


@pytest.fixture
def released_home(home):
    with tarfile.open(Path(__file__).parents[1] / "store" / "format_1.tar.xz") as archive:
        archive.extractall(home.root, filter="data")
    write_sums()


def upgrade(monkeypatch, task=MathTask, **methods):
    monkeypatch.setattr(task, "version", task.version + 1)
    for name, method in methods.items():
        monkeypatch.setattr(task, name, method)


def compared(lostconv, a="baseline", b="tested"):
    result = lostconv("compare", a, b, "--format", "json")
    assert result.out, result.err
    judged = json.loads(result.out)["judged"]
    return judged["before"], judged["after"]


def configure_nights(**providers):
    configure(**providers)
    with Path("lostconv.toml").open("a") as file:
        file.write(NIGHTLY)


@pytest.mark.slow
def test_the_releases_baseline_is_regraded_with_no_model_at_hand(lostconv, released_home, monkeypatch):
    assert compared(lostconv) == (0, 0)
    upgrade(monkeypatch, score=lambda *_: Mark(score=100))

    assert compared(lostconv) == (100, 100)
    assert rows("select sharded_performance from leaderboard") == [(100,)]
    assert rows("select performance from metrics where setting = 'sharded'") == [(100,)]
    assert rows("select count(*), count(score) from conversations") == [(12, 12)]
    assert rows("select count(*) from turns where is_counted and label is null") == [(0,)]
    again = lostconv("compare", "baseline", "tested")
    assert "Regrading" not in again.err
    assert MOVED in again.out


@pytest.mark.slow
def test_nights_go_on_against_the_releases_baseline(lostconv, released_home, monkeypatch):
    with Provider(forgets) as tested, Provider(helps) as helper:
        configure_nights(tested=tested, helper=helper)
        assert lostconv("nightly", "--date", "2026-03-01").code == 0
        assert len(tested.requests) == 2 * 2 * 3  # the sample's own
        n_calls = len(tested.requests), len(helper.requests)
        upgrade(monkeypatch, score=lambda *_: Mark(score=100))

        assert compared(lostconv, b="tested@nightly-2026-03-01") == (100, 100)
        assert lostconv(*run_arguments("--helper", "helper", runs=2)).code == 0
        assert (len(tested.requests), len(helper.requests)) == n_calls
        assert lostconv("nightly", "--date", "2026-03-02").code == 0
    assert rows("select change from nightly_verdicts") == [(0,), (0,)]
    assert [MOVED in each for (each,) in rows("select summary from nightly_verdicts order by night")] == [
        False,
        True,
    ]


def test_a_stop_at_an_answer_that_is_now_wrong_is_played_on_by_run_alone(lostconv, monkeypatch):
    def eager(request):
        return f"The answer is {'210.0' if len(request.messages) == 2 else 210}."

    with Provider(eager) as tested:
        configure_nights(tested=tested, helper=tested)
        Path("lostconv.toml").write_text(Path("lostconv.toml").read_text().replace('helper = "helper"', ""))
        write_sums(2)
        bare_run("tested", **SHARDED)
        lostconv("baseline", "tested")
        sound = MathTask.score
        upgrade(
            monkeypatch,
            score=lambda task, asked, answer: (
                Mark(score=0) if answer == "210.0" else sound(task, asked, answer)
            ),
        )
        played = """
            select status, score from conversations join conditions using (condition_id)
            where conditions.snapshot is null order by 1"""

        assert "leaving out 1 that now have no score" in lostconv("nightly", "--date", "2026-03-01").out
        assert rows(played) == [("completed", 0), ("unfinished", None)]
        n_calls = len(tested.requests)
        bare_run("tested", **SHARDED)
    assert len(tested.requests) == n_calls + 1
    assert sorted(rows(played)) == [("completed", 0), ("completed", 100)]


def test_a_smaller_launch_from_the_ui_regrades_every_stored_run(released_home):
    with Provider(forgets) as tested, Provider(helps) as helper:
        configure(tested=tested, helper=helper)
        bare_run("tested", helper="helper", **SHARDED)
    assert tested.requests == helper.requests == []
    assert rows("select setting, n_completed from metrics order by 1") == [
        ("concat", 4),
        ("full", 4),
        ("sharded", 4),
    ]


def test_a_label_is_asked_for_again_only_if_its_answer_is_gone(lostconv, monkeypatch):
    def unsure(candidates):
        return {
            "candidates": lambda _, reply: candidates if "answer" in reply else [],
            "read": lambda *_: Reading(label="discussion"),
        }

    upgrade(monkeypatch, **unsure(["1", "210"]))
    with Provider(adds_up) as tested, Provider(helps) as helper:
        configure(tested=tested, helper=helper)
        write_sums(1)
        arguments = run_arguments("--setting", "sharded", "--labeller", "helper")
        lostconv(*arguments)
        lostconv("baseline", "tested")
        assert (len(tested.requests), len(helper.requests)) == (2, 2)

        upgrade(monkeypatch, **unsure(["210", "2", "3"]))
        bare_run("tested", labeller="helper", **SHARDED)
        assert compared(lostconv) == (100, 100)
        assert len(helper.requests) == 2

        upgrade(monkeypatch, **unsure(["4", "210.0"]))
        assert lostconv("compare", "baseline", "tested").code == 2
        assert rows("select status, score from conversations") == [("unfinished", None)]
        assert lostconv(*arguments).code == 0
        assert compared(lostconv) == (100, 100)
        assert (len(tested.requests), len(helper.requests)) == (2, 3)


def test_a_judges_verdicts_are_not_paid_for_again(lostconv, monkeypatch):
    record = {"task_id": "r", "task": "rubric", "question": "Greet Sam.", "rubric": ["Names Sam."]}
    Path("sums.json").write_text(json.dumps([record | {"shards": ["Greet.", "It is Sam.", "Be kind."]}]))
    ruling = json.dumps({"criteria": [{"id": 1, "met": True}]})
    with Provider(lambda _: "Hello, Sam.") as tested, Provider(lambda _: ruling) as judge:
        configure(tested=tested, judge=judge)
        bare_run("tested", judge="judge", **SHARDED)
        lostconv("baseline", "tested")
        monkeypatch.setattr(gradings, "READING_VERSION", gradings.READING_VERSION + 1)
        assert compared(lostconv) == (100, 100)

        upgrade(monkeypatch, RubricTask)
        assert "with the same judge" in lostconv("compare", "baseline", "tested").err
        bare_run("tested", judge="judge", **SHARDED)
        assert compared(lostconv) == (100, 100)
        assert (len(tested.requests), len(judge.requests)) == (1, 1)


def test_the_kept_constraints_of_an_unchanged_answer_move_to_the_new_grading(lostconv, monkeypatch):
    query = "select grading_id, shard_id, is_kept from kept_constraints order by all"
    with Provider(forgets) as tested:
        configure(tested=tested)
        write_sums(1)
        bare_run("tested", **SHARDED | {"settings": ["sharded", "correction"]})
    before = rows(query)
    upgrade(monkeypatch)

    assert compared(lostconv, "tested") == (0, 0)

    after = rows(query)
    assert [row[1:] for row in after] == [row[1:] for row in before] != []
    assert after[0][0] != before[0][0]


def test_thinking_that_was_stored_as_a_reply_loses_its_score(lostconv, monkeypatch):
    with Provider(lambda request: f"[THINK]{adds_up(request)}\n[/THINK]Go on.") as tested:
        configure(tested=tested)
        write_sums(1)
        with monkeypatch.context() as earlier:
            earlier.setattr(replies, "split_thinking", lambda content: (content, []))
            earlier.setattr(dialogue, "without_thinking", lambda content: content)
            earlier.setattr(gradings, "READING_VERSION", None)
            bare_run("tested", **SHARDED)
            lostconv("baseline", "tested")
            assert compared(lostconv) == (100, 100)

        assert compared(lostconv) == (0, 0)
        assert len(tested.requests) == 3


def test_scores_are_kept_where_they_cannot_be_made_again(lostconv, released_home, home, monkeypatch):
    def refuse(_):
        raise InputError("There is no sandbox.")

    home.locks.mkdir()
    with FileLock(home.locks / "hosted-vllm-tested-80488984.lock"):
        assert "Another run is using" in lostconv("compare", "baseline", "tested").err
    upgrade(monkeypatch, check_scorer=refuse, score=lambda *_: Mark(score=100))

    assert "There is no sandbox." in lostconv("compare", "baseline", "tested").err
    assert compared(lostconv) == (0, 0)
