"""A hard cap on what one launch spends."""

import asyncio
from collections import deque

from lostconv_assets.errors import BudgetSpent


class Budget:
    """Each call reserves its worst case first. It may pass from one event loop to the next between calls."""

    def __init__(self, limit_usd: float) -> None:
        self.limit_usd = limit_usd
        self.spent_usd = 0.0
        """What the replies cost."""
        self.doubtful_usd = 0.0
        """The most that failed tries, such as timeouts, may have been billed."""
        self._held: list[float] = []
        self._waiting: deque[tuple[float, asyncio.Future[None]]] = deque()

    @property
    def left_usd(self) -> float:
        return max(0.0, self.limit_usd - self.spent_usd - self.doubtful_usd)

    async def reserve(self, usd: float) -> None:
        """Waits its turn while calls in flight may yet leave room. Follow it with `settle`."""
        if not usd:
            return
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append((usd, turn))
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled() and turn.exception() is None:
                self._held.remove(usd)
            self._admit()
            raise

    def write_off(self, usd: float) -> bool:
        """Count a call that cannot wait its turn at its worst case. False if there is no room for it."""
        has_room = not usd or usd + sum(self._held) <= self.left_usd
        self.doubtful_usd += usd if has_room else 0.0
        return has_room

    def settle(self, reserved_usd: float, *, spent_usd: float = 0.0, doubtful_usd: float = 0.0) -> None:
        if reserved_usd:
            self._held.remove(reserved_usd)
        self.spent_usd += spent_usd
        self.doubtful_usd += doubtful_usd
        self._admit()

    def _admit(self) -> None:
        while self._waiting:
            usd, turn = self._waiting[0]
            if turn.done():
                pass
            elif usd + sum(self._held) <= self.left_usd:
                self._held.append(usd)
                turn.set_result(None)
            elif self._held:
                return
            else:
                turn.set_exception(self._spent(usd))
            self._waiting.popleft()

    def _spent(self, usd: float) -> BudgetSpent:
        doubtful = f", failed tries may have cost {_dollars(self.doubtful_usd)}" if self.doubtful_usd else ""
        return BudgetSpent(
            f"The budget of {_dollars(self.limit_usd)} does not cover the next call, which could cost "
            f"{_dollars(usd)}: {_dollars(self.spent_usd)} is spent{doubtful}. Run again, or raise --budget, "
            f"to go on from here."
        )


def _dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 0.1 or not usd else f"${usd:.6f}".rstrip("0")
