"""How the replies of one task are labelled and scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from lostconv_assets.hashing import content_hash, identity_hash
from lostconv_assets.records import FULL_MARKS, Label, Mark, Reading
from lostconv_assets.runner.judges import ModelJudge
from lostconv_assets.runner.labellers import ModelLabeller
from lostconv_assets.runner.reading import candidates_of, reading_of
from lostconv_assets.runner.scene import Scene, Turn
from lostconv_assets.runner.speakers import Speaker
from lostconv_assets.runner.verdicts import Verdicts
from lostconv_assets.store.tables import Row
from lostconv_assets.tasks.base import JudgedTask, Task

LabelSource = Literal["rule", "model", "fallback"]

READING_VERSION = 2
"""Raise it when the rules that tasks share, plugins too, can read a reply otherwise, as for its thinking."""


def grading_id(grader_id: str, task: Task) -> str:
    return identity_hash({"grader": grader_id, "scorer": task.scorer_version, "reading": READING_VERSION})


@dataclass(frozen=True)
class Extraction:
    label: Label
    answer: str | None
    """Only an attempt has one."""
    label_source: LabelSource


@dataclass(frozen=True)
class Grading:
    task: Task
    verdicts: Verdicts
    labeller: ModelLabeller | None = None
    """None labels by rule."""
    judge: Speaker | None = None
    """None scores by rule."""

    @cached_property
    def grader_id(self) -> str:
        labeller = self.labeller.labeller_id if self.labeller else "rules"
        return identity_hash({"labeller": labeller, "judge": self._judge_id})

    @cached_property
    def grading_id(self) -> str:
        return grading_id(self.grader_id, self.task)

    @property
    def has_labeller(self) -> bool:
        return self.labeller is not None

    def row(self) -> Row:
        stand_in = self.task.stand_in if isinstance(self.task, JudgedTask) else None
        return {
            "grading_id": self.grading_id,
            "grader_id": self.grader_id,
            "task": self.task.name,
            "labeller": self.labeller.speaker.model_id if self.labeller else "rules",
            "judge": self.judge.model_id if self.judge else stand_in,
            "scorer_version": self.task.scorer_version,
        }

    async def is_right(self, scene: Scene, turns: Sequence[Turn]) -> bool:
        """Whether the last of `turns` is a right answer. The labeller is asked only if that matters."""
        latest = turns[-1]
        if self.task.scores_last_attempt_only:
            if not latest.ending:
                return False
            turns = turns[: next((turn for turn in reversed(turns) if turn.graded_text.strip()), latest).turn]
            latest = turns[-1]
        # Scoring every candidate is quicker than reading the reply, unless the scorer is slow or paid.
        screens_first = not (self.judge or self.task.has_slow_scorer)
        if screens_first and not await self.could_decide(scene, latest):
            return False
        extraction = self.extract_for_free(scene, latest)
        if extraction is None and (screens_first or await self.could_decide(scene, latest)):
            extraction = await self.extract_by_model(scene, turns)
        answer = extraction.answer if extraction else None
        return answer is not None and (await self.score(scene, latest, answer)).score >= FULL_MARKS

    async def could_decide(self, scene: Scene, turn: Turn) -> bool:
        """Whether its label can change a score. Mostly, a reply with no right candidate cannot."""
        if self.task.has_partial_credit or turn.plays_on:
            return True
        # From the end, where a final answer usually stands.
        for candidate in reversed(candidates_of(self.task, turn.graded_text)):
            if (await self.score(scene, turn, candidate)).score >= FULL_MARKS:
                return True
        return False

    def extract_for_free(self, scene: Scene, turn: Turn) -> Extraction | None:
        """By rule, or by an earlier label that still holds. None where the model labeller must be asked."""
        text = turn.graded_text
        if not text.strip():
            return Extraction("missing", None, "rule")
        reading = reading_of(self.task, text)
        is_sure = reading.is_sure or not self.has_labeller
        if is_sure or (turn.is_only_turn and len(candidates_of(self.task, text)) <= 1):
            return self._extraction(turn, reading, "rule")
        for row in scene.earlier_labels:
            if (row["turn"], row["reply_hash"]) != (turn.turn, content_hash(text)):
                continue
            if row["label_source"] == "fallback":
                return self._extraction(turn, reading, "fallback")
            candidates = candidates_of(self.task, text)
            if row["label"] != "answer_attempt" or row["answer"] in candidates:
                return Extraction(row["label"], row["answer"], "model")
            if not candidates or (row["answer"] and len(candidates) == 1):  # there is nothing to choose
                return Extraction(row["label"], reading.answer, "model")
        return None

    async def extract_by_model(self, scene: Scene, turns: Sequence[Turn]) -> Extraction:
        assert self.labeller
        if reading := await self.labeller.read(scene, turns, self.grader_id):
            return self._extraction(turns[-1], reading, "model")
        return self._extraction(turns[-1], reading_of(self.task, turns[-1].graded_text), "fallback")

    async def score(self, scene: Scene, turn: Turn, answer: str) -> Mark:
        if self.judge and self._judge_id:
            judge = ModelJudge(self.judge, scene.caller, turn.turn, self.grader_id)
            return await self.verdicts.judged(scene.instruction, answer, judge, self._judge_id)
        return await self.verdicts.of(scene.instruction, answer)

    def _extraction(self, turn: Turn, reading: Reading, source: LabelSource) -> Extraction:
        label = "answer_attempt" if turn.is_only_turn or self.task.is_scripted else reading.label
        return Extraction(label, reading.answer if label == "answer_attempt" else None, source)

    @cached_property
    def _judge_id(self) -> str | None:
        prompts = self.task.prompts.starting_with(f"{self.task.name}/judge")
        return content_hash([self.judge.speaker_id, prompts]) if self.judge else None
