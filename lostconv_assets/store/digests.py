"""Keeps in `cache/` what was worked out from stored files, for as long as their bytes stay the same."""

import hashlib
import os
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from lostconv_assets.home import Home
from lostconv_assets.records import FORMAT_VERSION

Digest = TypeVar("Digest", bound=BaseModel)
Found = TypeVar("Found")

VERSION = 1
"""Raise it whenever the same files would give another digest than before."""
CLOCK_TICK_NS = 2 * 10**9
"""The coarsest of file systems' clocks. Within one tick a file can change and keep its times."""
BLOCK_BYTES = 2**20


def digest_of(
    home: Home, kind: type[Digest], files: Sequence[Path], terms: str, work_out: Callable[[], Digest]
) -> Digest:
    """What `work_out` gives, which must depend on nothing but `files` and `terms`.

    One digest of each kind is kept for the first of the files. It is sealed with a hash of itself and of all
    that it came from, so one that is stale or damaged is simply worked out again.
    """
    contents = list(map(_fingerprint, files))
    if not any(contents):
        return work_out()
    source = f"{FORMAT_VERSION} {VERSION} {[*kind.model_fields]} {terms} {contents}".encode()
    name = _hash(os.fsencode(files[0]).removeprefix(os.fsencode(home.root))).decode()
    path = Path(f"{home.root}/cache/digests/{kind.__name__}-{name}")
    with suppress(OSError):
        seal, _, kept = path.read_bytes().partition(b"\n")
        if seal == _hash(source + kept):
            return kind.model_validate_json(kept)
    digest = work_out()
    if contents == list(map(_fingerprint, files)):  # or another run has replaced one meanwhile
        kept = digest.model_dump_json().encode()
        with suppress(OSError):  # as in a home that is read-only
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(b"%s\n%s" % (_hash(source + kept), kept))
    return digest


def once_a_version(read: Callable[[Path], Found]) -> Callable[[Path], Found]:
    """`read`, remembered in this process until the file changes. Raises if there is no such file."""

    @lru_cache(maxsize=2**15)
    def remembered(path: str, *_version: int) -> Found:
        return read(Path(path))

    def look_up(path: Path) -> Found:
        stat = path.stat()
        if time.time_ns() - stat.st_ctime_ns < CLOCK_TICK_NS:
            return read(path)
        return remembered(str(path), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)

    return look_up


def _fingerprint(path: Path) -> tuple[int, int] | None:
    try:
        return _time_and_checksum(path)
    except FileNotFoundError:
        return None


@once_a_version
def _time_and_checksum(path: Path) -> tuple[int, int]:
    """Of all its bytes, since a failing disk changes those and not the time."""
    checksum = 0
    with path.open("rb", buffering=0) as file:
        while block := file.read(BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
        return os.fstat(file.fileno()).st_mtime_ns, checksum


def _hash(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest()[:24].encode()
