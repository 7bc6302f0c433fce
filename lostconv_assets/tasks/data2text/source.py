"""ToTTo's dev set. Scoring does not need it; it only cross-checks instructions."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lostconv_assets.hashing import content_hash
from lostconv_assets.records import Instruction
from lostconv_assets.tasks.data2text.archive import fetch_dev_file, how_to_get_dev_file
from lostconv_assets.tasks.data2text.fields import Data2TextFields
from lostconv_assets.tasks.sources import Source, SourceAbsent, Sources, numbered_lines

N_DEV_ROWS = 7_700
"""With fewer rows we hold a sample, and a row that it lacks may still be ToTTo's."""


@dataclass(frozen=True)
class Example:
    table_hash: str
    references: frozenset[str]


@dataclass(frozen=True)
class DevSet:
    folder: Path
    examples: dict[str, Example]

    def mismatch(self, key: str, fields: Data2TextFields) -> str | None:
        if (example := self.examples.get(key)) is None:
            if len(self.examples) >= N_DEV_ROWS:
                return f"ToTTo's dev set has no example {key}"
            raise SourceAbsent(
                f"{self.folder} holds only a sample of ToTTo's dev set. {how_to_get_dev_file(self.folder)}"
            )
        if _sentences(fields.references) != example.references:
            return f"the references differ from those of ToTTo example {key}"
        if fields.raw_table is not None and content_hash(fields.raw_table) != example.table_hash:
            return f"the table differs from that of ToTTo example {key}"
        return None


def example_id(instruction: Instruction) -> str | None:
    """None for an instruction that does not claim to be ToTTo's."""
    key = instruction.fields.get("original_task_id")
    is_from_totto = "totto" in instruction.instruction_id.casefold()
    return str(key) if is_from_totto and isinstance(key, int | str) else None


def dev_files(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.rglob("*dev*.jsonl")) if not path.name.startswith(".")]


def references_in(row: dict[str, Any]) -> list[str]:
    return [each["final_sentence"] for each in row["sentence_annotations"]]


def read_dev_set(sources: Sources) -> DevSet:
    folder = sources.root / TOTTO.name
    if not (paths := dev_files(folder)):
        raise SourceAbsent(f"{folder} holds no dev file. {how_to_get_dev_file(folder)}")
    return DevSet(folder, {key: example for path in paths for key, example in _examples(path)})


def _examples(path: Path) -> Iterator[tuple[str, Example]]:
    for number, line in numbered_lines(path):
        try:
            row = json.loads(line)
            yield str(row["example_id"]), Example(content_hash(row["table"]), _sentences(references_in(row)))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise SourceAbsent(f"{path}, line {number}: not an example in ToTTo's format.") from None


def _sentences(texts: Iterable[str]) -> frozenset[str]:
    return frozenset(" ".join(text.split()) for text in texts)


TOTTO = Source(
    name="totto",
    description="ToTTo's dev set: Wikipedia tables with highlighted cells, and sentences that describe them.",
    downloads=(),
    count_rows=lambda sources: len(read_dev_set(sources).examples),
    fetch_extra=fetch_dev_file,
)
