"""The two places in which a reader types: one shell, and one notebook with a real kernel."""

import json
import os
import re
import shlex
import signal
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient


@contextmanager
def shell(environment: dict[str, str], scratch: Path):
    """Gives a function from commands to their exit code and output. Variables and background jobs last."""
    with subprocess.Popen(
        ["bash"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, text=True, process_group=0
    ) as bash:

        def run(commands: str) -> tuple[int, str]:
            output = scratch / "printed"
            output.unlink(missing_ok=True)  # a background job may still write to the last one
            redirected = f"{{\n{commands}\n}} >{shlex.quote(str(output))} 2>&1 </dev/null"
            print("code=0; trap 'code=$?' ERR", redirected, "echo $code", sep="\n", file=bash.stdin)
            bash.stdin.flush()
            return int(bash.stdout.readline()), output.read_text(encoding="utf-8")

        try:
            yield run
        finally:
            os.killpg(bash.pid, signal.SIGKILL)


@contextmanager
def notebook(python: Path, environment: dict[str, str], scratch: Path):
    """Gives a function from a cell to its outputs. The kernel starts at the first cell."""
    (scratch / "reader").mkdir()
    arguments = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    (scratch / "reader/kernel.json").write_text(json.dumps({"argv": arguments, "language": "python"}))
    specifications = KernelSpecManager(kernel_dirs=[str(scratch)])
    manager = AsyncKernelManager(kernel_name="reader", kernel_spec_manager=specifications)
    client = NotebookClient(nbformat.v4.new_notebook(), km=manager)
    with ExitStack() as stack:

        def run(source: str) -> list[nbformat.NotebookNode]:
            if not client.nb.cells:
                stack.enter_context(client.setup_kernel(env=environment, cleanup_kc=True))
            client.nb.cells.append(cell := nbformat.v4.new_code_cell(source))
            return client.execute_cell(cell, len(client.nb.cells) - 1).outputs

        yield run


def as_seen(outputs: list[nbformat.NotebookNode]) -> str:
    """A cell's text once it has run: a line that was redrawn shows its last state."""
    text = "".join(each.get("text") or each.data["text/plain"] + "\n" for each in outputs)
    return re.sub(r"(?m)^.*\r|\x1b\[[\d;]*m", "", text.replace("\r\n", "\n"))
