"""Simulated models: each instruction has a true mean score, around which its conversations fall."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lostconv_assets.regression.differences import Floats, Runs, Tasks, weigh

# The released set's sizes, with SHARDED performance near GPT-4o's in the paper. The last two are graded.
SIZES = (100, 107, 105, 103, 120, 92)
PAPER_MEANS = (0.61, 0.42, 0.65, 0.68, 0.20, 0.11)
N_PASS_OR_FAIL = 4
# Of Beta distributions. These give an unreliability near 50 at 10 runs.
PASS_RATE_CONCENTRATION = 3
GRADED_CONCENTRATION = 10


@dataclass(frozen=True)
class Simulated:
    tasks: Tasks
    means: Floats
    """From 0 to 1."""
    is_graded: np.ndarray

    @classmethod
    def like_the_paper(cls, random: np.random.Generator, n: int) -> Self:
        bounds = np.round(np.cumsum(SIZES) * n / sum(SIZES))
        tasks = np.searchsorted(bounds, np.arange(n), side="right")
        is_graded, mean = tasks >= N_PASS_OR_FAIL, np.array(PAPER_MEANS)[tasks]
        concentration = np.where(is_graded, GRADED_CONCENTRATION, PASS_RATE_CONCENTRATION)
        return cls(tasks, random.beta(mean * concentration, (1 - mean) * concentration), is_graded)

    @classmethod
    def one_task(cls, random: np.random.Generator, n: int, mean: float, concentration: float) -> Self:
        means = random.beta(mean * concentration, (1 - mean) * concentration, n)
        return cls(np.zeros(n, dtype=np.intp), means, np.zeros(n, dtype=bool))

    @property
    def performance(self) -> float:
        return float(100 * weigh(self.tasks) @ self.means)

    def worse_everywhere(self, points: float) -> Self:
        return replace(self, means=self.means * (1 - points / self.performance))

    def broken_in_places(self, random: np.random.Generator, points: float) -> Self:
        """Whole instructions, taken at random, fall to 0 until that much is lost."""
        order, means = random.permutation(len(self.means)), self.means.copy()
        lost = np.cumsum(100 * (weigh(self.tasks) * means)[order])
        means[order[: np.abs(lost - points).argmin() + 1]] = 0
        return replace(self, means=means)

    def play(self, random: np.random.Generator, runs: int) -> Floats:
        """A row of scores for each instruction."""
        means = np.repeat(self.means[:, None], runs, axis=1)
        scores = (random.random(means.shape) < means).astype(float)
        graded = means[self.is_graded].clip(1e-9, 1 - 1e-9)
        scores[self.is_graded] = random.beta(
            GRADED_CONCENTRATION * graded, GRADED_CONCENTRATION * (1 - graded)
        )
        return 100 * scores


def summed(scores: Floats) -> Runs:
    """NaN is a conversation with no score."""
    n_lost = np.isnan(scores).sum(axis=1).astype(float)
    return Runs(scores.shape[1] - n_lost, n_lost, np.nansum(scores, axis=1), np.nansum(scores**2, axis=1))
