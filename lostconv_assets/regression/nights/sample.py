"""A model run that plays its conversations look by look, and stops once its verdict is settled."""

from dataclasses import replace
from functools import cached_property

from lostconv_assets.config.nightly import Nightly
from lostconv_assets.errors import BudgetSpent, InputError
from lostconv_assets.regression.baseline import Baseline
from lostconv_assets.regression.comparison import ChangedInstruction, most_changed
from lostconv_assets.regression.differences import Runs, Verdict, number_tasks
from lostconv_assets.regression.sequential import Design, Look, LookResult
from lostconv_assets.regression.sides import JUDGED_SETTING, Terms, label, name_some
from lostconv_assets.runner.chunk import Chunk
from lostconv_assets.runner.launch import Launch
from lostconv_assets.runner.model_run import ModelRun
from lostconv_assets.runner.plan import Plan, Selected
from lostconv_assets.runner.planner import make_plan
from lostconv_assets.store.tables import SCORES

MOST_UNSCORED = 0.2
"""With a larger share of a chunk lost to faults, further chunks would only waste money."""


class SampledRun(ModelRun):
    """`plan` is the look in hand, so that the assets downstream see just what was drawn."""

    def __init__(self, launch: Launch, model: str, baseline: Baseline, settings: Nightly) -> None:
        super().__init__(launch, model)
        self.baseline, self._settings = baseline, settings
        self._whole = self.plan = judged_plan(launch, model)
        self.finding: LookResult | None = None
        """That of the last look that counts."""
        self.verdict: Verdict | None = None
        self.most_changed: list[ChangedInstruction] = []
        self.setback: str | None = None
        """Why it stopped with no verdict."""
        self._drawn: dict[str, list[float | None]] = {}

    @property
    def remedy(self) -> str | None:
        applied = self._whole.evaluations[0].remedy
        return applied.name if applied else None

    @property
    def n_skipped(self) -> int:
        """The instructions with a SHARDED form that do not fit its context, or the baseline's."""
        tasks, asked = self.launch.tasks, self.launch.selection
        return sum(len(asked[name]) for name in asked if not tasks[name].has_fixed_history) - len(
            self.selection
        )

    @cached_property
    def selection(self) -> list[Selected]:
        planned = (each for selected in self._whole.instructions.values() for each in selected)
        return [each for each in planned if each.instruction.instruction_hash in self.baseline.side.judged]

    @cached_property
    def design(self) -> Design:
        pinned = [self.baseline.side.judged[each.instruction.instruction_hash] for each in self.selection]
        return Design(
            number_tasks([result.task for result in pinned]),
            Runs.of([result.scores for result in pinned]),
            self._settings.max_runs,
            self._settings.margin,
            seed=self._whole.evaluations[0].evaluation_id,
        )

    @property
    def chunks(self) -> list[Chunk]:
        whole = self._whole
        return [whole.chunk(each, number) for each in whole.conditions for number in whole.repetitions]

    def check_baseline(self) -> None:
        """Refuse, before any money is spent, a sample that could not be held against the baseline."""
        plan, side = self._whole, self.baseline.side
        if len(plan.evaluations) > 1:
            raise InputError(
                f"The experiment has {len(plan.evaluations)} variations. A night takes one arm, with one "
                "remedy or none."
            )
        if not plan.conditions:
            raise InputError(
                "A night judges SHARDED, and no task has that setting and fits the model's context."
            )
        if self.remedy != side.remedy:
            raise InputError(
                f"The experiment has {f'the remedy {self.remedy}' if self.remedy else 'no remedy'}, and the "
                f"baseline is {side.label}. Pin one that matches, as with "
                f"`lostconv baseline {label(side.model, None, self.remedy)}`."
            )
        if others := plan.other_names():
            raise InputError(
                f"It has the same id and settings as {name_some(others)}. If they are different models, give "
                "each a snapshot in lostconv.toml."
            )
        terms = {}
        for condition in plan.conditions:
            grading = plan.gradings[condition.task.name]
            stored = plan.evaluations[0].row(condition, grading.grading_id) | grading.row() | condition.row()
            terms[condition.task.name] = Terms.of(stored)
        objections, known = side.objections(terms), {*side.judged, *side.skipped}
        planned = (each.instruction for selected in plan.instructions.values() for each in selected)
        if unknown := [each.instruction_id for each in planned if each.instruction_hash not in known]:
            objections.append(f"The instructions differ: the baseline lacks {name_some(unknown)}.")
        elif not self.selection:
            objections.append("No instruction of the experiment fits the baseline's context.")
        if objections:
            raise InputError(
                f"The experiment does not match the baseline. {' '.join(objections)} Run the baseline's "
                "model with this experiment, and pin that with `lostconv baseline`."
            )

    def simulate(self) -> None:
        for finding in self.design.sample(self._draw):
            self.setback = self._setback() if finding.verdict == "undecided" else None
            if self.setback:
                return
            self.finding, pinned = finding, self.baseline.side.judged
            self.most_changed = most_changed(
                [
                    (pinned[key], pinned[key].model_copy(update={"scores": runs}))
                    for key, runs in self._drawn.items()
                ]
            )
        self.verdict = finding.verdict

    @property
    def smallest_detectable(self) -> float | None:
        """With what is left of the budget, at the cost of its conversations so far."""
        if self.outcome and isinstance(self.pool.stopped, BudgetSpent):
            return self.design.smallest_detectable(self.outcome.statuses["completed"])
        if not (self.outcome and self.spending.cost_usd and self.tally.n_played):
            return self.design.smallest_detectable()
        n_more = self.launch.budget.left_usd / (self.spending.cost_usd / self.tally.n_played)
        return self.design.smallest_detectable(self.outcome.statuses["completed"] + n_more)

    def _draw(self, look: Look) -> Runs:
        drawn = [self.selection[row] for row in look.rows]
        by_task = {
            task: [each for each in drawn if each.instruction.task == task]
            for task in self._whole.instructions
        }
        self.plan = replace(self._whole, instructions=by_task, runs=look.runs)
        for _ in range(2):  # a conversation with no score widens the interval, so each gets a second chance
            super().simulate()
            self.extract()
            outcome = self.score()
            if self.pool.stopped or not outcome.statuses["failed"]:
                break
        self._drawn = self._read_scores(drawn)
        return Runs.of(list(self._drawn.values()))

    def _read_scores(self, drawn: list[Selected]) -> dict[str, list[float | None]]:
        scores: dict[str, list[float | None]] = {each.instruction.instruction_hash: [] for each in drawn}
        for condition in self.plan.conditions:
            grading_id = self.plan.gradings[condition.task.name].grading_id
            for repetition in self.plan.repetitions:
                path = self.plan.chunk(condition, repetition).scores(grading_id)
                stored = {row["conversation_id"]: row["score"] for row in SCORES.read(path)}
                for each in self.plan.instructions[condition.task.name]:
                    key = condition.conversation_id(each.instruction, repetition)
                    scores[each.instruction.instruction_hash].append(stored.get(key))
        return scores

    def _setback(self) -> str | None:
        assert self.outcome
        statuses = self.outcome.statuses
        n_unscored = statuses.total() - statuses["completed"]
        if self.pool.stopped and n_unscored:
            return str(self.pool.stopped)
        if n_unscored > MOST_UNSCORED * statuses.total():
            cause = "".join(f" {error}" for error, _ in self.outcome.errors.most_common(1))
            return f"{n_unscored:,} of {statuses.total():,} conversations have no score.{cause}"
        return None

    # A model gains chunks every night, and what other runs left undone is not for this budget to pay.
    def _stored_chunks(self) -> list[Chunk]:
        return [chunk for chunk in self.chunks if chunk.transcripts.exists()]

    def _journalled_chunks(self) -> list[Chunk]:
        return [chunk for chunk in self.chunks if chunk.journal.exists()]


def judged_plan(launch: Launch, model: str) -> Plan:
    """SHARDED alone. With a remedy, the remedied model is what is watched, so the plain one is not played."""
    plan = make_plan(launch, model)
    evaluations = [
        replace(each, conditions=[c for c in each.conditions if c.setting.name == JUDGED_SETTING])
        for each in [each for each in plan.evaluations if each.remedy] or plan.evaluations
    ]
    tasks = [condition.task.name for condition in evaluations[0].conditions]
    return replace(
        plan, evaluations=evaluations, instructions={task: plan.instructions[task] for task in tasks}
    )
