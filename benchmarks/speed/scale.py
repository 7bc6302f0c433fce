"""Large runs: how busy they keep a provider, their memory, and the time to find that nothing is left."""

import statistics
from pathlib import Path

from benchmarks.speed import server
from benchmarks.speed.harness import LOSTCONV, Bench, bench, measure, paper_sized_set


def saturation(data: Path) -> None:
    """How close a long run comes to calls x latency / concurrency."""
    with bench(data, latency=1) as run:
        seconds = run.run("--setting", "sharded", "--runs", 135, "--concurrency", 256).seconds
        stats = server.stats(run.url)
        n_calls, calling = sum(stats["calls"].values()), stats["last"] - stats["first"]
        ideal = n_calls / 256
        print(f"{n_calls:,} calls of 1 s, 256 in flight: ideally {ideal:.0f} s")
        print(f"the whole command: {seconds:.0f} s, {seconds / ideal:.3f} times")
        print(f"from first call to last: {calling:.0f} s, {calling / ideal:.3f} times")


def idle(data: Path) -> None:
    """Start-up, and a small run with nothing to do."""
    print(f"--help: {statistics.median(measure([*LOSTCONV, '--help']).seconds for _ in range(5)):.2f} s")
    with bench(data) as run:
        run.run("--runs", 1)
        _repeat(run, "--runs", 1)


def footprint(data: Path) -> None:
    """The peak memory of 188,100 conversations, and the same command with nothing to do."""
    with bench(data) as run:
        _play_and_repeat(run, runs=100)


def long_replies(data: Path) -> None:
    """The same for 18,810 conversations with replies of 10,000 characters."""
    with bench(data, reply_chars=10_000) as run:
        _play_and_repeat(run, runs=10)


def _play_and_repeat(run: Bench, runs: int) -> None:
    instructions = paper_sized_set(run.data, run.folder)
    first = run.run("--runs", runs, instructions=instructions)
    n_stored = run.query("select count(*) as n from conversations")[0]["n"]
    n_chars = run.query("select avg(length(reply)) as n from turns")[0]["n"]
    print(
        f"{n_stored:,} conversations with replies of {n_chars:,.0f} characters: "
        f"{first.peak_mb:.0f} MB at the peak, {first.seconds:.0f} s",
        flush=True,
    )
    _repeat(run, "--runs", runs, instructions=instructions)


def _repeat(run: Bench, *flags: object, instructions: Path | None = None) -> None:
    calls = run.calls
    repeats = [run.run(*flags, instructions=instructions) for _ in range(5)]
    if run.calls != calls:
        raise SystemExit("A run with nothing to do called a model.")
    print(
        f"again, with nothing to do: {statistics.median(each.seconds for each in repeats):.1f} s, "
        f"the median of {', '.join(f'{each.seconds:.1f}' for each in repeats)}; "
        f"{max(each.peak_mb for each in repeats):.0f} MB"
    )
