"""Marks each answer once."""

from collections import deque

from lostconv_assets.grading.judge import ModelJudge
from lostconv_assets.grading.rules import errors_as_faults
from lostconv_assets.hashing import content_hash
from lostconv_assets.records import Instruction, Mark
from lostconv_assets.tasks.base import JudgedTask, Task

MOST_QUICK_MARKS = 20_000
"""Of the marks that cost nothing to make again, only the latest are remembered."""


class Scorer:
    """A task's scorer, with a memory of the answers that it has marked."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self._marks: dict[str, Mark] = {}
        self._quick_keys: deque[str] = deque()

    async def mark(self, instruction: Instruction, answer: str, judge: ModelJudge | None) -> Mark:
        """By the judge, if there is one. Raises `Fault` where the scorer cannot work."""
        key = content_hash([instruction.instruction_hash, answer, *([judge.judge_id] if judge else [])])
        if key not in self._marks:
            self._marks[key] = await self._decide(key, instruction, answer, judge)
            if not (judge or self.task.has_slow_scorer):
                self._quick_keys.append(key)
                if len(self._quick_keys) > MOST_QUICK_MARKS:
                    del self._marks[self._quick_keys.popleft()]
        return self._marks[key]

    async def _decide(
        self, key: str, instruction: Instruction, answer: str, judge: ModelJudge | None
    ) -> Mark:
        with errors_as_faults(self.task):
            if judge and isinstance(self.task, JudgedTask):
                return await self.task.judge(instruction, answer, judge)
            return await self._by_rule(instruction, answer)

    async def _by_rule(self, instruction: Instruction, answer: str) -> Mark:
        return self.task.score(instruction, answer)
