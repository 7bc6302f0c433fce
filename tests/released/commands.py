"""The commands that made home.tar.xz, and the stand-in models that they called. All text is model-written.

The released code runs this module too, so it imports nothing of lostconv's.
"""

import json
import re
import zlib
from collections import Counter
from pathlib import Path

from tests.support.provider import Completion


def _each(flag, *values):
    return " ".join(f"{flag} {value}" for value in values)


RECOVERY = _each("--setting", "shuffled", "constraints-first", "vague-start", "correction", "wrong-turn")
VARIANTS = _each("--setting", "shuffle-concat", "sharded", "recap", "snowball", "sharded-2", "sharded-5")
REMEDIES = _each("--remedy", "user-turns-only", "restate", "restart", "ask-first", "memory")
HELPERS = "--user user --labeller labeller --judge judge"
STARTER = "--instructions starter --limit 1"
MARBLES = "--instructions own.json --task math"

# A test's time goes with the number of conditions, so each command crosses few tasks with few settings.
COMMANDS = {
    "rules": f"run --model plain {STARTER} --runs 2",
    "helpers": f"run --model helped {STARTER} --instructions own.json --runs 1 --setting sharded {HELPERS}",
    "settings": f"run --model helped {MARBLES} --runs 2 {VARIANTS} {RECOVERY} {HELPERS}",
    "agent": f"run --model agent {STARTER} --runs 1 --task code --task database --task actions "
    "--setting wrong-turn",
    "remedies": f"run --model remedied {MARBLES} --runs 1 --setting sharded {REMEDIES}",
    "options": f"run --model tuned {MARBLES} --runs 2 --setting sharded {HELPERS} "
    "--labels deciding --play-on --system-hint --snapshot spring --temperature 0.5 --max-tokens 300 "
    "--prompts prompts --remedy restate --remedy-model user",
    "import": "import logs.jsonl --instructions starter",
    "shard": "shard questions.jsonl --model sharder --verify verifier --runs 2 --out sharded.jsonl",
    "pinned": "run --model moving --experiment nights --runs 2 --setting sharded",
    "baseline": "baseline moving",
    "night": "nightly --date 2026-12-01",
    "misread": f"run --model misread {STARTER} --task math --runs 1",
}

MODELS = {
    **dict.fromkeys(["plain", "helped", "remedied", "moving", "misread", "verifier"], ""),
    **dict.fromkeys(["user", "labeller", "judge", "sharder"], ""),
    "tuned": 'system_prompt = "You work at a help desk."\nextra = { top_p = 0.9 }\n',
}
OTHER_TABLES = """
[models.agent]
callable = "released_agent:Agent"
version = "1"

[experiments.nights]
instructions = "starter"
tasks = ["math"]

[nightly]
experiment = "nights"
moving = ["moving"]
max_runs = 2
"""


def configure(provider):
    tables = [
        f'[models.{name}]\nid = "hosted_vllm/{name}"\napi_base = "{provider.url}"\n'
        f"input_usd_per_million = 0.5\noutput_usd_per_million = 2\n{more}"
        for name, more in MODELS.items()
    ]
    Path("lostconv.toml").write_text("\n".join([*tables, OTHER_TABLES]))


# By a word that shows the task: the last fact that it needs, a right reply and a wrong one.
ANSWERS = {
    "pens": ("5 blue", "The answer is 12.", "The answer is 7."),
    "marbles": ("8 white", "The answer is 35.", "The answer is 20."),
    "apples": ("green", "The answer is 31.", "The answer is 11."),
    "set_alarm": ("45", "[set_alarm(hour=7, minute=45)]", "[set_alarm(hour=7, minute=0)]"),
    "employees": (
        "30",
        "```sql\nSELECT name FROM employees WHERE city = 'Paris' AND age > 30\n```",
        "```sql\nSELECT name FROM employees WHERE city = 'Paris'\n```",
    ),
    "function": (
        "even",
        "```python\ndef sum_even(numbers):\n    return sum(n for n in numbers if n % 2 == 0)\n```",
        "```python\ndef sum_even(numbers):\n    return sum(numbers)\n```",
    ),
    "Tom Reed": ("Harbor", "Tom Reed won the Harbor Race in 2020.", "Tom Reed won in 2020."),
    "library": (
        "cafe",
        "- The library will open on Sundays. [1][3]\n- It is adding a cafe. [2]",
        "- Sundays [1]",
    ),
    "Anna": ("Hund", "Anna lives in Berlin.\nShe has a small dog.", "Anna lives in Berlin."),
    "capital": ("Seine", "Answer: Paris", "Answer: Rome"),
    "date": ("ISO", "That is 2024-02-29.", "That is 29 February."),
    "note": ("Friday", "Sam, lunch is now on Friday.", "Sam, lunch has moved."),
    "snack": ("nuts", "Try a pear.", "Try some almonds."),
}


