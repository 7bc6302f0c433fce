"""What the recovery settings say, and the rules for kept constraints."""

from pathlib import Path

import pytest

from lostconv_assets.conversation.context import Context
from lostconv_assets.conversation.settings import recovery
from lostconv_assets.conversation.settings import scripts as following
from lostconv_assets.instructions.sets import load_set
from lostconv_assets.prompts import Prompts
from lostconv_assets.records import Shard
from lostconv_assets.tasks.registry import load_tasks
from lostconv_assets.tasks.sources import Sources
from tests.support.plain import instruction

TASKS = load_tasks(Sources(Path("sources"), may_download=False), Prompts())


def steps_of(script, task, instruction, repetition):
    return following.steps_of(script, Context(task, instruction, (), repetition))


@pytest.fixture
def starter(home):
    return {
        each.instruction_id.removeprefix("starter-"): each for each in load_set("starter", home).instructions
    }


def test_every_shard_is_said_in_full_and_the_order_is_what_the_setting_names(starter):
    for each in starter.values():
        task, ids = TASKS[each.task], [shard.shard_id for shard in each.shards]
        for run in range(1, 6):
            scripts = (
                recovery.shuffled,
                recovery.constraints_first,
                recovery.vague_start,
                recovery.wrong_turn,
            )
            shuffled, facts_first, vague, planted = every = [steps_of(s, task, each, run) for s in scripts]
            if task.is_scripted:
                assert every == [[]] * 4
                continue
            for steps in every:
                assert all(any(shard.text in step.message for step in steps) for shard in each.shards)
            assert [step.shard_id for step in shuffled] == [1, 3, 2]
            assert [step.shard_id for step in facts_first] == [*ids[1:], 1]
            assert (vague[0].shard_id, vague[-1].shard_id) == (None, ids[-1])
            [replies] = [step.replies for step in planted[:-1] if step.replies]
            assert {task.read(reply).label for reply in replies} == {"answer_attempt"}


@pytest.mark.parametrize(
    ("fact", "wrong"),
    [
        ("It costs $2.50.", {f"It costs $2.4{digit}." for digit in range(5, 10)}),
        ("Wait 0.01 s", {f"Wait 0.0{digit} s" for digit in range(2, 7)}),
        ("at 23 sharp", {f"at {hour} sharp" for hour in (18, 19, 21, 22)}),  # 20 is in another shard
        ("at 7:30 on 2024-01-05, an mp3 of 1,200 or 3/4", None),
        ("he bought 4 pens", {f"he bought {count} pens" for count in (2, 3)}),
        ("5 rows of 5", None),
        ("For instance, 13195 gives 29", None),
        ("Example: 'aBCdEf' returns 1", None),
    ],
)
def test_a_wrong_value_is_near_the_right_one_and_corrected_later(fact, wrong):
    asked = instruction(["Do it for 20 people", fact])
    scripts = [steps_of(recovery.correction, TASKS["exact"], asked, run) for run in range(40)]
    if wrong is None:
        assert not any(scripts)
    else:
        assert {steps[1].message for steps in scripts} == wrong
        assert all(steps[2].message.endswith(fact) for steps in scripts)


def test_a_task_with_no_guesses_plants_only_what_its_file_gives():
    assert steps_of(recovery.wrong_turn, TASKS["exact"], instruction(), 1) == []
    steps = steps_of(recovery.wrong_turn, TASKS["exact"], instruction(wrong_reply="Answer: Lyon"), 1)
    assert [step.replies for step in steps] == [["Answer: Lyon"], ()]


def test_a_wrong_reply_that_is_not_text_is_named(starter):
    asked = starter["math-1"]
    for wrong_reply, problems in [("It is 42.", 0), (None, 0), (42, 1), (["It is 42."], 1)]:
        changed = asked.model_copy(update={"fields": asked.fields | {"wrong_reply": wrong_reply}})
        assert ["wrong_reply" in each for each in TASKS["math"].field_problems(changed)] == [True] * problems


@pytest.mark.parametrize(
    ("name", "answer", "kept"),
    [
        ("actions-1", "[set_alarm(hour=7, minute=0)]", [True, False]),
        ("actions-1", "[set_alarm(hour=45, minute=7)]", [False, False]),
        ("actions-2", "[get_weather(city='oslo')]", [True, False]),
        ("actions-2", "[get_weather('Oslo', 3)]", [None, None]),
        ("database-1", "SELECT name FROM employees e WHERE e.city = 'Paris'", [True, False]),
        ("database-1", "SELECT name FROM employees WHERE age >= 31", [False, None]),
        ("database-1", "SELECT name FROM employees WHERE city = 'Paris' OR age > 30", [None, None]),
        ("math-1", "7", [None, None]),
    ],
)
def test_rules_say_what_a_wrong_answer_kept_or_that_they_cannot_tell(starter, name, answer, kept):
    asked = starter[name]
    assert [TASKS[asked.task].keeps(asked, shard, answer) for shard in asked.shards[1:]] == kept


def test_a_value_that_two_shards_state_tells_of_neither(starter):
    shards = (*starter["actions-1"].shards, Shard(shard_id=4, text="I have 7 cats."))
    asked = starter["actions-1"].model_copy(update={"shards": shards})
    assert [TASKS["actions"].keeps(asked, shard, "[set_alarm(hour=7)]") for shard in shards[1:]] == [
        None,
        False,
        None,
    ]


@pytest.mark.parametrize(("name", "n_corrected"), [("math", 101), ("actions", 78), ("database", 18)])
def test_on_the_released_instructions_no_rule_faults_a_reference(shared_data, home, name, n_corrected):
    task, released = TASKS[name], load_set(str(shared_data / "sharded" / f"{name}.json"), home).instructions
    references = [each.fields.get("reference_sql") or task.reference_answer(each) for each in released]
    verdicts = {
        task.keeps(each, shard, reference)
        for each, reference in zip(released, references, strict=True)
        for shard in each.shards[1:]
    }
    assert verdicts == ({None} if name == "math" else {True, None})
    assert sum(bool(steps_of(recovery.correction, task, each, 1)) for each in released) == n_corrected
    assert all(steps_of(recovery.wrong_turn, task, each, 1) for each in released)
