"""How much is stored under a model's name, counted as the warehouse counts it."""

from collections import defaultdict
from dataclasses import dataclass

import polars as pl

from lostconv_assets.home import Home
from lostconv_assets.runner.chunk import Chunk, stored_chunks
from lostconv_assets.runner.inventory import Inventory, inventory
from lostconv_assets.runner.outcome import summed
from lostconv_assets.store.tables import CONDITIONS, EVALUATIONS, FORGOTTEN, IMPORTED_PREFIX

STATUSES = ("completed", "failed", "unfinished", "skipped")


@dataclass(frozen=True)
class StoredCounts:
    n_begun: int
    statuses: dict[str, int]
    labels: dict[str, int]


def count_stored(home: Home, model: str) -> StoredCounts:
    """Each conversation counts once, under its latest grading."""
    conditions = {
        (folder, row["condition_id"]): row
        for path in CONDITIONS.files(home)
        if not (folder := path.parent.parent.name).startswith(IMPORTED_PREFIX)
        for row in CONDITIONS.read(path)
        if row["model"] == model
    }
    for folder in {folder for folder, _ in conditions}:
        for condition_id in _forgotten_conditions(home, folder):
            conditions.pop((folder, condition_id), None)
    by_framing = defaultdict(list)
    for folder in {folder for folder, _ in conditions}:
        for chunk in stored_chunks(home, folder):
            if condition := conditions.get((folder, chunk.condition_id)):
                by_framing[condition["assistant_id"], condition["framing_hash"]].append(chunk)
    found = [each for chunks in by_framing.values() for each in _inventories(chunks)]
    statuses = summed(each.statuses for each in found)
    return StoredCounts(
        n_begun=sum(each.n_begun for each in found),
        statuses={name: statuses[name] for name in STATUSES},
        labels=dict(sorted(summed(each.labels for each in found).items())),
    )


def _inventories(chunks: list[Chunk]) -> list[Inventory]:
    """An instruction that is skipped in one of them is skipped in all."""
    found = [inventory(chunk) for chunk in chunks]
    skipped = sorted({key for each in found for key in each.skipped})
    return [inventory(chunk, skipped) for chunk in chunks] if skipped else found


def _forgotten_conditions(home: Home, folder: str) -> pl.Series:
    """Those that only forgotten evaluations use."""
    marks = FORGOTTEN.frame(FORGOTTEN.files(home, folder), ["evaluation_id"])["evaluation_id"]
    uses = EVALUATIONS.frame(EVALUATIONS.files(home, folder), ["evaluation_id", "condition_id"])
    is_forgotten = pl.col("evaluation_id").is_in(marks.implode()).all().over("condition_id")
    return uses.filter(is_forgotten)["condition_id"]
