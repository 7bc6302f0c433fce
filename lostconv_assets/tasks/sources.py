"""Where the source benchmarks are found."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from lostconv_assets.downloads import Download, DownloadFailed, fetch
from lostconv_assets.errors import LostconvError
from lostconv_assets.home import Home

SHARE_KEPT_IN_A_COPY = 0.75


class SourceAbsent(LostconvError):
    """A benchmark's file is not on this machine. The message says what to fetch and where to put it."""


@dataclass(frozen=True)
class Source:
    """A benchmark: one asset, and one folder under the sources folder."""

    name: str
    description: str
    downloads: tuple[Download, ...]
    """Their paths are relative to the benchmark's folder."""
    count_rows: Callable[["Sources"], int]
    """Reads the benchmark in its own format. Raises `SourceAbsent`."""
    fetch_extra: Callable[[Path], None] | None = None
    """Brings what is more than a plain download into the benchmark's folder. Raises `DownloadFailed`."""
    id_pattern: str | None = None
    """Matches the id of an instruction that is made from one of its rows, and captures the row's id."""

    def row_id(self, instruction_id: str) -> str | None:
        """None for an instruction that does not claim to be from this benchmark."""
        found = self.id_pattern and re.fullmatch(self.id_pattern, instruction_id)
        return found[1] if found else None


@dataclass(frozen=True)
class Sources:
    root: Path
    may_download: bool = True

    @classmethod
    def of(cls, home: Home) -> "Sources":
        return cls(home.sources, may_download=False) if home.sources else cls(home.downloads)

    def file(self, source: Source, relative: str) -> Path:
        path = self.root / source.name / relative
        if not path.exists():
            urls = [download.url for download in source.downloads if download.path == relative]
            raise SourceAbsent(f"{path} is missing." + "".join(f" Save {url} there." for url in urls))
        return path

    def fetch(self, source: Source) -> None:
        """Download what is missing. Raises `DownloadFailed`."""
        if not self.may_download:
            return
        folder = self.root / source.name
        failures = []
        try:
            for download in source.downloads:
                fetch(download, folder)
        except DownloadFailed as failure:
            failures.append(str(failure))
        try:
            if source.fetch_extra:  # it comes from another host, which may well answer
                source.fetch_extra(folder)
        except DownloadFailed as failure:
            failures.append(str(failure))
        if failures:
            raise DownloadFailed("\n".join(failures))

    def fingerprint(self, source: Source) -> list[tuple[str, int, int]]:
        """Changes whenever a file of the benchmark does."""
        stats = [
            (path, path.stat()) for path in sorted((self.root / source.name).rglob("*")) if path.is_file()
        ]
        return [(str(path), stat.st_size, stat.st_mtime_ns) for path, stat in stats]


def is_copy(question: str, original: str) -> bool:
    """Whether most of their words are the same, in the same order."""
    return SequenceMatcher(None, question.split(), original.split(), False).ratio() >= SHARE_KEPT_IN_A_COPY


def numbered_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """Those that are not blank, one at a time, since a benchmark's file can take gigabytes."""
    try:
        with path.open("rb") as file:
            yield from ((number, line) for number, line in enumerate(file, 1) if line.strip())
    except OSError as error:
        raise SourceAbsent(f"{path} cannot be read: {error.strerror}.") from None
