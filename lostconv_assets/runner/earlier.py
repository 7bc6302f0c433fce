"""What the same labeller and judge made of a chunk under earlier scorers, so that it is paid for once."""

from collections.abc import Callable
from pathlib import Path

from lostconv_assets.runner.chunk import Chunk
from lostconv_assets.runner.derived import rows_by_conversation
from lostconv_assets.runner.grading import Grading
from lostconv_assets.store.tables import EXTRACTED_ANSWERS, GRADINGS, SCORES, Row


def earlier_labels(chunk: Chunk, grading: Grading) -> dict[str, list[Row]]:
    """The model labeller's rows of `extracted_answers`, by conversation."""
    paths = _earlier_files(chunk, grading, chunk.extracted_answers) if grading.has_labeller else {}
    rows = (row for path in paths for row in EXTRACTED_ANSWERS.read(path))
    return rows_by_conversation([row for row in rows if row["label_source"] in ("model", "fallback")])


def earlier_scores(chunk: Chunk, grading: Grading) -> dict[str, list[Row]]:
    """The rows of `scores` by this very scorer, where only the reading of replies has changed."""
    versions = _earlier_files(chunk, grading, chunk.scores)
    paths = [path for path, version in versions.items() if version == grading.task.scorer_version]
    return rows_by_conversation([row for path in paths for row in SCORES.read(path)])


def _earlier_files(chunk: Chunk, grading: Grading, path_of: Callable[[str], Path]) -> dict[Path, str]:
    """Each with its scorer's version."""
    others = (path for path in GRADINGS.files(chunk.home) if path.stem != grading.grading_id)
    return {
        path_of(path.stem): row["scorer_version"]
        for path in others
        if path_of(path.stem).exists()
        for row in GRADINGS.read(path)
        if row["grader_id"] == grading.grader_id
    }
