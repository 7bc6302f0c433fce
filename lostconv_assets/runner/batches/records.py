"""What is kept under `batches/`, so that any process can go on with a batch or with its run."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, cast, get_args

from lostconv_assets.calls import Call
from lostconv_assets.config.file import Config
from lostconv_assets.config.models import HEADER_FIELDS
from lostconv_assets.config.options import RunOptions
from lostconv_assets.errors import LostconvError
from lostconv_assets.home import Home
from lostconv_assets.records import Message, Record, Role, Tool
from lostconv_assets.runner.orders import Order
from lostconv_assets.runner.speakers import Speaker
from lostconv_assets.store.documents import Document

BatchFile = Literal["batch.json", "calls.jsonl", "lines.jsonl", "cancel.mark"]
Kind = TypeVar("Kind", bound=Document)


class QueuedCall(Record):
    """A request of a batch, with the place in the journal where its reply belongs."""

    call_id: str
    role: Role
    turn: int
    try_number: int
    messages: list[dict[str, Any]]
    tools: list[Tool] | None
    takes_tool_calls: bool
    is_repeat: bool
    conversation_id: str
    grader_id: str | None
    journal: str
    """Its path within the model's folder."""
    worst_usd: float

    @classmethod
    def of(cls, line: bytes) -> Self:
        return cls.model_validate(json.loads(line))

    def line(self) -> bytes:
        return json.dumps(vars(self)).encode() + b"\n"

    def order(self, speaker: Speaker) -> Order:
        call = Call(self.role, cast("list[Message]", self.messages), self.turn, self.try_number, self.tools)
        return Order(speaker, call, self.call_id, self.takes_tool_calls, self.is_repeat)


class Batch(Document):
    """It is written before anything is sent, and removed once its replies are in the journal."""

    key: str
    folder: str
    """The journal's folder of the model under test."""
    model: str
    """That model's name. `speaker` may be its helper."""
    ledger: str
    """The one that holds its worst case."""
    speaker: Speaker
    path: str
    call_ids: list[str]
    """In the order of its requests."""
    worst_usd: float
    created_at: datetime
    since: float | None = None
    """Set just before it is submitted: the provider's time of the batch before it."""
    batch_id: str | None = None
    """The provider's. With `since` and without this, it may or may not have arrived."""
    missed_at: datetime | None = None
    """When it was first looked for at the provider in vain."""

    @property
    def name(self) -> str:
        return self.batch_id or self.key

    def file(self, home: Home, suffix: BatchFile) -> Path:
        return batch_file(home, self.folder, self.ledger, self.key, suffix)

    def saved(self, home: Home, **changes: object) -> Self:
        batch = self.model_copy(update=changes)
        extra = {key: value for key, value in self.speaker.model.extra.items() if key not in HEADER_FIELDS}
        # Headers may hold a key.
        stored = batch.model_copy(update={"speaker": _with_extra(self.speaker, extra)})
        stored.write(self.file(home, "batch.json"))
        return batch

    def calls(self, home: Home) -> Iterator[QueuedCall]:
        path = self.file(home, "calls.jsonl")
        try:
            with path.open("rb") as file:
                for _, line in zip(self.call_ids, file, strict=True):
                    yield QueuedCall.of(line)
        except (FileNotFoundError, ValueError):
            raise LostconvError(
                f"{path} is missing or damaged, so the replies of the batch {self.name} cannot be placed. "
                f"Restore it, or give the batch up with `lostconv batches abandon {self.name}`."
            ) from None

    def remove(self, home: Home) -> None:
        for suffix in get_args(BatchFile):  # the record first, since it is what needs the others
            self.file(home, suffix).unlink(missing_ok=True)

    def is_called_off(self, home: Home) -> bool:
        """Whether `lostconv batches cancel` has named it, perhaps before the provider had."""
        return self.file(home, "cancel.mark").exists()

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return super().read(path)
        except LostconvError as error:
            raise LostconvError(
                f"{error} It records a batch that the provider bills; without it, those requests are paid "
                "for again."
            ) from None


class Setback(Record):
    """Why a request came back from a batch with no reply that can be used."""

    kind: Literal["context_overflow", "rejected", "unreadable", "unanswered"]
    detail: str = ""
    n_waves: int = 1


class WaveNotes(Record):
    """What one wave teaches the next."""

    setbacks: dict[str, Setback] = {}
    """By call."""
    judge_tries: set[str] = set()
    """The calls to a judge that had to be asked more than once."""
    answering: set[str] = set()
    """The speakers, each as role and id, whose set-up has proved sound."""
    most_requests: dict[str, int] = {}
    """By speaker: how many may be under way at once, after the provider refused more."""


class OpenRun(Document):
    """A launch's work on one model, which goes on across commands until it is done or out of money."""

    key: str
    folder: str
    ledger: str
    model: str
    options: RunOptions
    plan_id: str
    """Hashes what it is to pay for. Its files may have changed since."""
    evaluation_ids: list[str]
    pause: str | None = None
    """What stopped it, if that is for a person to see to. The sensor then leaves it alone."""
    started_at: datetime
    notes: WaveNotes = WaveNotes()

    def file(self, home: Home) -> Path:
        return batch_file(home, self.folder, self.ledger, self.key, "run.json")


def batch_file(home: Home, folder: str, ledger: str, key: str, suffix: str) -> Path:
    """The name starts with the ledger's, which keeps that from being cleared away."""
    return home.batches / folder / f"{ledger}.{key}.{suffix}"


def open_batches(home: Home, config: Config | None = None, folder: str = "*") -> list[Batch]:
    """Oldest first. With `config`, their models have their headers back."""
    batches = _read_all(Batch, home.batches.glob(f"{folder}/*.batch.json"))
    return sorted(
        (_with_headers(each, config) if config else each for each in batches), key=lambda b: b.created_at
    )


def open_runs(home: Home, key: str = "*") -> list[OpenRun]:
    return sorted(
        _read_all(OpenRun, home.batches.glob(f"*/*.{key}.run.json")), key=lambda each: each.started_at
    )


def remove_drafts(home: Home, folder: str) -> None:
    """The files of batches that a kill left without a record. The caller holds the model's lock."""
    for path in (home.batches / folder).glob("[!.]*.*.*"):
        if path.suffix != ".json" and not path.with_suffix("").with_suffix(".batch.json").exists():
            path.unlink()


def _read_all(kind: type[Kind], paths: Iterator[Path]) -> Iterator[Kind]:
    for path in paths:
        with suppress(FileNotFoundError):  # its run has just finished with it
            yield kind.read(path)


def _with_headers(batch: Batch, config: Config) -> Batch:
    model, table = batch.speaker.model, config.model(batch.speaker.model.name)
    if table.api_base not in (None, model.api_base) or table.id != model.id:
        return batch
    headers = {key: table.extra[key] for key in HEADER_FIELDS if key in table.extra}
    return batch.model_copy(update={"speaker": _with_extra(batch.speaker, model.extra | headers)})


def _with_extra(speaker: Speaker, extra: dict[str, object]) -> Speaker:
    return replace(speaker, model=speaker.model.model_copy(update={"extra": extra}))
