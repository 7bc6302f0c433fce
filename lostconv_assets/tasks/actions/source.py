"""The parallel category of the Berkeley Function Calling Leaderboard, version 3."""

from typing import Any

from lostconv_assets.downloads import Download
from lostconv_assets.reading import read_records
from lostconv_assets.tasks.sources import Source, Sources

FOLDER_URL = (
    "https://raw.githubusercontent.com/ShishirPatil/gorilla/"
    "d0299e6c3b7d91083c19c624d88895af0264c679/berkeley-function-call-leaderboard/data"
)
QUESTIONS = Download(
    url=f"{FOLDER_URL}/BFCL_v3_parallel.json",
    path="BFCL_v3_parallel.json",
    sha256="fad375d68295776efb63e5aa331dd884f8635e7bb50e05908113c74f14281c3c",
    size=172_094,
)
ANSWERS = Download(
    url=f"{FOLDER_URL}/possible_answer/BFCL_v3_parallel.json",
    path="possible_answer/BFCL_v3_parallel.json",
    sha256="3af54bf04e5b7640b03a9b6a82440f52474feb24b398f94435fd2b155c7727de",
    size=65_905,
)


def read_rows(sources: Sources) -> dict[str, dict[str, Any]]:
    """By id, with the keys of an instruction."""
    questions, answers = (read_records(sources.file(BFCL, file.path)) for file in (QUESTIONS, ANSWERS))
    references = {str(row.get("id")): row.get("ground_truth") for row in answers}
    return {
        str(row.get("id")): {
            "fully_specified_question": row.get("question"),
            "function": row.get("function"),
            "reference_answer": references.get(str(row.get("id"))),
        }
        for row in questions
    }


BFCL = Source(
    name="bfcl",
    description="BFCL v3, parallel category: requests that need several function calls.",
    downloads=(QUESTIONS, ANSWERS),
    count_rows=lambda sources: len(read_rows(sources)),
    id_pattern="sharded-BFCL/(.+)",
)
