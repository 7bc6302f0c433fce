"""One side of a comparison: an evaluation's scores on one set, and the terms that they were made on."""

from collections.abc import Iterable, Mapping
from typing import Self

from lostconv_assets.records import Record
from lostconv_assets.store.tables import Row

JUDGED_SETTING = "sharded"
SAMPLE_PREFIX = "nightly-"
"""Starts the snapshot of every nightly sample, so that none is ever mixed with a full evaluation."""
MOST_NAMED = 3


class Terms(Record):
    """All that makes a task's scores, apart from the assistant and the instructions."""

    protocol_id: str
    user_model: str | None
    user_temperature: float | None
    plays_on: bool
    prompts_hash: str | None
    grading_id: str
    labeller: str | None
    judge: str | None
    scorer_version: str | None

    @classmethod
    def of(cls, row: Row) -> Self:
        return cls(**{name: row[name] for name in cls.model_fields})

    def objections(self, other: "Terms", task: str) -> list[str]:
        found = []
        if self._user != other._user:
            found.append(f"The user differs: {self._user} against {other._user}.")
        if self.plays_on != other.plays_on:
            found.append("Only one side plays on after a right answer.")
        if self.prompts_hash != other.prompts_hash:
            found.append(f"The prompts of {task} differ.")
        if self.grading_id != other.grading_id:
            how = f"{self._grader} against {other._grader}"
            if self._grader == other._grader:
                how = "the labeller or judge has other settings or prompts, or one side is not regraded yet"
            found.append(f"The grading of {task} differs: {how}.")
        if self.protocol_id != other.protocol_id and not found:
            found.append("The user, labeller or judge has other settings or prompts.")
        return found

    def regrades(self, old: "Terms") -> bool:
        """Whether it differs in the scorer alone. The protocol covers the labeller and the judge."""
        rescored = old.model_copy(update=self.model_dump(include={"grading_id", "scorer_version"}))
        return self != old and self == rescored

    @property
    def _user(self) -> str:
        return f"{self.user_model} at temperature {self.user_temperature}" if self.user_model else "scripted"

    @property
    def _grader(self) -> str:
        judge = f", judged by {self.judge}" if self.judge else ""
        return f"labels by {self.labeller}{judge}, scorer {self.scorer_version}"


class Result(Record):
    instruction_id: str
    task: str
    scores: list[float | None]
    """By repetition. None is a conversation that began and has no score."""


class Side(Record):
    evaluation_id: str
    model: str
    model_id: str | None
    snapshot: str | None
    remedy: str | None
    instruction_set: str
    terms: dict[str, dict[str, Terms]]
    """By setting and task."""
    results: dict[str, dict[str, Result]]
    """By setting and instruction hash."""
    skipped: list[str]
    """The instructions that do not fit its context."""
    n_valid: int
    """The set's valid instructions in its tasks, whether played or not."""
    served_model: str | None
    sampled_confidence: float | None
    """That of the night's looks, if it is a nightly sample."""

    @property
    def label(self) -> str:
        return label(self.model, self.snapshot, self.remedy)

    @property
    def is_sample(self) -> bool:
        return (self.snapshot or "").startswith(SAMPLE_PREFIX)

    @property
    def judged(self) -> dict[str, Result]:
        return self.results.get(JUDGED_SETTING, {})

    def objections(self, terms: Mapping[str, Terms]) -> list[str]:
        """Why its SHARDED scores cannot be held against ones made on these terms, in the tasks of both."""
        own = self.terms[JUDGED_SETTING]
        found = (each for task in terms if task in own for each in own[task].objections(terms[task], task))
        return list(dict.fromkeys(found))


def label(model: str, snapshot: str | None, remedy: str | None = None) -> str:
    return model + (f"+{remedy}" if remedy else "") + (f"@{snapshot}" if snapshot else "")


def name_some(names: Iterable[str]) -> str:
    listed = sorted(names)
    more = f" and {len(listed) - MOST_NAMED:,} more" if len(listed) > MOST_NAMED else ""
    return ", ".join(listed[:MOST_NAMED]) + more
