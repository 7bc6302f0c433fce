"""A stand-in for a hosted model, which looks up the answers of the released `math` and `actions`."""

import json
from collections import Counter
from random import Random

from lostconv_assets.tasks.actions.fields import ActionsFields
from lostconv_assets.tasks.actions.reference import write_guess, write_reference
from tests.support.sums import helps, is_user_call

QUESTION = "Could you tell me more?"
LUCK = 0.25
"""How far a run can be from the model's skill, on the scale of difficulty from 0 to 1."""


class AnswerKey:
    """Right in about a set share of runs. When it gets lost, it guesses at turn 2 and keeps to that guess.

    Its draws are seeded by the instruction and by how often it has met it, so the figures are the same in
    whatever order the calls come. It also plays the user, word for word, and the labeller.
    """

    def __init__(self, records, *, in_one_turn, in_several, seed=""):
        self.in_one_turn, self.in_several, self.seed = in_one_turn, in_several, seed
        self._records = records
        self._by_opening = {tuple(_shards(record)[:2]): record for record in records}
        self.times_met = Counter()

    def __call__(self, request):
        said = [message["content"] for message in request.messages if message["role"] == "user"]
        if is_user_call(request):
            return _next_shard(said[-1])
        if "Candidates:" in said[-1]:
            return helps(request)
        return self._reply_to_one(said[0]) if len(said) == 1 else self._reply_to_several(said, request)

    def _reply_to_one(self, message):
        for record in self._records:
            is_full = _question(record) in message
            if is_full or all(shard in message for shard in _shards(record)):
                is_right = self._draw(record, "full" if is_full else "concat", self.in_one_turn)
                return _answer(record) if is_right else _guess(record)
        return QUESTION

    def _reply_to_several(self, said, request):
        record = self._by_opening[tuple(each.strip() for each in said[:2])]
        if (last_reply := request.messages[-2]["content"]) != QUESTION:
            return last_reply
        if len(said) == 2 and not self._draw(record, "sharded", self.in_several):
            return _guess(record)
        return _answer(record) if len(said) == len(record["shards"]) else QUESTION

    def _draw(self, record, setting, skill):
        key = (self.seed, record["task_id"], setting)
        self.times_met[key] += 1
        difficulty = Random(record["task_id"]).random()
        luck = Random(f"{key}{self.times_met[key]}").uniform(-LUCK, LUCK)
        return difficulty < skill + luck


def _next_shard(prompt):
    wanted = int(prompt.rpartition("Shards not given yet: ")[2].split(",")[0])
    shards = [json.loads(line) for line in prompt.splitlines() if line.startswith('{"shard_id"')]
    text = next(shard["text"] for shard in shards if shard["shard_id"] == wanted)
    return json.dumps({"shard_id": wanted, "message": text})


def _shards(record):
    return [each["shard"].strip() for each in record["shards"]]


def _question(record):
    return (record.get("question") or record["fully_specified_question"][0][0]["content"]).strip()


def _answer(record):
    if record["task"] == "math":
        return f"The answer is {record['answer'].rpartition('#### ')[2]}."
    return write_reference(ActionsFields.model_validate(record))


def _guess(record):
    if record["task"] == "math":
        return "I will assume the rest. The answer is 1001."
    return f"[{write_guess(ActionsFields.model_validate(record).function[0], Random(0))}]"
