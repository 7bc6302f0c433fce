"""Publishing one more model onto the paper's fifteen."""

import sys
import time
from pathlib import Path

import polars as pl

from benchmarks.speed.harness import LOSTCONV, bench, measure, paper_sized_set
from lostconv_assets.home import Home
from lostconv_assets.store import tables
from lostconv_assets.store.connections import open_warehouse

PUBLISH = [
    sys.executable,
    "-c",
    "from lostconv_assets.home import Home; from lostconv_assets.store.warehouse import publish; "
    "publish(Home.from_environment())",
]
MODEL_TABLES = ("CONDITIONS", "EVALUATIONS", "TRANSCRIPTS", "EXTRACTED_ANSWERS", "SCORES", "LLM_CALLS")
OWN_COLUMNS = {
    "conversation_id",
    "condition_id",
    "assistant_id",
    "evaluation_id",
    "call_id",
    "model",
    "model_id",
}


def publishing(data: Path) -> None:
    """One real run of 18,810 conversations, copied under new ids to stand for the other models."""
    with bench(data) as run:
        run.run("--runs", 10, instructions=paper_sized_set(data, run.folder))
        home = Home(run.folder / "home")
        (original,) = (folder.name for folder in (home.parquet / "transcripts").iterdir())
        for number in range(1, 15):
            _copy_model(home, original, number)
        first = measure(PUBLISH, **run.environment)
        stored = run.query("select count(*) as n from conversations")[0]["n"]
        print(
            f"14 models at once, to {stored:,} conversations: {first.seconds:.1f} s, {first.peak_mb:.0f} MB"
        )

        _copy_model(home, original, 15)
        more = measure(PUBLISH, **run.environment)
        print(f"one more model: {more.seconds:.1f} s, {more.peak_mb:.0f} MB")

        started = time.perf_counter()
        with open_warehouse(home) as warehouse:
            n_rows = len(warehouse.sql("select * from leaderboard").fetchall())
        print(f"the leaderboard's {n_rows} rows: {time.perf_counter() - started:.2f} s, opening included")
        command = measure([*LOSTCONV, "query", "select * from leaderboard"], **run.environment)
        print(f"the same through lostconv query: {command.seconds:.2f} s")


def _copy_model(home: Home, original: str, number: int) -> None:
    for table in (getattr(tables, name) for name in MODEL_TABLES):
        renamed = [pl.col(name) + f"-{number}" for name in table.schema if name in OWN_COLUMNS]
        for path in table.files(home, original):
            copy = table.path(home, f"copy-{number}", path.parent.name, path.stem)
            copy.parent.mkdir(parents=True, exist_ok=True)
            notes = {name: tables.read_notes(path)[name] for name in ("format_version", "revision")}
            pl.read_parquet(path).with_columns(renamed).write_parquet(copy, metadata=notes)
