"""Several models in one launch, against one alone."""

from pathlib import Path

from benchmarks.speed.harness import bench

MODELS = ("a", "b", "c")
IN_FLIGHT = 32


def together(data: Path, runs: int = 5) -> None:
    """The whole command at 1 s of latency, with 32 calls in flight for each model."""
    seconds = []
    for models in (MODELS[:1], MODELS):
        with bench(data, latency=1, models=MODELS) as run:
            run.run("--dry-run", model=models)  # validates the instructions, which happens once a set
            measured = run.run(
                "--setting", "sharded", "--runs", runs, "--concurrency", IN_FLIGHT, model=models
            )
            calls = run.calls
        seconds.append(measured.seconds)
        print(
            f"{', '.join(models)}: {sum(calls.values()):,} calls in {measured.seconds:.1f} s, ideally "
            f"{max(calls.values()) / IN_FLIGHT:.1f} s; {measured.cpu_seconds:.0f} s of CPU, "
            f"{measured.peak_mb:.0f} MB",
            flush=True,
        )
    print(f"three models take {seconds[1] / seconds[0]:.2f} times as long as one")
