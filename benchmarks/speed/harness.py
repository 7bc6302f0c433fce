"""Runs the real command in a scratch home, and measures it from outside."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event

import psutil

from benchmarks.speed import server

LOSTCONV = [sys.executable, "-m", "lostconv_assets"]


@dataclass(frozen=True)
class Measured:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    """The most resident memory that the command and all its child processes held at one time."""


def measure(command: list[str], folder: Path | None = None, **environment: str) -> Measured:
    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        # Every party gets Python's default of cached bytecode.
        environment = {**os.environ, **environment, "PYTHONDONTWRITEBYTECODE": ""}
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        ended = Event()
        with ThreadPoolExecutor(1) as pool:
            tree_peak = pool.submit(_sample_peak_bytes, psutil.Process(process.pid), ended)
            try:
                _, status, usage = os.wait4(process.pid, 0)
                seconds = time.perf_counter() - started
            finally:
                ended.set()
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(log.read())
    # Sampling can miss a spike, and the kernel's exact figure is of the largest process alone.
    peak_bytes = max(tree_peak.result(), usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
    return Measured(seconds, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


def _sample_peak_bytes(root: psutil.Process, ended: Event) -> int:
    peak = 0
    while not ended.wait(0.1):
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in [root, *root.children(recursive=True)]))
    return peak


@dataclass(frozen=True)
class Bench:
    folder: Path
    data: Path
    url: str

    @property
    def environment(self) -> dict[str, str]:
        return {"LOSTCONV_HOME": str(self.folder / "home"), "LOSTCONV_SOURCES": str(self.data / "sources")}

    def run(
        self,
        *flags: object,
        model: str | Sequence[str] = "tested",
        instructions: Path | None = None,
        **environment: str,
    ) -> Measured:
        chosen = [f"--model={name}" for name in ([model] if isinstance(model, str) else model)]
        chosen.append(f"--instructions={instructions or self.data / 'sharded' / 'math.json'}")
        command = [*LOSTCONV, "run", *chosen, *map(str, flags)]
        return measure(command, self.folder, **(self.environment | environment))

    def query(self, sql: str) -> list[dict]:
        command = [*LOSTCONV, "query", sql, "--format", "json"]
        return json.loads(subprocess.check_output(command, env=os.environ | self.environment))

    @property
    def calls(self) -> dict[str, int]:
        return server.stats(self.url)["calls"]


@contextmanager
def bench(
    data: Path,
    latency: float = 0,
    provider: str = "hosted_vllm",
    models: Sequence[str] = ("tested", "helper"),
    model_lines: str = "",
    **serving: int,
) -> Iterator[Bench]:
    """A scratch home whose `models` a new server answers for. `model_lines` go into each model's table."""
    with tempfile.TemporaryDirectory() as folder, server.running(latency, **serving) as url:
        tables = [
            f'[models.{name}]\nid = "{provider}/{name}"\napi_base = "{url}"\n{model_lines}\n'
            for name in models
        ]
        Path(folder, "lostconv.toml").write_text("\n".join(tables))
        yield Bench(Path(folder), data, url)


def paper_sized_set(data: Path, folder: Path) -> Path:
    """627 instructions, as many as the paper's: the math ones over again, each copy made distinct."""
    records = json.loads((data / "sharded" / "math.json").read_text())
    copies = [records[n % len(records)] | {"task_id": f"copy-{n}", "copy": n} for n in range(627)]
    path = folder / "paper_sized.json"
    path.write_text(json.dumps(copies))
    return path
