"""Prints the tables of docs/scoring.md: `python -m benchmarks.agreement [DATA] [--only NAME]`."""

import argparse
from importlib import import_module
from pathlib import Path

from benchmarks.agreement.report import markdown

TASKS = ("math", "actions", "database", "code", "data2text", "summary")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.agreement")
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", choices=TASKS, help="measure one task")
    arguments = parser.parse_args()
    if not (arguments.data / "oracles").is_dir():
        parser.error(f"{arguments.data} has no oracles folder")
    for name in [arguments.only] if arguments.only else TASKS:
        results = import_module(f"benchmarks.agreement.{name}").measure(arguments.data.resolve())
        print(f"### {name}\n\n{markdown(results)}\n", flush=True)


if __name__ == "__main__":
    main()
