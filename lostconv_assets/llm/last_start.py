"""The file through which processes, on one machine or several, space their calls to one endpoint."""

import fcntl
import os
import struct
import time
from collections.abc import Callable
from pathlib import Path

RECORD = struct.Struct("<dq")
"""When the last call started, and its tokens."""


class LastStart:
    """It holds no time of a later start, so neither a killed process nor an old rate can hold calls up."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def claim(self, n_tokens: int, seconds_for: Callable[[int], float]) -> float:
        """Records a start and gives 0, or gives the seconds after which to ask again."""
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with os.fdopen(os.open(self._path, os.O_RDWR | os.O_CREAT, 0o666), "rb+", buffering=0) as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                now, content = time.time(), file.read(RECORD.size)
                started_at, last_tokens = RECORD.unpack(content) if len(content) == RECORD.size else (0, 0)
                started_at = min(now, started_at)  # another machine's clock may be ahead
                wait = max(0.0, started_at + seconds_for(last_tokens) - now)
                file.seek(0)
                file.write(RECORD.pack(started_at, last_tokens) if wait else RECORD.pack(now, n_tokens))
                return float(wait)
        except OSError:  # the process still keeps to the rates on its own
            return 0.0
