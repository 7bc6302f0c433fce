"""How a plan's conversations stand in the stored scores."""

from collections import Counter
from dataclasses import dataclass, field

from lostconv_assets.errors import Unreadable
from lostconv_assets.runner.constraints import chunks_to_check
from lostconv_assets.runner.first_replies import MOST_MISSES
from lostconv_assets.runner.plan import Plan
from lostconv_assets.store.tables import EXTRACTED_ANSWERS, SCORES

MOST_CUT_OFF = 0.05
MOST_MISSING = 2 / 3
"""With a larger share of replies that have no text, the scores measure the set-up."""


@dataclass
class Outcome:
    statuses: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    errors: Counter[str] = field(default_factory=Counter)
    n_unlabelled: int = 0
    n_unchecked: int = 0
    """Conversations whose constraints the judge failed to check."""
    n_unreadable: int = 0
    """Failed conversations that another run would not ask for again."""
    n_replies: int = 0
    n_cut_off: int = 0
    too_long: set[str] = field(default_factory=set)
    """Instructions whose first prompt the model refused."""

    @property
    def warnings(self) -> list[str]:
        skipped = "Skipped, since the prompt and --max-tokens together do not fit the model: "
        found = [
            self.too_long and skipped + ", ".join(sorted(self.too_long)),
            self.cut_off_warning,
            self.shortfall,
        ]
        return [each for each in found if each]

    @property
    def cut_off_warning(self) -> str | None:
        if self.n_cut_off <= MOST_CUT_OFF * self.n_replies:
            return None
        return (
            f"{self.n_cut_off:,} of {self.n_replies:,} replies were cut off at the token limit, "
            "which can lower the scores. A higher --max-tokens makes a new condition."
        )

    @property
    def shortfall(self) -> str | None:
        """What the next run still has to do, or why the scores cannot stand."""
        left = [
            f"{count:,} {status}" for status in ("failed", "unfinished") if (count := self.statuses[status])
        ]
        parts = (
            [f"Of {self.statuses.total():,} conversations, {' and '.join(left)} have no score."]
            if left
            else []
        )
        if self.n_unlabelled:
            parts.append(f"{self.n_unlabelled:,} replies have no label yet.")
        if self.n_unchecked:
            parts.append(f"The judge has not checked the constraints of {self.n_unchecked:,} conversations.")
        causes = [error for error, _ in self.errors.most_common(3)]
        n_left = self.statuses["failed"] + self.statuses["unfinished"] + self.n_unlabelled + self.n_unchecked
        if n_left > self.n_unreadable:
            parts.append("Run again to go on with them.")
        if (n_missing := self.labels["missing"]) >= MOST_MISSES and n_missing > MOST_MISSING * self.n_replies:
            parts.append(
                f"{n_missing:,} of {self.n_replies:,} replies have no text, so do not trust these scores. If "
                "they were cut off, raise --max-tokens; if not, mend the server and take a new --snapshot."
            )
        return "\n".join([" ".join(parts), *causes]) if parts else None


def read_outcome(plan: Plan) -> Outcome:
    outcome = Outcome()
    for condition in plan.conditions:
        task = condition.task.name
        grading_id = plan.gradings[task].grading_id
        for repetition in plan.repetitions:
            chunk = plan.chunk(condition, repetition)
            planned = {
                condition.conversation_id(
                    selected.instruction, repetition
                ): selected.instruction.instruction_id
                for selected in plan.instructions[task]
            }
            rows = SCORES.read(chunk.scores(grading_id), ["conversation_id", "status", "end_reason", "error"])
            scores = {row["conversation_id"]: row for row in rows}
            for conversation_id, instruction_id in planned.items():
                score = scores.get(conversation_id, {"status": "unfinished", "error": None})
                outcome.statuses[score["status"]] += 1
                outcome.n_unreadable += score.get("end_reason") == Unreadable.end_reason
                if score["status"] == "skipped":
                    outcome.too_long.add(instruction_id)
                elif score["error"]:
                    outcome.errors[score["error"]] += 1
            columns = ["conversation_id", "label", "error", "is_cut_off"]
            for row in EXTRACTED_ANSWERS.read(chunk.extracted_answers(grading_id), columns):
                if row["conversation_id"] not in planned:
                    continue
                outcome.n_replies += 1
                outcome.n_cut_off += row["is_cut_off"]
                if row["label"]:
                    outcome.labels[row["label"]] += 1
                elif row["error"]:
                    outcome.n_unlabelled += 1
                    outcome.errors[row["error"]] += 1
    unchecked = [error for each in chunks_to_check(plan) for error in each.errors]
    outcome.n_unchecked = len(unchecked)
    outcome.errors.update(unchecked)
    return outcome
