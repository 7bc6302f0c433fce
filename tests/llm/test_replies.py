import pytest

from lostconv_assets.config.models import Model
from tests.support.provider import Completion, Provider, Status

PRICES = {"input_usd_per_million": 2, "cached_input_usd_per_million": 0.5, "output_usd_per_million": 10}


def test_the_request_is_sent_as_configured(bench):
    with Provider(lambda _: " It is 4.\n", served_model="tested-0613") as provider:
        reply = bench.ask(bench.model(provider, extra={"top_p": 0.5, "extra_body": {"top_k": 3}}), "2 + 2?")
        bench.ask(bench.model(provider, send_temperature=False))
    first, second = provider.requests
    assert first.path == "/v1/chat/completions"
    assert first.body == {
        "model": "tested",
        "messages": [{"role": "user", "content": "2 + 2?"}],
        "temperature": 1.0,
        "max_tokens": 100,
        "top_p": 0.5,
        "top_k": 3,
    }
    assert "temperature" not in second.body
    assert (reply.text, reply.served_model, reply.cost_usd) == (" It is 4.\n", "tested-0613", None)


@pytest.mark.parametrize(
    ("sent", "text", "thinking"),
    [
        (Completion("4", reasoning="maybe 5"), "4", "maybe 5"),
        (Completion("<think>maybe 5</think>\n\n4"), "4", "maybe 5"),
        (Completion("\n<think>maybe 5</think>4"), "4", "maybe 5"),
        (Completion("<think>maybe 5", "length"), "", "maybe 5"),
        (Completion("\n<think>maybe 5", "length"), "", "maybe 5"),
        (Completion("maybe 5</think>4"), "4", "maybe 5"),
        (Completion("<think>5</think><think>6</think>4"), "4", "5\n\n6"),
        (Completion(None, "length", reasoning="maybe 5"), "", "maybe 5"),
        (Completion(None), "", None),
        (Completion("Strip the `<think>` tag."), "Strip the `<think>` tag.", None),
        (Completion("half \ud83d", reasoning="\udc00"), "half \ufffd", "\ufffd"),
    ],
)
def test_thinking_is_kept_apart(bench, sent, text, thinking):
    with Provider(lambda _: sent) as provider:
        reply = bench.ask(bench.model(provider))
    assert (reply.text, reply.thinking, reply.finish_reason) == (text, thinking, sent.finish_reason)


def test_cached_tokens_are_priced_as_such(bench):
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 80}}
    with Provider(lambda _: Completion("4", usage=usage)) as provider:
        reply = bench.ask(bench.model(provider, **PRICES))
    assert (reply.prompt_tokens, reply.cached_tokens, reply.completion_tokens) == (100, 80, 10)
    assert reply.cost_usd == bench.budget.spent_usd == pytest.approx((20 * 2 + 80 * 0.5 + 10 * 10) / 1e6)


def test_missing_usage_is_estimated(bench):
    with Provider(lambda _: Completion("x" * 40, usage=False)) as provider:
        reply = bench.ask(bench.model(provider, **PRICES), "y" * 400)
    assert reply.cost_usd == pytest.approx((104 * 2 + 10 * 10) / 1e6)


def test_a_filtered_reply_is_paid_for_but_has_no_text(bench):
    with Provider(lambda _: Completion("The first half", "content_filter")) as provider:
        reply = bench.ask(bench.model(provider, **PRICES))
    assert (reply.text, reply.finish_reason) == ("", "content_filter")
    assert reply.cost_usd > 0


@pytest.mark.parametrize(
    ("message", "finish_reason"),
    [
        (
            "This model's maximum context length is 8192 tokens. However, you requested 9000",
            "context_overflow",
        ),
        ("Your input exceeds the context window of this model.", "context_overflow"),
        ("prompt is too long: 210000 tokens > 200000 maximum", "context_overflow"),
        ("input length and `max_tokens` exceed context limit: 199000 + 8192 > 200000", "context_overflow"),
        ("The input token count (1200000) exceeds the maximum number of tokens allowed", "context_overflow"),
        (
            "The decoder prompt (length 5000) is longer than the maximum model length of 4096",
            "context_overflow",
        ),
        ("request (9000 tokens) exceeds the available context size (8192 tokens)", "context_overflow"),
        (
            "Invalid prompt: your prompt was flagged as potentially violating our usage policy",
            "content_filter",
        ),
        ("The response was filtered due to Azure OpenAI's content management policy", "content_filter"),
        ("Output blocked by content filtering policy", "content_filter"),
    ],
)
def test_a_refused_prompt_is_a_free_reply(bench, message, finish_reason):
    with Provider(lambda _: Status(400, message)) as provider:
        reply = bench.ask(bench.model(provider, **PRICES))
    assert (reply.text, reply.finish_reason, reply.cost_usd) == ("", finish_reason, 0)
    assert len(provider.requests) == 1
    assert bench.budget.left_usd == 5


def test_anthropic_gets_cache_markers_on_long_prefixes_only(litellm_bench):
    usage = {"input_tokens": 10, "output_tokens": 5}
    usage |= {"cache_read_input_tokens": 1000, "cache_creation_input_tokens": 200}
    message = {"id": "m", "type": "message", "role": "assistant", "model": "claude-x", "usage": usage}
    message |= {"content": [{"type": "text", "text": "4"}], "stop_reason": "end_turn"}

    def request(system):
        turns = [("system", system), ("user", "a"), ("assistant", "b"), ("user", "c")]
        messages = [{"role": role, "content": content} for role, content in turns]
        return litellm_bench.request().model_copy(update={"messages": messages})

    with Provider(lambda _: Status(200, message)) as provider:
        model = Model(
            id="anthropic/claude-sonnet-4-5",
            name="claude",
            api_base=provider.url.removesuffix("/v1"),
            **PRICES,
        )
        litellm_bench.run(lambda pool: pool.complete(model, request("Be brief.")))
        reply = litellm_bench.run(lambda pool: pool.complete(model, request("word " * 2000)))
    short, long = provider.requests
    assert "cache_control" not in str(short.body)
    assert "cache_control" in long.body["system"][-1]
    assert "cache_control" in long.messages[-1]["content"][-1]
    assert (reply.prompt_tokens, reply.cached_tokens) == (1210, 1000)
    assert reply.cost_usd == pytest.approx((10 * 2 + 1000 * 0.5 + 200 * 2.5 + 5 * 10) / 1e6)


def test_an_error_for_using_up_max_tokens_is_a_paid_empty_reply(bench):
    message = "Could not finish the message because max_tokens or model output limit was reached."
    with Provider(lambda _: Status(400, message)) as provider:
        reply = bench.ask(bench.model(provider, **PRICES))
    assert (reply.text, reply.finish_reason, reply.completion_tokens) == ("", "length", 100)
    assert bench.budget.spent_usd == reply.cost_usd > 100 * 10 / 1e6
