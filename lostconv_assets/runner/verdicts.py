"""Scores an answer once. Slow and judged verdicts are kept by content, so chance cannot flip one."""

import asyncio
import json
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cached_property

from lostconv_assets.hashing import content_hash
from lostconv_assets.home import Home, folder_name
from lostconv_assets.records import Instruction, Mark
from lostconv_assets.runner.reading import errors_as_faults
from lostconv_assets.tasks.base import Judge, JudgedTask, Task


class Verdicts:
    def __init__(self, home: Home, model_folder: str, task: Task) -> None:
        self._task = task
        self._path = home.cache / "verdicts" / model_folder / f"{folder_name(task.scorer_version)}.jsonl"
        # More scorers than cores would make a slow answer's timeout depend on the load.
        self._cores = asyncio.Semaphore(os.cpu_count() or 1)
        self._under_way: dict[str, asyncio.Event] = {}

    async def of(self, instruction: Instruction, answer: str) -> Mark:
        """By the task's own scorer."""

        async def score() -> Mark:
            if not self._task.has_slow_scorer:
                return self._task.score(instruction, answer)
            async with self._cores:
                return await asyncio.to_thread(self._task.score, instruction, answer)

        if not self._task.has_slow_scorer:
            return await self._checked(score)
        return await self._once(content_hash([instruction.instruction_hash, answer]), score)

    async def judged(self, instruction: Instruction, answer: str, judge: Judge, judge_id: str) -> Mark:
        task = self._task
        assert isinstance(task, JudgedTask)
        key = content_hash([instruction.instruction_hash, answer, judge_id])
        return await self._once(key, lambda: task.judge(instruction, answer, judge))

    async def _once(self, key: str, decide: Callable[[], Awaitable[Mark]]) -> Mark:
        while key in self._under_way:
            await self._under_way[key].wait()
        if key not in self._known:
            self._under_way[key] = asyncio.Event()
            try:
                self._keep(key, await self._checked(decide))
            finally:
                self._under_way.pop(key).set()
        score, basis = self._known[key]
        return Mark(score=score, basis=basis)

    async def _checked(self, decide: Callable[[], Awaitable[Mark]]) -> Mark:
        with errors_as_faults(self._task):
            return await decide()

    @cached_property
    def _known(self) -> dict[str, tuple[float, str | None]]:
        known = {}
        with suppress(FileNotFoundError), self._path.open("rb") as file:
            for line in file:
                with suppress(ValueError, TypeError):
                    key, score, basis = json.loads(line)
                    known[key] = (score, basis)
        return known

    def _keep(self, key: str, verdict: Mark) -> None:
        self._known[key] = (verdict.score, verdict.basis)
        with suppress(OSError):  # it is only a cache
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a") as file:
                file.write(json.dumps([key, verdict.score, verdict.basis]) + "\n")
