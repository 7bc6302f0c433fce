"""Calls a turn, and conversations a second against two baselines."""

import sys
from pathlib import Path

from benchmarks.speed import server
from benchmarks.speed.harness import Bench, Measured, bench, measure

HERE = Path(__file__).parent
SHARDED = ("--setting", "sharded")
HELPER = ("--helper", "helper")
N_MATH = 103
PRICES = "input_usd_per_million = 0.1\noutput_usd_per_million = 0.4"
"""With a price, each call is reserved and settled in the ledger, as a real hosted one is."""
INSPECT = [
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
THREAD_POOL, INSPECT_AI = "thread pool, four calls a turn", "inspect-ai, scripted"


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


def throughput(data: Path) -> None:
    """Conversations a second at zero latency. The slower a party is, the fewer runs it needs."""
    measure([*INSPECT, "-c", "import inspect_ai, openai"])  # installing is not timed
    rates = {}
    for name, command, n_runs, width in [
        (THREAD_POOL, [sys.executable, str(HERE / "baseline_threads.py")], 10, 16),
        (INSPECT_AI, [*INSPECT, str(HERE / "baseline_inspect.py")], 7, 64),
    ]:
        with bench(data) as run:
            arguments = [run.url, str(data / "sharded" / "math.json"), str(n_runs), str(width)]
            rates[name] = _report(name, run, measure([*command, *arguments], run.folder), N_MATH * n_runs)
    for name, provider, flags, n_runs in [
        ("direct client, helper", "hosted_vllm", HELPER, 100),
        ("direct client, scripted", "hosted_vllm", (), 30),
        ("hosted OpenAI-compatible, helper", "openai", HELPER, 100),
        ("hosted OpenAI-compatible, scripted", "openai", (), 40),
        ("Anthropic through LiteLLM, helper", "anthropic", HELPER, 3),
        ("Anthropic through LiteLLM, scripted", "anthropic", (), 5),
    ]:
        with bench(data, provider=provider, model_lines="" if provider == "hosted_vllm" else PRICES) as run:
            run.run("--dry-run")  # validates the instructions, which happens once a set
            measured = run.run(*SHARDED, *flags, "--runs", n_runs, "--budget", 100)
            (done,) = run.query("select count(*) as n from conversations where status = 'completed'")
            rate, baseline = _report(name, run, measured, done["n"]), THREAD_POOL if flags else INSPECT_AI
            print(f"  {rate / rates[baseline]:.2f} times the baseline ({baseline})", flush=True)


def _report(name: str, run: Bench, measured: Measured, n_conversations: int) -> float:
    """Gives the rate over the whole command."""
    stats, rate = server.stats(run.url), n_conversations / measured.seconds
    n_calls = sum(stats["calls"].values())
    print(
        f"{name}: {n_conversations} conversations, {n_calls} calls; {rate:.1f}/s over the whole command, "
        f"{n_conversations / (stats['last'] - stats['first']):.1f}/s from first call to last; "
        f"{1000 * measured.cpu_seconds / n_calls:.2f} ms of CPU a call; {measured.peak_mb:.0f} MB",
        flush=True,
    )
    return rate
