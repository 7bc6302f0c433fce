"""How far a judge can be trusted: what `lostconv calibrate` has found."""

from collections.abc import Iterator

from lostconv_assets.errors import LostconvError
from lostconv_assets.regression.calibration.kept import Calibration, calibration_files
from lostconv_assets.regression.calibration.statistics import Estimate
from lostconv_assets.report import glossary
from lostconv_assets.report.blocks import Answer, Block, Cell, Column, Empty, Note, Section, Table
from lostconv_assets.report.columns import count, figure, linked_words, own_link, setting, words
from lostconv_assets.report.links import to_conversation
from lostconv_assets.report.source import Source
from lostconv_assets.report.wording import counted, file_name, interval, joined, number
from lostconv_assets.store.tables import Row

INTRO = (
    "A judge is a model that decides whether a reply meets each criterion. Calibration holds its verdicts "
    "against a person's labels, or against a second judge. If it errs more in SHARDED than in FULL, the "
    "measured loss is off."
)
COMMAND = "lostconv calibrate MODEL --out labels.xlsx"
MOST_DISAGREEMENTS = 50


class Judges:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._names = sorted({row["judge"] for row in source.results if row["judge"] and row["n_completed"]})
        self._calibrations: list[Calibration] = []
        self._faults: list[Block] = []
        for path in calibration_files(source.home):
            try:
                self._calibrations.append(Calibration.read(path))
            except LostconvError as error:
                self._faults.append(Note(str(error)))
        self._calibrations.sort(key=lambda each: each.made_at, reverse=True)

    def answers(self) -> Iterator[Answer]:
        with_labels = [each for each in self._calibrations if each.findings.kind == "person"]
        measured = [each for each in with_labels if each.findings.agreement]
        for each in measured:
            row, findings = _row(each), each.findings
            limits = interval(row, "agreement")
            detail = f"That rests on {counted(findings.n_pairs, 'label')}"
            detail += f" (95% interval {limits})." if limits else ", of too few instructions for an interval."
            judge, agreement = _short(findings.judged), row["agreement"]
            claim = f"The judge {judge} agrees with your labels on {agreement:.0f}% of its verdicts."
            yield Answer(claim, detail + _bias(row), "none", "#judge", "See the calibration")
        checked = {_short(each.findings.judged) for each in measured}
        if unchecked := [name for name in self._names if name not in checked]:
            claim = (
                f"No person's labels have checked the judge{'s' * (len(unchecked) > 1)} {joined(unchecked)}."
            )
            yield Answer(claim, "", "unsure", "#judge", "See how to calibrate one")

    def section(self) -> Section:
        blocks: list[Block] = [*self._faults]
        if self._calibrations:
            blocks += [glossary.measures("Agreement", "Kappa"), self._summary(), *self._details()]
            blocks.append(Note(f"To hold a judge against your own labels, begin with: {COMMAND}"))
        elif self._names:
            blocks.append(Empty(f"No calibration of {joined(self._names)} is stored.", COMMAND))
        else:
            blocks.append(Note("No score here comes from a judge."))
        return Section("judge", "The judge", INTRO, blocks)

    def _summary(self) -> Table:
        return Table(
            "judge-calibration",
            "Agreement with a person or another judge",
            "The latest result of each calibration, with 95% intervals. A person's labels are weighted to "
            "stand for all the judge's verdicts. Two judges can agree and both be wrong.",
            [
                _rater("Judge", "judge"),
                _rater("Against", "reference"),
                figure("Agreement", "agreement", ".0f", "%"),
                figure("Kappa", "kappa", ".2f"),
                figure("FULL", "full_disagreement", ".0f", "%", group="They disagree"),
                figure("SHARDED", "sharded_disagreement", ".0f", "%", group="They disagree"),
                figure("Points more", "sharded_minus_full", "+.0f", group="They disagree"),
                count("Verdicts", "n_pairs"),
                words("Made on", "made_on"),
            ],
            [*map(_row, self._calibrations)],
        )

    def _details(self) -> Iterator[Block]:
        stored = {
            row["conversation_id"]
            for row in self._source.rows("select distinct conversation_id from criteria")
        }
        for findings in (each.findings for each in self._calibrations):
            raters = f"{_short(findings.judged)} against {_short(findings.reference)}"
            if findings.notes:
                yield Note(f"{raters}: {' '.join(findings.notes)}")
            rows = [
                each
                | {"link": to_conversation(key) if (key := str(each["conversation_id"])) in stored else None}
                for each in findings.disagreements[:MOST_DISAGREEMENTS]
            ]
            if rows:
                yield Table(
                    file_name("judge-disagreements", _short(findings.judged)),
                    f"Where they differ: {raters}",
                    f"{len(rows):,} of {counted(len(findings.disagreements), 'disagreement')}.",
                    [
                        linked_words("Instruction", "instruction_id", own_link),
                        setting(),
                        words("Criterion", "criterion"),
                        words("Other rater", "reference"),
                        words("Judge", "judged"),
                        words("The judge's reason", "reason"),
                    ],
                    rows,
                    is_folded=True,
                )


def _short(rater: str) -> str:
    """A calibration names a judge, and then the evaluation that it ruled in."""
    return rater.partition(", ")[0]


def _rater(heading: str, key: str) -> Column:
    return Column(heading, lambda row: Cell(_short(row[key]), row[key].partition(", ")[2]), is_text=True)


def _row(calibration: Calibration) -> Row:
    findings = calibration.findings
    estimates: dict[str, Estimate | None] = {
        "agreement": findings.agreement,
        "kappa": findings.kappa,
        "full_disagreement": findings.disagreement.get("full"),
        "sharded_disagreement": findings.disagreement.get("sharded"),
        "sharded_minus_full": findings.sharded_minus_full,
    }
    row: Row = {"judge": findings.judged, "reference": findings.reference}
    for key, each in estimates.items():
        row |= {key: each and each.value, f"{key}_low": each and each.low, f"{key}_high": each and each.high}
    sizes = {"n_pairs": findings.n_pairs, "n_instructions": findings.n_instructions}
    return row | sizes | {"made_on": calibration.made_at.date()}


def _bias(row: Row) -> str:
    if (
        not interval(row, "sharded_minus_full")
        or row["sharded_minus_full_low"] <= 0 <= row["sharded_minus_full_high"]
    ):
        return ""
    side = "more" if row["sharded_minus_full"] > 0 else "less"
    return (
        f" It errs {side} in SHARDED than in FULL, by {number(abs(row['sharded_minus_full']), '.0f')} points."
    )
