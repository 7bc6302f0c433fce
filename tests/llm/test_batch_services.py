import asyncio
import json
import socket
import threading
from pathlib import Path

import pytest

from lostconv_assets.config.models import Model
from lostconv_assets.errors import InputError
from lostconv_assets.llm.batches.choice import service_for
from lostconv_assets.llm.batches.service import Search, Submission
from lostconv_assets.llm.failures import diagnose
from lostconv_assets.llm.keys import PLACEHOLDER
from lostconv_assets.llm.transport import HttpError, NoReply
from tests.support.batch_provider import EXPIRED, MISSING
from tests.support.batch_servers import AnthropicServer, OpenaiServer
from tests.support.provider import Drop, Status
from tests.support.vendors import KEY

OURS = "0123456789abcdef"
MODELS = {OpenaiServer: "openai/gpt-6-luna", AnthropicServer: "anthropic/claude-haiku-5-5"}


def echo(request):
    return f"You said {request.messages[-1]['content']}"


class Client:
    """A service whose methods block, on one loop."""

    def __init__(self, server, runner):
        self.server, self._run, self.service = server, runner.run, None
        self.connect()

    def connect(self, headers={}, **fields):  # noqa: B006
        if self.service:
            self.close()
        self.model = Model(id=MODELS[type(self.server)], name="tested", delivery="batch", **fields)
        self.service = service_for(self.model, headers)

    def __getattr__(self, name):
        return lambda *arguments: self._run(getattr(self.service, name)(*arguments))

    def write(self, *texts, key=OURS, path=None, headers={}):  # noqa: B006
        path = path or self.server.live_paths[0]
        lines = Path(f"{key}.jsonl")
        with lines.open("wb") as file:
            for number, text in enumerate(texts):
                turns = {"input" if "responses" in path else "messages": [{"role": "user", "content": text}]}
                file.write(
                    self.service.line(f"{key}-{number}", path, {"model": "m", "max_tokens": 9, **turns})
                )
        return Submission(key, lines, len(texts), path, headers)

    def send(self, submission):
        return self.submit(submission, self.prepare(submission))

    def outcomes(self, batch_id):
        """In the order of the requests."""

        async def read():
            return {each.custom_id: each.outcome async for each in self.service.results(batch_id)}

        return [outcome for _, outcome in sorted(self._run(read()).items())]


@pytest.fixture(params=list(MODELS), ids=["openai", "anthropic"])
def server(request, monkeypatch):
    with request.param(echo) as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def client(server):
    with asyncio.Runner() as runner:
        client = Client(server, runner)
        yield client
        client.close()


def only(kind):
    return pytest.mark.parametrize("server", [kind], indirect=True)


def text_of(body):
    if "output" in body:
        return body["output"][0]["content"][0]["text"]
    return body["choices"][0]["message"]["content"] if "choices" in body else body["content"][0]["text"]


def test_a_batch_comes_back_whole_and_its_files_can_be_deleted(client, server):
    texts = ["one\ntwo", "línea\u2028\x85😀", "x" * 1_500_000, "", "}]"]
    server.hold()
    batch_id = client.send(client.write(*texts, headers={"anthropic-beta": "new"}))
    assert not client.status(batch_id).has_ended
    server.release()
    status = client.status(batch_id)
    assert (status.has_ended, status.n_done, status.refusal) == (True, 5, None)
    assert [text_of(body) for body in client.outcomes(batch_id)] == [f"You said {text}" for text in texts]
    assert server.batches[0].headers["anthropic-beta"] == "new"

    client.discard(batch_id)
    client.discard(batch_id)
    with pytest.raises(HttpError) as gone:
        client.outcomes(batch_id)
    assert gone.value.status == 404 and not getattr(server, "files", None)


@only(OpenaiServer)
def test_a_batch_for_the_responses_api(client):
    batch_id = client.send(client.write("a", path="/gateway/v1/responses"))
    assert [text_of(body) for body in client.outcomes(batch_id)] == ["You said a"]


def test_a_row_has_the_error_of_a_live_call_or_was_not_run(client, server):
    fates = {
        "long": Status(400, "prompt is too long"),
        "busy": Status(529, "Overloaded"),
        "late": EXPIRED,
        "gone": MISSING,
    }
    server.fate = lambda request: fates.get(request.messages[-1]["content"])
    batch_id = client.send(client.write("fine", *fates))
    assert client.status(batch_id).has_ended
    fine, long, busy, late = client.outcomes(batch_id)
    assert (text_of(fine), late) == ("You said fine", "not run")
    assert [diagnose(error, None).kind for error in (long, busy)] == ["context_overflow", "unavailable"]
    assert diagnose(long, None).detail == "HTTP 400: prompt is too long"


def test_cancelling_keeps_what_was_done_and_does_nothing_twice(client, server):
    server.hold()
    server.n_done_at_cancel = 1
    batch_id = client.send(client.write("a", "b"))
    server.on("cancel", lambda batch: Status(500), times=1)
    with pytest.raises(HttpError):
        client.cancel(batch_id)
    assert not client.status(batch_id).is_cancelled
    client.cancel(batch_id)
    assert client.status(batch_id).is_cancelled
    client.cancel(batch_id)
    done, rest = client.outcomes(batch_id)
    assert (text_of(done), rest, len(server.billed)) == ("You said a", "not run", 1)


