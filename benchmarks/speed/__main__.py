"""Each benchmark prints what it measured."""

import argparse
from importlib import import_module
from pathlib import Path

# Each benchmark is the function of its name in one of these modules.
MODULES = {
    "calls": "throughput",
    "throughput": "throughput",
    "together": "together",
    "saturation": "scale",
    "idle": "scale",
    "footprint": "scale",
    "long_replies": "scale",
    "publishing": "publishing",
}
parser = argparse.ArgumentParser(prog="python -m benchmarks.speed")
parser.add_argument("name", choices=MODULES)
parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
arguments = parser.parse_args()
benchmark = getattr(import_module(f"benchmarks.speed.{MODULES[arguments.name]}"), arguments.name)
benchmark(arguments.data.resolve())
