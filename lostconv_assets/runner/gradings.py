"""A grading: the labeller, judge and scorer version that grade one task."""

import json
from dataclasses import dataclass
from functools import cached_property

from lostconv_assets.grading import labeller
from lostconv_assets.grading.grader import Grader
from lostconv_assets.grading.scorer import Scorer
from lostconv_assets.hashing import content_hash, identity_hash
from lostconv_assets.prompts import Prompts
from lostconv_assets.records import Instruction
from lostconv_assets.runner.speakers import Speaker
from lostconv_assets.store.tables import Row
from lostconv_assets.tasks.base import JudgedTask, Task

READING_VERSION = 2
"""Raise it when the rules that tasks share, plugins too, can read a reply otherwise, as for its thinking."""


def grading_id(grader_id: str, task: Task) -> str:
    return identity_hash({"grader": grader_id, "scorer": task.scorer_version, "reading": READING_VERSION})


def labeller_id(speaker: Speaker | None, prompts: Prompts) -> str:
    return content_hash([speaker.speaker_id, prompts.starting_with(labeller.PROMPTS)]) if speaker else "rules"


@dataclass(frozen=True)
class Grading:
    scorer: Scorer
    labeller: Speaker | None = None
    """None labels by rule."""
    judge: Speaker | None = None
    """None marks by rule."""
    replaced: Row | None = None
    """A stored row of `gradings`, whose labeller and judge are then known only by what they have said."""

    @property
    def task(self) -> Task:
        return self.scorer.task

    @cached_property
    def grader_id(self) -> str:
        if self.replaced:
            return str(self.replaced["grader_id"])
        return identity_hash(
            {"labeller": labeller_id(self.labeller, self.task.prompts), "judge": self._judge_id}
        )

    @cached_property
    def grading_id(self) -> str:
        return grading_id(self.grader_id, self.task)

    @property
    def has_labeller(self) -> bool:
        return self.replaced["labeller"] != "rules" if self.replaced else self.labeller is not None

    @property
    def has_judge(self) -> bool:
        return self.replaced["judge"] != self._stand_in if self.replaced else self.judge is not None

    def grader(self, instruction: Instruction) -> Grader:
        judge = (self.judge.model.name if self.judge else "", self._judge_id or self.grader_id)
        return Grader(
            self.scorer, instruction, has_labeller=self.has_labeller, judge=judge if self.has_judge else None
        )

    def row(self) -> Row:
        return (
            self.replaced
            or {
                "grader_id": self.grader_id,
                "task": self.task.name,
                "labeller": self.labeller.model_id if self.labeller else "rules",
                "judge": self.judge.model_id if self.judge else self._stand_in,
                "grader_json": json.dumps(self._settings, sort_keys=True),
            }
        ) | {"grading_id": self.grading_id, "scorer_version": self.task.scorer_version}

    @property
    def _settings(self) -> dict[str, object]:
        roles = (
            ("labeller", self.labeller, labeller.PROMPTS),
            ("judge", self.judge, f"{self.task.name}/judge"),
        )
        return {
            role: speaker.settings | {"prompt": self.task.prompts.starting_with(prefix)}
            for role, speaker, prefix in roles
            if speaker
        }

    @property
    def _stand_in(self) -> str | None:
        return self.task.stand_in if isinstance(self.task, JudgedTask) else None

    @cached_property
    def _judge_id(self) -> str | None:
        prompts = self.task.prompts.starting_with(f"{self.task.name}/judge")
        return content_hash([self.judge.speaker_id, prompts]) if self.judge else None
