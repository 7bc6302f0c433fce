import pytest

from lostconv_assets.config.models import Model
from lostconv_assets.llm.catalogue import resolved_id
from lostconv_assets.store.tables import CONDITIONS
from tests.llm.conftest import Bench
from tests.support.playing import play
from tests.support.provider import Completion, Provider
from tests.support.sums import adds_up, run_arguments, write_sums
from tests.support.vendors import Ollama


def ask_ollama(home, n_tokens, **fields):
    bench = Bench(home, "ollama")
    turns = [("user", "long " * (n_tokens * 4 // 5)), ("assistant", "Go on."), ("user", "Well?")]
    request = bench.request().model_copy(update={"messages": [{"role": r, "content": c} for r, c in turns]})
    with Ollama(lambda request: f"{len(request.messages)} turns") as server:
        model = bench.model(server, api_base=server.origin, **fields)
        return bench.run(lambda pool: pool.complete(model, request)), server.chats


@pytest.mark.parametrize("n_tokens", [100, 20_000])
def test_ollama_reads_the_whole_dialogue(home, n_tokens):
    reply, [chat] = ask_ollama(home, n_tokens)
    assert reply.text == "3 turns"
    assert chat.body["truncate"] is chat.body["shift"] is False
    assert n_tokens < chat.body["options"]["num_ctx"] <= 32_768


@pytest.mark.parametrize(
    ("n_tokens", "fields"),
    [(40_000, {}), (3000, {"context_tokens": 2048}), (3000, {"extra": {"num_ctx": 2048}})],
)
def test_ollamas_overflow_is_one(home, n_tokens, fields):
    assert ask_ollama(home, n_tokens, **fields)[0].finish_reason == "context_overflow"


def test_results_stored_through_the_flat_route_are_not_reused_and_the_user_is_told(home, capsys):
    assert resolved_id(Model(id="ollama/llama3", name="x")) == "ollama_chat/llama3"
    write_sums()
    with Ollama(adds_up) as server:
        arguments = run_arguments("--api-base", server.origin, model="ollama/llama3")
        play(*arguments)
        assert "flattened" not in capsys.readouterr().err
        stored = CONDITIONS.read(CONDITIONS.files(home)[0])[0] | {"model_id": "ollama/llama3"}
        CONDITIONS.write(CONDITIONS.path(home, "ollama-llama3", "math", "old"), [stored])
        play(*arguments)
    assert "now runs as ollama_chat/llama3" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "reported", "is_warned"),
    [
        ("word " * 16_000, 4096, True),
        ("word " * 16_000, 16_000, False),
        ("a" + " " * 40_000 + "table", 400, False),
        ("\u0441\u043b\u043e\u0432\u043e " * 4000, 4500, False),
        ("word " * 100, 1, False),
    ],
    ids=["cut", "whole", "padding", "two bytes a letter", "short"],
)
def test_any_endpoint_that_reads_far_less_than_it_was_sent_is_warned_of(bench, text, reported, is_warned):
    with Provider(
        lambda _: Completion("4", usage={"prompt_tokens": reported, "completion_tokens": 1})
    ) as server:
        bench.ask(bench.model(server), text)
    assert any("dropping early turns" in each for each in bench.warnings) == is_warned


def test_stored_conversations_that_ollama_cut_short_are_warned_of(capsys):
    write_sums()
    with Ollama(lambda request: "Go on. " * 3000) as server:
        arguments = run_arguments("--api-base", server.origin, model="ollama_chat/llama3")
        play(*arguments, "--snapshot", "whole")
        play(*arguments, "--snapshot", "whole")
        assert "stored conversations" not in capsys.readouterr().err
        serve = server.serve
        server.serve = lambda request: serve(request) | {"prompt_eval_count": 4096}
        play(*arguments)
        play(*arguments)
    assert "In 2 of the stored conversations" in capsys.readouterr().err
