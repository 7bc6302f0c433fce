"""A stand-in provider in its own process. Every reply is a wrong attempt that no rule is sure of."""

import asyncio
import json
import random
import subprocess
import sys
import time
import urllib.request
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count

from aiohttp import web

PREAMBLE = (
    "Let me work through this with what I know so far, assuming typical values where you gave none. " * 6
)
STARTS = count(987_654_321)  # no two replies are alike, so no cache can flatter the figures


def filler(n_characters: int, seed: int) -> str:
    """Sentences that differ from reply to reply, so that they do not compress to nothing."""
    words = random.Random(seed).choices(PREAMBLE.lower().replace(".", "").split(), k=n_characters // 5)
    return " ".join(f"{' '.join(words[n : n + 12]).capitalize()}." for n in range(0, len(words), 12)) + " "


def reply_to(content: str, reply_chars: int = 0) -> str:
    if "Shards not given yet: " in content:
        shard_id = content.rsplit("Shards not given yet: ", 1)[1].split(",")[0]
        # It must really say the shard: a user that distorts one is asked again, which is one more call.
        start = content.index(f'{{"shard_id": {int(shard_id)},')
        shard = json.loads(content[start : content.index("\n", start)])
        return json.dumps({"shard_id": shard["shard_id"], "message": f"oh, and {shard['text']}"})
    if "\nCandidates:\n" in content:
        return json.dumps({"label": "answer_attempt", "candidate": "c3"})
    first = next(STARTS)
    opening = filler(reply_chars, first) if reply_chars else PREAMBLE
    return f"{opening}We start from {first} and add 111111111 more, which makes {first + 111111111} in total."


def as_completion(text: str) -> dict:
    return {
        "id": "reply",
        "object": "chat.completion",
        "created": 0,
        "model": "stand-in",
        "choices": [{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 200, "completion_tokens": 150, "total_tokens": 350},
    }


def as_anthropic_message(text: str) -> dict:
    return {
        "id": "reply",
        "type": "message",
        "role": "assistant",
        "model": "stand-in",
        "content": [{"type": "text", "text": text}],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": 200, "output_tokens": 150},
    }


async def serve(latency: float, reply_chars: int) -> None:
    stats: Counter[str] = Counter()
    times: dict[str, float] = {}

    async def complete(wrap: Callable[[str], dict], request: web.Request) -> web.Response:
        times.setdefault("first", time.time())
        body = await request.json()
        stats[body["model"]] += 1
        if latency:
            await asyncio.sleep(latency)
        content = body["messages"][-1]["content"]
        said = content if isinstance(content, str) else "".join(part["text"] for part in content)
        text = reply_to(said, reply_chars)
        times["last"] = time.time()
        return web.json_response(wrap(text))

    async def report(request: web.Request) -> web.Response:
        return web.json_response({"calls": stats, **times})

    app = web.Application()
    app.router.add_post("/v1/chat/completions", partial(complete, as_completion))
    app.router.add_post("/{base:.*}/messages", partial(complete, as_anthropic_message))
    app.router.add_get("/v1/stats", report)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=2048).start()
    print(f"http://127.0.0.1:{runner.addresses[0][1]}/v1", flush=True)
    await asyncio.to_thread(sys.stdin.read)


@contextmanager
def running(latency: float = 0, reply_chars: int = 0) -> Iterator[str]:
    """`reply_chars` makes the assistant's replies about that long."""
    command = [sys.executable, __file__, str(latency), str(reply_chars)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        yield server.stdout.readline().strip()


def stats(url: str) -> dict:
    with urllib.request.urlopen(f"{url}/stats") as response:
        return json.load(response)


if __name__ == "__main__":
    asyncio.run(serve(float(sys.argv[1]), int(sys.argv[2])))
