"""The append-only record of paid replies, one JSON line each."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pydantic import ValidationError

from lostconv_assets.records import FORMAT_VERSION, Record, Reply, Role
from lostconv_assets.store.parquet import require_readable


class PaidCall(Record):
    format_version: int = FORMAT_VERSION
    call_id: str
    """Hashes the conversation, turn, role, request and try."""
    answers: str | None = None
    """The id that it is looked up by, where `call_id` is a random one: a second try, or a reply held back."""
    conversation_id: str
    turn: int
    role: Role
    grader_id: str | None = None
    model: str
    called_at: datetime
    reply: Reply


class Journal:
    """The caller holds the model's lock, so there is one writer."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.has_failed = False
        """Whether an entry could not be written."""
        self._replies: dict[str, Reply] | None = None
        self._file: int | None = None

    @property
    def is_empty(self) -> bool:
        return not self._loaded()

    def find(self, call_id: str) -> Reply | None:
        return self._loaded().get(call_id)

    def append(self, entry: PaidCall) -> None:
        unwritten = entry.model_dump_json(exclude_none=True).encode() + b"\n"
        had_failed, self.has_failed = self.has_failed, True
        file = self._opened()
        try:
            # Unbuffered, so that a killed process loses nothing that it has used.
            while unwritten:
                unwritten = unwritten[os.write(file, unwritten) :]
        except OSError:
            self._file = None  # opening it again ends the torn line
            os.close(file)
            raise
        self.has_failed = had_failed
        self._loaded()[entry.answers or entry.call_id] = entry.reply

    def close(self) -> None:
        file, self._file, self._replies = self._file, None, None
        if file is not None:
            try:
                os.fsync(file)
            finally:
                os.close(file)

    def _loaded(self) -> dict[str, Reply]:
        if self._replies is None:
            self._replies = {each.answers or each.call_id: each.reply for each in read_journal(self.path)}
        return self._replies

    def _opened(self) -> int:
        if self._file is None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab+") as file:
                if file.tell():
                    file.seek(-1, os.SEEK_END)
                    if file.read(1) != b"\n":
                        file.write(b"\n")
            self._file = os.open(self.path, os.O_WRONLY | os.O_APPEND)
            with suppress(OSError):  # only `is_being_written` looks at it
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return self._file


def is_being_written(path: Path) -> bool:
    """Whether a live run has the journal open, and so will store its calls itself."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def read_journal(path: Path) -> Iterator[PaidCall]:
    """Every whole line. A torn one was never used, so its call is simply made again."""
    if not path.exists():
        return
    with path.open("rb") as file:
        for line in file:
            try:
                entry = PaidCall.model_validate_json(line)
            except ValidationError:
                require_readable(_format_version(line), path)
                continue
            require_readable(entry.format_version, path)
            yield entry


def _format_version(line: bytes) -> int:
    try:
        return int(json.loads(line)["format_version"])
    except (ValueError, KeyError, TypeError):
        return FORMAT_VERSION
