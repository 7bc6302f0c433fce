"""A reply that we could not read, or a set-up in which none can come, never passes for a score of 0."""

import json
import tarfile
from itertools import count
from pathlib import Path

import pytest

from lostconv_assets.instructions.sets import STARTER_FOLDER
from lostconv_assets.runner.first_replies import MOST_MISSES
from lostconv_assets.store.tables import TRANSCRIPTS
from tests.support.playing import play
from tests.support.provider import Completion, Provider, Status
from tests.support.sums import adds_up, configure, facts, helps, rows, run_arguments, write_sums

CALL = {"id": "1", "type": "function", "function": {"name": "add", "arguments": '{"a": 10, "b": 200}'}}
THOUGHT = Completion(None, "length", reasoning="Let me think")
FULL = ("--setting", "full")


def completion(**message):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": None} | message,
        "finish_reason": "stop",
    }
    return Status(200, {"id": "c", "object": "chat.completion", "model": "v1", "choices": [choice]})


@pytest.fixture(params=["hosted_vllm", "openai", "mistral"])
def any_route(request):
    with Provider(adds_up, "v1") as provider:
        configure(prefix=request.param, tested=provider)
        write_sums()
        yield provider


@pytest.fixture
def tested():
    with Provider(adds_up, "v1") as provider, Provider(helps) as provider.helper:
        configure(tested=provider, helper=provider.helper)
        write_sums(30)
        yield provider


@pytest.mark.parametrize(
    "message",
    [
        lambda text: {"content": [{"type": "output_text", "text": text}]},
        lambda text: {"content": [{"type": "thinking", "thinking": "7"}, {"type": "text", "text": text}]},
        lambda text: {"content": [text[:5], text[5:]]},
        lambda text: {"content": [{"type": "refusal", "refusal": text}]},
        lambda text: {"refusal": text},
    ],
)
def test_text_is_read_wherever_it_stands(any_route, home, message):
    any_route.respond = lambda request: completion(**message(adds_up(request)))

    assert play(*run_arguments(*FULL)).statuses == {"completed": 2}

    [path] = TRANSCRIPTS.files(home)
    replies = sorted(row["turns"][0]["reply"] for row in TRANSCRIPTS.read(path))
    assert replies == ["The answer is 210.", "The answer is 212."]
    assert len(any_route.requests) == 2


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ({"reasoning_content": "The answer is 210."}, "only thinking"),
        ({"tool_calls": [CALL]}, "only tool calls"),
        ({"content": [{"type": "image_url", "image_url": {"url": "x"}}]}, "'image_url'"),
    ],
)
def test_an_unreadable_reply_fails_with_its_cause_and_is_paid_for_once(any_route, message, cause):
    any_route.respond = lambda request: completion(**message) if 10 in facts(request) else adds_up(request)

    for _ in range(2):
        outcome = play(*run_arguments(*FULL))
        assert outcome.statuses == {"completed": 1, "failed": 1}
        assert cause in outcome.shortfall
        assert "Run again" not in outcome.shortfall
    assert len(any_route.requests) == 2


def test_unreadable_replies_are_asked_for_again_on_request_and_both_count_as_spend(lostconv, tested):
    tested.respond = lambda request: completion(reasoning_content=adds_up(request))
    arguments = run_arguments(*FULL, "--limit", 2)
    failed = lostconv(*arguments)
    assert failed.code == 1
    assert "--retry-unreadable" in failed.err
    assert (
        rows("select status, end_reason, score from conversations")
        == [("failed", "unreadable_reply", None)] * 2
    )

    tested.respond = adds_up
    assert lostconv(*arguments, "--retry-unreadable").code == 0
    assert rows("select performance from metrics") == [(100,)]
    assert rows("select count(*) from llm_calls") == [(4,)]


def test_calls_that_come_apart_from_the_text_answer_the_actions_task(lostconv, tested):
    record = json.loads((STARTER_FOLDER / "actions.json").read_text())[0]
    calls = [
        {"id": "1", "type": "function", "function": {"name": name, "arguments": json.dumps(first_values)}}
        for call in record["reference_answer"]
        for name, values in call.items()
        for first_values in [{key: allowed[0] for key, allowed in values.items() if allowed[0] != ""}]
    ]
    tested.respond = lambda request: completion(tool_calls=calls)

    assert (
        lostconv(*run_arguments(*FULL, "--task", "actions", "--limit", 1, instructions="starter")).code == 0
    )
    assert rows("select score from conversations") == [(100,)]


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (Completion(""), "chat template"),
        (THOUGHT, "--reasoning tested"),
        (Completion("<think>Let me", "length"), "--max-tokens"),
        (completion(reasoning_content="210"), "reasoning and tool parsers"),
        (Status(400, "No such thing."), "No such thing."),
    ],
)
def test_a_run_whose_first_replies_hold_no_answer_stops_early(tested, reply, advice):
    tested.respond = lambda request: reply

    outcome = play(*run_arguments("--concurrency", 1))

    assert len(tested.requests) == MOST_MISSES
    assert not outcome.statuses["completed"]
    assert advice in outcome.shortfall


def test_empty_replies_of_a_broken_server_leave_no_zero_once_it_is_mended(lostconv, tested):
    tested.respond = lambda request: ""
    arguments = run_arguments(*FULL, "--limit", 2)
    assert lostconv(*arguments).code == 1
    assert rows("select performance, n_unfinished from metrics") == [(None, 2)]

    tested.respond = adds_up
    assert lostconv(*arguments).code == 0
    assert rows("select performance from metrics") == [(100,)]
    assert rows("select count(*) from llm_calls") == [(4,)]


