"""What a calibration found. Its fields are those of `calibrate --format json`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from lostconv_assets.regression.calibration.statistics import Confusion, Estimate, Pair
from lostconv_assets.regression.differences import Difference


@dataclass(frozen=True)
class Count:
    """How often one pair of labels was given in a setting."""

    setting: str | None
    reference: str
    judged: str
    n: int
    percent: float
    """Of the setting's verdicts. For a balanced sample, of all of them, not of those that were drawn."""


@dataclass(frozen=True)
class Findings:
    kind: Literal["person", "judges", "columns"]
    reference: str
    judged: str
    """These two name the raters."""
    n_pairs: int = 0
    n_instructions: int = 0
    """The instructions, or other clusters, that the pairs come from."""
    n_left_out: int = 0
    """Those that lack one of the two labels."""
    n_represented: int | None = None
    """For a balanced sample, the verdicts that its figures are weighted to."""
    agreement: Estimate | None = None
    """In percent."""
    kappa: Estimate | None = None
    disagreement: dict[str, Estimate] = field(default_factory=dict)
    """In percent, by setting."""
    sharded_minus_full: Estimate | None = None
    """Of the disagreement, in points."""
    counts: list[Count] = field(default_factory=list)
    scores: dict[str, Difference] = field(default_factory=dict)
    """For two judges, how each setting's score moves from the first to the second."""
    disagreements: list[dict[str, object]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def listing(self, pairs: Sequence[Pair]) -> Self:
        """With the disagreements, but no figure."""
        differing = [
            each.about | {"setting": each.setting, "reference": each.reference, "judged": each.judged}
            for each in pairs
            if each.reference != each.judged
        ]
        n_instructions = len({each.cluster for each in pairs})
        return replace(self, n_pairs=len(pairs), n_instructions=n_instructions, disagreements=differing)

    def measuring(self, pairs: Sequence[Pair]) -> Self:
        """With the disagreements and every figure."""
        confusion = Confusion(pairs)
        settings = sorted({each.setting for each in pairs if each.setting})
        has_both = "sharded" in settings and "full" in settings
        is_constant = min(len({e.reference for e in pairs}), len({e.judged for e in pairs})) == 1
        note = "One of the two gave the same label throughout, so kappa says nothing. Read the disagreements."
        return replace(
            self.listing(pairs),
            notes=self.notes + [note] * is_constant,
            agreement=confusion.agreement(),
            kappa=confusion.kappa(),
            disagreement={setting: confusion.disagreement(setting) for setting in settings},
            sharded_minus_full=confusion.disagreement_gap("sharded", "full") if has_both else None,
            counts=_counts(pairs),
        )


def _counts(pairs: Sequence[Pair]) -> list[Count]:
    cells = Counter((each.setting, each.reference, each.judged) for each in pairs)
    weights, totals = dict.fromkeys(cells, 0.0), {setting: 0.0 for setting, _, _ in cells}
    for each in pairs:
        weights[each.setting, each.reference, each.judged] += each.weight
        totals[each.setting] += each.weight
    return [
        Count(*cell, cells[cell], 100 * weights[cell] / totals[cell[0]]) for cell in sorted(cells, key=str)
    ]
