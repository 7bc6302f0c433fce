"""Runs the sums against a provider's batch server, and reads what that came to."""

import json
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.batch_servers import AnthropicServer, OpenaiServer
from tests.support.sums import forgets, helps, rows, run_arguments, write_sums

MODEL_IDS = {OpenaiServer: "openai/gpt-6-luna", AnthropicServer: "anthropic/claude-haiku-5-5"}
SERVERS = list(MODEL_IDS)
BATCH = run_arguments("--delivery", "batch")
N_CALLS = 2 * (1 + 1 + 3)
WAVES = [6, 2, 2]
FINISHED = {"solved": 4, "out_of_shards": 2}
at_both = pytest.mark.parametrize("server", SERVERS, indirect=True)
RESULTS = """
    select conversation_id, status, score, turn, user_message, reply, label
    from conversations left join turns using (conversation_id) order by all"""


def answers(request):
    """The model under test, or its helper."""
    return helps(request) if request.body["model"] == "helper" else forgets(request)


def configure_server(server, extra="", names=("tested",), retry_seconds=0.002):
    """With round prices: live, a dollar for each thousand tokens."""
    tables = [
        f'[models.{name}]\nid = "{MODEL_IDS[type(server)] if name == "tested" else f"openai/{name}"}"\n'
        f'api_base = "{server.api_base}"\nmax_tokens = 40\nretry_seconds = {retry_seconds}\n'
        f"input_usd_per_million = 1000\noutput_usd_per_million = 1000\n{extra}\n"
        for name in names
    ]
    Path("lostconv.toml").write_text("\n".join(["[defaults]\nbudget = 1000\n", *tables]))


def billed_usd(server):
    rates = {"live": 1 / 1000, "batch": 1 / 2000}
    return sum((each.prompt_tokens + each.completion_tokens) * rates[each.delivery] for each in server.billed)


def billed_twice(server):
    """With one run of each instruction, only the first turns of SHARDED are alike."""
    bodies = Counter(json.dumps(each.messages) for each in server.billed if len(each.messages) > 2)
    return [body for body, count in bodies.items() if count > 1]


def recorded_usd():
    return rows("select coalesce(sum(cost_usd), 0) from llm_calls")[0][0]


def endings():
    return dict(rows("select end_reason, count(*) from conversations group by all"))


def sizes(server):
    return [len(each.requests) for each in server.batches if not each.is_foreign]


@contextmanager
def serving_sums(kind=OpenaiServer):
    with kind(answers, key=None) as server:
        configure_server(server)
        write_sums()
        yield server


def is_first_sum_in_full(request):
    return request.messages[-1]["content"].count("I have 10 red apples and") == 1


def assert_paid_once(server, home):
    assert endings() == FINISHED
    assert (len(server.billed), billed_twice(server)) == (N_CALLS, [])
    assert recorded_usd() == pytest.approx(billed_usd(server))
    assert list(home.batches.glob("*/*")) == []
