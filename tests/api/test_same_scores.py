"""The same replies get the same scores through `run`, `Episode`, `score` and `import`."""

import json
from collections import Counter
from pathlib import Path
from random import Random

import pytest

import lostconv as api
from lostconv_assets.api.instructions import task_of
from lostconv_assets.conversation.settings.built_in import SETTINGS
from lostconv_assets.hashing import content_hash
from lostconv_assets.instructions.sets import STARTER_FOLDER, load_set
from lostconv_assets.tasks.math.task import MathTask
from tests.support.provider import Provider
from tests.support.sums import configure, helps, rows, run_arguments, write_sums

SHARDS = ["Which city is it?", "It is 1 of the capitals.", "It lies on the Seine."]
CITY = {"question": "Which capital lies on the Seine?", "shards": SHARDS, "wrong_reply": "Answer: Lyon"}
OWN = {
    "exact": CITY | {"task_id": "city", "task": "exact", "answer": "Paris"},
    "regex": CITY | {"task_id": "city", "task": "regex", "pattern": r"\bParis\b"},
}
SUMMARY = "- The library will open on Sundays. [1][3]\n- The library is adding a cafe. [2]"
REFERENCES = {"exact": "Paris", "regex": "Paris", "summary": SUMMARY}
FRAMES = {"code": "```python\n{}\n```", "database": "```sql\n{}\n```", "math": "The answer is {}."}
WRONG = {"code": "def f(*given):\n    return -1", "database": "SELECT 'no'", "actions": "[nothing(a=1)]"}
TWICE = ("math", "actions", "exact")
STORED = """
    select
        conversation_id, setting, repetition, score, n_turns,
        (select list(user_message order by turn) from turns where conversation_id = c.conversation_id),
        (select list(reply order by turn) from turns
            where conversation_id = c.conversation_id and not is_planted),
        (select list([turn, score] order by turn) from attempts where conversation_id = c.conversation_id)
    from conversations as c where status = 'completed' and origin = '{}'"""


def replies_to(instruction):
    """Model-written: right, wrong, hedged, empty, and hidden in thinking."""
    task = task_of(instruction, None)
    frame = FRAMES.get(task.name, "Answer: {}" if task.name in OWN else "{}")
    reference = REFERENCES.get(task.name) or task.reference_answer(instruction)
    right, wrong = frame.format(reference), frame.format(WRONG.get(task.name, "7"))
    return [
        *(right, f"<think>{wrong}</think>{right}", f"{wrong}\n\nNo, wait.\n\n{right}"),
        *(wrong, f"{right}\n\nNo, wait.\n\n{wrong}", f"<think>{right}</think>Could you tell me more?"),
        *(frame.format(reference[: len(reference) // 2]), "Could you tell me more?", "I cannot help."),
    ]


def as_log(setting, instruction, reply):
    """With no answer of its own, so that the import has to read the reply."""
    trace = [{"role": "user", "content": "?"}, {"role": "assistant", "content": reply}]
    trace.append({"role": "log", "content": {"type": "answer-evaluation"}})
    names = {"conv_type": setting, "task": instruction.task, "task_id": instruction.instruction_id}
    return names | {"conv_id": reply, "assistant_model": "bare", "trace": trace}


@pytest.mark.parametrize(
    ("task", "seed"),
    [
        pytest.param(task, seed, marks=[] if (task, seed) == ("math", 0) else [pytest.mark.slow])
        for task in (*TWICE, "regex", "database", "code", "data2text", "summary", "translation")
        for seed in range(2 if task in TWICE else 1)
    ],
)
def test_every_way_in_gives_the_same_scores(lostconv, home, task, seed):
    record = OWN.get(task) or json.loads((STARTER_FOLDER / f"{task}.json").read_bytes())[seed]
    Path("one.json").write_text(json.dumps([record]))
    [instruction] = load_set("one.json", home).instructions
    replies = replies_to(instruction)
    settings = [name for name, setting in SETTINGS.items() if setting.suits(task_of(instruction, None))]

    def respond(request):
        return Random(content_hash([seed, request.messages, len(provider.requests)])).choice(replies)

    with Provider(respond) as provider:
        configure("concurrency = 1", tested=provider)
        flags = [flag for name in settings for flag in ("--setting", name)]
        assert lostconv(*run_arguments(*flags, instructions="one.json", runs=3)).code == 0
    played = rows(STORED.format("simulated"))
    assert {row[1] for row in played} >= {"full", "concat", "sharded", "recap", "snowball"}
    assert len({row[3] for row in played}) > 1

    for _, setting, repetition, score, n_turns, said, replied, attempts in played:
        episode = api.Episode(instruction, setting, seed=repetition - 1)
        episode.reset()
        steps = [episode.step(reply) for reply in replied]
        assert (episode.done, episode.score) == (True, score), (setting, replied)
        stepped = [each.score for each in steps if each.score is not None]
        # An episode also plays, and so scores, the SHARDED conversation that its setting continues.
        counted = stepped[-1:] if task == "summary" else stepped
        assert counted == [each for _, each in attempts or [] if each is not None]
        if setting != "shuffle-concat":  # a run seeds its order by the model too
            assert [each["content"] for each in episode.messages if each["role"] == "user"] == said
        if n_turns == 1 and not SETTINGS[setting].is_multi_turn:
            assert api.score(instruction, replied[0]) == score

    Path("replies.json").write_text(
        json.dumps([{"task_id": record["task_id"], "reply": each} for each in replies])
    )
    printed = lostconv("score", "--instructions", "one.json", "--replies", "replies.json").out.splitlines()
    alone = {reply: api.score(instruction, reply) for reply in replies}
    assert [json.loads(line)["score"] for line in printed] == [alone[each] for each in replies]

    assert lostconv("export", "played.jsonl").code == 0
    Path("bare.json").write_text(json.dumps([as_log("full", instruction, each) for each in replies]))
    assert lostconv("import", "played.jsonl", "bare.json").code == 0
    imported = rows(STORED.format("imported"))
    bare = [row for row in imported if row[5] == ["?"]]
    assert {row[6][0]: row[3] for row in bare} == alone
    assert Counter(repr((row[1], *row[3:])) for row in imported if row not in bare) == Counter(
        repr((row[1], *row[3:])) for row in played
    )


@pytest.mark.parametrize("helper", [[], ["--labeller", "helper"]])
def test_each_candidate_answer_is_scored_once(lostconv, monkeypatch, helper):
    scored, read, score, reading = Counter(), Counter(), MathTask.score, MathTask.read
    replies = [
        "Is it 5 or 6 apples?",
        "Perhaps 6, or else 7. I would guess 7.",
        "7 is wrong: 10 + 200 = 210.",
    ]
    with (
        Provider(lambda request: replies[len(request.messages) // 2 - 1]) as tested,
        Provider(helps) as labeller,
    ):
        configure(tested=tested, helper=labeller)
        lostconv("validate", write_sums(1))  # which scores the reference
        monkeypatch.setattr(MathTask, "score", lambda *given: scored.update([given[2]]) or score(*given))
        monkeypatch.setattr(MathTask, "read", lambda *given: read.update([given[1]]) or reading(*given))
        assert lostconv(*run_arguments("--setting", "sharded", *helper)).code == 0

    assert rows("select score, n_turns from conversations") == [(100, 3)]
    assert "210" in scored
    assert set(scored.values()) == {1}
    if helper:
        assert {"5", "6", "7"} < set(scored)
    else:
        assert read == Counter(replies)
