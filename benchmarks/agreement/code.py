"""The code scorer and extractor against HumanEval's verdicts, LiveCodeBench's extraction and the logs."""

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.agreement.logs import LoggedTurn, json_lines, logged_turns, released_instructions
from benchmarks.agreement.report import Agreement
from lostconv_assets.prompts import Prompts
from lostconv_assets.records import FULL_MARKS, Instruction
from lostconv_assets.sandbox import run_check
from lostconv_assets.tasks.code.fields import CodeFields
from lostconv_assets.tasks.code.pieces import find_pieces
from lostconv_assets.tasks.code.source import read_humaneval
from lostconv_assets.tasks.code.suite import build_suite
from lostconv_assets.tasks.code.syntax import IMPORTS, parse_or_empty
from lostconv_assets.tasks.code.task import CodeTask
from lostconv_assets.tasks.code.tested_function import functions
from lostconv_assets.tasks.sources import Sources


def measure(data: Path) -> list[Agreement]:
    task = CodeTask(Sources(data / "sources", may_download=False), Prompts())
    task.check_scorer()
    turns = list(logged_turns(data, "code"))
    return [
        _humaneval(task, data),
        _logged_scores(task, data, turns),
        _logged_candidates(task, turns),
        _livecodebench_extraction(task, data),
    ]


def _humaneval(task: CodeTask, data: Path) -> Agreement:
    result = Agreement("code: HumanEval completions", "HumanEval's own verdicts")
    rows = read_humaneval(task.sources)
    for path in sorted((data / "oracles" / "humaneval").glob("*.jsonl")):
        for sample in json_lines(path):
            row = rows[sample["task_id"]]
            instruction = Instruction(instruction_id=sample["task_id"], task="code", shards=(), fields=row)
            # The program that HumanEval's harness ran.
            passed = task.score(instruction, row["prompt"] + sample["completion"]).score == FULL_MARKS
            reason = _why_only_we_pass(row, sample) if passed and not sample["passed"] else None
            result.count(passed == sample["passed"], f"{path.name} {sample['task_id']}", reason)
    return result


def _why_only_we_pass(row: dict[str, Any], sample: dict[str, Any]) -> str | None:
    """The one change after which the completion passes, with none of our other leniency."""
    for reason, solution, entry, checker in _single_changes(row, sample):
        if run_check(solution, entry, checker).passed:
            return reason
    return None


def _single_changes(row: dict[str, Any], sample: dict[str, Any]) -> Iterator[tuple[str, str, str, str]]:
    """Each as its reason, solution, entry and checker."""
    name, code, test = row["entry_point"], row["prompt"] + sample["completion"], row["test"]
    written = [function.name for function in functions(parse_or_empty(sample["completion"]))]
    if "'type' object is not subscriptable" in sample["result"]:
        yield "recorded wrongly: `tuple[...]` fails only before Python 3.9", code, name, test
    if run_check(code, name, test).passed:
        return
    for other in written if name not in written else []:
        yield "on purpose: the function may have any name", code, other, test
    kept = [
        each.text for each in parse_or_empty(code) if each.is_definition or isinstance(each.node, IMPORTS)
    ]
    yield "on purpose: the reply's own examples do not run", "\n".join(kept), name, test
    yield "on purpose: the names in `typing` need no import", f"from typing import *\n{code}", name, test
    if missing := re.search(r"cannot import name '(\w+)' from '(\w+)'", sample["result"]):
        without = code.replace(f"from {missing[2]} import {missing[1]}\n", "")
        yield "on purpose: an import that fails but is not needed is passed over", without, name, test
    lenient = build_suite(CodeFields.model_validate(row)).checker
    yield "on purpose: a tuple equals the same list, and floats may differ a little", code, name, lenient


def _logged_scores(task: CodeTask, data: Path, turns: list[LoggedTurn]) -> Agreement:
    result = Agreement("code: logged answers", "the logged scores")
    instructions = released_instructions(data, "code")

    @cache
    def passes(task_id: str, answer: str) -> bool:
        return task.score(instructions[task_id], answer).score == FULL_MARKS

    for turn in turns:
        if turn.score is not None and turn.task_id in instructions:
            result.count(passes(turn.task_id, turn.answer or "") == turn.passed, turn.place)
    return result


def _logged_candidates(task: CodeTask, turns: list[LoggedTurn]) -> Agreement:
    result = Agreement("code: logged answers that scored", "the reply's candidates")
    for turn in turns:
        if turn.passed:
            logged = _definitions(turn.answer or "")
            found = any(logged <= _definitions(each) for each in task.candidates(turn.reply))
            result.count(bool(logged) and found, turn.place)
    return result


def _definitions(code: str) -> set[str]:
    """The logged answers lack their reply's examples and constants."""
    return {each.text for piece in find_pieces(code) for each in piece.statements if each.is_definition}


def _livecodebench_extraction(task: CodeTask, data: Path) -> Agreement:
    result = Agreement("code: LiveCodeBench replies", "LiveCodeBench's extracted code")
    for path in sorted((data / "oracles" / "livecodebench").glob("*.json")):
        for row in json.loads(path.read_bytes()):
            for reply, theirs in zip(row["output_list"], row["code_list"], strict=True):
                reading = task.read(reply)
                ours = reading.answer if reading.label == "answer_attempt" else None
                is_doubled = not theirs and ours is not None and reply.endswith(f"{ours}\n```\n```")
                reason = "recorded wrongly: a doubled closing fence hid the code" if is_doubled else None
                result.count((ours or "").strip() == theirs.strip(), row["question_id"], reason)
    return result
