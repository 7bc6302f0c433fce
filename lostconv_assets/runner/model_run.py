"""One model's part of a launch: its plan and its three stages."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TypeVar

from lostconv_assets.errors import InputError
from lostconv_assets.instructions.validation import store_validation
from lostconv_assets.runner.chunk import Chunk, journalled_chunks, stored_chunks
from lostconv_assets.runner.constraints import chunks_to_check, constraint_jobs
from lostconv_assets.runner.derived import Derivation, derivation_jobs
from lostconv_assets.runner.extraction import Extractor
from lostconv_assets.runner.grading import Grading
from lostconv_assets.runner.launch import Launch
from lostconv_assets.runner.model_access import ModelAccess
from lostconv_assets.runner.outcome import Outcome, read_outcome
from lostconv_assets.runner.plan import Plan
from lostconv_assets.runner.planner import check_grading, make_plan
from lostconv_assets.runner.roles import choose_assistant, choose_helpers
from lostconv_assets.runner.scoring import Scorer
from lostconv_assets.runner.transcripts import Tally, conversation_jobs, find_pending
from lostconv_assets.runner.truncation import truncation_warning
from lostconv_assets.runner.upgrade import regrade_home
from lostconv_assets.runner.workers import Job

Item = TypeVar("Item")


class ModelRun(ModelAccess):
    def __init__(self, launch: Launch, model: str) -> None:
        self.assistant = choose_assistant(launch, model)
        super().__init__(launch, self.assistant)
        self.tally = Tally(launch.watcher.advance)
        self.outcome: Outcome | None = None
        """Known once it is scored."""

    @cached_property
    def plan(self) -> Plan:
        return make_plan(self.launch, self.assistant.model.name)

    def check_models(self) -> None:
        """Refuse, before any money is spent, what could not work. With nothing to do, no key is needed."""
        plan = self.plan
        self.give_notice([*plan.speakers, *choose_helpers(self.launch, self.assistant)])
        if any(
            find_pending(plan, each, number)[0] for number in plan.repetitions for each in plan.conditions
        ):
            for grading in (plan.gradings[task] for task in plan.instructions):
                check_grading(grading)
            for speaker in self.plan.speakers:
                self.check(speaker)
        elif (judge := plan.constraint_judge) and any(
            final.undecided for chunk in chunks_to_check(plan) for final in chunk.wanting
        ):
            self.check(judge)
        # Also with nothing to play, or the last checkpoint's figures would pass for this one's.
        if (objection := self.served.look()) and not self.assistant.snapshot:
            raise InputError(objection)
        # What is stored under a named snapshot can still be graded; the assistant is not asked.
        for warning in filter(None, [objection, truncation_warning(plan)]):
            self.launch.warn_once(warning)

    def simulate(self) -> None:
        line = self._line
        regrade_home(self.launch.home, self.launch.watcher, self.plan.gradings, held=self.plan.model_folder)
        self.check_models()
        for _, validation in self.launch.validations:
            store_validation(validation, self.launch.home)
        for name in self.plan.other_names():
            self.launch.watcher.warn(
                f"{self.assistant.model.name} has the same id and settings as {name}, so it takes over those "
                "conversations. If they are different models, give one a snapshot."
            )
        self.plan.store()
        # A conversation that continues another starts once that one is stored.
        phases = (
            conversation_jobs(self.plan, conditions, line, self.tally)
            for conditions in _in_phases(self.plan.conditions, lambda each: each.base is not None)
        )
        self._work(self.assistant.model.name, self.plan.n_conversations, phases)

    def extract(self) -> Outcome:
        plan = self.plan

        def extractor(chunk: Chunk, grading: Grading) -> Extractor:
            return Extractor(chunk, grading, plan.conversation_ids(chunk) if plan.labels_all else frozenset())

        self._derive("Labelling", extractor)
        return read_outcome(self.plan)

    def score(self) -> Outcome:
        self._derive("Scoring", Scorer)
        if self.plan.recovery_conditions:
            self._work("Checking constraints", None, iter([constraint_jobs(self.plan, self._line)]))
        self.outcome = read_outcome(self.plan)
        return self.outcome

    def _derive(self, activity: str, derivation: Callable[[Chunk, Grading], Derivation]) -> None:
        gradings = list(self.plan.gradings.values())
        # Rules cost nothing, so what an earlier run left ungraded under them is caught up too.
        gradings += [
            Grading(grading.task, grading.verdicts)
            for grading in gradings
            if grading.labeller or grading.judge
        ]
        home, line = self.launch.home, self._line
        phases = (
            derivation_jobs(derivation, home, chunks, gradings, line)
            for chunks in _in_phases(self._stored_chunks(), lambda each: each.base is not None)
        )
        self._work(activity, None, phases)

    def _work(self, activity: str, total: int | None, phases: Iterator[Iterator[Job]]) -> None:
        self._work_through(activity, total, phases, self.plan.speakers)
        for chunk in self._journalled_chunks():
            chunk.store_calls()

    def _stored_chunks(self) -> list[Chunk]:
        return stored_chunks(self.launch.home, self.plan.model_folder)

    def _journalled_chunks(self) -> list[Chunk]:
        return journalled_chunks(self.launch.home, self.plan.model_folder)


def _in_phases(items: list[Item], is_later: Callable[[Item], bool]) -> list[list[Item]]:
    later = [item for item in items if is_later(item)]
    return [[item for item in items if item not in later], later]
