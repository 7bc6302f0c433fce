"""Where state and bundled files live."""

import fcntl
import os
import re
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lostconv_assets.errors import InputError
from lostconv_assets.hashing import content_hash

Place = str | os.PathLike[str]
PACKAGE = Path(__file__).parent
LOCKED_DRAFT = ".locked.draft"
LONG_IDLE_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Home:
    """The folder that holds all state."""

    root: Path
    sources: Path | None = None
    """A folder of benchmarks that the user keeps. None downloads them into the home."""

    def __post_init__(self) -> None:
        if "\\" in str(self.root):
            raise InputError(
                f"The home {self.root} has a backslash in its path, which DuckDB reads as a slash. "
                "Set LOSTCONV_HOME to another folder."
            )

    @classmethod
    def from_environment(cls, root: Place | None = None) -> "Home":
        """For the places where a launch begins. All below them are handed the result."""
        root = os.fspath(root or os.environ.get("LOSTCONV_HOME") or "lostconv_data")
        sources = os.environ.get("LOSTCONV_SOURCES")
        return cls(expand_home(root).resolve(), expand_home(sources).resolve() if sources else None)

    @property
    def warehouse(self) -> Path:
        return self.root / "lostconv.duckdb"

    @property
    def parquet(self) -> Path:
        return self.root / "parquet"

    @property
    def imports(self) -> Path:
        """The originals of the Parquet files that the journal cannot make again."""
        return self.root / "imports"

    @property
    def has_results(self) -> bool:
        """Whether there is anything to publish."""
        return any(folder.exists() for folder in (self.parquet, self.imports, self.journal))

    @property
    def journal(self) -> Path:
        return self.root / "journal"

    @property
    def baselines(self) -> Path:
        return self.root / "baselines"

    @property
    def nights(self) -> Path:
        return self.root / "nights"

    @property
    def launches(self) -> Path:
        return self.root / "launches"

    @property
    def ledgers(self) -> Path:
        return self.root / "ledgers"

    @property
    def batches(self) -> Path:
        """What has been handed to providers' batch services, and is not collected yet."""
        return self.root / "batches"

    @property
    def downloads(self) -> Path:
        return self.root / "sources"

    @property
    def cache(self) -> Path:
        """Results that cost no money to make again."""
        return self.root / "cache"

    @property
    def data_docs(self) -> Path:
        """Great Expectations' pages. One that is deleted is made again."""
        return self.root / "data_docs"

    @property
    def locks(self) -> Path:
        return self.root / "locks"

    @property
    def dagster(self) -> Path:
        return self.root / "dagster"


def expand_home(path: str) -> Path:
    """Unlike `Path.expanduser`, it leaves a name such as `~draft.json` alone."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def bundled(name: str) -> Path:
    """A file or folder from the top of the repository, which the wheel carries inside the package."""
    in_wheel = PACKAGE / "_bundled" / name
    return in_wheel if in_wheel.exists() else PACKAGE.parent / name


def folder_name(name: str) -> str:
    """A readable folder name that no other name shares, even where case is ignored."""
    readable = re.sub(r"[^A-Za-z0-9]+", "-", name)[-60:].strip("-")
    return f"{readable}-{content_hash(name)[:8]}"


@contextmanager
def replacing(path: Path, *, is_one_of_many: bool = False) -> Iterator[Path]:
    """Yield a draft to write; it takes the place of `path` whole, or not at all.

    A lock shows that the draft is in use. That takes an open file, so `is_one_of_many` goes without.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_drafts_once(path.parent)
    unlocked = path.with_name(f".{uuid.uuid4().hex}.draft")
    with nullcontext(unlocked) if is_one_of_many else _locked(unlocked) as draft:
        try:
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def remove_if_abandoned(draft: Path) -> None:
    """A draft that had a lock goes once that is free. Any other, as an earlier release's, once it is old."""
    with suppress(OSError), draft.open("rb+") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if draft.name.endswith(LOCKED_DRAFT) or is_long_idle(draft):
            draft.unlink()


def is_long_idle(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > LONG_IDLE_SECONDS


@contextmanager
def _locked(draft: Path) -> Iterator[Path]:
    """It gets the name of a locked draft only once it is one."""
    with draft.open("xb") as file:
        with suppress(OSError):  # a file system without locks
            fcntl.flock(file, fcntl.LOCK_EX)
            draft = draft.rename(draft.with_suffix(LOCKED_DRAFT))
        yield draft


@cache
def _remove_drafts_once(folder: Path) -> None:
    """Only by our exact names, since the folder can be the user's."""
    for draft in folder.glob(".*.draft"):
        if re.fullmatch(r"\.[0-9a-f]{32}(\.locked)?\.draft", draft.name):
            remove_if_abandoned(draft)
