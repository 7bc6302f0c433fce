"""Removes from a home what killed processes and ended launches have left."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from lostconv_assets.home import Home, is_long_idle, remove_if_abandoned

SPOOL_PREFIX = ".importing-"


def remove_leftovers(home: Home) -> None:
    for folder, _, names in os.walk(home.root):
        for name in names:
            if name.startswith(".") and name.endswith(".draft"):
                remove_if_abandoned(Path(folder, name))
    for path in (*home.ledgers.glob("launch-*"), *home.root.glob(f"{SPOOL_PREFIX}*")):
        if any(home.batches.glob(f"*/{path.name}.*")):  # a batch can outlast the idle day
            continue
        # Idle too, since between a launch's steps or workers no process holds a lock.
        with suppress(OSError):  # as is the Timeout of a lock that is held
            if all(map(is_long_idle, [path, *path.iterdir()])):
                for lock in path.glob("*.lock"):
                    with FileLock(lock, blocking=False):
                        pass
                shutil.rmtree(path)
