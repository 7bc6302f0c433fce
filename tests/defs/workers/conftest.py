import os
import shutil
import socket
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support.waiting import wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def servers():
    """Real Redis and Postgres on loopback. Gives the address of each."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    needs = {"redis-server": shutil.which("redis-server"), "Postgres": initdb}
    needs["the cluster extra"] = find_spec("dagster_celery")
    if missing := [name for name, found in needs.items() if not found]:
        pytest.skip(f"running on workers needs {', '.join(missing)}")
    tools, redis_port, postgres_port = Path(initdb).resolve().parent, free_port(), free_port()
    with tempfile.TemporaryDirectory() as folder:
        quiet = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:  # Postgres refuses to run as root
            shutil.chown(folder, "nobody")
            quiet["user"] = "nobody"
        subprocess.run(
            [initdb, "-D", "data", "-U", "tester", "-A", "trust", "-N", "-E", "UTF8"], check=True, **quiet
        )
        redis_address = ["--bind", "127.0.0.1", "--port", str(redis_port)]
        commands = [
            [tools / "postgres", "-D", "data", "-F", "-h", "127.0.0.1", "-p", str(postgres_port), "-k", ""],
            ["redis-server", *redis_address, "--save", "", "--requirepass", "BROKER-SECRET"],
        ]
        processes = [subprocess.Popen(command, **quiet) for command in commands]
        try:
            ready = [tools / "pg_isready", "-h", "127.0.0.1", "-p", str(postgres_port), "-U", "tester"]
            wait_until(lambda: subprocess.run(ready, **quiet).returncode == 0)
            yield (
                f"redis://:BROKER-SECRET@127.0.0.1:{redis_port}/0",
                f"postgresql+psycopg2://tester@127.0.0.1:{postgres_port}/postgres",
            )
        finally:
            for process in processes:
                process.send_signal(2)
                process.wait()
