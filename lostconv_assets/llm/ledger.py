"""The file in which the processes that share a budget keep their accounts."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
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

    @property
    def used_usd(self) -> float:
        return self.spent_usd + self.doubtful_usd


class Ledger:
    """Each process rewrites its own line, of a fixed size, so that a kill cannot tear another's."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = FileLock(folder / "accounts.lock")
        self._line: int | None = None
        self._sign_of_life: FileLock | None = None

    @contextmanager
    def updating(self, own: Account) -> Iterator[Account]:
        """Yields the sum of the others' accounts, and then stores `own`, all under one lock."""
        if self._line is None:
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / "accounts").touch()
        with self._lock, (self.folder / "accounts").open("rb+", buffering=0) as file:
            content = file.read()
            lines = [content[at : at + ACCOUNT_BYTES] for at in range(0, len(content), ACCOUNT_BYTES)]
            if self._line is None:
                self._line, self._sign_of_life = len(lines), self._life_lock(len(lines))
                self._sign_of_life.acquire()
            try:
                yield self._sum_of_others(lines)
            finally:
                file.seek(self._line * ACCOUNT_BYTES)
                file.write(f"{json.dumps(astuple(own)):<{ACCOUNT_BYTES - 1}}\n".encode())

    def _sum_of_others(self, lines: list[bytes]) -> Account:
        total = Account()
        for number, line in enumerate(lines):
            if number == self._line or not line.strip(b"\0"):  # a first write that failed leaves a hole
                continue
            try:
                spent, doubtful, reserved = map(float, json.loads(line))
            except (ValueError, TypeError):
                raise OSError("it is damaged; delete the folder to start its count anew") from None
            is_in_flight = reserved and self._is_alive(number)
            total.spent_usd += spent
            total.reserved_usd += reserved if is_in_flight else 0.0
            # The calls of a killed process were sent, and no one will learn what they cost.
            total.doubtful_usd += doubtful + (0.0 if is_in_flight else reserved)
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
