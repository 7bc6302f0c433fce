"""A request that is rendered, and a response that is read, against the same call made live."""

import asyncio

import pytest

from lostconv_assets.config.models import Model
from lostconv_assets.llm.replies import read_reply
from lostconv_assets.llm.transport import HttpError, NoReply
from lostconv_assets.llm.wire import Wire
from lostconv_assets.records import Request
from tests.llm.conftest import Bench
from tests.llm.test_tool_calls import TOOLS, VENDORS, Talk
from tests.support.provider import Provider
from tests.support.tool_vendors import Step

PATHS = {
    "openai/gpt-4.1": "/v1/chat/completions",
    "openai/gpt-5.6": "/v1/responses",
    "anthropic/claude-sonnet-4-5": "/v1/messages",
}
HELLO = Request(messages=[{"role": "user", "content": "Hello"}], temperature=1.0, max_tokens=50)


def with_wire(home, scenario):
    async def closing(pool):
        wire = Wire()
        try:
            return await scenario(pool, wire)
        finally:
            await wire.close()

    return Bench(home, "").run(closing)


@pytest.mark.parametrize("model_id", PATHS)
def test_both_ends_are_those_of_a_live_call(home, model_id):
    kind, settings = VENDORS[model_id]
    steps = [Step(calls=[("forecast", {"city": "Oslo"})]), Step("Rain."), Step("Still rain.")]
    with kind(*steps) as vendor:
        serve, responses = vendor.respond, []
        vendor.respond = lambda request: responses.append(serve(request)) or responses[-1]
        extra = settings.get("extra", {}) | {"extra_headers": {"X-Team": "blue", "X-Gateway-Key": "secret"}}
        model = Model(id=model_id, name="m", api_base=vendor.api_base, extra=extra)

        async def scenario(pool, wire):
            talk = Talk(pool, model)
            for said in ("Weather? " * 1000, None, "And tomorrow?"):
                if said:
                    talk.say(said)
                request = Request(
                    messages=list(talk.messages), tools=TOOLS, temperature=None, max_tokens=2000
                )
                rendered, live = await asyncio.gather(wire.render(model, request), talk.reply())
                received = vendor.requests[-1]
                assert (rendered.path, rendered.body) == (PATHS[model_id], received.body)
                names = {"x-team", "anthropic-beta"} & {name.lower() for name in received.headers}
                assert rendered.headers == {name: received.headers[name] for name in names}
                body = await wire.read(model, request, responses[-1].body)
                assert read_reply(body, request, pool.route(model).price) == live

        with_wire(home, scenario)
    assert len(vendor.requests) == 3


def test_closing_leaves_live_calls_alone(home):
    with Provider(lambda request: "Hi.", latency=0.1) as provider:
        model = Model(id="openai/gpt-4.1", name="m", api_base=provider.url)

        async def scenario(pool, wire):
            live = asyncio.create_task(pool.complete(model, HELLO))
            while not (provider.requests or live.done()):
                await asyncio.sleep(0.005)
            await wire.render(model, HELLO)
            await wire.close()
            return [await live, await pool.complete(model, HELLO.model_copy(update={"max_tokens": 9}))]

        assert [reply.text for reply in with_wire(home, scenario)] == ["Hi.", "Hi."]
    assert len(provider.requests) == 2


def test_failures_are_read_as_live_ones(home):
    with Provider(lambda request: "Hi.") as provider:
        model = Model(id="anthropic/claude-sonnet-4-5", name="m", api_base=provider.url)

        async def scenario(pool, wire):
            with pytest.raises(NoReply, match="no readable reply"):
                await wire.read(model, HELLO, {"id": "m"})
            error = HttpError(400, '{"error": {"message": "prompt is too long"}}', {})
            assert (await wire.read_error(model, HELLO, error)).library_kind == "context_overflow"

        with_wire(home, scenario)
    assert provider.requests == []
