"""The model user and the model labeller, through real runs."""

import json

import pytest

from tests.support.provider import Provider
from tests.support.sums import adds_up, configure, helps, is_user_call, rows, run_arguments, write_sums

SHARDED = run_arguments("--setting", "sharded")


@pytest.fixture
def models():
    with Provider(adds_up) as tested, Provider(helps) as helper:
        configure(tested=tested, helper=helper)
        write_sums(1)
        yield tested, helper


def said(shard_id, message="hm"):
    return json.dumps({"shard_id": shard_id, "message": message})


def test_a_model_user_chooses_and_words_the_shards_after_the_first(lostconv, models):
    lostconv(*SHARDED, "--user", "helper")

    assert rows("select shard_id, user_message, user_fallback from turns order by turn") == [
        (1, "how many apples do I have?", None),
        (3, "oh, I have 200 green apples", None),
        (2, "oh, I have 10 red apples", None),
    ]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (said(99), [(1, None), (2, "unknown_shard"), (3, "unknown_shard")]),
        (said(1), [(1, None), (2, "repeated_shard"), (3, "repeated_shard")]),
        ('{"shard_id": 2, "mess', [(1, None), (2, "broken_json"), (3, "broken_json")]),
        (said(2, " "), [(1, None), (2, "broken_json"), (3, "broken_json")]),
        (said(None), [(1, None), (None, None), (2, "stalled"), (None, None), (3, "stalled")]),
    ],
)
def test_a_faulty_user_falls_back_to_the_next_shard(lostconv, models, reply, expected):
    models[1].respond = lambda request: reply

    result = lostconv(*SHARDED, "--user", "helper")

    assert rows("select shard_id, user_fallback from turns order by turn") == expected
    assert rows("select user_message from turns where shard_id = 3") == [("I have 200 green apples",)]
    assert rows("select status, score from conversations") == [("completed", 100)]
    assert "2 user turns fell back" in result.out


def test_the_labeller_chooses_among_candidates_without_the_reference(lostconv, models):
    tested, helper = models
    tested.respond = lambda request: "It could be 77, or perhaps 88."

    lostconv(*SHARDED, "--helper", "helper")

    assert rows("select distinct answer, score from attempts") == [("88", 0)]
    labelling = [request for request in helper.requests if not is_user_call(request)]
    assert len(labelling) == 3
    assert all("210" not in json.dumps(request.messages) for request in labelling)
    # No candidate could be right, so the loop never waited for a label.
    assert [is_user_call(request) for request in helper.requests] == [True, True, False, False, False]


def test_a_label_that_stops_the_loop_is_paid_for_once(lostconv, models):
    tested, helper = models
    tested.respond = lambda request: "It could be 77, or perhaps 210."

    lostconv(*SHARDED, "--helper", "helper")

    assert rows("select n_turns, end_reason, score from conversations") == [(1, "solved", 100)]
    assert len(helper.requests) == 1


def test_an_unusable_labeller_falls_back_to_the_rules_and_says_so(lostconv, models):
    tested, helper = models
    tested.respond = lambda request: "There are 10 red and 200 green. So you have 210 apples in total."
    helper.respond = lambda request: '{"label": "answer_attempt", "candidate": "c99"}'

    result = lostconv(*SHARDED, "--labeller", "helper")

    assert rows("select label, label_source from turns") == [("answer_attempt", "fallback")]
    assert "1 label fell back" in result.out
