"""`lostconv export`: writes conversations as logs in the authors' format."""

from collections import defaultdict
from itertools import chain
from pathlib import Path

from lostconv_assets.cli.progress import TerminalWatcher
from lostconv_assets.cli.terminal import out
from lostconv_assets.config.file import load_config
from lostconv_assets.errors import InputError
from lostconv_assets.home import Home, folder_name
from lostconv_assets.instructions.parser import storable
from lostconv_assets.interchange.exporter import Exporter
from lostconv_assets.interchange.renderer import conversation_type
from lostconv_assets.interchange.writer import write_logs
from lostconv_assets.regression.names import open_names
from lostconv_assets.report.wording import counted
from lostconv_assets.store.tables import Row
from lostconv_assets.text import plain

OTHER_FORMATS = (".json", ".ndjson", ".gz", ".csv", ".parquet", ".zip", ".txt")


def export(path: str, models: list[str] | None, tasks: list[str] | None) -> int:
    home, target, watcher = Home.from_environment(), Path(path), TerminalWatcher()
    is_folder = target.is_dir() or not target.name.lower().endswith((".jsonl", ".jsonl.gz"))
    if not path or (
        is_folder and not target.is_dir() and (target.exists() or target.suffix in OTHER_FORMATS)
    ):
        raise InputError(f"{path!r} must be a folder, or end in .jsonl or .jsonl.gz.")
    config = load_config()
    with open_names(home, config, watcher) as names:
        exporter = Exporter(home, config, names.warehouse)
        meant = [each for name in models or [] for each in names.find_all(name)]
        ids = {key for each in meant for key in each.condition_ids} if models else None
        if meant and (n_other := exporter.count_otherwise_graded([each.evaluation_id for each in meant])):
            watcher.warn(
                f"{n_other:,} conversations were last graded for another evaluation, and are written "
                "with its labels and scores. Run this one again, which is free, to make its own the latest."
            )
        files = defaultdict(list)
        for condition in exporter.conditions(ids, tasks):
            files[target / _file_name(condition) if is_folder else target].append(condition)
        count = write_logs(
            {file: chain.from_iterable(map(exporter.records, each)) for file, each in files.items()}
        )
    if exporter.n_without_prompt:
        watcher.warn(
            f"The system prompt is left out of {exporter.n_without_prompt:,} of them, since they were played "
            "with other prompts. To include it, set `prompts` under [defaults] in lostconv.toml."
        )
    out.print(f"Exported {counted(count, 'conversation')} to {plain(storable(path))}.")
    return 0


def _file_name(condition: Row) -> str:
    return folder_name(f"{condition['task']}/{conversation_type(condition)}/{condition['model']}") + ".jsonl"
