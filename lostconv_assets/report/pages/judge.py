"""How far a judge can be trusted: what `lostconv calibrate` has found."""

from collections.abc import Iterator

from lostconv_assets.errors import LostconvError
from lostconv_assets.regression.calibration.findings import Findings
from lostconv_assets.regression.calibration.kept import Calibration, calibration_files, judge_in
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
        self._judged = [
            row for row in source.results if row["judge"] and row["n_completed"] and not row["is_superseded"]
        ]
        self._calibrations: list[Calibration] = []
        self._checked: set[str] = set()
        """The gradings that a person's labels were held against."""
        self._notes: list[Block] = []
        for path in calibration_files(source.home):
            try:
                self._add(Calibration.read(path))
            except LostconvError as error:
                self._notes.append(Note(str(error)))
        self._calibrations.sort(key=lambda each: each.made_at, reverse=True)

    def _add(self, calibration: Calibration) -> None:
        findings, gradings = (
            calibration.findings,
            [b.gradings(self._source.warehouse) for b in calibration.bases],
        )
        if not all(gradings):
            self._notes.append(
                Note(
                    f"The calibration of {calibration.made_at.date()}, {_raters(findings)}, is left out: "
                    "verdicts that it rests on have since been changed or forgotten."
                )
            )
            return
        self._calibrations.append(calibration)
        if _has_labels(findings):
            self._checked.update(*gradings)

    def answers(self) -> Iterator[Answer]:
        for each in (each for each in self._calibrations if _has_labels(each.findings)):
            row, findings = _row(each), each.findings
            limits = interval(row, "agreement")
            detail = f"It rests on {counted(findings.n_pairs, 'label')}"
            detail += f" (95% interval {limits})." if limits else ", of too few instructions for an interval."
            judge, _, where = findings.judged.partition(", ")
            claim = f"The judge {judge} agrees with your labels on {row['agreement']:.0f}% of its verdicts."
            detail = f"That is {where}. {detail}"
            yield Answer(claim, detail + _bias(row), "none", "#judge", "See the calibration")
        unchecked = (row for row in self._judged if row["grading_id"] not in self._checked)
        if names := sorted({f"{row['judge']} on {row['task']}" for row in unchecked}):
            claim = f"Some grading is not checked against a person's labels in this home: {joined(names)}."
            yield Answer(claim, "", "unsure", "#judge", "See how to calibrate a judge")

    def section(self) -> Section:
        blocks: list[Block] = [*self._notes]
        if self._calibrations:
            blocks += [glossary.measures("Agreement", "Kappa"), self._summary(), *self._details()]
            blocks.append(Note(f"To hold a judge against your own labels, begin with: {COMMAND}"))
        elif names := sorted({row["judge"] for row in self._judged}):
            blocks.append(Empty(f"No current calibration of {joined(names)} is stored.", COMMAND))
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
        for findings in (each.findings for each in self._calibrations):
            raters = _raters(findings)
            if findings.notes:
                yield Note(f"{raters}: {' '.join(findings.notes)}")
            rows = [
                each | {"link": to_conversation(str(each["conversation_id"]))}
                for each in findings.disagreements[:MOST_DISAGREEMENTS]
            ]
            if rows:
                yield Table(
                    file_name("judge-disagreements", judge_in(findings.judged)),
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


def _has_labels(findings: Findings) -> bool:
    return findings.kind == "person" and findings.agreement is not None


def _raters(findings: Findings) -> str:
    return f"{judge_in(findings.judged)} against {judge_in(findings.reference)}"


def _rater(heading: str, key: str) -> Column:
    return Column(heading, lambda row: Cell(judge_in(row[key]), row[key].partition(", ")[2]), is_text=True)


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
