"""The limits of one model at one endpoint, shared by every role that calls it."""

import asyncio
import time
from collections import deque
from pathlib import Path

from lostconv_assets.config.models import Model
from lostconv_assets.llm.last_start import LastStart

CUT = 0.7
"""What is left of the concurrency after a 429."""


class Throttle:
    """Concurrency falls by a share at a 429, and grows by one for each round of replies."""

    def __init__(self, default_ceiling: int, shared_file: Path | None = None) -> None:
        """The processes that have the same `shared_file` keep to the rates together."""
        self._last_start = LastStart(shared_file) if shared_file else None
        self.ceiling = default_ceiling
        self._limit = float("inf")
        self._settings: dict[str, int] = {}
        self._in_flight = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._pacing = asyncio.Lock()
        self._next_start = self._cut_at = 0.0

    def obey(self, model: Model) -> None:
        """Where two aliases differ, the stricter holds."""
        for name in ("concurrency", "requests_per_minute", "tokens_per_minute"):
            if value := getattr(model, name):
                self._settings[name] = min(value, self._settings.get(name, value))
        self.ceiling = self._settings.get("concurrency", self.ceiling)

    @property
    def limit(self) -> float:
        return min(self._limit, self.ceiling)

    @property
    def holds_back(self) -> bool:
        """Whether `pace` has a rate or a pause to keep to."""
        has_rate = "requests_per_minute" in self._settings or "tokens_per_minute" in self._settings
        return has_rate or self._next_start > time.monotonic()

    async def enter(self) -> None:
        """Take a place in flight, first come first served. Follow it with `leave`."""
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.leave()
            raise

    def leave(self) -> None:
        self._in_flight -= 1
        self._admit()

    async def pace(self, n_tokens: int) -> None:
        """Starts are evenly spaced, since providers enforce a minute's limit over shorter spans."""
        async with self._pacing:
            while (wait := self._next_start - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            if (seconds := self._seconds_for(n_tokens)) and self._last_start:
                while wait := self._last_start.claim(n_tokens, self._seconds_for):
                    await asyncio.sleep(wait)
            self._next_start = max(self._next_start, time.monotonic() + seconds)

    def speed_up(self) -> None:
        if self._limit < self.ceiling:
            self._limit += 1 / self._limit

    def slow_down(self, sent_at: float, pause_seconds: float) -> None:
        now = time.monotonic()
        self._next_start = max(self._next_start, now + pause_seconds)
        if sent_at >= self._cut_at:  # a burst of 429s is one signal
            self._limit, self._cut_at = max(1.0, self.limit * CUT), now

    def _seconds_for(self, n_tokens: int) -> float:
        """A call's share of the rates."""
        requests, tokens = self._settings.get("requests_per_minute"), self._settings.get("tokens_per_minute")
        return 60 * max(1 / requests if requests else 0, n_tokens / tokens if tokens else 0)

    def _admit(self) -> None:
        while self._waiting and self._in_flight + 1 <= self.limit:
            turn = self._waiting.popleft()
            if not turn.done():
                self._in_flight += 1
                turn.set_result(None)
