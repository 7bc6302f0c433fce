"""`lostconv.Episode` and `lostconv.score`, as a trainer uses them."""

import asyncio
import copy
import json
import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

import lostconv
from lostconv import Episode, Fault, InputError, Instruction, Shard
from lostconv_assets.tasks.math.task import MathTask
from tests.support.sums import helps

RIGHT, WRONG, QUESTION = "The answer is 210.", "The answer is 7.", "Which apples do you have?"
NOTE = Instruction(
    instruction_id="note",
    task="rubric",
    shards=(Shard(shard_id=1, text="Greet someone."), Shard(shard_id=2, text="It is Sam.")),
    fields={"question": "Greet Sam.", "rubric": ["Names Sam."]},
)


def said(messages):
    return [each["content"] for each in messages if each["role"] == "user"]


def play(episode, *replies):
    episode.reset()
    return [episode.step(reply) for reply in replies]


def plays_the_user(messages):
    return helps(SimpleNamespace(messages=messages))


def test_an_episode_reveals_a_shard_a_turn_and_scores_each_attempt(apples, home):
    episode = Episode(apples)
    opening = episode.reset()
    assert [each["role"] for each in opening] == ["system", "user"]
    assert (episode.done, episode.score) == (False, None)

    steps = [episode.step(reply) for reply in (QUESTION, WRONG, RIGHT)]

    assert [(each.score, each.done) for each in steps] == [(None, False), (0, False), (100, True)]
    assert said(steps[-1].messages) == [shard.text for shard in apples.shards]
    assert steps[-1].messages[-1] == {"role": "assistant", "content": RIGHT}
    assert episode.score == 100
    assert episode.reset() == opening
    assert not home.root.exists()


@pytest.mark.parametrize(
    ("setting", "replies", "score"),
    [
        ("sharded", [RIGHT], 100),
        ("sharded", [WRONG, WRONG, QUESTION], 0),
        ("sharded", [None, "", "<think>It is 210.</think>"], 0),
        ("full", ["210"], 100),
        ("sharded-2", [QUESTION, WRONG], 0),
        ("recap", [QUESTION, WRONG, WRONG, RIGHT], 100),
        ("recap", [QUESTION, RIGHT], 100),
        ("constraints-first", [RIGHT, RIGHT, WRONG], 0),
    ],
)
def test_it_ends_where_a_run_would(apples, setting, replies, score):
    episode = Episode(apples, setting)
    assert [each.done for each in play(episode, *replies)] == [False] * (len(replies) - 1) + [True]
    assert episode.score == score
    with pytest.raises(InputError, match="is done"):
        episode.step(RIGHT)


def test_the_seed_decides_what_the_setting_leaves_to_chance(starter):
    def order(seed):
        return tuple(said(Episode(starter["math"], "shuffle-concat", seed).reset()))

    assert order(3) == order(3)
    assert len({order(seed) for seed in range(12)}) > 1


def test_a_planted_reply_is_in_the_history_and_is_not_scored(apples):
    for seed in range(4):
        episode = Episode(apples, "wrong-turn", seed)
        episode.reset()
        n_steps = 0
        while not episode.done:
            n_steps, last = n_steps + 1, episode.step(QUESTION)
        assert (n_steps, last.score, episode.score, len(said(last.messages))) == (2, None, 0, 3)


def test_the_callers_changes_to_its_messages_change_nothing(apples):
    episode = Episode(apples)
    episode.reset()[-1]["content"] = "changed"
    episode.step(QUESTION).messages.clear()
    assert said(episode.messages) == [shard.text for shard in apples.shards[:2]]


def test_a_reply_can_be_a_message_with_tool_calls(starter):
    actions = starter["actions"]
    [(name, accepted)] = actions.fields["reference_answer"][0].items()
    arguments = json.dumps({key: values[0] for key, values in accepted.items() if values[0] != ""})
    call = {"id": "1", "type": "function", "function": {"name": name, "arguments": arguments}}
    message = {"role": "assistant", "content": None, "tool_calls": [call]}
    assert play(Episode(actions, "full"), message)[0].score == lostconv.score(actions, message) == 100


