"""The gate: shards, given all at once and in any order, must do nearly as well as the original."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from statistics import fmean

from lostconv_assets.runner.plan import Plan
from lostconv_assets.sharding.candidates import Standing
from lostconv_assets.sharding.stored import Verification
from lostconv_assets.store.tables import SCORES

GATE = 0.8
GATE_SETTINGS = ("full", "concat", "shuffle-concat")
ROUNDING = 1e-9


def decide(means: Mapping[str, float], n_settings: int) -> tuple[Standing, str]:
    if len(means) < n_settings:
        return "undecided", "scores_missing"
    if not means["full"]:
        return "unverifiable", "full_scores_zero"
    for setting, mean in means.items():
        if mean < GATE * means["full"] - ROUNDING:
            return "rejected", f"{setting.replace('-', '_')}_below_gate"
    return "accepted", "verified"


def read_verifications(plan: Plan) -> Iterator[tuple[str, Verification]]:
    """By instruction hash, from the stored scores."""
    for task, selection in plan.instructions.items():
        conditions = [each for each in plan.conditions if each.task.name == task]
        scores: dict[tuple[str, str], list[float]] = defaultdict(list)
        for condition in conditions:
            for repetition in plan.repetitions:
                path = plan.chunk(condition, repetition).scores(plan.gradings[task].grading_id)
                stored = {
                    row["conversation_id"]: row["score"]
                    for row in SCORES.read(path, ["conversation_id", "score"])
                }
                for each in selection:
                    score = stored.get(condition.conversation_id(each.instruction, repetition))
                    if score is not None:
                        scores[each.instruction.instruction_hash, condition.setting.name].append(score)
        for each in selection:
            key = each.instruction.instruction_hash
            means = {
                name: fmean(scores[key, name])
                for name in GATE_SETTINGS
                if len(scores[key, name]) == plan.runs
            }
            verdict, reason = decide(means, len(conditions))
            model = plan.assistant.model.name
            yield key, Verification(verdict=verdict, reason=reason, model=model, runs=plan.runs, means=means)
