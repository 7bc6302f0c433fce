"""How a plan's conversations stand in the stored scores."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from lostconv_assets.runner.constraints import chunks_to_check
from lostconv_assets.runner.first_replies import MOST_MISSES
from lostconv_assets.runner.judge_change import judge_changes
from lostconv_assets.runner.plan import Plan
from lostconv_assets.runner.standing import standing

MOST_CUT_OFF = 0.05
MOST_MISSING = 2 / 3
"""With a larger share of replies that have no text, the scores measure the set-up."""


@dataclass(frozen=True)
class Outcome:
    statuses: Counter[str]
    labels: Counter[str]
    errors: Counter[str]
    n_unlabelled: int
    n_unchecked: int
    """Conversations whose constraints the judge failed to check."""
    n_unreadable: int
    """Failed conversations that another run would not ask for again."""
    n_replies: int
    n_cut_off: int
    too_long: set[str]
    """Instructions whose first prompt the model refused."""
    judge_changes: list[str]
    """A warning for each other judge under which the same conversations score otherwise."""

    @property
    def warnings(self) -> list[str]:
        skipped = "Skipped, since the prompt and --max-tokens together do not fit the model: "
        found = [
            self.too_long and skipped + ", ".join(sorted(self.too_long)),
            self.cut_off_warning,
            *self.judge_changes,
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
    by_chunk = [(chunk.task, standing(plan, chunk)) for chunk in plan.chunks]
    standings = [each for _, each in by_chunk]
    label_errors = summed(each.label_errors for each in standings)
    unchecked = Counter(error for each in chunks_to_check(plan) for error in each.errors)
    return Outcome(
        statuses=summed(each.statuses for each in standings),
        labels=summed(each.labels for each in standings),
        errors=summed(each.errors for each in standings) + label_errors + unchecked,
        n_unlabelled=label_errors.total(),
        n_unchecked=unchecked.total(),
        n_unreadable=sum(each.n_unreadable for each in standings),
        n_replies=sum(each.n_replies for each in standings),
        n_cut_off=sum(each.n_cut_off for each in standings),
        too_long={
            plan.instructions[task][place].instruction.instruction_id
            for task, each in by_chunk
            for place in each.too_long
        },
        judge_changes=judge_changes(plan),
    )


def summed(counts: Iterable[Mapping[str, int]]) -> Counter[str]:
    return sum(map(Counter, counts), Counter())