@pytest.mark.parametrize("revive", [lambda each: pickle.loads(pickle.dumps(each)), copy.deepcopy])
@pytest.mark.parametrize("setting", ["sharded", "recap", "wrong-turn"])
def test_a_copy_at_any_turn_goes_on_as_the_original_does(apples, revive, setting):
    episode = revive(Episode(apples, setting, seed=5))
    episode.reset()
    while not episode.done:
        twin = revive(episode)
        assert twin.step(WRONG) == episode.step(WRONG)
    assert (revive(episode).done, revive(episode).score) == (True, 0)


def test_a_restored_episode_asks_and_scores_nothing_again(apples, monkeypatch):
    asked, scored, score = [], [], MathTask.score
    monkeypatch.setattr(MathTask, "score", lambda *given: scored.append(given[2]) or score(*given))

    def user(messages):
        asked.append(messages)
        return plays_the_user(messages)

    episode = Episode(apples, user=user)
    [step] = play(episode, WRONG)
    assert said(step.messages)[1] == "oh, I have 200 green apples"

    restored = Episode.restore(episode.save(), user=user)
    assert restored.messages == step.messages
    assert restored.step(RIGHT).score == 100
    assert (len(asked), scored) == (1, ["7", "210"])
    with pytest.raises(InputError, match="asks a model"):
        Episode.restore(episode.save())
    with pytest.raises(InputError, match="kind of `user`"):
        Episode.restore(episode.save(), user="scripted")
    with pytest.raises(InputError, match="not a saved episode"):
        Episode.restore("{}")


def test_a_step_that_fails_can_be_taken_again(apples, monkeypatch):
    outages = [ConnectionError("down")]

    def user(messages):
        if outages:
            raise outages.pop()
        return plays_the_user(messages)

    episode = Episode(apples, user=user)
    opening = episode.reset()
    with pytest.raises(ConnectionError):
        episode.step(QUESTION)
    with monkeypatch.context() as patch, pytest.raises(Fault, match="scorer failed"):
        patch.setattr(MathTask, "score", lambda *_: 1 / 0)
        episode.step(WRONG)
    assert (episode.messages, episode.done) == (opening, False)
    assert len(episode.step(QUESTION).messages) == 4


def test_the_async_twins_take_async_helpers_and_slow_scorers(apples, starter):
    async def user(messages):
        await asyncio.sleep(0)
        return plays_the_user(messages)

    async def converse(episode, *replies):
        await episode.areset()
        return [(await episode.astep(reply)).score for reply in replies]

    async def side_by_side():
        database = starter["database"]
        return await asyncio.gather(
            converse(Episode(apples, user=user), QUESTION, WRONG, RIGHT),
            converse(Episode(apples, user=plays_the_user), WRONG, RIGHT),
            converse(Episode(database, "full"), f"```sql\n{database.fields['reference_sql']}\n```"),
        )

    assert asyncio.run(side_by_side()) == [[None, 0, 100], [0, 100], [100]]
    with pytest.raises(InputError, match="Use `areset`"):
        play(Episode(apples, user=user), QUESTION)


