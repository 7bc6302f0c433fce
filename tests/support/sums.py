"""A tiny model-written benchmark, stand-in models for it, and short ways to run it and read its results."""

import json
import re
from pathlib import Path

from lostconv_assets.home import Home
from lostconv_assets.store.connections import open_warehouse


def instruction(number):
    red, green = 10 + number, 200 + number
    shards = ["how many apples do I have?", f"I have {red} red apples", f"I have {green} green apples"]
    return {
        "task_id": f"sum-{number}",
        "task": "math",
        "question": f"I have {red} red apples and {green} green apples. How many apples do I have?",
        "answer": f"#### {red + green}",
        "shards": [{"shard_id": index, "shard": text} for index, text in enumerate(shards, 1)],
    }


def write_sums(count=2, name="sums.json"):
    Path(name).write_text(json.dumps([instruction(number) for number in range(count)]))
    return name


def facts(request):
    said = " ".join(message["content"] for message in request.messages if message["role"] == "user")
    return [int(number) for number in re.findall(r"(\d+) (?:red|green)", said)]


def adds_up(request):
    return f"The answer is {sum(facts(request))}." if facts(request) else "Which apples do you have?"


def forgets(request):
    """Right in one turn; over several, it keeps only the latest fact."""
    if len(request.messages) > 2:
        return f"The answer is {facts(request)[-1]}."
    return adds_up(request)


def is_user_call(request):
    return "Shards not given yet" in request.messages[-1]["content"]


def helps(request):
    """A user who gives the last shard first, and a labeller who takes the last candidate."""
    content = request.messages[-1]["content"]
    if is_user_call(request):
        chosen = int(content.rsplit(" ", 1)[1])
        shards = [json.loads(line) for line in content.splitlines() if line.startswith('{"shard_id"')]
        text = next(shard["text"] for shard in shards if shard["shard_id"] == chosen)
        return json.dumps({"shard_id": chosen, "message": f"oh, {text}"})
    candidates = list(json.loads(content.rsplit("\n", 1)[1])) if "Candidates:" in content else []
    label = "answer_attempt" if candidates else "clarification"
    return json.dumps({"label": label, "candidate": candidates[-1] if candidates else None})


def configure(extra="", prefix="hosted_vllm", **providers):
    """Write lostconv.toml with one alias a provider. `extra` lines go to the first of them."""
    tables = []
    for alias, provider in providers.items():
        tables.append(
            f'[models.{alias}]\nid = "{prefix}/{alias}"\napi_base = "{provider.url}"\n'
            f"retry_seconds = 0.005\n{extra}\n"
        )
        extra = ""
    Path("lostconv.toml").write_text("\n".join(tables))


def run_arguments(*more, model="tested", instructions="sums.json", runs=1):
    return ["run", "--model", model, "--instructions", instructions, "--runs", str(runs), *more]


def rows(sql):
    with open_warehouse(Home.from_environment()) as warehouse:
        return warehouse.sql(sql).fetchall()
