"""Finds log files and reads their records."""

from collections.abc import Sequence
from pathlib import Path

from lostconv_assets.errors import InputError
from lostconv_assets.instructions.sets import FILE_ENDING
from lostconv_assets.reading import Entry, read_entries


def find_files(paths: Sequence[str]) -> list[Path]:
    """Folders are searched to any depth, since the authors keep one a task and setting."""
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        files = _inside(path) if path.is_dir() else [path]
        if not files:
            raise InputError(f"The folder {path} holds no .json or .jsonl file.")
        found |= {file.resolve(): file for file in files}
    return list(found.values())


def read_log_entries(path: Path) -> list[Entry]:
    """A log is appended to by many writers, so one torn line must not cost the others."""
    entries = read_entries(path, is_log=True)
    has_a_log = any(entry.flaw is None and "trace" in entry.value for entry in entries)
    # Broken JSON with no conversation in it is the wrong file, which the strict reading refuses.
    return entries if has_a_log else read_entries(path)


def _inside(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in folder.rglob("*")
        if FILE_ENDING.search(file.name)
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
        and not file.is_dir()
    )
