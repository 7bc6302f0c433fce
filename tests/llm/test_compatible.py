"""The same calls with LiteLLM and without: the server must not be able to tell, nor the caller."""

import asyncio
from itertools import product

import pytest

from lostconv_assets.config.models import Model
from lostconv_assets.llm.compatible import CompatibleTransport
from lostconv_assets.llm.failures import diagnose
from lostconv_assets.llm.hosted import LitellmTransport
from lostconv_assets.llm.keys import address_of
from lostconv_assets.llm.prices import Price
from lostconv_assets.llm.replies import read_reply
from lostconv_assets.llm.transport import HttpError, NoReply
from lostconv_assets.llm.transports import COMPATIBLE
from lostconv_assets.records import Request
from tests.llm.test_tool_calls import TOOLS
from tests.support.provider import BrokenJson, Drop, Provider, Status

PRICE = Price(input=1, output=5, cached_input=0.1, cache_write=2)
MODELS = {
    "azure": "gpt-4.1",
    "cerebras": "gpt-oss-120b",
    "deepinfra": "Qwen/Qwen3-32B",
    "deepseek": "deepseek-v4-pro",
    "fireworks_ai": "accounts/fireworks/models/gpt-oss-120b",
    "groq": "openai/gpt-oss-120b",
    "litellm_proxy": "alias",
    "lm_studio": "qwen3",
    "mistral": "magistral-medium-latest",
    "openai": "gpt-4.1",
    "openrouter": "anthropic/claude-sonnet-4.5",
    "together_ai": "openai/gpt-oss-120b",
    "xai": "grok-4",
}
EXTRA = {"top_p": 0.9, "extra_body": {"top_k": 5}, "extra_headers": {"X-Team": "blue"}}


class Recorder(Provider):
    def __init__(self):
        super().__init__(lambda request: self.response)
        self.targets = []

    async def _handle(self, http):
        self.targets.append(http.raw_path)
        return await super()._handle(http)


