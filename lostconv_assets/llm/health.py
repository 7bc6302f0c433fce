"""Tells an endpoint that is down from one that is flaky, and from one request that it cannot serve."""

import time
from collections import Counter

from lostconv_assets.llm.failures import Failure

LONG_STREAK = 8
"""Failures of one request with no reply to anyone between; chance gives that less than once in 10,000."""
SHORT_STREAK = 5
FEWEST_TRIES = 3
# In first retry delays, so 15 seconds and 10 minutes by default.
UNREACHABLE_PATIENCE = 30
THROTTLED_PATIENCE = 1200
MOST_THROTTLES = 20


class Health:
    def __init__(self) -> None:
        self.has_answered = False
        self._failing_since: float | None = None
        self._streaks: Counter[int] = Counter()
        self._timeouts: Counter[int] = Counter()
        self._n_throttles = 0
        self._singled_out: set[int] = set()
        """Requests that failed while others were answered, and so say nothing of the endpoint."""

    def answered(self, request_key: int) -> None:
        self.has_answered = True
        self._singled_out.update(self._streaks)
        self._singled_out.discard(request_key)
        self._streaks.clear()
        self._failing_since, self._n_throttles = None, 0

    def was_full(self) -> None:
        """The wait for room in the flex tier is no part of a spell of failures."""
        self._failing_since, self._n_throttles = None, 0

    def is_down_after(self, failure: Failure, request_key: int, retry_seconds: float) -> bool:
        """Record a failure that is worth another try."""
        now = time.monotonic()
        self._failing_since = self._failing_since or now
        waited = now - self._failing_since
        if failure.kind == "throttled":
            self._n_throttles += 1
            return self._n_throttles >= MOST_THROTTLES and waited >= THROTTLED_PATIENCE * retry_seconds

        self._streaks[request_key] += 1
        streak = self._streaks[request_key]
        if failure.kind == "unreachable":
            return streak >= FEWEST_TRIES and waited >= UNREACHABLE_PATIENCE * retry_seconds
        if failure.kind == "unavailable":
            return streak >= LONG_STREAK and waited >= UNREACHABLE_PATIENCE * retry_seconds / 2
        if failure.kind == "timeout" and not self.has_answered:
            self._timeouts[request_key] += 1
            if self._timeouts[request_key] >= FEWEST_TRIES:
                return True
        # Anything else may be the request's own doing, so it takes several different ones: once the endpoint
        # has worked, more than the three prompts that one instruction makes.
        streaks = [
            n for key, n in self._streaks.items() if n >= SHORT_STREAK and key not in self._singled_out
        ]
        return len(streaks) >= (4 if self.has_answered else 2) and max(streaks) >= LONG_STREAK
