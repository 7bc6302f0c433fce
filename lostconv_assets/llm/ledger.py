"""The file in which the processes that share a budget keep their accounts, and those of their batches."""

import fcntl
import json
import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

ACCOUNT_BYTES = 128


@dataclass
class Account:
    spent_usd: float = 0.0
    """What the replies cost."""
    doubtful_usd: float = 0.0
    """The most that failed tries, such as timeouts, may have been billed."""
    reserved_usd: float = 0.0
    """The most that the calls in flight can cost."""
    held_usd: float = 0.0
    """The most that the batches under way can cost. It outlives the process that sent them."""

    @property
    def used_usd(self) -> float:
        return self.spent_usd + self.doubtful_usd


class Ledger:
    """Each process and each batch has its own line, of a fixed size, so that a kill cannot tear another's."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._file: int | None = None
        self._line: int | None = None
        self._sign_of_life: FileLock | None = None
        self._others = _Others(b"", None)

    @contextmanager
    def updating(self, own: Account) -> Iterator[Account]:
        """Yields the sum of the others' accounts, and then stores `own`, all under one lock."""
        file = self._opened()
        fcntl.flock(file, fcntl.LOCK_EX)
        try:
            content = os.pread(file, os.fstat(file).st_size, 0)
            if self._line is None:
                line = -(-len(content) // ACCOUNT_BYTES)
                self._sign_of_life = self._life_lock(line)
                self._sign_of_life.acquire()
                self._write(line, "[0, 0, 0]")
                self._line = line
            try:
                yield self._sum_of_others(content, self._line)
            finally:
                self._write(self._line, f"[{own.spent_usd}, {own.doubtful_usd}, {own.reserved_usd}]")
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)

    @property
    def holds(self) -> dict[str, float]:
        """Only inside `updating`. What each batch under way holds, by its key."""
        return self._others.holds

    def enter_batch(self, key: str, account: Account) -> None:
        """Only inside `updating`. It replaces what the batch had, so doing it twice counts it once."""
        file = self._opened()
        line = self._others.batch_lines.get(key, -(-os.fstat(file).st_size // ACCOUNT_BYTES))
        self._write(line, json.dumps([account.spent_usd, account.doubtful_usd, account.held_usd, key]))
        os.fsync(file)

    def _opened(self) -> int:
        if self._file is None:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._file = os.open(self.folder / "accounts", os.O_RDWR | os.O_CREAT, 0o666)
            weakref.finalize(self, os.close, self._file)
        return self._file

    def _write(self, line: int, text: str) -> None:
        padded = f"{text:<{ACCOUNT_BYTES - 1}}\n".encode()
        if os.pwrite(self._opened(), padded, line * ACCOUNT_BYTES) < ACCOUNT_BYTES:
            raise OSError("the disk is full")

    def _sum_of_others(self, content: bytes, own_line: int) -> Account:
        start = own_line * ACCOUNT_BYTES
        others = content[:start] + content[start + ACCOUNT_BYTES :]
        if others != self._others.content:
            self._others = _Others(others, own_line)
        total = Account(**vars(self._others.settled))
        for line, usd in self._others.reservations.items():
            if self._is_alive(line):
                total.reserved_usd += usd
            else:  # the calls of a killed process were sent, and no one will learn what they cost
                total.doubtful_usd += usd
        return total

    def _is_alive(self, line: int) -> bool:
        try:
            with self._life_lock(line):
                return False
        except Timeout:
            return True

    def _life_lock(self, line: int) -> FileLock:
        """The system releases it when its process ends, however that ends."""
        return FileLock(self.folder / f"{line}.lock", blocking=False, thread_local=False)


class _Others:
    """All lines but a process's own, read once for as long as they stay the same."""

    def __init__(self, content: bytes, own_line: int | None) -> None:
        self.content, self.settled = content, Account()
        self.reservations: dict[int, float] = {}
        self.batch_lines: dict[str, int] = {}
        self.holds: dict[str, float] = {}
        for place, start in enumerate(range(0, len(content), ACCOUNT_BYTES)):
            text = content[start : start + ACCOUNT_BYTES]
            if text.strip(b"\0"):  # a first write that failed leaves a hole
                self._add(place + (own_line is not None and place >= own_line), text)

    def _add(self, line: int, text: bytes) -> None:
        try:
            spent, doubtful, under_way, *key = json.loads(text)
            spent, doubtful, under_way = float(spent), float(doubtful), float(under_way)
        except (ValueError, TypeError):
            raise OSError("it is damaged; delete the folder to start its count anew") from None
        self.settled.spent_usd += spent
        self.settled.doubtful_usd += doubtful
        if key:
            self.batch_lines[str(key[0])] = line
            self.settled.held_usd += under_way
            self.holds |= {str(key[0]): under_way} if under_way else {}
        elif under_way:
            self.reservations[line] = under_way
