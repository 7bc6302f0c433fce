"""Keeps the latest findings of each calibration in the home, for the report to show."""

from datetime import UTC, datetime
from pathlib import Path

from lostconv_assets.hashing import content_hash
from lostconv_assets.home import Home
from lostconv_assets.regression.calibration.findings import Findings
from lostconv_assets.store.documents import Document


class Calibration(Document):
    findings: Findings
    made_at: datetime


def keep(home: Home, findings: Findings, sample_id: str | None = None) -> None:
    """It takes the place of earlier findings on the same two raters and sheet."""
    name = content_hash([findings.reference, findings.judged, sample_id])
    Calibration(findings=findings, made_at=datetime.now(UTC)).write(_folder(home) / f"{name}.json")


def calibration_files(home: Home) -> list[Path]:
    return sorted(_folder(home).glob("*.json"))


def _folder(home: Home) -> Path:
    return home.root / "calibration" / "findings"
