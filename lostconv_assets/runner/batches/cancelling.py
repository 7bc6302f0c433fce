"""Ends batches early, and their runs with them."""

from collections.abc import Collection, Iterator
from contextlib import suppress

from filelock import Timeout

from lostconv_assets.calls import on_own_loop
from lostconv_assets.config.file import Config
from lostconv_assets.errors import InputError, Interrupted, LostconvError
from lostconv_assets.home import Home
from lostconv_assets.llm.budget import Budget, dollars
from lostconv_assets.llm.failures import Failure
from lostconv_assets.llm.pool import ModelPool
from lostconv_assets.runner.batches import tracker
from lostconv_assets.runner.batches.records import Batch, OpenRun, open_batches, open_runs
from lostconv_assets.runner.batches.under_way import UnderWay
from lostconv_assets.runner.batches.wave import Wave
from lostconv_assets.runner.caller import Client, Spending
from lostconv_assets.runner.watcher import Watcher
from lostconv_assets.store.locks import model_lock


def choose(home: Home, config: Config, names: Collection[str]) -> tuple[list[Batch], list[OpenRun]]:
    """By their models or ids. With no name, all."""
    batches, runs = open_batches(home, config), open_runs(home)
    known = {each.model for each in runs} | {name for each in batches for name in (each.model, each.name)}
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"No open batch is named {unknown[0]}, or is for it. `lostconv batches` lists them.")
    batches = [each for each in batches if not names or each.model in names or each.name in names]
    places = {(each.folder, each.ledger) for each in batches}
    runs = [each for each in runs if not names or each.model in names or (each.folder, each.ledger) in places]
    return batches, runs


def cancel(home: Home, config: Config, names: Collection[str], watcher: Watcher) -> Iterator[str]:
    """Says what it has done, a line at a time. What a provider has answered by then is billed, and saved."""
    batches, runs = choose(home, config, names)
    yield from _call_off(home, batches, runs)
    failures = {each.key: on_own_loop(_cancel(home, each)) for each in batches}
    for folder in dict.fromkeys(each.folder for each in batches):
        own = [each for each in batches if each.folder == folder and not failures[each.key]]
        try:
            with model_lock(home, folder):
                spending = on_own_loop(_collect(home, config, folder, {each.key for each in own}, watcher))
        except Timeout:
            yield from (f"{each.name}: the run that is at work on it saves its replies." for each in own)
        else:
            if own:
                yield (
                    f"Ended {', '.join(each.name for each in own)}. Saved {spending.n_calls:,} replies, "
                    f"which cost {dollars(spending.cost_usd)}."
                )
    if causes := list(filter(None, failures.values())):
        raise LostconvError("\n".join(["Some batches are not cancelled yet.", *causes]))


def abandon(home: Home, config: Config, names: Collection[str]) -> Iterator[str]:
    """Only those whose replies cannot be had. Their requests are paid for again if a run needs them."""
    batches, runs = choose(home, config, names)
    for batch in batches:
        seen = on_own_loop(tracker.glance(home, batch))
        is_gone = isinstance(seen, Failure) and seen.kind == "model"  # as a 404 is read
        if not (batch.name in names or is_gone):
            yield f"Kept {batch.name}: its provider may still have it. To give it up even so, name its id."
            continue
        try:
            with model_lock(home, batch.folder):
                own_runs = [e for e in runs if (e.folder, e.ledger) == (batch.folder, batch.ledger)]
                yield from _call_off(home, [], [each for each in own_runs if each.file(home).exists()])
                on_own_loop(_cancel(home, batch))  # in case the provider is at work on it after all
                tracker.close(home, batch, doubtful_usd=batch.worst_usd)
        except Timeout:
            raise LostconvError(f"A run of {batch.model} is at work. Stop it first.") from None
        yield f"Gave up {batch.name}. It may have cost {dollars(batch.worst_usd)}, which its budget counts."


def _call_off(home: Home, batches: list[Batch], runs: list[OpenRun]) -> Iterator[str]:
    """It comes first, so that nothing is submitted in the place of a cancelled batch."""
    for batch in batches:
        batch.file(home, "cancel.mark").touch()
    for run in runs:
        run.file(home).unlink(missing_ok=True)
        yield f"The run of {run.model} goes no further."


async def _cancel(home: Home, batch: Batch) -> str | None:
    """Why it could not be cancelled."""
    try:
        async with tracker.service_of(batch.speaker.model) as service:
            seen = await tracker.look_up(home, batch, service)
            if seen.batch.batch_id:
                await service.cancel(seen.batch.batch_id)
            elif seen.is_undecided:
                return (
                    f"The provider never confirmed {batch.name}, and a batch of its size "
                    f"({len(batch.call_ids):,} requests) is running that may be someone else's. If that one "
                    "is yours, cancel it in the provider's console. Then run this again."
                )
    except tracker.UNREACHED as error:
        return str(tracker.out_of_reach(batch, tracker.failure_of(error)))
    return None


async def _collect(home: Home, config: Config, folder: str, keys: set[str], watcher: Watcher) -> Spending:
    pool = ModelPool(home, Budget(0.0), watcher.warn)
    client = Client(pool, home.journal / folder, None, Spending(), watcher.warn)
    under_way = UnderWay(home, config, client, Wave(pool, client.folder, home.batches / folder), watcher)
    keys &= under_way.batches.keys()
    watcher.begin("Waiting for the provider to stop", under_way.n_requests(keys))
    try:
        with suppress(Interrupted):  # which is how it tells a run of the cancelling
            await under_way.wait_for(keys)
    finally:
        watcher.end()
        await under_way.close()
        await pool.close()
    return client.spending
