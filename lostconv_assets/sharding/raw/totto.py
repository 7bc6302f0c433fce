"""ToTTo's dev set, sharded by structure: the table, example captions, the highlights, then the metadata."""

import html
import json
import random
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from lostconv_assets.sharding.raw.instruction import RawInstruction, numbered
from lostconv_assets.tasks.data2text.archive import ARCHIVE, DEV_FILE, OPT_IN
from lostconv_assets.tasks.data2text.source import TOTTO, dev_files, references_in
from lostconv_assets.tasks.sources import SourceAbsent, Sources, numbered_lines

N_EXAMPLES = 10
OPENING = "Write one sentence of at most 30 words about this table."
EXAMPLES = "These sentences were written about other tables. Write yours in their style:"
HIGHLIGHTS = (
    'The sentence should say what certain cells show. In this copy they have the class "highlighted":'
)
METADATA = {
    "table_webpage_url": "The table comes from this address:",
    "table_page_title": "The table's page has this title:",
    "table_section_title": "The table's section has this heading:",
    "table_section_text": "The table's section opens with this text:",
}


def read_totto(sources: Sources) -> Iterator[RawInstruction]:
    # The file is read twice, so that only the captions of its many tables are held.
    captions = [(row["table_page_title"], references_in(row)[0]) for row in _rows(sources)]
    for row in _rows(sources):
        key, examples = row["example_id"], "\n".join(_examples(row, captions))
        table = _html(row["table"], ())
        highlighted = _html(row["table"], {tuple(cell) for cell in row["highlighted_cells"]})
        metadata = {name: row[name] for name in METADATA if (row.get(name) or "").strip()}
        record = {
            "task_id": f"sharded-totto_{key}",
            "task": "data2text",
            "original_task_id": key,
            "raw_table": row["table"],
            "table_html": table,
            "table_highlighted_html": highlighted,
            "fewshot_descriptions": examples,
            "metadata": metadata,
            "references": references_in(row),
        }
        texts = [
            f"{OPENING}\n\n{table}",
            *([f"{EXAMPLES}\n{examples}"] if examples else []),
            f"{HIGHLIGHTS}\n\n{highlighted}",
            *(f"{METADATA[name]} {value}" for name, value in metadata.items()),
        ]
        yield RawInstruction(record, f"{OPENING}\n\n{highlighted}", f"totto, example {key}", numbered(texts))


def _rows(sources: Sources) -> Iterator[dict[str, Any]]:
    folder, seen = sources.root / TOTTO.name, set()
    if not (paths := dev_files(folder)):
        raise SourceAbsent(
            f"{folder} holds no dev file. Unpack {DEV_FILE} from {ARCHIVE.url} (about 190 MB) there, "
            f"or set {OPT_IN}=1 and leave LOSTCONV_SOURCES unset."
        )
    for row in (json.loads(line) for path in paths for _, line in numbered_lines(path)):
        if row["example_id"] not in seen:
            seen.add(row["example_id"])
            yield row


def _examples(row: dict[str, Any], captions: Sequence[tuple[str, str]]) -> list[str]:
    """None from the row's own page, since that could give the answer away."""
    drawn = random.Random(str(row["example_id"])).sample(captions, min(len(captions), 3 * N_EXAMPLES))
    return [caption for page, caption in drawn if page != row["table_page_title"]][:N_EXAMPLES]


def _html(table: list[list[dict[str, Any]]], highlighted: Collection[tuple[int, ...]]) -> str:
    rows = (
        "".join(_cell(cell, (down, across) in highlighted) for across, cell in enumerate(cells))
        for down, cells in enumerate(table)
    )
    return "\n".join(["<table>", *(f"<tr>{row}</tr>" for row in rows), "</table>"])


def _cell(cell: dict[str, Any], is_highlighted: bool) -> str:
    tag = "th" if cell["is_header"] else "td"
    spans = {"colspan": cell["column_span"], "rowspan": cell["row_span"]}
    attributes = ' class="highlighted"' * is_highlighted
    attributes += "".join(f' {name}="{span}"' for name, span in spans.items() if span != 1)
    return f"<{tag}{attributes}>{html.escape(cell['value'], quote=False)}</{tag}>"
