"""Chooses the reader for a benchmark's name or a file."""

from collections.abc import Callable, Iterator
from itertools import islice

from lostconv_assets.downloads import DownloadFailed
from lostconv_assets.errors import InputError
from lostconv_assets.home import expand_home
from lostconv_assets.sharding.raw import haystacks, problems, spider, totto
from lostconv_assets.sharding.raw.file_options import FileOptions
from lostconv_assets.sharding.raw.instruction import RawInstruction
from lostconv_assets.sharding.raw.own_file import read_own_file
from lostconv_assets.sharding.raw.preview import Preview
from lostconv_assets.tasks.registry import all_sources
from lostconv_assets.tasks.sources import SourceAbsent, Sources

_READERS: dict[str, Callable[[Sources], Iterator[RawInstruction]]] = {
    "gsm8k": problems.read_gsm8k,
    "spider": spider.read_spider,
    "bfcl": problems.read_bfcl,
    "humaneval": problems.read_humaneval,
    "livecodebench": problems.read_livecodebench,
    "totto": totto.read_totto,
    "summhay": haystacks.read_summhay,
}
BENCHMARKS = tuple(_READERS)
AS_NAMED = FileOptions()


def load_raw(
    spec: str,
    sources: Sources,
    limit: int | None,
    asked: FileOptions = AS_NAMED,
    show: Callable[[Preview], None] = lambda preview: None,
) -> list[RawInstruction]:
    """The first `limit` instructions of a benchmark, which is fetched if need be, or of a file.

    `asked` says how to read a file, and `show` is told how it was understood.
    """
    if limit is not None and limit < 1:
        raise InputError(f"The limit must be 1 or more, not {limit}.")
    if spec.casefold() in BENCHMARKS:
        if asked != AS_NAMED:
            raise InputError(f"{spec} has its own task and columns. Name them only for a file of yours.")
        return _read_benchmark(spec.casefold(), sources, limit)
    path = expand_home(spec)
    if not spec.strip() or (spec.replace("-", "").isalnum() and not path.exists()):
        raise InputError(f"{spec!r} is neither a file nor a benchmark: {', '.join(BENCHMARKS)}.")
    instructions, preview = read_own_file(path, asked)
    show(preview)
    return instructions[:limit]


def _read_benchmark(name: str, sources: Sources, limit: int | None) -> list[RawInstruction]:
    folder, failure = sources.root / name, ""
    try:
        sources.fetch(next(source for source in all_sources() if source.name == name))
    except DownloadFailed as error:  # what is already there may be enough
        failure = f"\n{error}"
    try:
        found = list(islice(_READERS[name](sources), limit))
    except SourceAbsent as absent:
        raise SourceAbsent(f"{absent}{failure}") from None
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{folder} holds a row that is not in the format of {name}: {error!r}.") from None
    if not found:
        raise SourceAbsent(f"{folder} holds no row that can be sharded.{failure}")
    return found
