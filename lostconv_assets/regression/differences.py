"""The difference between two sides, paired by instruction, with tasks weighted equally."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit  # type: ignore[import-untyped]

from lostconv_assets.records import FULL_MARKS

Floats = NDArray[np.float64]
Tasks = NDArray[np.intp]
"""Each instruction's task, numbered from 0 with no gap."""
Verdict = Literal["regressed", "improved", "no change", "undecided"]

VERDICT_CONFIDENCE = 0.99


@dataclass(frozen=True)
class Runs:
    """One side's conversations, summed for each instruction."""

    n_scored: Floats
    n_lost: Floats
    """Conversations with no score. Each instruction has at least one conversation of either kind."""
    totals: Floats
    squares: Floats

    @classmethod
    def of(cls, scores: Sequence[Sequence[float | None]]) -> Self:
        known = [[score for score in runs if score is not None] for runs in scores]
        n_scored = np.array([len(runs) for runs in known], dtype=float)
        return cls(
            n_scored,
            np.array([max(len(runs), 1) for runs in scores]) - n_scored,
            np.array([sum(runs) for runs in known], dtype=float),
            np.array([sum(score**2 for score in runs) for runs in known], dtype=float),
        )

    def __getitem__(self, rows: NDArray[np.intp] | NDArray[np.bool_]) -> "Runs":
        return Runs(self.n_scored[rows], self.n_lost[rows], self.totals[rows], self.squares[rows])

    @property
    def means(self) -> Floats:
        return self.totals / self.n_scored

    def supposing(self, score: float) -> Self:
        """As if every lost conversation had this score."""
        return replace(
            self,
            n_scored=self.n_scored + self.n_lost,
            n_lost=np.zeros_like(self.n_lost),
            totals=self.totals + self.n_lost * score,
            squares=self.squares + self.n_lost * score**2,
        )


@dataclass(frozen=True)
class Difference:
    before: float
    after: float
    change: float
    low: float
    high: float
    n_instructions: int

    def verdict(self, margin: float) -> Verdict:
        if self.high < 0:
            return "regressed"
        if self.low > 0:
            return "improved"
        return "no change" if -margin < self.low and self.high < margin else "undecided"


def number_tasks(names: Sequence[str] | Tasks) -> Tasks:
    return np.unique(names, return_inverse=True)[1]


def paired_difference(tasks: Tasks, before: Runs, after: Runs, confidence: float) -> Difference | None:
    """None if no instruction has a score on both sides.

    A conversation that goes wrong is longer, and so likelier to meet a fault: leaving out the lost ones would
    flatter a side. So the limits hold whatever those would have scored.
    """
    paired = (before.n_scored > 0) & (after.n_scored > 0)
    if not paired.any():
        return None
    weights = weigh(number_tasks(tasks[paired]))
    old, new = float(weights @ before[paired].means), float(weights @ after[paired].means)
    worst, below = _estimate(tasks, before.supposing(FULL_MARKS), after.supposing(0), confidence)
    best, above = _estimate(tasks, before.supposing(0), after.supposing(FULL_MARKS), confidence)
    low = min(max(worst - below, -FULL_MARKS), new - old)
    high = max(min(best + above, FULL_MARKS), new - old)
    return Difference(old, new, new - old, low, high, int(paired.sum()))


def weigh(tasks: Tasks) -> Floats:
    sizes = np.bincount(tasks)
    return np.asarray(1 / (len(sizes) * sizes[tasks]), dtype=float)


def assumed_variance(tasks: Tasks) -> float:
    """That of one instruction going from 0 to 100 unseen, so that equal scores never pass for certainty."""
    return float((weigh(tasks).max() * FULL_MARKS) ** 2)


def t_quantile(tasks: Tasks, confidence: float) -> float:
    """On Satterthwaite's degrees of freedom, from the tasks' sizes alone."""
    sizes = np.bincount(tasks)
    freedom = (1 / sizes).sum() ** 2 / (1 / (sizes**2 * np.maximum(sizes - 1, 1))).sum()
    return float(stdtrit(freedom, (1 + confidence) / 2))


def _estimate(tasks: Tasks, before: Runs, after: Runs, confidence: float) -> tuple[float, float]:
    """The change and its margin of error, which is the wider of two. Both count the noise of both sides."""
    weights, sizes, changes = weigh(tasks), np.bincount(tasks), after.means - before.means

    # Over instructions. It holds even if an instruction's runs are copies, as at temperature 0.
    centres = np.where(sizes > 1, np.bincount(tasks, changes) / sizes, 0)
    spread = (changes - centres[tasks]) ** 2 * (sizes / np.maximum(sizes - 1, 1))[tasks]
    over_instructions = t_quantile(tasks, confidence) * np.sqrt(weights**2 @ spread + assumed_variance(tasks))

    # Over reshuffling each instruction's runs between the sides. It holds near 0 and 100, where a lucky
    # sample shows too little spread.
    n_runs = before.n_scored + after.n_scored
    scatter = np.maximum(before.squares + after.squares - (before.totals + after.totals) ** 2 / n_runs, 0)
    shuffled = scatter / (n_runs - 1) * (1 / before.n_scored + 1 / after.n_scored)
    over_runs = NormalDist().inv_cdf((1 + confidence) / 2) * np.sqrt(weights**2 @ shuffled)
    return float(weights @ changes), float(max(over_instructions, over_runs))
