"""The scorer of many conversations at once."""

import asyncio
import json
import os
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property

from lostconv_assets.errors import AwaitingBatch
from lostconv_assets.grading.judge import ModelJudge
from lostconv_assets.grading.scorer import Scorer
from lostconv_assets.home import Home, folder_name
from lostconv_assets.records import Instruction, Mark
from lostconv_assets.tasks.base import Task

_CORES = ThreadPoolExecutor(os.cpu_count() or 1, "scorer")
"""For all tasks and models: more scorers than cores would make a slow answer's timeout depend on the load."""


class SharedScorer(Scorer):
    """Slow and judged marks are kept on disk by content, so chance cannot flip one."""

    def __init__(self, home: Home, model_folder: str, task: Task) -> None:
        super().__init__(task)
        self._path = home.cache / "verdicts" / model_folder / f"{folder_name(task.scorer_version)}.jsonl"
        self._under_way: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._in_a_batch: dict[str, AwaitingBatch] = {}

    async def _decide(
        self, key: str, instruction: Instruction, answer: str, judge: ModelJudge | None
    ) -> Mark:
        if not (judge or self.task.has_slow_scorer):
            return await super()._decide(key, instruction, answer, judge)
        async with self._under_way[key]:
            # Or each conversation with this answer would put its own request in the batch.
            if (halt := self._in_a_batch.get(key)) and halt.is_current and key not in self._kept:
                raise halt.with_traceback(None)
            try:
                if key not in self._kept:
                    self._keep(key, await super()._decide(key, instruction, answer, judge))
            except AwaitingBatch as awaiting:
                self._in_a_batch[key] = awaiting
                raise
        self._under_way.pop(key, None)
        return self._kept[key]

    async def _by_rule(self, instruction: Instruction, answer: str) -> Mark:
        if not self.task.has_slow_scorer:
            return self.task.score(instruction, answer)
        return await asyncio.get_running_loop().run_in_executor(_CORES, self.task.score, instruction, answer)

    @cached_property
    def _kept(self) -> dict[str, Mark]:
        kept = {}
        with suppress(FileNotFoundError), self._path.open("rb") as file:
            for line in file:
                with suppress(ValueError, TypeError):
                    key, score, basis, *criteria = json.loads(line)
                    kept[key] = Mark(score=score, basis=basis, criteria=criteria[0] if criteria else None)
        return kept

    def _keep(self, key: str, mark: Mark) -> None:
        self._kept[key] = mark
        criteria = [] if mark.criteria is None else [[each.model_dump() for each in mark.criteria]]
        with suppress(OSError):  # it is only a cache
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a") as file:
                file.write(json.dumps([key, mark.score, mark.basis, *criteria]) + "\n")
