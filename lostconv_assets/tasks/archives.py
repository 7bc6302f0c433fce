"""Fetches a benchmark's zip, and takes out of it the files that are needed."""

import shutil
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from filelock import FileLock

from lostconv_assets.downloads import Download, DownloadFailed, fetch

MAX_FILE_BYTES = 2**30


@dataclass(frozen=True)
class ZippedFiles:
    benchmark: str
    paths: Sequence[str]
    """Relative to the benchmark's folder."""
    path_of: Callable[[str], str]
    """The path that a name in the zip stands for."""

    def fetch(self, archive: Download, folder: Path, advice: str) -> None:
        """Adds those that `folder` lacks, and replaces none. `advice` opens the message of a failure."""
        if not self._missing(folder):
            return
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / ".unpacking.lock"):
                if self._missing(folder):
                    is_users_copy = (folder / archive.path).exists()
                    path = fetch(archive, folder)
                    try:
                        self._unpack(path, folder)
                    finally:
                        if not is_users_copy:
                            path.unlink()
        except (DownloadFailed, OSError, EOFError, BadZipFile, zlib.error) as error:
            raise DownloadFailed(f"{advice}\nCause: {error}") from None

    def _missing(self, folder: Path) -> list[str]:
        return [path for path in self.paths if not (folder / path).is_file()]

    def _unpack(self, archive: Path, folder: Path) -> None:
        with ZipFile(archive) as zipped:
            for path in self._missing(folder):
                # The archive's names only find a member. Where it is written comes from our own list.
                member = next((m for m in zipped.infolist() if self.path_of(m.filename) == path), None)
                if member is None:
                    raise BadZipFile(f"{archive} holds no {path}")
                if member.file_size > MAX_FILE_BYTES:
                    raise BadZipFile(f"{path} in {archive} is too large to be {self.benchmark}'s")
                target = folder / path
                target.parent.mkdir(parents=True, exist_ok=True)
                part = target.with_name(f".{target.name}.part")
                with zipped.open(member) as packed, part.open("wb") as file:
                    shutil.copyfileobj(packed, file)
                part.replace(target)