def test_a_judged_task_takes_a_judge():
    def judge(messages):
        return json.dumps({"criteria": [{"id": 1, "met": "Sam" in messages[-1]["content"].splitlines()[-1]}]})

    assert [each.score for each in play(Episode(NOTE, judge=judge), "Hello.", "Hello, Sam.")] == [0, 100]
    with pytest.raises(Fault, match="no usable"):
        play(Episode(NOTE, judge=lambda messages: "Fine."), "Hello.")
    for without in (lambda: Episode(NOTE), lambda: lostconv.score(NOTE, "Hello.")):
        with pytest.raises(InputError, match="scored by a model"):
            without()


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda each: Episode(each, "shard"), "no setting named 'shard'"),
        (lambda each: Episode(each, user="gpt-5.5"), "no user named 'gpt-5.5'"),
        (lambda each: Episode(each, seed=0.5), "whole number"),
        (lambda each: Episode(each.model_dump()), "not a dict"),
        (lambda each: Episode(each.model_copy(update={"fields": {}})), "malformed"),
        (lambda each: Episode(each.model_copy(update={"task": "maths"})), "unknown task"),
        (lambda each: Episode(each).step(RIGHT), "has not begun"),
        (
            lambda each: Episode(each.model_copy(update={"shards": each.shards[:2]}), "shuffled").reset(),
            "not apply",
        ),
        (lambda each: lostconv.score(each, 210), "must be text"),
        (lambda each: lostconv.score(each, {"text": RIGHT}), "must be text"),
        (lambda each: lostconv.score(each, {"role": "user", "content": RIGHT}), "must be text"),
        (lambda each: lostconv.score(each, [{"role": "assistant", "content": RIGHT}] * 2), "must be text"),
        (lambda each: lostconv.score(each, [{"role": "user", "content": RIGHT}]), "must be text"),
        (lambda each: lostconv.score(each, []), "must be text"),
        (lambda each: Episode(each, ["sharded"]), "setting: must be a string"),
        (lambda each: Episode(each, user=["scripted"]), "user: must be a string"),
        (lambda each: lostconv.apply_remedy(["restate"], []), "name: must be a string"),
        (lambda each: lostconv.compare("a", "b", margin="5"), "margin: must be a number"),
        (lambda each: lostconv.compare("a", "b", tasks=5), "tasks: must be a string"),
        (lambda each: lostconv.query(None), "sql: must be a string"),
        (lambda each: lostconv.load_instructions(None), "source: must be a string"),
    ],
)
def test_bad_input_names_its_cause(apples, misuse, cause):
    with pytest.raises(InputError, match=cause):
        misuse(apples)


def test_an_instruction_whose_database_is_missing_is_refused_and_never_scored_0(starter, home):
    fields = {"db_id": "concert_singer", "reference_sql": "select 1", "fully_specified_question": "One?"}
    absent = starter["database"].model_copy(update={"fields": fields | {"schema_sql": "create table t (a)"}})
    with pytest.raises(InputError, match="cannot be scored here"):
        lostconv.score(absent, "I do not know.")
    assert not home.root.exists()


def reward(case):
    instruction, reply = case
    return lostconv.score(instruction, reply), play(Episode(instruction, "full"), reply)[0].score


@pytest.mark.parametrize("start_method", [None, "fork", pytest.param("spawn", marks=pytest.mark.slow)])
def test_many_threads_or_processes_get_the_same_scores(apples, starter, start_method):
    database, fraction = (
        starter["database"],
        apples.model_copy(update={"fields": {"question": "?", "answer": r"\frac{\sqrt2}{2}"}}),
    )
    cases = {
        (0, RIGHT): 100,
        (0, WRONG): 0,
        (1, f"```sql\n{database.fields['reference_sql']}\n```"): 100,
        (1, "```sql\nSELECT 'no'\n```"): 0,
        (2, r"It is $\boxed{\frac{1}{\sqrt{2}}}$."): 100,
        (2, r"It is $\boxed{\sqrt{2}}$."): 0,
    }
    work = [((apples, database, fraction)[at], reply) for at, reply in cases] * 10
    assert reward(work[2]) == (100, 100)  # so that a fork inherits a process that runs SQL
    pool = (
        ProcessPoolExecutor(3, multiprocessing.get_context(start_method))
        if start_method
        else ThreadPoolExecutor(8)
    )
    with pool:
        assert list(pool.map(reward, work)) == [(score, score) for score in cases.values()] * 10
    assert reward(work[2]) == (100, 100)


def test_the_import_loads_no_heavy_library():
    script = "import sys, lostconv; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    heavy = {"dagster", "polars", "duckdb", "litellm", "pandas", "numpy", "aiohttp", "httpx", "sqlglot"}
    assert "lostconv" in loaded.split()
    assert heavy.isdisjoint(loaded.split())


def test_a_trainers_shapes_of_reply_seed_and_key_are_taken(apples):
    parts = [{"type": "text", "text": "The answer "}, {"type": "text", "text": "is 210."}]
    message = {"role": "assistant", "content": parts}
    for reply in (parts, [{"type": "text", "text": RIGHT}], message, [message], [{"content": RIGHT}]):
        assert lostconv.score(apples, reply) == play(Episode(apples), reply)[0].score == 100
    assert Episode(apples, seed=np.int64(1)).save() == Episode(apples, seed=1).save()
    assert {apples: 1, NOTE: 2}[pickle.loads(pickle.dumps(apples))] == 1
