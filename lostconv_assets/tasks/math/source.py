"""GSM8K's test set."""

from typing import Any

from lostconv_assets.downloads import Download
from lostconv_assets.reading import read_records
from lostconv_assets.tasks.sources import Source, Sources

FOLDER_URL = (
    "https://raw.githubusercontent.com/openai/grade-school-math/"
    "3101c7d5072418e28b9008a6636bde82a006892c/grade_school_math/data"
)
PROBLEMS = Download(
    url=f"{FOLDER_URL}/test.jsonl",
    path="test.jsonl",
    sha256="3730d312f6e3440559ace48831e51066acaca737f6eabec99bccb9e4b3c39d14",
    size=749_738,
)


def read_rows(sources: Sources) -> dict[str, dict[str, Any]]:
    """By position in the file, from 0."""
    return {str(index): row for index, row in enumerate(read_records(sources.file(GSM8K, PROBLEMS.path)))}


GSM8K = Source(
    name="gsm8k",
    description="GSM8K's test set: grade-school word problems with worked solutions.",
    downloads=(PROBLEMS,),
    count_rows=lambda sources: len(read_rows(sources)),
    id_pattern="sharded-GSM8K/(.+)",
)