@only(OpenaiServer)
def test_a_batch_that_fails_validation_is_a_refusal(client, server):
    server.fail_next_batch("token_limit_exceeded", "Enqueued token limit reached.")
    full = client.status(client.send(client.write("a")))
    assert full.has_ended and diagnose(full.refusal, None).kind == "throttled"

    twice = client.write("a")
    twice.lines.write_bytes(twice.lines.read_bytes() * 2)
    refusal = client.status(client.send(twice)).refusal
    assert (refusal.status, json.loads(str(refusal))["error"]["code"]) == (400, "duplicate_custom_id")
    assert not server.billed


@pytest.mark.parametrize("answer", [Drop(), Status(500), Status(200, {})], ids=["drop", "500", "empty"])
def test_a_batch_whose_answer_was_lost_is_made_once_and_found_again(client, server, answer):
    server.page_size, server.clock = 2, lambda: 1000 + len(server.batches) // 4
    assert client.newest() == 0
    for _ in range(8):
        server.add_foreign(2)
    since, submission = client.newest(), client.write("a", "b")
    assert since == 1001 and client.find(submission, since, []) == Search()

    server.on("after_create", lambda batch: answer, times=1)
    with pytest.raises((HttpError, NoReply)) as lost:
        client.send(submission)
    assert getattr(lost.value, "kind", None) != "unreachable"
    ours = server.batches[-1]
    for size in (2, 3, 2):
        server.add_foreign(size)
    client.send(client.write("c", "d", key="f" * 16))
    assert client.find(submission, since, []) == Search(ours.id)
    assert [each.custom_id for each in server.billed].count(f"{OURS}-0") == 1


def test_the_search_ends_at_the_first_older_batch(client, server):
    server.page_size, server.clock = 2, lambda: 1000 + len(server.batches)
    for _ in range(20):
        server.add_foreign(5)
    assert client.find(client.write("a"), client.newest(), []) == Search()
    assert len(server.calls) == 2


@pytest.mark.parametrize("answer", [Status(200, {}), Status(503)], ids=["empty", "503"])
def test_a_list_that_cannot_be_read_never_says_that_a_batch_is_not_there(client, server, answer):
    server.on("list", lambda batch: answer)
    with pytest.raises((HttpError, NoReply)):
        client.find(client.write("a"), 0, [])
    with pytest.raises((HttpError, NoReply)):
        client.newest()


@only(AnthropicServer)
def test_a_running_batch_of_the_same_size_leaves_the_search_undecided(client, server):
    submission = client.write("a", "b")
    server.add_foreign(3, has_ended=False)
    assert client.find(submission, 0, []) == Search()
    theirs = server.add_foreign(2, has_ended=False)
    assert client.find(submission, 0, []) == Search(is_undecided=True)
    assert client.find(submission, 0, [theirs.id]) == Search()
    ours = client.send(submission)
    assert client.find(submission, 0, []) == Search(ours)


def test_a_download_that_breaks_off_is_an_error(client, server):
    batch_id = client.send(client.write(*"abcdef"))
    server.on("results", lambda batch: Drop(), times=1)
    with pytest.raises(NoReply):
        client.outcomes(batch_id)
    assert len(client.outcomes(batch_id)) == 6


def test_only_a_refused_connection_says_that_nothing_was_sent(client, server, monkeypatch):
    submission, answered = client.write("a"), threading.Event()
    file_id = client.prepare(submission)
    server.on("before_create", lambda batch: answered.wait(60))
    monkeypatch.setattr(f"{type(client.service).__module__}.SUBMIT_TIMEOUT", 0.1)
    with pytest.raises(NoReply) as slow:
        client.submit(submission, file_id)
    answered.set()

    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        client.connect(api_base=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")
        monkeypatch.setattr(f"{type(client.service).__module__}.SUBMIT_TIMEOUT", 60)
        with pytest.raises(NoReply) as refused:
            client.submit(submission, file_id)
    assert (slow.value.kind, refused.value.kind) == ("timeout", "unreachable")


def test_an_own_address_gets_nothing_from_the_environment(client, server, monkeypatch):
    for name in ("ANTHROPIC_AUTH_TOKEN", "OPENAI_ADMIN_KEY", "OPENAI_ORGANIZATION", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "ambient")
    for name in ("ANTHROPIC_CUSTOM_HEADERS", "OPENAI_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "Authorization: Bearer ambient\nX-Team: ambient")
    server.key = PLACEHOLDER
    client.connect({"X-Given": "1"}, api_base=server.api_base, extra={"extra_headers": {"X-Gate": "2"}})
    assert len(client.outcomes(client.send(client.write("a")))) == 1
    for _, _, headers in server.calls:
        assert "ambient" not in str(headers) and KEY not in str(headers)
        assert (headers["x-given"], headers["x-gate"]) == ("1", "2")


def test_the_key_is_the_one_named_and_is_not_repeated(client, server, monkeypatch):
    monkeypatch.setenv("MINE", "my-own-words")
    client.connect(api_key_env="MINE")
    with pytest.raises(HttpError) as refused:
        client.newest()
    assert refused.value.status == 401 and "my-own-words" not in str(refused.value)
    server.key = "my-own-words"
    assert client.newest() == 0

    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(InputError, match="needs a key"):
        client.connect()


def test_the_key_goes_to_no_other_address(client, server):
    with type(server)(echo) as other:
        server.results_origin = other.origin
        batch_id = client.send(client.write("a"))
        assert len(client.outcomes(batch_id)) == 1
        for event in ("before_create", "results"):
            server.on(event, lambda batch: Status(307, headers={"Location": other.url}))
        for redirected in (lambda: client.outcomes(batch_id), lambda: client.send(client.write("b"))):
            with pytest.raises(HttpError) as error:
                redirected()
            assert error.value.status == 307
    assert not other.calls
