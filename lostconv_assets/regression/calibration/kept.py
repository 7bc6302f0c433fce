"""Keeps the latest findings of each calibration in the home, for the report to show."""

from datetime import UTC, datetime
from pathlib import Path

from duckdb import DuckDBPyConnection

from lostconv_assets.hashing import content_hash
from lostconv_assets.home import Home
from lostconv_assets.records import Record
from lostconv_assets.regression.calibration.findings import Findings
from lostconv_assets.regression.calibration.sample import Sample
from lostconv_assets.regression.calibration.verdicts import Judged
from lostconv_assets.store.documents import Document

GRADINGS_THAT_AGREE = """
    select grading_id
    from graded_criteria
    semi join (from graded_conversations semi join evaluations using (condition_id, grading_id))
        using (conversation_id, grading_id)
    semi join (from gradings where judge = $judge) using (grading_id)
    where concat_ws(' ', conversation_id, turn, position, verdict) in (select unnest($verdicts::varchar[]))
    group by all
    having count(*) = len($verdicts::varchar[])"""


class Basis(Record):
    """The verdicts of one judge that findings rest on."""

    judge: str
    verdicts: list[str]

    def gradings(self, warehouse: DuckDBPyConnection) -> set[str]:
        """Those in force that still give every one of them. None does after a `forget`, or a regrading."""
        return {key for (key,) in warehouse.execute(GRADINGS_THAT_AGREE, self.model_dump()).fetchall()}


class Calibration(Document):
    findings: Findings
    bases: list[Basis]
    """One for each judge that was a rater."""
    made_at: datetime


def keep(home: Home, findings: Findings, *judges: Judged, sample: Sample | None = None) -> None:
    """It takes the place of earlier findings on the same evaluations and sheet."""
    bases = [_basis(each) for each in judges or filter(None, [sample])]
    places = sorted([each.evaluation_id, each.task, each.instruction_set] for each in judges)
    name = content_hash([places, sample and sample.sample_id])
    Calibration(findings=findings, bases=bases, made_at=datetime.now(UTC)).write(
        _folder(home) / f"{name}.json"
    )


def calibration_files(home: Home) -> list[Path]:
    return sorted(_folder(home).glob("*.json"))


def judge_in(description: str) -> str:
    """A calibration names a judge, and then the evaluation that it ruled in."""
    return description.partition(", ")[0]


def _basis(rater: Judged | Sample) -> Basis:
    rulings = rater.rulings if isinstance(rater, Judged) else [each.ruling for each in rater.drawn]
    verdicts = {" ".join(map(str, (*each.key, each.verdict))) for each in rulings}
    return Basis(judge=judge_in(rater.description), verdicts=sorted(verdicts))


def _folder(home: Home) -> Path:
    return home.root / "calibration" / "findings"
