"""Writes home.tar.xz. Run it with the released code installed: `PYTHON -P tests/released/make_home.py`.

The archive holds `work/`, the folder that the commands ran in, and `home/` without Dagster's run history,
which names the machine's paths. Never write it again with later code. The inputs are model-written.
"""

import json
import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from lostconv_assets.cli.main import main as lostconv

sys.path.append(str(Path(__file__).parents[2]))

from tests.released.commands import COMMANDS, StandIns, configure
from tests.support.provider import Provider

ARCHIVE = Path(__file__).resolve().with_name("home.tar.xz")
COLOURS = ["red", "blue", "green", "black", "pink", "grey", "white"]
MARBLES = [f"I have {count} {colour} marbles." for count, colour in enumerate(COLOURS, 2)]
OWN = [
    {
        "task": "math",
        "question": " ".join([*MARBLES, "How many marbles do I have?"]),
        "answer": "#### 35",
        "shards": ["How many marbles do I have?", *MARBLES],
    },
    {
        "task": "exact",
        "question": "Which European capital lies on the Seine?",
        "answer": "Paris",
        "wrong_reply": "Answer: Oslo",
        "shards": ["Which city am I thinking of?", "It is a European capital.", "It lies on the Seine."],
    },
    {
        "task": "regex",
        "system_prompt": "You keep the calendar of a café.",
        "question": "Write the day after 28 February 2024 as an ISO date.",
        "pattern": r"\b2024-02-29\b",
        "shards": ["Write a date for me.", "It is the day after 28 February 2024.", "Use the ISO format."],
    },
    {
        "task": "rubric",
        "question": "Write a note to Sam that moves our lunch to Friday.",
        "rubric": ["It is addressed to Sam.", "It moves the lunch to Friday."],
        "shards": ["Write a note for me.", "It is to Sam.", "It should move our lunch to Friday."],
    },
    {
        "task": "multichallenge",
        "axis": "inference_memory",
        "target_question": "Is the snack free of nuts?",
        "shards": [{"shard": "I cannot eat nuts.", "reply": "Noted."}, {"shard": "Suggest a snack."}],
    },
]
QUESTION = {
    "task_id": "apples",
    "task": "math",
    "question": "I have 11 red apples. I have 20 green apples. How many apples are there?",
    "answer": "#### 31",
}
AGENT = '''"""Adds up the numbers that it is told, and notes each call in a file."""

import re


class Agent:
    def __init__(self, history):
        self.said = [message["content"] for message in history if message["role"] == "user"]

    def __call__(self, message):
        with open("agent_calls.txt", "a") as calls:
            calls.write("called\\n")
        self.said.append(message)
        numbers = {int(number) for number in re.findall(r"\\d+", " ".join(self.said))}
        return f"The answer is {sum(numbers)}." if numbers else "Which numbers?"
'''


def log(conv_id, *answers):
    trace = [{"role": "system", "content": "Add up.", "timestamp": "2026-01-01 12:00:00"}]
    for shard_id, answer in enumerate(answers, 1):
        evaluation = {"type": "answer-evaluation", "exact_answer": answer, "score": int(answer == "12")}
        trace += [
            {"role": "user", "content": f"Fact {shard_id}."},
            {"role": "log", "content": {"type": "shard_revealed", "shard_id": shard_id}},
            {"role": "assistant", "content": f"The answer is {answer}.", "cost_usd": 0.25},
            {"role": "log", "content": evaluation},
        ]
    names = {"assistant_model": "theirs", "system_model": "helper", "user_model": "helper"}
    about = {"conv_id": conv_id, "conv_type": "sharded", "task": "math", "task_id": "starter-math-1"}
    return about | names | {"trace": trace, "is_correct": answers[-1] == "12"}


def write_inputs():
    Path("own.json").write_text(json.dumps([{"task_id": each["task"], **each} for each in OWN]))
    Path("questions.jsonl").write_text(json.dumps(QUESTION))
    logs = [log("right", "1", "7", "12"), log("wrong", "1", "7", "5")]
    Path("logs.jsonl").write_text("\n".join(map(json.dumps, logs)))
    Path("released_agent.py").write_text(AGENT)
    Path("prompts/math").mkdir(parents=True)
    Path("prompts/math/system.md").write_text("Work it out, and end with the answer.")


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def main():
    with tempfile.TemporaryDirectory() as folder, Provider(StandIns()) as provider:
        home, work = Path(folder, "home"), Path(folder, "work")
        work.mkdir()
        os.chdir(work)
        write_inputs()
        configure(provider)
        os.environ["LOSTCONV_HOME"] = str(home)
        sys.dont_write_bytecode = True
        for command in COMMANDS.values():
            assert lostconv(command.split()) == 0, command
        shutil.rmtree(home / "dagster")
        for name in ("lostconv.toml", "agent_calls.txt"):
            Path(name).unlink()
        with tarfile.open(ARCHIVE, "w:xz", preset=9) as archive:
            for each in (home, work):
                archive.add(each, each.name, filter=anonymous)


if __name__ == "__main__":
    main()
