"""Marks on stored results: an evaluation that is forgotten, and a condition that came from another home."""

from collections.abc import Collection
from pathlib import Path

from lostconv_assets.home import Home
from lostconv_assets.store.tables import FORGOTTEN, Row


def forgotten_evaluations(home: Home) -> list[Row]:
    rows = {row["evaluation_id"]: row for path in FORGOTTEN.files(home) for row in FORGOTTEN.read(path)}
    return sorted(rows.values(), key=lambda row: row["forgotten_at"])


def bring_back(home: Home, evaluation_ids: Collection[str]) -> None:
    """The marks are emptied, not deleted, since their originals would restore them."""
    for top in (home.parquet, home.imports):
        for path in (top / FORGOTTEN.name).glob("*/*/[!.]*.parquet"):
            if path.stem in evaluation_ids:
                FORGOTTEN.update(home.parquet / path.relative_to(top), [])


def merge_mark(home: Home, model_folder: str, task: str, condition_id: str) -> Path:
    """While it exists, the condition is another home's, and a later merge may add to it."""
    return home.journal / model_folder / task / f"{condition_id}.merged.json"
