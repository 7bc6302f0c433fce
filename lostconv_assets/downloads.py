"""Downloads pinned files: once, whole and checked."""

import hashlib
import os
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from filelock import FileLock

from lostconv_assets.errors import LostconvError
from lostconv_assets.web import RequestFailed, stream

MAX_TRIES = 5
"""A transfer is tried again only if it broke after bringing something, so being offline costs one try."""


class DownloadFailed(LostconvError):
    """The message says what to fetch and where to put it."""


@dataclass(frozen=True)
class Download:
    url: str
    path: str
    """Relative to the folder that it is fetched into."""
    sha256: str | None = None
    size: int | None = None
    """In bytes."""


def fetch(download: Download, folder: Path) -> Path:
    """The checked file, downloaded only if it is missing."""
    target = folder / download.path
    try:
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(target.with_name(f".{target.name}.lock")):
                if not target.exists():
                    _download(download, target)
                    return target
        mismatch = _mismatch(download, target)
    except (OSError, RequestFailed) as error:
        raise _failed(download, target, error) from None
    if mismatch:
        # It may be the user's own file, so it is not replaced.
        raise DownloadFailed(
            f"{target} is not the expected file: {mismatch}. Delete it, or save {download.url} in its place."
        )
    return target


def _download(download: Download, target: Path) -> None:
    part = target.with_name(f".{target.name}.part")
    for tries_left in reversed(range(MAX_TRIES)):
        if download.sha256 is None:
            # Only a checksum can show that two pieces belong to the same file.
            part.unlink(missing_ok=True)
        offset = _size(part)
        try:
            _transfer(download, part, offset)
        except (OSError, RequestFailed):
            if tries_left and _size(part) > offset:
                continue
            raise
        mismatch = _mismatch(download, part)
        if mismatch is None:
            part.replace(target)
            return
        part.unlink()
        if not (offset and tries_left):  # else the earlier piece may be the one at fault
            raise _failed(download, target, mismatch)


def _transfer(download: Download, part: Path, offset: int) -> None:
    try:
        with (
            stream(
                download.url, {"Range": f"bytes={offset}-"} if offset else {}, is_secret=False
            ) as response,
            part.open("ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb") as file,
        ):
            for chunk in response.iter_raw():
                file.write(chunk)
                if download.size is not None and file.tell() > download.size:
                    return
            file.flush()
            os.fsync(file.fileno())
    except RequestFailed as error:
        is_all_here = offset and error.status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE
        if not is_all_here:
            raise


def _mismatch(download: Download, path: Path) -> str | None:
    if download.size is not None and _size(path) != download.size:
        return f"it has {_size(path):,} bytes, not {download.size:,}"
    if download.sha256 is not None:
        with path.open("rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
        if found != download.sha256.lower():
            return f"its SHA-256 checksum is {found}, not {download.sha256}"
    return None


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _failed(download: Download, target: Path, cause: object) -> DownloadFailed:
    return DownloadFailed(
        f"Could not download {target.name} ({cause}). Fetch {download.url} and save it as {target}"
    )
