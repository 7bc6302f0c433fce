"""Copies one assistant's conversations from another home, under their own ids or under new ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lostconv_assets.hashing import content_hash
from lostconv_assets.home import Home, replacing
from lostconv_assets.housekeeping.holdings import (
    CHUNK_TABLES,
    Calls,
    Holding,
    Payment,
    payment,
    row_of,
    stored_files,
)
from lostconv_assets.store import tables
from lostconv_assets.store.documents import Document
from lostconv_assets.store.markers import merge_mark
from lostconv_assets.store.parquet import read_checked, read_notes
from lostconv_assets.store.tables import Row, Table

IDS = {"assistant_id", "condition_id", "conversation_id", "evaluation_id", "call_id", "answers"}


class MergeMark(Document):
    source: str
    """The other home's path."""
    prefix: str
    """What goes before the model's name here."""


@dataclass(frozen=True)
class Placement:
    """Where an assistant of another home goes in this one."""

    base_folder: str
    number: int
    """0 keeps its ids, so that a run here reuses its replies. Any other gives it ids that no run can have."""
    prefix: str = ""

    @property
    def folder(self) -> str:
        return (tables.MERGED_PREFIX if self.number else "") + self.base_folder

    def id(self, theirs: str) -> str:
        return content_hash(["merged", self.number, theirs]) if self.number else theirs

    def file_name(self, theirs: str) -> str:
        """Of a file whose name starts with a condition's id."""
        key, dash, rest = theirs.partition("-")
        return self.id(key) + dash + rest

    def row(self, theirs: Row) -> Row:
        row = {key: self.id(value) if key in IDS and value else value for key, value in theirs.items()}
        is_named = "model" in row and row.get("role", "assistant") == "assistant"
        return row | {"model": self.prefix + row["model"]} if is_named else row


def transfer(
    home: Home, theirs: Home, holdings: Sequence[Holding], place: Placement, known: set[Payment]
) -> list[Row]:
    """Gives the calls that were new. The caller holds the lock of the place's folder.

    What `Holding.facts` reads is written last, so that whatever a kill interrupts is found and done again.
    """
    mark, added = MergeMark(source=str(theirs.root), prefix=place.prefix), []
    for each in holdings:
        mark.write(merge_mark(home, place.folder, each.task, place.id(each.condition_id)))
    for each in holdings:
        for journal in sorted(each.journals):
            target = home.journal / place.folder / each.task / place.file_name(journal.name)
            added += add_calls(Calls(theirs, journal), target, place, known)
        if each.row:
            path = tables.CONDITIONS.path(home, place.folder, each.task, place.id(each.condition_id))
            tables.CONDITIONS.update(path, [place.row(each.row)])
    for wanted in CHUNK_TABLES:
        for table, path in (file for each in holdings for file in each.files if file[0] is wanted):
            _copy_chunk(home, table, path, place)
    for each in holdings:
        for row in each.evaluations:
            _add_evaluation(home, theirs, each, row, place)
    return added


def add_calls(calls: Calls, target: Path, place: Placement, known: set[Payment]) -> list[Row]:
    """Appends those that are not `known` to a journal, and makes them known."""
    entries = [entry for entry in calls.entries() if payment(row_of(entry)) not in known]
    lost = [row for row in calls.lost() if payment(row) not in known]
    if lost:
        path = target.with_suffix(".lost.parquet")
        tables.LLM_CALLS.write(path, [*tables.LLM_CALLS.read(path), *map(place.row, lost)])
    if entries or lost:
        lines = target.read_bytes().splitlines() if target.exists() else []
        for entry in entries:
            moved = entry.model_copy(update=place.row(vars(entry)))
            lines.append(moved.model_dump_json(exclude_none=True).encode())
        with replacing(target) as draft:
            draft.write_bytes(b"".join(line + b"\n" for line in lines))
    added = {payment(row): row for row in (*map(row_of, entries), *lost)}
    known.update(added)
    return list(added.values())


def copy_file(source: Path, target: Path) -> bool:
    """True if the target was not the same already."""
    content = read_checked(source) if source.suffix == ".parquet" else source.read_bytes()
    if target.exists() and target.read_bytes() == content:
        return False
    with replacing(target) as draft:
        draft.write_bytes(content)
    return True


def _copy_chunk(home: Home, table: Table, path: Path, place: Placement) -> None:
    target = table.path(home, place.folder, path.parent.name, place.file_name(path.stem))
    if not place.number:
        copy_file(path, target)
        return
    base = read_notes(path).get("continues")
    notes = {"continues": place.file_name(base)} if base else {}
    table.write(target, [place.row(row) for row in table.read(path)], **notes)


def _add_evaluation(home: Home, theirs: Home, holding: Holding, row: Row, place: Placement) -> None:
    """What they have forgotten arrives forgotten."""
    key, partition = place.id(row["evaluation_id"]), (place.folder, holding.task)
    path = tables.EVALUATIONS.path(home, *partition, f"{key}-{row['setting']}")
    pattern = f"{holding.folder}/{holding.task}/{row['evaluation_id']}"
    for mark in stored_files(theirs, tables.FORGOTTEN, pattern).values() if not path.exists() else ():
        rows: list[Row] = [
            place.row(each) | {"label": place.prefix + each["label"], "short_names": []}
            for each in tables.FORGOTTEN.read(mark)
        ]
        tables.FORGOTTEN.update(tables.FORGOTTEN.path(home, *partition, key), rows)
    tables.EVALUATIONS.update(path, [place.row(row)])
