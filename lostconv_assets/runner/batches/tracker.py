"""Asks providers how their batches stand, and finds one whose submission was cut short."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from lostconv_assets.config.models import Model
from lostconv_assets.errors import InputError, RunStopped
from lostconv_assets.home import Home
from lostconv_assets.llm.batches.choice import service_for
from lostconv_assets.llm.batches.service import BatchService, Status, Submission
from lostconv_assets.llm.budget import Budget
from lostconv_assets.llm.failures import Failure, diagnose
from lostconv_assets.llm.routes import retry_seconds_of
from lostconv_assets.llm.transport import HttpError, NoReply
from lostconv_assets.runner.batches.records import Batch, open_batches

# In first retry delays, so a second, a minute and a minute by default.
FIRST_POLL = 2
LONGEST_POLL = 120
TIME_TO_APPEAR = 120
"""A submission whose answer was never heard may still be on its way into the provider's list."""
POLL_GROWTH = 1.5
SHORTEST_POLL_SECONDS = 0.02
PASSING = {"throttled", "unreachable", "unavailable", "timeout", "broken"}
"""The failures that are worth another try."""
UNREACHED = (HttpError, NoReply, InputError)
"""What a service raises; the last, for want of a key."""


@dataclass(frozen=True)
class Sighting:
    batch: Batch
    """With what has been learnt of it."""
    status: Status | None = None
    """None while it is not known whether it arrived."""
    never_arrived: bool = False
    is_undecided: bool = False
    """One that is running may be it."""

    @property
    def is_over(self) -> bool:
        return self.never_arrived or bool(self.status and self.status.has_ended)


async def look_up(home: Home, batch: Batch, service: BatchService) -> Sighting:
    """It changes no record. Raises HttpError or NoReply."""
    if batch.since is None:
        return Sighting(batch, never_arrived=True)
    if batch.batch_id is None:
        others = [each.batch_id for each in open_batches(home) if each.batch_id and each.key != batch.key]
        search, now = await service.find(submission_of(home, batch), batch.since, others), datetime.now(UTC)
        if search.is_undecided:
            return Sighting(batch, is_undecided=True)
        if search.batch_id is None:
            missed_at = batch.missed_at or now
            is_late = (now - missed_at).total_seconds() >= TIME_TO_APPEAR * _unit_seconds(batch)
            is_sure = is_late and batch.missed_at is not None
            return Sighting(batch.model_copy(update={"missed_at": missed_at}), never_arrived=is_sure)
        batch = batch.model_copy(update={"batch_id": search.batch_id})
    assert batch.batch_id
    return Sighting(batch, await service.status(batch.batch_id))


async def glance(home: Home, batch: Batch) -> Sighting | Failure:
    try:
        async with service_of(batch.speaker.model) as service:
            return await look_up(home, batch, service)
    except UNREACHED as error:
        return failure_of(error)


def failure_of(error: HttpError | NoReply | InputError) -> Failure:
    return Failure("key", str(error).rstrip(".")) if isinstance(error, InputError) else diagnose(error, None)


def submission_of(home: Home, batch: Batch, headers: dict[str, str] | None = None) -> Submission:
    lines = batch.file(home, "lines.jsonl")
    return Submission(batch.key, lines, len(batch.call_ids), batch.path, headers or {})


@asynccontextmanager
async def service_of(model: Model) -> AsyncIterator[BatchService]:
    service = service_for(model)
    try:
        yield service
    finally:
        await service.close()


def close(home: Home, batch: Batch, spent_usd: float = 0.0, doubtful_usd: float = 0.0) -> None:
    """Put what it cost in place of its worst case, and remove its record."""
    budget = Budget(0.0, home.ledgers / batch.ledger)
    budget.settle_batch(batch.key, spent_usd=spent_usd, doubtful_usd=doubtful_usd)
    batch.remove(home)


def write_off_unrecorded(home: Home, budget: Budget) -> None:
    """Nothing would ever free what is held for a batch whose record was deleted."""
    budget.write_off_holds(lambda key: not any(home.batches.glob(f"*/*.{key}.batch.json")))


async def pause(batch: Batch, n_polls: int) -> None:
    steps = min(FIRST_POLL * POLL_GROWTH ** min(n_polls, 50), LONGEST_POLL)
    await asyncio.sleep(max(steps * _unit_seconds(batch), SHORTEST_POLL_SECONDS))


def out_of_reach(batch: Batch, failure: Failure) -> RunStopped:
    cure = (
        "Run again to go on with it."
        if failure.kind in PASSING
        else "Run again with the key that submitted it. If the provider no longer has it, give it up with "
        f"`lostconv batches abandon {batch.name}`."
    )
    return RunStopped(
        f"The batch {batch.name} of {batch.speaker.model.name} cannot be reached ({failure.detail}). {cure}"
    )


def _unit_seconds(batch: Batch) -> float:
    return retry_seconds_of(batch.speaker.model)