class StandIns:
    """Every model of `MODELS`. An assistant's reply depends on the request and how often it came."""

    def __init__(self):
        self._times_asked = Counter()

    def __call__(self, request):
        model, last = request.body["model"], request.messages[-1]["content"]
        if model == "misread":
            return misread(request.messages)
        if model == "sharder":
            return shards(last)
        if (reply := helps(request.messages[0]["content"], last)) is not None:
            return reply
        asked = json.dumps([model, request.messages])
        self._times_asked[asked] += 1
        luck = 3 if model == "verifier" else (zlib.crc32(asked.encode()) + self._times_asked[asked]) % 4
        return answers(request.messages, luck)


def answers(messages, luck):
    said = " ".join(message["content"] for message in messages if message["role"] == "user")
    known = next((entry for word, entry in ANSWERS.items() if word in said), None)
    if known is None:
        return "Could you tell me more?" if luck else "The answer is 1."
    last_fact, right, wrong = known
    if last_fact in said:
        return (wrong, Completion(right, reasoning="Let me think."), right, right)[luck]
    return (wrong, Completion("First, we", finish_reason="length"), wrong, "What else should I know?")[luck]


def misread(messages):
    """The released math scorer took the first operand of these for the answer. The right one is 12."""
    if len(messages) > 2:
        return "The answer is 12."
    is_goal_alone = "red" not in messages[-1]["content"]
    return "The answer is 12 + 5 = 17." if is_goal_alone else "The answer is 7 + 5 = 12."


def helps(system, last):
    """The reply of a user, labeller, judge or remedy's model; None if an assistant is asked."""
    is_yes = zlib.crc32(last.encode()) % 3 > 0
    if "Shards not given yet" in last:
        chosen = int(last.rsplit(" ", 1)[1])
        listed = [json.loads(line) for line in last.splitlines() if line.startswith('{"shard_id"')]
        text = next(shard["text"] for shard in listed if shard["shard_id"] == chosen)
        return json.dumps({"shard_id": chosen, "message": f"oh, {text}"})
    if system.startswith("You sort the replies"):
        candidates = list(json.loads(last.rsplit("\n", 1)[1]))
        label = "answer_attempt" if candidates else "clarification"
        return json.dumps({"label": label, "candidate": candidates[-1] if candidates else None})
    if system.startswith("You check whether"):
        ids = sorted({int(number) for number in re.findall(r'"id": (\d+)', last)})
        return json.dumps({"items": [{"id": number, "kept": is_yes or number % 2 == 0} for number in ids]})
    if system.startswith("You check an assistant's reply"):
        reply = last.splitlines()[-1]
        return json.dumps(
            {"criteria": [{"id": 1, "met": "Sam" in reply}, {"id": 2, "met": "Friday" in reply}]}
        )
    if system.startswith("You grade a summary"):
        return json.dumps({"coverage": "full" if is_yes else "partial", "bullet": 1})
    if system.startswith("You answer one yes-or-no"):
        return json.dumps({"verdict": "yes" if "pear" in last else "no"})
    if system.startswith("You watch a chat"):
        return "yes" if is_yes else "no"
    if system.startswith(("You rewrite a chat", "You keep short notes")):
        return " ".join(last.splitlines()[1:-1])
    return None


def shards(last):
    if last.endswith("Same facts?"):
        return "YES"
    if "\n\nPieces:\n" in last:
        return last.rpartition("\n\nPieces:\n")[2]
    return "\n".join(f"- {sentence}" for sentence in last.split(". "))
