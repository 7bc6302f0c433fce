"""The Parquet table of launches. It is one file, rebuilt from the records in `launches/`."""

import polars as pl

from lostconv_assets.store.tables import FLAG, INTEGER, REAL, TEXT, TIME, Table

LAUNCHES = Table(
    "launches",
    {
        "launch_id": TEXT,
        "run_id": TEXT,
        "kind": TEXT,
        "model": TEXT,
        "started_at": TIME,
        "ended_at": TIME,
        "outcome": TEXT,
        "reason": TEXT,
        "command": TEXT,
        "options_json": TEXT,
        "config_json": TEXT,
        "versions_json": TEXT,
        "instruction_sets": pl.List(TEXT),
        "evaluation_ids": pl.List(TEXT),
        "n_planned": INTEGER,
        "n_completed": INTEGER,
        "n_played": INTEGER,
        "n_calls": INTEGER,
        "n_unpriced_calls": INTEGER,
        "cost_usd": REAL,
        "is_merged": FLAG,
    },
)
