"""The math scorer and rules against GSM8K's verdicts and the logs."""

import re
from functools import partial
from pathlib import Path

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
    return [*measure_scorer(data), *(_rules(logged, name, models) for name, models in groups.items())]


def measure_scorer(data: Path) -> list[Agreement]:
    logged = _logged(data)
    return [
        _gsm8k(data, logged),
        compare_scores(logged, partial(_explain_score, logged)),
        compare_candidates(logged, value_of),
    ]


def _logged(data: Path) -> LoggedTask:
    task = MathTask(Sources(data / "sources", may_download=False), Prompts())
    return LoggedTask(task, released_instructions(data, "math"), list(logged_turns(data, "math")))


def _gsm8k(data: Path, logged: LoggedTask) -> Agreement:
    result = Agreement("math extractor and scorer", "GSM8K's `is_correct`")
    for line, row in enumerate(json_lines(data / "oracles/gsm8k/example_model_solutions.jsonl"), 1):
        fields = {"question": row["question"], "answer": row["ground_truth"].rpartition("A:")[2]}
        instruction = Instruction(instruction_id=str(line), task="math", shards=(), fields=fields)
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