@pytest.mark.parametrize("concurrency", [1, 64])
def test_an_empty_reply_among_answers_is_the_models_result(lostconv, tested, home, concurrency):
    n_empty = 1 if concurrency == 1 else 2 * MOST_MISSES
    tested.respond = lambda request: "" if facts(request)[0] < 10 + n_empty else adds_up(request)
    arguments = run_arguments(*FULL, "--concurrency", concurrency)

    result = lostconv(*arguments)
    for path in TRANSCRIPTS.files(home):
        path.unlink()
    assert play(*arguments).statuses == {"completed": 30}

    assert result.code == 0
    assert rows("select n_completed, n_all_empty from metrics") == [(30, n_empty)]
    assert rows("select distinct is_all_empty, score from conversations order by 1") == [
        (False, 100),
        (True, 0),
    ]
    assert "only empty replies" in result.out
    assert rows("select count(*) from llm_calls") == [(30,)]
    assert len(tested.requests) == 30


@pytest.mark.parametrize("role", ["user", "labeller"])
@pytest.mark.parametrize("cut_off", [THOUGHT, Completion("Okay, so the user wants", "length")])
def test_a_thinking_helper_stops_the_run_and_the_advice_mends_it(tested, role, cut_off):
    tested.helper.respond = lambda request: helps(request) if request.body["max_tokens"] > 1000 else cut_off
    tested.respond = lambda request: f"Is it {sum(facts(request))}, or 7?"
    arguments = run_arguments(f"--{role}", "helper", "--setting", "sharded", "--concurrency", 1)

    shortfall = play(*arguments).shortfall

    assert f"The calls to the {role} bring no answer" in shortfall
    assert "--reasoning helper" in shortfall
    assert len(tested.helper.requests) <= MOST_MISSES + 1
    assert play(*arguments, "--reasoning", "helper").statuses == {"completed": 30}


def test_a_helper_that_is_cut_off_now_and_then_falls_back_with_the_cause(lostconv, tested):
    numbers = count()
    tested.helper.respond = lambda request: THOUGHT if next(numbers) % 2 else helps(request)

    result = lostconv(*run_arguments("--user", "helper", "--setting", "sharded", "--limit", 2))

    assert result.code == 0
    assert result.err.count("used up its 1,000 tokens") == 1
    assert rows("select distinct user_fallback from turns where user_fallback is not null") == [("cut_off",)]


def test_a_model_whose_name_suggests_thinking_keeps_its_limit_and_gets_advice(tested, capsys):
    model = "hosted_vllm/deepseek-ai/DeepSeek-R1"
    tested.respond = lambda request: Completion("Okay, 210 or", "length")

    outcome = play(*run_arguments(*FULL, "--api-base", tested.url, model=model))

    assert tested.requests[0].body["max_tokens"] == 1000
    assert f"--reasoning {model}" in capsys.readouterr().err
    assert not outcome.statuses["completed"]


@pytest.mark.slow
def test_stored_conversations_with_only_empty_replies_are_flagged(lostconv, tested, home):
    with tarfile.open(Path(__file__).parents[1] / "store" / "format_1.tar.xz") as archive:
        archive.extractall(home.root, filter="data")
    path = TRANSCRIPTS.files(home)[0]
    first, second = TRANSCRIPTS.read(path)
    first["turns"] = [turn | {"reply": " "} for turn in first["turns"]]
    TRANSCRIPTS.write(path, [first, second])
    write_sums()

    result = lostconv(*run_arguments("--helper", "helper", runs=2))

    assert tested.requests == []
    assert "1 conversation has only empty replies" in result.out
    assert "only empty replies" in lostconv("baseline", "tested").err
    assert "only empty replies" in lostconv("compare", "baseline", "tested").err
    assert lostconv("report").code == 0
    assert any("only empty replies: 1." in page.read_text() for page in home.root.rglob("*.html"))
    assert rows("select conversation_id from conversations where is_all_empty") == [
        (first["conversation_id"],)
    ]


def test_a_run_that_has_only_a_hard_question_left_finishes(tested):
    play(*run_arguments(*FULL, "--limit", 1))
    tested.respond = lambda request: THOUGHT

    assert play(*run_arguments(*FULL, "--limit", 2)).statuses == {"completed": 2}


def test_a_server_that_broke_since_the_last_run_adds_no_zeros(tested):
    play(*run_arguments(*FULL, "--limit", 1))
    tested.respond = lambda request: ""

    assert play(*run_arguments(*FULL, "--limit", 4)).statuses == {"completed": 1, "unfinished": 3}


def test_a_server_that_breaks_midway_stops_the_run(tested):
    tested.respond = lambda request: adds_up(request) if len(tested.requests) == 1 else ""

    outcome = play(*run_arguments("--concurrency", 1))

    assert len(tested.requests) <= 2 * MOST_MISSES
    assert "bring no answer" in outcome.shortfall


@pytest.mark.parametrize("no_text", [THOUGHT, Completion("", "content_filter")])
def test_a_run_in_which_most_replies_have_no_text_is_not_green(tested, no_text):
    tested.respond = lambda request: no_text if facts(request) else adds_up(request)

    assert "replies have no text" in play(*run_arguments("--limit", 3)).shortfall


def test_a_helper_whose_context_cannot_hold_its_reply_stops_the_run_and_fails_doctor(lostconv, tested):
    tested.helper.respond = lambda request: Status(400, "This model's maximum context length is 8192 tokens.")
    arguments = run_arguments("--user", "helper", "--reasoning", "helper", "--setting", "sharded")

    outcome = play(*arguments)

    assert not outcome.statuses["completed"]
    assert "a lower max_tokens" in outcome.shortfall
    assert lostconv("doctor", *arguments[1:]).code == 1
