"""Writes tables.md from the comments in sql/: `uv run python docs/make_tables.py`."""

from pathlib import Path

from lostconv_assets.store.models import sql_models

HEADING = """# Tables

Generated from the comments in `sql/` by `uv run python docs/make_tables.py`. The same comments are in
[the warehouse](warehouse.md), and the [cookbook](warehouse.md#cookbook) has queries.
"""


def page() -> str:
    models = sorted(sql_models(), key=lambda model: model.name)
    lines = [HEADING, "| Table | Holds |", "|---|---|"]
    lines += [f"| [`{model.name}`](#{model.name}) | {_cell(model.description)} |" for model in models]
    for model in models:
        lines += ["", f"## {model.name}", "", f"Unique key: `{', '.join(model.key)}`.", ""]
        lines += ["| Column | Means |", "|---|---|"]
        lines += [f"| `{name}` | {_cell(comment)} |" for name, comment in model.columns.items()]
    return "\n".join(lines) + "\n"


def _cell(comment: str) -> str:
    return " ".join(comment.split()).replace("|", r"\|").replace("<", r"\<")


if __name__ == "__main__":
    Path(__file__).with_name("tables.md").write_text(page(), encoding="utf-8")
