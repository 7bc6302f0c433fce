"""Responses in each provider's own shape that hold no finished text."""

import pytest

from lostconv_assets.config.models import Model
from tests.llm.conftest import Bench
from tests.support.provider import Provider, Status

GEMINI_USAGE = {"usageMetadata": {"promptTokenCount": 9, "candidatesTokenCount": 5, "totalTokenCount": 14}}
CLAUDE = {"id": "m", "type": "message", "role": "assistant", "model": "c", "stop_reason": "end_turn"}
CLAUDE_USAGE = {"usage": {"input_tokens": 9, "output_tokens": 5}}
OLLAMA = {"model": "m", "done": True, "message": {"role": "assistant", "content": "Whole."}}


def completion(message, n_written=5, **choice):
    usage = {"prompt_tokens": 9, "completion_tokens": n_written}
    choice = {"index": 0, "message": {"role": "assistant", "content": None} | message, **choice}
    return {"id": "c", "model": "m", "choices": [{"finish_reason": "stop"} | choice], "usage": usage}


def ask(home, model_id, *bodies):
    left = list(bodies)
    with Provider(
        lambda request: Status(200, {} if request.path.endswith("/show") else left.pop(0))
    ) as server:
        model = Model(id=model_id, name="m", api_base=server.url, retry_seconds=0)
        reply = Bench(home, "").ask(model)
    assert left == []
    return reply


@pytest.mark.parametrize(
    ("model_id", "body", "cause"),
    [
        (
            "gemini/m",
            {"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]} | GEMINI_USAGE,
            "MALFORMED",
        ),
        (
            "gemini/m",
            {"candidates": [{"finishReason": "STOP", "content": {"parts": [{"executableCode": {}}]}}]}
            | GEMINI_USAGE,
            "executableCode",
        ),
        ("anthropic/m", CLAUDE | CLAUDE_USAGE | {"content": [], "stop_reason": "pause_turn"}, "pause_turn"),
        (
            "anthropic/m",
            CLAUDE | CLAUDE_USAGE | {"content": [{"type": "redacted_thinking", "data": "x"}]},
            "redacted",
        ),
        (
            "openrouter/m",
            completion({"reasoning_details": [{"type": "reasoning.text", "text": "4"}]}),
            "thinking",
        ),
        ("hosted_vllm/m", completion({}, n_written=400), "400 tokens"),
    ],
)
def test_a_paid_reply_with_no_text_is_sent_for_once_and_says_what_it_held(home, model_id, body, cause):
    reply = ask(home, model_id, body)
    assert cause in reply.unread
    assert reply.prompt_tokens == 9


@pytest.mark.parametrize(
    ("model_id", "broken", "whole"),
    [
        ("ollama/m", OLLAMA | {"done": False, "message": {"role": "assistant", "content": "Who"}}, OLLAMA),
        (
            "ollama/m",
            OLLAMA | {"done_reason": "load", "message": {"role": "assistant", "content": ""}},
            OLLAMA,
        ),
        (
            "openrouter/m",
            completion({}, error={"code": 502, "message": "Gone."}),
            completion({"content": "Whole."}),
        ),
    ],
)
def test_a_reply_that_the_server_gave_up_on_is_asked_for_again(home, model_id, broken, whole):
    assert ask(home, model_id, broken, whole).text == "Whole."
