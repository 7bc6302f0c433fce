"""Reads and writes one Parquet file, with notes and a checksum in its footer."""

import io
import uuid
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from lostconv_assets.errors import LostconvError
from lostconv_assets.home import replacing
from lostconv_assets.records import FORMAT_VERSION
from lostconv_assets.store.digests import once_a_version

REBUILT = "Delete it, and repeat the run that made it: it is made anew, and no reply is paid for twice."
_BLANK_CHECKSUM = "checksum"
"""As long as a real one, which is written over it."""


class Damaged(LostconvError):
    """A stored file cannot be read."""

    def __init__(self, path: Path, cause: object, cure: str = REBUILT) -> None:
        self.cause = str(cause).strip().partition("\n")[0]
        super().__init__(f"{path} is damaged ({self.cause}). {cure}")


def write_frame(path: Path, frame: pl.DataFrame, notes: Mapping[str, str]) -> None:
    """Replace the file whole. Each version of it gets a new `revision` note."""
    stamps = {
        "format_version": str(FORMAT_VERSION),
        "revision": uuid.uuid4().hex,
        "pages_crc": _BLANK_CHECKSUM,
    }
    buffer = io.BytesIO()
    frame.write_parquet(buffer, metadata={**notes, **stamps})
    content = buffer.getvalue()
    before, _, after = content.rpartition(_BLANK_CHECKSUM.encode())
    with replacing(path) as draft:
        draft.write_bytes(b"".join([before, _checksum(content).encode(), after]))


def read_frame(
    path: Path, columns: Sequence[str] | None = None, n_rows: int | None = None
) -> pl.DataFrame | None:
    """None if there is no such file."""
    try:
        content = read_checked(path)
    except FileNotFoundError:
        return None
    with _naming_damage(path):
        return pl.read_parquet(content, columns=list(columns) if columns else None, n_rows=n_rows)


def read_checked(path: Path) -> bytes:
    """The file's bytes. Without the checksum, a damaged page can read as other numbers."""
    content = path.read_bytes()
    expected = _notes(path, io.BytesIO(content)).get("pages_crc")
    if expected and expected != _checksum(content):
        raise Damaged(path, "its checksum does not match")
    return content


def read_schema(path: Path) -> dict[str, pl.DataType]:
    with _naming_damage(path), path.open("rb") as file:
        return dict(pl.read_parquet_schema(file))


def read_notes(path: Path) -> dict[str, str]:
    """The notes in a file's footer; none if there is no such file."""
    try:
        return dict(_notes_in_file(path))
    except FileNotFoundError:
        return {}


@once_a_version
def _notes_in_file(path: Path) -> dict[str, str]:
    with path.open("rb") as file:
        notes = _notes(path, file)
    notes.pop("ARROW:schema", None)  # long, and not one of ours
    return notes


def require_readable(format_version: int, path: Path) -> None:
    if format_version > FORMAT_VERSION:
        raise LostconvError(
            f"{path} has format version {format_version}, and this lostconv reads up to {FORMAT_VERSION}. "
            "Upgrade lostconv."
        )


def _notes(path: Path, file: io.BytesIO | io.BufferedReader) -> dict[str, str]:
    with _naming_damage(path):
        notes = pl.read_parquet_metadata(file)
        version = int(notes.get("format_version", FORMAT_VERSION))
    require_readable(version, path)
    return notes


def _checksum(content: bytes) -> str:
    """Of all that comes before the footer. A file ends with the footer's length and four letters."""
    footer_bytes = int.from_bytes(content[-8:-4], "little") + 8
    return f"{zlib.crc32(memoryview(content)[:-footer_bytes]):08x}"


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as error:
        raise Damaged(path, error) from None
