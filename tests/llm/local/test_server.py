"""These run the real SmolLM2-135M."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from lostconv_assets.errors import InputError, RunStopped
from lostconv_assets.home import Home
from lostconv_assets.llm.local import CONTEXT_TOKENS, LocalServer, resolved_id
from lostconv_assets.llm.local.weights import RepoCache

REPO = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODEL = f"local/{REPO}"
pytestmark = pytest.mark.slow
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


class Client:
    def __init__(self, server):
        self.server = server
        self.url = asyncio.run(server.start())
        self.pid = server._child._process.pid

    def post(self, path, body=None, key=None):
        request = urllib.request.Request(
            self.url.removesuffix("/v1") + path,
            json.dumps(body).encode() if body else None,
            {"Authorization": f"Bearer {key or self.server.api_key}"},
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return json.load(response)

    def chat(self, text, key=None, **options):
        body = {"messages": [{"role": "user", "content": text}], "max_tokens": 12, **options}
        return self.post("/v1/chat/completions", body, key)


def text_of(reply):
    return reply["choices"][0]["message"]["content"]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    server = LocalServer(MODEL, Home(tmp_path_factory.mktemp("home")))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ANY_PROVIDER", "sk-made-up")
        try:
            started = Client(server)
        except RunStopped as error:
            if "could not be downloaded" not in str(error):
                raise
            pytest.skip(str(error))
    yield started
    asyncio.run(server.stop())


@pytest.fixture
def no_network(monkeypatch):
    """The hub's address is a port of ours that refuses connections."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        yield


def test_the_converted_model_answers_sensibly_and_names_its_weights(client):
    reply = client.chat("What is the capital of France?", temperature=0, max_tokens=200)
    assert "Paris" in text_of(reply)
    assert reply["choices"][0]["finish_reason"] == "stop"
    assert reply["model"].startswith(f"{REPO}@")
    assert client.url.startswith("http://127.0.0.1:") and client.url.endswith("/v1")


def test_digits_are_single_tokens_and_nothing_is_put_before_the_prompt(client):
    body = {"content": "<|im_start|>2048", "add_special": True, "with_pieces": True}
    pieces = [token["piece"] for token in client.post("/tokenize", body)["tokens"]]
    assert pieces == ["<|im_start|>", "2", "0", "4", "8"]


def test_a_wrong_key_is_refused(client):
    with pytest.raises(urllib.error.HTTPError) as refusal:
        client.chat("Hello", key="wrong")
    assert refusal.value.code == 401


def test_sampling_is_plain_temperature(client):
    used = client.post("/completion", {"prompt": "A", "n_predict": 1, "temperature": 0.5})
    expected = {"temperature": 0.5, "top_k": 0, "top_p": 1, "min_p": 0, "repeat_penalty": 1, "typical_p": 1}
    assert {name: used["generation_settings"][name] for name in expected} == expected


def test_a_slot_draws_a_fresh_seed_for_each_request(client):
    stories = {text_of(client.chat("Tell a story.", temperature=2, id_slot=0)) for _ in range(3)}
    assert len(stories) > 1


def test_parallel_requests_get_their_own_answers(client):
    capitals = {"France": "Paris", "Italy": "Rome", "Japan": "Tokyo"}
    with ThreadPoolExecutor() as pool:
        replies = pool.map(
            lambda land: client.chat(f"What is the capital of {land}?", temperature=0), capitals
        )
    assert all(city in text_of(reply) for city, reply in zip(capitals.values(), replies, strict=True))


def test_a_prompt_beyond_the_full_context_is_an_error(client):
    with pytest.raises(urllib.error.HTTPError) as refusal:
        client.chat("7" * CONTEXT_TOKENS)
    error = json.load(refusal.value)["error"]
    assert (error["type"], error["n_ctx"]) == ("exceed_context_size_error", 8192)


@on_linux
def test_the_child_has_no_keys_and_is_out_of_reach_of_ctrl_c(client):
    visible = b"".join(Path(f"/proc/{client.pid}/{name}").read_bytes() for name in ("environ", "cmdline"))
    assert b"sk-made-up" not in visible
    assert client.server.api_key.encode() not in visible + client.server.log.read_bytes()
    assert os.getsid(client.pid) != os.getsid(0)


@on_linux
def test_a_file_is_served_under_its_hash_and_stop_leaves_no_child(client, home):
    model = f"local/{RepoCache.of(REPO).read().path}"
    second = Client(LocalServer(model, home))
    try:
        assert f"local/{second.chat('Hi', max_tokens=1)['model']}" == resolved_id(model)
    finally:
        asyncio.run(second.server.stop())
    assert not is_running(second.pid)


@on_linux
def test_a_cached_model_starts_offline_and_dies_with_a_killed_parent(client, no_network):
    script = f"""
import asyncio, sys
from lostconv_assets.home import Home
from lostconv_assets.llm.local import LocalServer

server = LocalServer({MODEL!r}, Home.from_environment())
asyncio.run(server.start())
print(server._child._process.pid, flush=True)
sys.stdin.read()
"""
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", script], stdin=pipe, stdout=pipe, stderr=pipe) as parent:
        child = int(parent.stdout.readline())
        assert is_running(child)
        parent.send_signal(signal.SIGKILL)
        assert parent.stderr.read() == b""
    deadline = time.monotonic() + 60
    while is_running(child) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not is_running(child)


def test_offline_with_nothing_cached_says_what_to_fetch(no_network, home, tmp_path, monkeypatch):
    monkeypatch.setenv("LOSTCONV_MODEL_CACHE", str(tmp_path / "models"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    with pytest.raises(RunStopped, match=f"hf download {REPO}.*HF_HUB_CACHE"):
        asyncio.run(LocalServer(MODEL, home).start())


def test_a_gguf_repo_in_a_copied_hub_cache_is_used_as_it_is(client, no_network, home, tmp_path, monkeypatch):
    stored = tmp_path / "hub/models--someone--tiny-GGUF"
    (stored / "snapshots/abc").mkdir(parents=True)
    (stored / "snapshots/abc/tiny.gguf").symlink_to(RepoCache.of(REPO).read().path)
    (stored / "refs").mkdir()
    (stored / "refs/main").write_text("abc")
    monkeypatch.setenv("LOSTCONV_MODEL_CACHE", str(tmp_path / "models"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    second = Client(LocalServer("local/someone/tiny-GGUF", home))
    try:
        assert second.chat("Hi", max_tokens=1)["model"] == "someone/tiny-GGUF@abc:tiny.gguf"
    finally:
        asyncio.run(second.server.stop())


def test_a_broken_file_is_bad_input(home, tmp_path, monkeypatch):
    monkeypatch.setenv("LOSTCONV_MODEL_CACHE", str(tmp_path / "models"))
    Path("cut.gguf").write_bytes(b"GGUF\x03")
    with pytest.raises(InputError, match=r"cannot load .*cut\.gguf"):
        asyncio.run(LocalServer("local/cut.gguf", home).start())
