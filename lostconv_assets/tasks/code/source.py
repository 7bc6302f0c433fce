"""HumanEval and LiveCodeBench, in their own formats."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lostconv_assets.downloads import Download, fetch
from lostconv_assets.hashing import content_hash
from lostconv_assets.reading import read_records
from lostconv_assets.tasks.sources import Source, SourceAbsent, Sources, numbered_lines

PROBLEMS = Download(
    url="https://raw.githubusercontent.com/openai/human-eval/"
    "6d43fb980f9fee3c892a914eda09951f772ad10d/data/HumanEval.jsonl.gz",
    path="HumanEval.jsonl.gz",
    sha256="b796127e635a67f93fb35c04f4cb03cf06f38c8072ee7cee8833d7bee06979ef",
    size=44_877,
)
LIVECODEBENCH_URL = (
    "https://huggingface.co/datasets/livecodebench/code_generation_lite/resolve/"
    "0fe84c3912ea0c4d4a78037083943e8f0c4dd505"
)
LIVECODEBENCH_FILES = ("test.jsonl", *(f"test{release}.jsonl" for release in range(2, 7)))
FETCH_VARIABLE = "LOSTCONV_FETCH_LIVECODEBENCH"
COMPARED_KEYS = {
    "humaneval": ("prompt", "test"),
    "livecodebench": ("question_content", "starter_code", "public_test_cases", "private_test_cases"),
}


def digests(source: Source, row: dict[str, Any]) -> dict[str, str]:
    """Of the keys that an instruction must share with its row, whatever their spacing."""
    values = {key: row.get(key) or "" for key in COMPARED_KEYS[source.name]}
    texts = {key: value if isinstance(value, str) else json.dumps(value) for key, value in values.items()}
    return {key: content_hash("".join(text.split())) for key, text in texts.items()}


def read_humaneval(sources: Sources) -> dict[str, dict[str, Any]]:
    return {str(row.get("task_id")): row for row in read_records(sources.file(HUMANEVAL, PROBLEMS.path))}


def index_livecodebench(sources: Sources) -> dict[str, dict[str, str]]:
    """Only each row's digests are kept, since the rows add up to gigabytes."""
    return {str(row.get("question_id")): digests(LIVECODEBENCH, row) for row in livecodebench_rows(sources)}


def has_all_livecodebench(sources: Sources) -> bool:
    return all((sources.root / LIVECODEBENCH.name / name).exists() for name in LIVECODEBENCH_FILES)


def livecodebench_absent(sources: Sources, what: str) -> SourceAbsent:
    fetching = f", or set {FETCH_VARIABLE}=1 to download them" if sources.may_download else ""
    return SourceAbsent(
        f"{sources.root / LIVECODEBENCH.name} holds {what}. LiveCodeBench takes gigabytes, and scoring "
        f"does not need it. To cross-check, save {LIVECODEBENCH_URL}/test.jsonl and test2.jsonl to "
        f"test6.jsonl there{fetching}."
    )


def livecodebench_rows(sources: Sources) -> Iterator[dict[str, Any]]:
    for path, number, line in _livecodebench_lines(sources):
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            raise SourceAbsent(f"Line {number} of {path} is not a JSON object. Fetch the file again.")
        yield row


def _livecodebench_lines(sources: Sources) -> Iterator[tuple[Path, int, bytes]]:
    paths = sorted((sources.root / LIVECODEBENCH.name).glob("*.jsonl"))
    if not paths:
        raise livecodebench_absent(sources, "no .jsonl file")
    return ((path, number, line) for path in paths for number, line in numbered_lines(path))


def _fetch_livecodebench(folder: Path) -> None:
    if os.environ.get(FETCH_VARIABLE) == "1":
        for name in LIVECODEBENCH_FILES:
            fetch(Download(url=f"{LIVECODEBENCH_URL}/{name}", path=name), folder)


HUMANEVAL = Source(
    name="humaneval",
    description="HumanEval: Python functions to complete from a docstring, with tests and solutions.",
    downloads=(PROBLEMS,),
    count_rows=lambda sources: len(read_humaneval(sources)),
    id_pattern="sharded-(HumanEval/.+)",
)
LIVECODEBENCH = Source(
    name="livecodebench",
    description=f"LiveCodeBench: contest problems with tests. Downloaded only if {FETCH_VARIABLE}=1.",
    downloads=(),
    count_rows=lambda sources: sum(1 for _ in _livecodebench_lines(sources)),
    fetch_extra=_fetch_livecodebench,
    id_pattern="sharded-livecodebench/(.+)",
)
