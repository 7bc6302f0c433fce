"""The instructions behind a night's change: each one's score in the baseline and in the sample."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC
from statistics import fmean
from typing import Literal

from lostconv_assets.errors import LostconvError
from lostconv_assets.regression.baseline import all_baselines, regraded
from lostconv_assets.regression.nights.history import History
from lostconv_assets.regression.sides import JUDGED_SETTING, Result
from lostconv_assets.report.names import grouped
from lostconv_assets.report.source import Source
from lostconv_assets.store.tables import Row

RUNS = f"""
    select
        instruction_hash, coalesce(instruction_id, instruction_hash) as instruction_id, task, conversation_id,
        repetition, score, created_at at time zone 'UTC' as created_at
    from graded_conversations
    semi join (from evaluations where evaluation_id = $evaluation and setting = '{JUDGED_SETTING}')
        using (condition_id, grading_id)
    where instruction_set = $set and score is not null
    order by instruction_hash, repetition"""


@dataclass(frozen=True)
class Evidence:
    rows: list[Row]
    """An instruction each, the worst change first."""
    origin: Literal["pinned", "stored", "record"]
    """Where the baseline's scores come from: the pinned copy; the stored conversations, if another baseline
    has been pinned since; or, if scores of one side are gone, the night's record of its largest changes."""


def find_evidence(source: Source, night: Row) -> Evidence:
    tonight = _runs(source, night["evaluation_id"], night)
    stored = _runs(source, night["baseline_evaluation_id"], night)
    before = {
        key: earlier
        for key, runs in stored.items()
        if (earlier := [run for run in runs if run["created_at"] <= night["started_at"]])
    }
    pinned = _pinned(source, night)
    if not (tonight and (pinned or before)):
        return Evidence(sorted(_recorded(source, night, tonight), key=_worst_first), "record")
    rows = []
    for key, runs in tonight.items():
        if pinned:
            scores = pinned[key].scores if key in pinned else []
            old_runs = [run for run in stored.get(key, []) if run["repetition"] <= len(scores)]
        else:
            old_runs = before.get(key, [])
            scores = [run["score"] for run in old_runs]
        if scored := [score for score in scores if score is not None]:
            rows.append(_row(scored, old_runs, runs))
    return Evidence(sorted(rows, key=_worst_first), "pinned" if pinned else "stored")


def _runs(source: Source, evaluation_id: str, night: Row) -> dict[str, list[Row]]:
    rows = source.rows(RUNS, {"evaluation": evaluation_id, "set": night["instruction_set"]})
    return {same[0]["instruction_hash"]: same for same in grouped(rows, "instruction_hash")}


def _pinned(source: Source, night: Row) -> dict[str, Result]:
    """The baseline's results, if it is still pinned as it was on that night."""
    with suppress(LostconvError):  # the next night reports a damaged pin
        for each in all_baselines(source.home):
            side = each.side.evaluation_id, each.side.instruction_set
            is_its = side == (night["baseline_evaluation_id"], night["instruction_set"])
            if is_its and each.pinned_at <= night["started_at"].replace(tzinfo=UTC):
                return regraded(source.warehouse, each).side.judged
    return {}


def _row(old_scores: list[float], old_runs: list[Row], runs: list[Row]) -> Row:
    before, after = fmean(old_scores), fmean(run["score"] for run in runs)
    return {
        "instruction_id": runs[0]["instruction_id"],
        "task": runs[0]["task"],
        "before": before,
        "after": after,
        "change": round(after - before, 9),
        "n_baseline_runs": len(old_scores),
        "n_sample_runs": len(runs),
        "conversation_id": _worst(runs),
        "baseline_conversation_id": max(old_runs, key=_score)["conversation_id"] if old_runs else None,
    }


def _recorded(source: Source, night: Row, tonight: dict[str, list[Row]]) -> Iterator[Row]:
    by_id = {(runs[0]["task"], runs[0]["instruction_id"]): runs for runs in tonight.values()}
    with suppress(LostconvError):  # the next night reports a damaged record
        for check in History(source.home).of_night(night["night"]):
            if (check.model, check.snapshot) == (night["model"], night["snapshot"]):
                for each in check.most_changed:
                    runs = by_id.get((each.task, each.instruction_id))
                    yield asdict(each) | {"conversation_id": _worst(runs) if runs else None}


def _worst(runs: list[Row]) -> str:
    return str(min(runs, key=_score)["conversation_id"])


def _score(run: Row) -> float:
    return float(run["score"])


def _worst_first(row: Row) -> tuple[float, str, str]:
    return row["change"], row["task"], row["instruction_id"]
