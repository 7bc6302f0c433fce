"""Finds the open runs that nobody is waiting on, and that could go on now."""

from lostconv_assets.calls import on_own_loop
from lostconv_assets.config.file import Config
from lostconv_assets.hashing import content_hash
from lostconv_assets.home import Home
from lostconv_assets.llm.failures import Failure
from lostconv_assets.runner.batches import tracker
from lostconv_assets.runner.batches.records import Batch, OpenRun, open_batches, open_runs
from lostconv_assets.store.locks import is_in_use


def due_runs(home: Home, config: Config) -> tuple[list[tuple[OpenRun, str]], list[str]]:
    """Each with a hash of what it has to collect; and why the others are not due. It changes nothing."""
    due, reasons, batches = [], [], open_batches(home, config)
    for run in open_runs(home):
        holding = [each for each in batches if each.ledger == run.ledger]
        own = [each for each in batches if each.folder == run.folder]
        own = [each for each in own if each in holding] or own
        if run.pause:
            reason: str | None = f"only `lostconv run` goes on with it. {run.pause}"
        elif is_in_use(home, run.folder):
            reason = "a run is at work on it."
        elif holding and not own:
            reason = "the batches of other models hold its budget."
        else:
            reason = _why_not_over(home, own)
        if reason:
            reasons.append(f"{run.model}: {reason}")
        else:
            due.append((run, content_hash([run.started_at.isoformat(), *(each.key for each in own)])))
    return due, reasons


def _why_not_over(home: Home, batches: list[Batch]) -> str | None:
    # A batch that is not known to have arrived takes a run to settle.
    for batch in (each for each in batches if each.batch_id):
        seen = on_own_loop(tracker.glance(home, batch))
        if isinstance(seen, Failure):
            return str(tracker.out_of_reach(batch, seen))
        if seen.status and seen.status.is_cancelled:
            return f"{batch.name} was cancelled, so only `lostconv run` goes on with it."
        if not seen.is_over:
            return f"{batch.name} has not ended."
    return None
