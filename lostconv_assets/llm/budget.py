"""A hard cap on what one launch, or one night, spends."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from lostconv_assets.errors import BudgetHeld, BudgetSpent, RunStopped
from lostconv_assets.llm.ledger import Account, Ledger

POLL_SECONDS = 0.05


class Budget:
    """Each call reserves its worst case first. It may pass from one event loop to the next between calls."""

    def __init__(self, limit_usd: float, ledger: Path | None = None) -> None:
        """All budgets with the same `ledger` count against one limit."""
        self.limit_usd = limit_usd
        self._ledger = Ledger(ledger) if ledger else None
        self._own, self._others = Account(), Account()
        self._reservations: list[float] = []
        self._waiting: deque[tuple[float, asyncio.Future[None]]] = deque()
        self._lock = threading.Lock()
        """The ledger's own lock does not keep one process's threads apart."""
        self._is_due = False
        self._poll: asyncio.TimerHandle | None = None

    @property
    def spent_usd(self) -> float:
        """By this process."""
        return self._own.spent_usd

    @property
    def doubtful_usd(self) -> float:
        return self._own.doubtful_usd

    @property
    def left_usd(self) -> float:
        others = self._others
        return max(0.0, self.limit_usd - self._own.used_usd - others.used_usd - others.held_usd)

    def room_usd(self) -> float:
        """What a call or a batch could take now."""
        with self._keeping():
            return max(0.0, self.left_usd - sum(self._reservations) - self._others.reserved_usd)

    def hold(self, batch_key: str, usd: float) -> bool:
        """Set a batch's worst case aside until `settle_batch`, in any process. False if there is no room."""
        assert self._ledger
        with self._keeping():
            if has_room := not usd or self._has_room(usd):
                self._ledger.enter_batch(batch_key, Account(held_usd=usd))
        return has_room

    def settle_batch(self, batch_key: str, *, spent_usd: float = 0.0, doubtful_usd: float = 0.0) -> None:
        assert self._ledger
        with self._keeping():
            self._ledger.enter_batch(batch_key, Account(spent_usd, doubtful_usd))

    def write_off_holds(self, is_lost: Callable[[str], bool]) -> None:
        """Count those batches, by key, at their worst case."""
        assert self._ledger
        with self._keeping():
            for key, usd in self._ledger.holds.items():
                if is_lost(key):
                    self._ledger.enter_batch(key, Account(doubtful_usd=usd))

    def reconcile(self, recorded_usd: float) -> float:
        """Counts at least what is recorded elsewhere. Gives what the ledger has on top of that."""
        with self._accounts():
            unrecorded = self._own.used_usd + self._others.used_usd - recorded_usd
            self._own.spent_usd += max(0.0, -unrecorded)
        return max(0.0, round(unrecorded, 9))

    async def reserve(self, usd: float) -> None:
        """Waits its turn while calls in flight may yet leave room. Follow it with `settle`."""
        if not usd:
            return
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append((usd, turn))
        self._admit_soon()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled() and turn.exception() is None:
                self._reservations.remove(usd)
            self._admit()
            raise

    def write_off(self, usd: float) -> bool:
        """Count a call that cannot wait its turn at its worst case. False if there is no room for it."""
        if not usd:
            return True
        with self._accounts():
            has_room = self._has_room(usd)
            self._own.doubtful_usd += usd if has_room else 0.0
        return has_room

    def settle(self, reserved_usd: float, *, spent_usd: float = 0.0, doubtful_usd: float = 0.0) -> None:
        if reserved_usd:
            self._reservations.remove(reserved_usd)
        self._own.spent_usd += spent_usd
        self._own.doubtful_usd += doubtful_usd
        if reserved_usd or spent_usd or doubtful_usd:
            self._admit_soon()

    @contextmanager
    def _accounts(self) -> Iterator[None]:
        updating = self._ledger.updating(self._own) if self._ledger else nullcontext(Account())
        with self._lock, updating as self._others:
            yield
            self._own.reserved_usd = sum(self._reservations)

    @contextmanager
    def _keeping(self) -> Iterator[None]:
        try:
            with self._accounts():
                yield
        except OSError as error:
            raise self._unkept(error) from None

    def _unkept(self, error: OSError) -> RunStopped:
        assert self._ledger
        return RunStopped(f"The ledger {self._ledger.folder} cannot be kept ({error}), so no more is spent.")

    def _has_room(self, usd: float) -> bool:
        return usd + sum(self._reservations) + self._others.reserved_usd <= self.left_usd

    def _admit_soon(self) -> None:
        """With calls in flight, one write serves all that begin or end in a round of the event loop."""
        if not self._reservations:
            self._admit()
        elif not self._is_due:
            self._is_due = True
            asyncio.get_running_loop().call_soon(self._admit)

    def _admit(self) -> None:
        """A call goes only once its reservation is on disk. It never raises, as a reply may be unsaved."""
        self._is_due = False
        admitted: list[tuple[float, asyncio.Future[None]]] = []
        try:
            with self._accounts():
                while self._waiting:
                    usd, turn = self._waiting[0]
                    if turn.done():
                        pass
                    elif self._has_room(usd):
                        self._reservations.append(usd)
                        admitted.append((usd, turn))
                    elif self._reservations or self._others.reserved_usd:
                        break
                    else:
                        turn.set_exception(self._spent(usd))
                    self._waiting.popleft()
        except OSError as error:
            stop = self._unkept(error)
            del self._reservations[len(self._reservations) - len(admitted) :]
            for _, turn in (each for each in (*admitted, *self._waiting) if not each[1].done()):
                turn.set_exception(stop)
            return
        for _, turn in admitted:
            turn.set_result(None)
        if self._poll:
            self._poll.cancel()
            self._poll = None
        if self._waiting and self._others.reserved_usd:  # another process will not say when it has settled
            self._poll = asyncio.get_running_loop().call_later(POLL_SECONDS, self._admit)

    def _spent(self, usd: float) -> BudgetSpent:
        spent, doubtful = (
            self.spent_usd + self._others.spent_usd,
            self.doubtful_usd + self._others.doubtful_usd,
        )
        more = f", failed tries may have cost {dollars(doubtful)}" if doubtful else ""
        if (held := self._others.held_usd) and usd <= self.left_usd + held:
            return BudgetHeld(
                f"Of the budget of {dollars(self.limit_usd)}, {dollars(spent)} is spent{more}, and "
                f"{dollars(held)} is held for batches that have not been collected. Run again once they "
                "have ended, or raise --budget."
            )
        return BudgetSpent(
            f"The budget of {dollars(self.limit_usd)} does not cover the next call, which could cost "
            f"{dollars(usd)}: {dollars(spent)} is spent{more}. Run again, or raise --budget, "
            f"to go on from here."
        )


def dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 0.1 or not usd else f"${usd:.6f}".rstrip("0")
