"""The math scorer and rules against GSM8K's verdicts, replies in JSON, MATH-500's solutions and the logs."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.agreement.logs import LoggedTurn, json_lines, logged_turns, released_instructions
from benchmarks.agreement.replies import (
    LoggedTask,
    compare_candidates,
    compare_rules,
    compare_scores,
    passes,
)
from benchmarks.agreement.report import Agreement, share
from lostconv_assets.prompts import Prompts
from lostconv_assets.records import Instruction
from lostconv_assets.tasks.base import Task
from lostconv_assets.tasks.math.plain_numbers import value_of
from lostconv_assets.tasks.math.task import MathTask
from lostconv_assets.tasks.numbers import numerals
from lostconv_assets.tasks.sources import Sources

DEVELOPMENT = ("anthropic/claude-3-haiku",)
HELD_OUT = ("google/gemini-2.5-flash", "meta-llama/llama-3.1-8b-instruct")
"""Whoever changes the rules must not read these models' replies in the labelled logs."""


def measure(data: Path) -> list[Agreement]:
    logged = _logged(data)
    groups = {"development": DEVELOPMENT, "held out": HELD_OUT} | {
        f"held out, {model.partition('/')[2]}": (model,) for model in HELD_OUT
    }
    rules = [_rules(logged, name, models) for name, models in groups.items()]
    return [*measure_scorer(data), *measure_reasoning(data), *rules]


def measure_scorer(data: Path) -> list[Agreement]:
    logged = _logged(data)
    return [
        _gsm8k(data, logged),
        compare_scores(logged, partial(_explain_score, logged)),
        compare_candidates(logged, value_of),
        _json_answers(data, logged.task),
        *_math500(data, logged.task),
    ]


def measure_reasoning(data: Path) -> list[Agreement]:
    """The rules for prose, on reasoning whose last number is right. Its `answer` field is taken away."""
    task = _task(data)
    results: dict[str, Agreement] = {}
    for model, line, row, fields in _json_replies(data):
        reasoning, reference = str(fields.get("reasoning")), row["answer"].strip("# ")
        instruction = _problem(row["question"], reference)
        if (last := _last_number(reasoning)) and value_of(last) == value_of(reference):
            result = results.setdefault(model, Agreement(f"math rules, {model}", "reasoning that ends right"))
            result.count(_reply_passes(task, instruction, reasoning), f"line {line}")
    return list(results.values())


def _json_answers(data: Path, task: Task) -> Agreement:
    result = Agreement("math extractor", "the `answer` field of a JSON reply")
    for model, line, row, fields in _json_replies(data):
        said, ours = str(fields["answer"]).strip(), task.read(row["reply"]).answer or ""
        # Of a field in words, such as "18 apples", the rules give the number.
        agrees = ours == said or [number.text for number in numerals(said)] == [ours]
        is_one_of_several = len(numerals(said)) > 1 and ours in [number.text for number in numerals(said)]
        reason = "the field holds several numbers; we read one" if is_one_of_several else None
        result.count(agrees, f"{model}, line {line}", reason)
    return result


def _json_replies(data: Path) -> Iterator[tuple[str, int, dict[str, Any], dict[str, Any]]]:
    """Model, line, row and the reply's fields, for each reply that Python's own parser can read."""
    for path in sorted((data / "oracles/gsm8k_json").glob("*.jsonl.gz")):
        for line, row in enumerate(json_lines(path), 1):
            reply = row["reply"]
            try:
                fields = json.loads(reply[reply.find("{") : reply.rfind("}") + 1], strict=False)
            except ValueError:
                continue
            if "answer" in fields:
                yield path.name.removesuffix(".jsonl.gz"), line, row, fields


def _math500(data: Path, task: Task) -> list[Agreement]:
    own = Agreement("math extractor and scorer", "MATH-500's solutions, which must pass")
    others = Agreement("math extractor and scorer", "the next different MATH-500 answer, which must fail")
    rows = json_lines(data / "questions/math500.jsonl.gz")
    for at, row in enumerate(rows):
        other = next(other for other in rows[at:] + rows[:at] if other["answer"] != row["answer"])
        right, wrong = (_problem(each["problem"], each["answer"]) for each in (row, other))
        own.count(_reply_passes(task, right, row["solution"]), f"line {at + 1}")
        is_same = row["answer"].removeprefix("x=") == other["answer"].removeprefix("x=")
        reason = "the answers are the same: `5` and `x=5`" if is_same else None
        others.count(not passes(task, wrong, task.read(row["solution"]).answer), f"line {at + 1}", reason)
    return [own, others]


def _problem(question: str, answer: str) -> Instruction:
    fields = {"question": question, "answer": answer}
    return Instruction(instruction_id="problem", task="math", shards=(), fields=fields)


def _reply_passes(task: Task, instruction: Instruction, reply: str) -> bool:
    reading = task.read(reply)
    return reading.label == "answer_attempt" and passes(task, instruction, reading.answer)


def _task(data: Path) -> MathTask:
    return MathTask(Sources(data / "sources", may_download=False), Prompts())


def _logged(data: Path) -> LoggedTask:
    return LoggedTask(_task(data), released_instructions(data, "math"), list(logged_turns(data, "math")))


def _gsm8k(data: Path, logged: LoggedTask) -> Agreement:
    result = Agreement("math extractor and scorer", "GSM8K's `is_correct`")
    for line, row in enumerate(json_lines(data / "oracles/gsm8k/example_model_solutions.jsonl"), 1):
        instruction = _problem(row["question"], row["ground_truth"].rpartition("A:")[2])
        for model, solved in row.items():
            if isinstance(solved, dict):
                ours = passes(logged.task, instruction, logged.task.read(solved["solution"]).answer)
                result.count(ours == solved["is_correct"], f"line {line}, {model}")
    return result


def _rules(logged: LoggedTask, name: str, models: tuple[str, ...]) -> Agreement:
    turns = logged.labelled_turns(models)
    result = compare_rules(logged, f"math rules, {name}", turns, partial(_explain_reading, logged))
    n_agreeing = sum(logged.passes(turn, _last_number(turn.reply)) == turn.passed for turn in turns)
    result.figures["Last number"] = share(n_agreeing, len(turns))
    return result


def _last_number(reply: str) -> str | None:
    found = numerals(reply)
    return found[-1].text if found else None


def _explain_score(logged: LoggedTask, turn: LoggedTurn, ours: bool) -> str | None:
    """Compares plain text, so that the scorer is not its own witness."""
    reference = logged.instructions[turn.task_id].fields["answer"].rpartition("####")[2].strip()
    whole, answer = re.escape(reference), (turn.answer or "").strip()
    if ours and re.fullmatch(rf"\$?{whole}\.0+", answer):
        return "the record is wrong: it fails the reference written with `.00`"
    if not ours and re.fullmatch(rf"{whole}/\d+|\d+/{whole}", answer):
        return "on purpose: a fraction counts as its value, not as one of its terms"
    return None


def _explain_reading(logged: LoggedTask, turn: LoggedTurn, ours: bool) -> str | None:
    if ours and turn.label == "answer_attempt" and turn.answer == "":
        return "the record is incomplete: an attempt from which no answer was extracted"
    return _explain_score(logged, turn, ours)
