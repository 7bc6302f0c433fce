"""What a row of `leaderboard` says about the loss, in the words that the terminal and the report share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from lostconv_assets.store.tables import Row

FEWEST_FOR_AN_INTERVAL = 10
"""With fewer instructions an interval spans most of the scale, so no screen shows one."""
TOO_FEW = f"An interval needs at least {FEWEST_FOR_AN_INTERVAL} instructions"
NOTICEABLE_POINTS = 2
"""How far retention may lie from the ratio of the two means before it needs explaining."""

Tone = Literal["loss", "gain", "unsure", "none"]


def has_enough_instructions(row: Row) -> bool:
    return bool(row["n_instructions"] >= FEWEST_FOR_AN_INTERVAL)


def shown_limits(row: Row, key: str) -> tuple[float, float] | None:
    """The interval of `row[key]`, unless it has none or rests on too few instructions."""
    low, high = row.get(f"{key}_low"), row.get(f"{key}_high")
    return None if low is None or high is None or not has_enough_instructions(row) else (low, high)


def shown_change(row: Row) -> float:
    """SHARDED minus FULL from the two scores as they are shown, so that the three figures add up."""
    return round(float(f"{row['sharded_performance']:.1f}") - float(f"{row['full_performance']:.1f}"), 1)


def retention_fits_the_means(row: Row, setting: str) -> bool:
    """Whether retention, a mean of ratios, is about what a reader gets by dividing the two means."""
    if (retention := row.get(f"{setting}_retention")) is None:
        return True
    ratio = 100 * row[f"{setting}_performance"] / row["full_performance"]
    has_the_same_sign = (retention - 100) * row[f"{setting}_change"] >= 0
    return bool(abs(retention - ratio) <= NOTICEABLE_POINTS and has_the_same_sign)


@dataclass(frozen=True)
class Loss:
    """SHARDED against FULL on the same instructions. Only `tone` may be read where that is "none"."""

    row: Row

    @property
    def change(self) -> float:
        """SHARDED minus FULL, in points."""
        return float(self.row["sharded_change"])

    @property
    def limits(self) -> tuple[float, float] | None:
        """The 95% interval of the change, unless there are too few instructions for one."""
        return shown_limits(self.row, "sharded_change")

    @property
    def tone(self) -> Tone:
        """It is "none" without scores in both settings, and "unsure" where the change may be chance."""
        if self.row["sharded_change"] is None:
            return "none"
        low, high = self.limits or (0, 0)
        return "loss" if high < 0 else "gain" if low > 0 else "unsure"

    @property
    def claim(self) -> str:
        """A sentence that lacks only its subject, the model's name."""
        full, sharded = (f"{self.row[f'{each}_performance']:.1f}" for each in ("full", "sharded"))
        if full == sharded:
            return f"scores {full}, whether a request comes in one message or over several turns."
        points = abs(shown_change(self.row))
        return (
            f"scores {points:.1f} points {'lower' if self.change < 0 else 'higher'} when a request arrives "
            f"over several turns: {sharded}, against {full} in one message."
        )

    @property
    def certainty(self) -> str:
        n = self.row["n_instructions"]
        doubt = "That may be chance" if round(self.change, 1) else "A difference is not ruled out"
        if self.limits is None:
            return f"{doubt}. {TOO_FEW}, and this rests on {n}."
        low, high = self.limits
        if self.tone == "unsure":
            return (
                f"{doubt}: on {n:,} instructions, the 95% interval runs from a loss of "
                f"{abs(low):.1f} points to a gain of {abs(high):.1f}."
            )
        least, most = sorted((abs(low), abs(high)))
        return (
            f"The {self.tone} is clear: on {n:,} instructions, its 95% interval is {least:.1f} to {most:.1f} "
            "points."
        )

    @property
    def owed_to_wording(self) -> str | None:
        """Said where CONCAT, which has the words of SHARDED and one turn, is clearly below FULL too."""
        high = self.row["concat_change_high"]
        if self.tone != "loss" or high is None or high >= 0:
            return None
        return (
            f"Given the same pieces in one message it scores {self.row['concat_performance']:.1f}, so their "
            "wording costs points too."
        )

    def retention(self, left_out: Sequence[str] = ()) -> str | None:
        """The paper's figure in a sentence, explained where it seems to contradict the means.

        `left_out` are the tasks that count in the means and have no retention.
        """
        if (retention := self.row["sharded_retention"]) is None:
            return None
        omitted = f", leaving out {', '.join(left_out)}" if left_out else ""
        if retention_fits_the_means(self.row, "sharded"):
            return f"SHARDED keeps {retention:.0f}% of FULL{omitted}."
        return (
            f"The paper's measure, retention, is {retention:.0f}%{omitted}. It is not the ratio of these "
            "means: it averages each task's own ratio, so a task with a low FULL score can sway it."
        )
