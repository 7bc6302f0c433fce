"""Calls a turn, and conversations a second against two baselines."""

import sys
from pathlib import Path

from benchmarks.speed import server
from benchmarks.speed.harness import Bench, Measured, bench, measure

HERE = Path(__file__).parent
SHARDED = ("--setting", "sharded")
HELPER = ("--helper", "helper")
N_MATH = 103


def calls(data: Path) -> None:
    """Model calls a turn, with a helper."""
    scores = []
    for labels in ("all", "deciding"):
        with bench(data) as run:
            run.run(*SHARDED, *HELPER, "--runs", 1, "--labels", labels)
            turns = run.query("select count(*) as n from turns")[0]["n"]
            scores.append(run.query("select conversation_id, score from conversations order by 1"))
            print(f"labels {labels}: {sum(run.calls.values()) / turns:.3f} calls a turn, over {turns} turns")
    print(f"the scores are {'the same' if scores[0] == scores[1] else 'DIFFERENT'}")


def throughput(data: Path, runs: int = 30) -> None:
    """Conversations a second at zero latency."""
    math = str(data / "sharded" / "math.json")
    inspect = [
        "uv",
        "run",
        "--quiet",
        "--no-project",
        "--with",
        "inspect-ai==0.3.298",
        "--with",
        "openai",
        "python",
    ]
    measure([*inspect, "-c", "import inspect_ai, openai"])  # installing is not timed

    def report(name: str, run: Bench, measured: Measured, n_runs: int) -> None:
        stats, n = server.stats(run.url), N_MATH * n_runs
        print(
            f"{name}: {n} conversations, {sum(stats['calls'].values())} calls; "
            f"{n / measured.seconds:.1f}/s over the whole command, "
            f"{n / (stats['last'] - stats['first']):.1f}/s from first call to last",
            flush=True,
        )

    for name, provider, flags, n_runs in [
        ("direct client, helper", "hosted_vllm", HELPER, runs),
        ("direct client, scripted", "hosted_vllm", (), runs),
        ("LiteLLM, helper", "openai", HELPER, 2),
        ("LiteLLM, scripted", "openai", (), 2),
    ]:
        with bench(data, provider=provider) as run:
            run.run("--dry-run")  # validates the instructions, which happens once a set
            report(name, run, run.run(*SHARDED, *flags, "--runs", n_runs), n_runs)
    for name, command, n_runs, width in [
        (
            "thread pool, four calls a turn",
            [sys.executable, str(HERE / "baseline_threads.py")],
            runs // 4,
            16,
        ),
        ("inspect-ai, scripted", [*inspect, str(HERE / "baseline_inspect.py")], runs // 4, 64),
    ]:
        with bench(data) as run:
            report(name, run, measure([*command, run.url, math, str(n_runs), str(width)], run.folder), n_runs)
