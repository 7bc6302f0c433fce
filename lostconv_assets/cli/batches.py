"""`lostconv batches`: what is with providers' batch services."""

from lostconv_assets.calls import on_own_loop
from lostconv_assets.cli.progress import TerminalWatcher
from lostconv_assets.cli.terminal import out
from lostconv_assets.config.file import load_config
from lostconv_assets.config.flags import command_of
from lostconv_assets.home import Home
from lostconv_assets.llm.budget import dollars
from lostconv_assets.llm.failures import Failure
from lostconv_assets.runner.batches import cancelling, tracker
from lostconv_assets.runner.batches.records import Batch, OpenRun
from lostconv_assets.text import plain


def batches(action: str, names: list[str]) -> int:
    home, config = Home.from_environment(), load_config()
    chosen, runs = cancelling.choose(home, config, names)
    if not (chosen or runs):
        out.print("No batch is open.")
    elif action == "list":
        _print(home, chosen, runs)
    else:
        is_cancel = action == "cancel"
        for line in (
            cancelling.cancel(home, config, names, TerminalWatcher())
            if is_cancel
            else cancelling.abandon(home, config, names)
        ):
            out.print(plain(line), soft_wrap=True)
    return 0


def _print(home: Home, chosen: list[Batch], runs: list[OpenRun]) -> None:
    for batch in chosen:
        helper = f", as its {batch.speaker.role}," if batch.speaker.role != "assistant" else ""
        line = (
            f"{batch.name} for {batch.model}: {len(batch.call_ids):,} requests to {batch.speaker.model.name}"
            f"{helper} from {batch.created_at:%Y-%m-%d %H:%M} UTC, for at most {dollars(batch.worst_usd)}. "
            f"{_state(on_own_loop(tracker.glance(home, batch)))}"
        )
        out.print(plain(line), soft_wrap=True)
    for run in runs:
        out.print(plain(f"To go on: {command_of(run.model, run.options)}"), soft_wrap=True)


def _state(seen: tracker.Sighting | Failure) -> str:
    if isinstance(seen, Failure):
        return f"It cannot be reached ({seen.detail})."
    if seen.status is None:
        return "It never arrived." if seen.never_arrived else "It is not yet known to have arrived."
    if seen.status.refusal:
        return "The provider turned it down."
    if seen.status.is_cancelled:
        return "It was cancelled."
    return "It has ended." if seen.status.has_ended else f"{seen.status.n_done:,} are done."
