"""One model's part of a launch: its plans, played and graded."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import TypeVar

from filelock import FileLock

from lostconv_assets.errors import BudgetSpent, InputError, Interrupted
from lostconv_assets.instructions.validation import store_validation
from lostconv_assets.llm.checks import check_tools
from lostconv_assets.runner.batches.wave import Wave
from lostconv_assets.runner.batches.waves import Waves
from lostconv_assets.runner.caller import Client
from lostconv_assets.runner.chunk import Chunk, journalled_chunks, stored_chunks
from lostconv_assets.runner.constraints import chunks_to_check, constraint_jobs
from lostconv_assets.runner.grade_jobs import grade_jobs
from lostconv_assets.runner.gradings import Grading
from lostconv_assets.runner.inventory import inventory
from lostconv_assets.runner.jobs import Job
from lostconv_assets.runner.launch import Launch
from lostconv_assets.runner.model_access import ModelAccess
from lostconv_assets.runner.outcome import Outcome, read_outcome
from lostconv_assets.runner.plan import Plan
from lostconv_assets.runner.planner import check_grading, make_plan
from lostconv_assets.runner.play_jobs import Tally, find_pending, pending_in_a_language, play_jobs
from lostconv_assets.runner.roles import choose_assistant, choose_helpers
from lostconv_assets.runner.translations import FOLDER, Translations, passages_wanted
from lostconv_assets.runner.truncation import truncation_warning
from lostconv_assets.runner.upgrade import regrade_home
from lostconv_assets.runner.withdrawal import withdraw_unbegun
from lostconv_assets.tasks.calling.base import offers_tools

Item = TypeVar("Item")
PlanSource = Callable[[Callable[[Plan], None]], None]
"""Is given a function that plays a plan, and calls it for each plan that it wants, as the scores come in."""


class ModelRun(ModelAccess):
    def __init__(
        self, launch: Launch, model: str, plan: Plan | None = None, source: PlanSource | None = None
    ) -> None:
        """With no `source` it plays `plan`, which by default is all that the launch asks for."""
        self.assistant = choose_assistant(launch, model)
        super().__init__(launch, self.assistant)
        self.tally = Tally(launch.watcher.advance)
        self.outcome: Outcome | None = None
        """Known once it is scored."""
        self._plan, self._source, self._is_graded = plan, source, False
        self._own_waves: Waves | None = None

    @property
    def plan(self) -> Plan:
        """The one in hand: after `simulate`, the last that was played."""
        self._plan = self._plan or make_plan(self.launch, self.assistant.model.name)
        return self._plan

    @property
    def is_complete(self) -> bool:
        """Whether it has scores, lacks none, and was not stopped by hand."""
        outcome, is_stopped = self.outcome, isinstance(self.pool.stopped, Interrupted)
        return bool(outcome and outcome.statuses["completed"] and not outcome.shortfall and not is_stopped)

    def check_models(self) -> None:
        """Refuse, before any money is spent, what could not work. With nothing to do, no key is needed."""
        plan = self.plan
        self.give_notice([*plan.speakers, *choose_helpers(self.launch, self.assistant)])
        if any(
            find_pending(plan, each, number)[0] for number in plan.repetitions for each in plan.conditions
        ):
            for task, selection in plan.instructions.items():
                check_grading(plan.gradings[task], selection)
            for speaker in self.plan.speakers:
                self.check(speaker)
            if not self.assistant.model.is_agent and any(offers_tools(each.task) for each in plan.conditions):
                check_tools(self.assistant.model)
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
        """Play what is missing, and store it with the grades made in play."""
        if self._source:
            self._source(self._play)
        else:
            self._play(self.plan)
            withdraw_unbegun(self.plan, [each.name for each in self.launch.sets])

    def extract(self) -> Outcome:
        """Label what play left unlabelled, and regrade."""
        self._grade("Labelling", self.plan.labels_all)
        return read_outcome(self.plan)

    def score(self) -> Outcome:
        """Fill the gaps that keep a conversation from its score, unless `extract` has just tried to."""
        if not self._is_graded:
            self._grade("Scoring", labels_all=False)
        if self.plan.recovery_conditions:
            self._work("Checking constraints", None, lambda: iter([constraint_jobs(self.plan, self._client)]))
        self.outcome = read_outcome(self.plan)
        return self.outcome

    def _play(self, plan: Plan) -> None:
        client, self._plan, self._is_graded = self._client, plan, False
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
        if self._source is None:  # no later command goes on with a night's or a check's sample
            self._waves.keep_open(any(each.model.delivery == "batch" for each in plan.speakers))
        translations, self.tally.counts_reuse = self._translate(), True

        def phases() -> Iterator[Iterator[Job]]:
            # A conversation that continues another starts once that one is stored.
            for conditions in _in_phases(plan.conditions, lambda each: each.base is not None):
                yield play_jobs(plan, conditions, client, self.tally, translations)
            self.tally.counts_reuse = False  # a later wave finds what this run has played

        name = "@".join(filter(None, [self.assistant.model.name, self.assistant.snapshot]))
        self._work(name, self.plan.n_conversations, phases)
        if isinstance(self.pool.stopped, BudgetSpent) and self.assistant.model.has_session:
            self.launch.warn_once(
                f"{self.assistant.model.name} keeps sessions, so the conversations that the budget cut short "
                "start again, and are paid for again. Raise --budget, or lower --concurrency to cut fewer."
            )

    def _translate(self) -> dict[str, Translations]:
        """By translator. All models share them, so one run at a time makes those that are missing."""
        home, made = self.launch.home, {}
        for translator, passages in passages_wanted(pending_in_a_language(self.plan)):
            lock = FileLock(home.locks / f"{FOLDER}-{translator.translator_id}.lock")
            self._wait_for(lock)
            try:
                made[translator.translator_id] = translations = Translations(home, translator, self.pool)
                if jobs := translations.jobs(passages, self._client):
                    activity = f"Translating into {translator.language}"
                    self._work_through(activity, None, [iter(jobs)], [translator.speaker])
            finally:
                lock.release()
        return made

    def _grade(self, activity: str, labels_all: bool) -> None:
        plan, client = self.plan, self._client
        gradings = list(plan.gradings.values())
        # Rules cost nothing, so what an earlier run left ungraded under them is caught up too.
        gradings += [Grading(each.scorer) for each in gradings if each.labeller or each.judge]
        stored = [
            chunk
            for chunk in filter(plan.covers, stored_chunks(plan.home, plan.model_folder))
            if not inventory(chunk).is_graded(labels_all)
        ]

        def label_all(chunk: Chunk) -> Collection[str]:
            return plan.conversation_ids(chunk) if labels_all else ()

        def phases() -> Iterator[Iterator[Job]]:
            for chunks in _in_phases(stored, lambda each: each.base is not None):
                yield grade_jobs(plan.home, chunks, gradings, client, label_all)

        self._work(activity, None, phases)
        self._is_graded = True

    def _work(self, activity: str, total: int | None, phases: Callable[[], Iterator[Iterator[Job]]]) -> None:
        """`phases` gives the jobs of one pass. With batches, there is a pass for each wave."""
        self._waves.repeat(lambda: self._work_through(activity, total, phases(), self.plan.speakers))
        for chunk in filter(self.plan.covers, journalled_chunks(self.plan.home, self.plan.model_folder)):
            if warning := chunk.store_calls():
                self.launch.warn_once(warning)

    @property
    def _waves(self) -> Waves:
        if self._own_waves is None:
            self._own_waves = Waves(self.launch, self.assistant.model.name, self._client, self._perform)
            self._held.callback(self._own_waves.close)
        return self._own_waves

    def _perform(self, activity: str, total: int | None, job: Job) -> None:
        self._work_through(activity, total, [iter([job])], [self.assistant], most_at_once=1)

    def _unlocked_client(self) -> Client:
        client = super()._unlocked_client()
        wave = Wave(self.pool, client.folder, self.launch.home.batches / client.folder.name)
        return replace(client, wave=wave)


def _in_phases(items: list[Item], is_later: Callable[[Item], bool]) -> list[list[Item]]:
    later = [item for item in items if is_later(item)]
    return [[item for item in items if item not in later], later]
