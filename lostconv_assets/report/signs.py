"""What one model's figures say about each cause: a sentence, and how far they set it apart from FULL.

A sign's strength is a share from 0 to 1. For a cause that goes with low scores, it is the share of the FULL
score that is lost along with it. It orders the causes, and is no test.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from lostconv_assets.report.names import grouped
from lostconv_assets.report.wording import counted
from lostconv_assets.store.tables import Row

LAST_FIFTH = 5
WEAKEST = 0.05
"""A sign of less strength does not count."""


@dataclass(frozen=True)
class Sign:
    sentence: str
    """It lacks only its subject, the model's name."""
    strength: float | None = None
    """None where there is nothing to hold the figures against."""

    @property
    def rank(self) -> tuple[int, float]:
        """One that cannot be weighed comes after those that count, and before those that do not."""
        return (1, 0) if self.strength is None else (2 if self.strength >= WEAKEST else 0, self.strength)


def strongest(rows: Sequence[Row], read: Callable[[list[Row]], Sign | None]) -> Sign | None:
    """Reads each task's rows apart, since tasks differ too much to pool, and takes the clearest."""
    signs = {same[0]["task"]: sign for same in grouped(rows, "task") if (sign := read(same))}
    if not signs:
        return None
    task, sign = max(signs.items(), key=lambda each: each[1].rank)
    which = "one" if sign.strength is None else "the clearest"
    where = f" That is on {task}, {which} of {len(signs)} tasks." if len(signs) > 1 else ""
    return replace(sign, sentence=sign.sentence + where)


def premature(fifths: list[Row], full: float | None) -> Sign | None:
    placed = [row for row in fifths if row["n_conversations"]]
    early, late = (
        [row for row in placed if (row["fifth"] == LAST_FIFTH) == is_late] for is_late in (False, True)
    )
    if not placed:
        return None
    n_early, n_all = (sum(row["n_conversations"] for row in rows) for rows in (early, placed))
    if not early:
        answered = counted(n_all, "conversation")
        return Sign(f"always waits for the last fifth of the shards, in {answered} with an answer.", 0)
    score = fmean([row["performance"] for row in early], [row["n_conversations"] for row in early])
    habit = "answers before the last fifth of the shards"
    return _of_a_habit(habit, n_early, n_all, score, late[0]["performance"] if late else None, full)


def acting_early(rows: list[Row], full: float | None) -> Sign | None:
    (row,) = rows
    if not row["n_conversations"]:
        return None
    if not row["n_early"]:
        return Sign(f"calls no tool too early in its {counted(row['n_conversations'], 'conversation')}.", 0)
    counts, scores = (
        (row["n_early"], row["n_conversations"]),
        (row["early_performance"], row["other_performance"]),
    )
    return _of_a_habit("calls a tool before it has the facts", *counts, *scores, full)


def bloat(attempts: list[Row], full_chars: float | None) -> Sign:
    """Its strength is the share of an answer's length that FULL's answers do not have."""
    chars = fmean([row["answer_chars"] for row in attempts], [row["n_answers"] for row in attempts])
    sentence = f"gives answers of {chars:,.0f} characters on average over several turns"
    if not (full_chars and chars):
        return Sign(f"{sentence}. There is no answer in FULL to hold that against.")
    return Sign(f"{sentence}, against {full_chars:,.0f} in FULL.", max(0, 1 - full_chars / chars))


def middle(citations: list[Row]) -> Sign | None:
    """FULL has no turns to neglect, so its strength is the shortfall from an even share of the citations."""
    last = max(row["turn"] for row in citations)
    if last < 3:
        return None
    share = sum(
        row["citation_percent"]
        for row in citations
        if row["turn"] == last and 1 < (row["shown_turn"] or 0) < last
    )
    even = 100 * (last - 2) / last
    return Sign(
        f"gives the middle turns {share:.0f}% of the citations in its last summary, where an even share "
        f"would be {even:.0f}%.",
        max(0, 1 - share / even),
    )


def verbosity(fifths: list[Row], full: float | None) -> Sign:
    scores = [row["performance"] for row in sorted(fifths, key=lambda row: row["fifth"])]
    return Sign(
        f"scores {scores[-1]:.1f} in its wordiest runs of an instruction, against {scores[0]:.1f} in its "
        f"briefest{_in_full(full, ' and')}.",
        _share_lost(fmean(scores), scores[0], full),
    )


def lost_criteria(turns: list[Row]) -> Sign:
    """Its strength is the share of the verdicts that are lost beyond what FULL loses."""
    paired = [row for row in turns if row["added_loss"] is not None]
    rows = paired or turns
    weights = [row["n_verdicts"] for row in rows]
    sentence = f"misses {fmean([row['lost_percent'] for row in rows], weights):.0f}% of the requirements"
    if not paired:
        return Sign(f"{sentence} over several turns. There is no verdict in FULL to hold that against.")
    in_full, added = (
        fmean([row[key] for row in rows], weights) for key in ("full_lost_percent", "added_loss")
    )
    sentence += f" over several turns, against {in_full:.0f}% in FULL."
    worst = max(paired, key=lambda row: row["added_loss"])
    if len(paired) > 1 and worst["given_turn"] and worst["added_loss"] > 0:
        sentence += f" Those given at turn {worst['given_turn']} suffer most."
    return Sign(sentence, max(0, added / 100))


def _of_a_habit(
    habit: str, n_with: int, n_all: int, score: float, otherwise: float | None, full: float | None
) -> Sign:
    sentence = f"{habit} in {n_with:,} of {counted(n_all, 'conversation')}. Those score {score:.1f}"
    lost = _share_lost(score, otherwise, full)
    if otherwise is None:
        sentence += (
            f"{_in_full(full, ', against')}. It never waits, so nothing shows whether waiting would help."
        )
        # That can rule the habit out, if nothing is lost, but cannot put a loss down to it.
        return Sign(sentence, lost if lost is not None and lost < WEAKEST else None)
    sentence += f", against {otherwise:.1f} for the others{_in_full(full, ' and')}."
    return Sign(sentence, None if lost is None else lost * n_with / n_all)


def _share_lost(score: float, without: float | None, full: float | None) -> float | None:
    """What is also lost `without` the habit does not count against it."""
    if not full:
        return None
    return max(0, min(full, full if without is None else without) - score) / full


def _in_full(full: float | None, lead: str) -> str:
    return "" if full is None else f"{lead} {full:.1f} in FULL"
