"""Which weights a local model id means, and where they are kept. Nothing here uses the network."""

import hashlib
import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from lostconv_assets.errors import InputError
from lostconv_assets.hashing import content_hash
from lostconv_assets.home import expand_home, folder_name, replacing

PREFIX = "local/"
HUB_REPO = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


@dataclass(frozen=True)
class Weights:
    path: Path
    name: str
    """What replies report as the served model: a repo and revision, or a file's hash."""


def cache_folder() -> Path:
    """One for each user, shared by all their homes."""
    chosen = os.environ.get("LOSTCONV_MODEL_CACHE")
    return Path(chosen).expanduser().resolve() if chosen else user_cache_path("lostconv") / "models"


def resolved_id(model_id: str) -> str:
    """A repo is known by its name, and a file by its content. A new revision shows in the served name."""
    source = parse(model_id)
    return PREFIX + (file_weights(source).name if isinstance(source, Path) else source)


def parse(model_id: str) -> Path | str:
    """The GGUF file, or else the hub repo, that an id names."""
    named = model_id.removeprefix(PREFIX)
    if named.lower().endswith(".gguf"):
        return expand_home(named).absolute()
    if not HUB_REPO.fullmatch(named):
        raise InputError(f"{model_id} is neither local/<owner>/<hub repo> nor local/<path to a .gguf file>.")
    return named


def file_weights(path: Path) -> Weights:
    try:
        stat = path.stat()
        digest = _sha256(path, (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
    except OSError as error:
        raise InputError(f"The model file {path} cannot be read: {error.strerror}.") from None
    return Weights(path, f"gguf-sha256-{digest}")


@cache
def _sha256(path: Path, version: tuple[int, ...]) -> str:
    """Remembered on disk too, since hashing gigabytes would slow every command."""
    note = cache_folder() / "hashes" / content_hash([str(path), version])
    with suppress(OSError):
        return note.read_text()
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise InputError(f"{path} is not a GGUF file.")
        file.seek(0)
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    with suppress(OSError), replacing(note) as draft:
        draft.write_text(digest)
    return digest


@dataclass(frozen=True)
class RepoCache:
    """What is kept of one hub repo."""

    folder: Path

    @classmethod
    def of(cls, repo: str) -> "RepoCache":
        return cls(cache_folder() / folder_name(repo))

    def read(self) -> Weights | None:
        try:
            noted = json.loads((self.folder / "weights.json").read_bytes())
        except (OSError, ValueError):
            return None
        path = self.folder / noted["path"]
        return Weights(path, noted["name"]) if path.is_file() else None

    def write(self, weights: Weights) -> None:
        # Relative where it can be, so that the folder can be copied to a machine with no network.
        path = weights.path.name if weights.path.parent == self.folder else str(weights.path)
        with replacing(self.folder / "weights.json") as draft:
            draft.write_text(json.dumps({"path": path, "name": weights.name}))
