"""Model-written replies of the kinds that other evaluation tools have scored wrongly."""

import json
from pathlib import Path

import pytest

CASES = [
    json.loads(line) for line in Path(__file__).with_name("scoring_cases.jsonl").read_text().splitlines()
]


@pytest.mark.parametrize("case", CASES, ids=[case["instruction"]["task_id"] for case in CASES])
def test_a_reply_gets_its_score(lostconv, case):
    Path("set.json").write_text(json.dumps([case["instruction"]]))
    reply = {"task_id": case["instruction"]["task_id"], "reply": case["reply"]}
    Path("replies.jsonl").write_text(json.dumps(reply))

    result = lostconv("score", "--instructions", "set.json", "--replies", "replies.jsonl")

    assert json.loads(result.out)["score"] == case["expected"], case["kind"]