def completion(text, finish_reason="stop", usage=None, **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": text, **message}}
    counts = {"prompt_tokens": 900, "completion_tokens": 200, "total_tokens": 1100} | (usage or {})
    head = {"id": "c", "object": "chat.completion", "created": 1, "model": "served-1"}
    return Status(200, head | {"choices": [choice | {"finish_reason": finish_reason}], "usage": counts})


def call(city, call_id="Call00001", arguments=None):
    function = {"name": "forecast", "arguments": arguments or f'{{"city": "{city}"}}'}
    return {"id": call_id, "type": "function", "function": function}


def ask(*said, tools=None, temperature=1.0, max_tokens=100):
    messages = [{"role": "user", "content": each} if isinstance(each, str) else each for each in said]
    return Request(messages=messages, tools=tools, temperature=temperature, max_tokens=max_tokens)


def after_a_call(word, made, **passed_back):
    said = {"role": "assistant", "content": "", "tool_calls": [made], **passed_back}
    return ask(word, said, {"role": "tool", "tool_call_id": made["id"], "content": "Rain."}, tools=TOOLS)


def usual_calls(word):
    """Each is a request and its response."""
    system, reply = {"role": "system", "content": "Be brief."}, {"role": "assistant", "content": word}
    cached = {"prompt_tokens_details": {"cached_tokens": len(word)}, "cost": len(word) / 100}
    thought = {"total_tokens": 1150, "completion_tokens_details": {"reasoning_tokens": 50}}
    return [
        (ask(word), completion(f" {word} é\n")),
        (ask(word, temperature=None, max_tokens=7), completion(word, "length", cached)),
        (ask(system, word, reply, "And?"), completion(word, usage=thought, reasoning_content=word)),
        (ask(word, tools=TOOLS), completion(word)),
        (ask(word, tools=TOOLS), completion(None, "tool_calls", tool_calls=[call(word)])),
        (ask(word, tools=TOOLS), completion("", "tool_calls", tool_calls=[call(word)], reasoning=word)),
        (after_a_call(word, call(word)), completion(word)),
        (after_a_call(word, call(word), reasoning_content=word), completion(word)),
    ]


def odd_calls():
    """Each comes close to a usual one."""
    failures = [
        Status(400, "Please reduce the length of the messages or completion."),
        Status(400, "This model's maximum context length is 8192 tokens."),
        Status(400, "Your request was rejected as a result of our safety system."),
        Status(401, "Incorrect API key provided."),
        Status(429, "Slow down.", {"Retry-After": "7"}),
        Status(503, b"<html>Busy</html>"),
        Status(307, headers={"Location": "/elsewhere"}),
        Status(200, {"error": {"message": "Upstream failed.", "code": 502}}),
        BrokenJson(),
        Drop(),
    ]
    replies = [
        completion("<budget:thinking>Hm.</budget:thinking>Yes."),
        completion(" "),
        completion("Yes.", "error"),
        completion("Yes.", "eos"),
        completion("Yes.", usage={"total_tokens": 5000}),
        completion([{"type": "text", "text": "Yes."}]),
    ]
    long_id, signed_id = call("Oslo", "c" * 70), call("Oslo", "c__thought__abcd")
    broken = call("Oslo", arguments='{"city": ')
    return [
        *product([ask("Odd")], failures + replies),
        (ask("Odd", tools=TOOLS), completion('{"name": "forecast", "arguments": "{}"}')),
        (ask("Odd", tools=TOOLS[:1]), completion("Yes.")),
        (ask("Odd", {"role": "assistant", "content": ""}, "And?"), completion("Yes.")),
        *(
            (after_a_call("Odd", each), completion(None, "tool_calls", tool_calls=[each]))
            for each in (long_id, signed_id, broken)
        ),
    ]


def play(transport, server, model, calls):
    """What the server received and the caller got, and how many of the calls LiteLLM had no part in."""
    server.requests, server.targets = [], []
    outcomes, through_litellm, complete = [], [], transport.complete
    transport.complete = lambda *given: through_litellm.append(given) or complete(*given)

    async def scenario():
        for request, server.response in calls:
            try:
                body = await transport.send(model, address_of(model), request, 60, lambda: None)
                outcomes.append(read_reply(body, request, PRICE, states_cost="openrouter" in model.id))
            except (HttpError, NoReply) as error:
                outcomes.append(diagnose(error, None))
        await transport.close()

    asyncio.run(scenario())
    received = [
        (
            target,
            each.body,
            {name.lower(): value for name, value in each.headers.items() if name.lower() != "content-length"},
        )
        for target, each in zip(server.targets, server.requests, strict=True)
    ]
    return received, outcomes, len(calls) - len(through_litellm)


def compare(server, model, calls):
    received, outcomes, n_skipping = play(CompatibleTransport(), server, model, calls)
    expected_received, expected_outcomes, _ = play(LitellmTransport(), server, model, calls)
    assert len(received) == len(calls)
    assert received == expected_received
    assert outcomes == expected_outcomes
    return received, n_skipping


@pytest.mark.parametrize(
    "provider", [pytest.param(each, marks=[pytest.mark.slow] * (each != "openai")) for each in COMPATIBLE]
)
def test_requests_replies_and_failures_are_the_same(provider, monkeypatch):
    monkeypatch.setenv("TEST_KEY", "key-of-the-test")
    calls = [each for word in ("Oslo", "Bergen", "Tromsø") for each in usual_calls(word)] + odd_calls()
    with Recorder() as server:
        model = Model(
            id=f"{provider}/{MODELS[provider]}",
            name="m",
            api_base=server.url,
            api_key_env="TEST_KEY",
            extra=EXTRA,
        )
        _, n_skipping = compare(server, model, calls)
    assert n_skipping >= 10


def test_settings_and_the_environment_count_the_same(monkeypatch):
    calls = [each for word in ("Oslo", "Bergen", "Tromsø") for each in usual_calls(word)[2:3]]
    with Recorder() as server:
        for name, value in {"BASE_URL": server.url, "API_KEY": "key-of-the-test", "ORG_ID": "org"}.items():
            monkeypatch.setenv(f"OPENAI_{name}", value)
        model = Model(id="o4-mini", name="m", delivery="flex", fold_system_prompt=True)
        received, n_skipping = compare(server, model, calls)
    _, body, headers = received[-1]
    assert n_skipping == 1
    assert (body["service_tier"], body["max_completion_tokens"], len(body["messages"])) == ("flex", 100, 3)
    assert (headers["authorization"], headers["openai-organization"]) == ("Bearer key-of-the-test", "org")


def test_a_proxy_from_the_environment_carries_every_call(monkeypatch):
    calls = [usual_calls(word)[0] for word in ("Oslo", "Bergen", "Tromsø")]
    with Recorder() as proxy, Recorder() as server:
        for name in ("no_proxy", "NO_PROXY", "http_proxy", "HTTP_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("all_proxy", proxy.url.removeprefix("http://").removesuffix("/v1"))
        received, n_skipping = compare(proxy, Model(id="openai/m", name="m", api_base=server.url), calls)
    assert [target for target, _, _ in received] == [f"{server.url}/chat/completions"] * 3
    assert (n_skipping, server.requests) == (1, [])


def test_a_token_that_may_expire_is_never_kept(monkeypatch):
    calls = [usual_calls(word)[0] for word in ("Oslo", "Bergen", "Tromsø")]
    with Recorder() as server:
        monkeypatch.setenv("AZURE_API_BASE", server.url.removesuffix("/v1"))
        model = Model(id="azure/gpt-4.1", name="m", extra={"azure_ad_token_provider": lambda: "short-lived"})
        received, n_skipping = compare(server, model, calls)
    assert (received[-1][2]["authorization"], n_skipping) == ("Bearer short-lived", 0)
