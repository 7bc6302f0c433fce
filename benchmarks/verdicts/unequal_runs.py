"""One unchanged model at 10 runs against itself at 2, through the code of `lostconv compare`."""

from collections import defaultdict

import numpy as np

from benchmarks.verdicts.world import Simulated
from lostconv_assets.regression.comparison import compare_sides
from lostconv_assets.regression.differences import Difference
from lostconv_assets.regression.sides import Result, Side


def compare_with_itself(n: int, n_draws: int, seed: int) -> dict[str, list[Difference]]:
    """Each metric's overall differences."""
    random, found = np.random.default_rng(seed), defaultdict(list)
    for _ in range(n_draws):
        model = Simulated.like_the_paper(random, n)
        a, b = (_side(model, model.play(random, runs).tolist()) for runs in (10, 2))
        for figure in compare_sides(a, b, [], margin=5).figures:
            if figure.task is None:
                found[figure.metric].append(figure.difference)
    return found


def _side(model: Simulated, scores: list[list[float | None]]) -> Side:
    results = {
        str(number): Result(instruction_id=str(number), task=str(task), scores=runs)
        for number, (task, runs) in enumerate(zip(model.tasks, scores, strict=True))
    }
    unknown = dict.fromkeys(Side.model_fields)
    return Side.model_construct(**unknown | {"model": "simulated", "results": {"sharded": results}})
