"""Writes a training export, and says what it left out and which evaluations it spoils."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from lostconv_assets.cli.terminal import out
from lostconv_assets.config.options import NAMED_SETS
from lostconv_assets.conversation.settings.built_in import SETTINGS
from lostconv_assets.errors import InputError
from lostconv_assets.hashing import content_hash
from lostconv_assets.home import Home
from lostconv_assets.instructions.parser import storable
from lostconv_assets.interchange.training.dataset import Dataset
from lostconv_assets.interchange.training.holdout import question_of
from lostconv_assets.interchange.writer import write_logs
from lostconv_assets.regression.baseline import Baseline
from lostconv_assets.report.wording import counted, listed
from lostconv_assets.runner.watcher import Watcher
from lostconv_assets.store.rows import fetch_rows
from lostconv_assets.store.tables import Row
from lostconv_assets.tasks.registry import all_sources
from lostconv_assets.text import plain

SET_MEMBERS = """
    select instruction_set, instruction_hash, instruction_id, task from instructions
    where is_valid and instruction_set in (select instruction_set from graded_conversations)
    order by task"""


def is_a_file(target: Path) -> bool:
    return not target.is_dir() and target.name.lower().endswith((".jsonl", ".jsonl.gz"))


def write_training_data(dataset: Dataset, target: Path, home: Home, watcher: Watcher) -> None:
    train, test, instructions = _paths(target)
    wanted = {train: dataset.rows(is_held_out=False)}
    if dataset.holdout.share:
        wanted |= {test: dataset.rows(is_held_out=True), instructions: dataset.held_out_instructions()}
    # `datasets` cannot load an empty file.
    files = {path: chain([first], rows) for path, rows in wanted.items() if (first := next(rows, None))}
    if train not in files:
        cause = "Every row is held out; lower --holdout." if test in files else "No conversation gives a row."
        raise InputError("\n".join([f"Nothing was written. {cause}", *describe_left_out(dataset)]))
    if stale := [path for path in (test, instructions) if path.exists() and path not in files]:
        raise InputError(
            f"{stale[0]} is of another split, and may overlap with this one, so nothing was written. "
            "Delete it or choose another path."
        )
    write_logs(files)
    out.print(f"Exported {counted(dataset.n_rows[False], 'row')} to {_shown(train)}.")
    if test in files:
        out.print(f"Held out {counted(dataset.n_rows[True], 'row')} in {_shown(test)}.")
    elif dataset.holdout.share:
        watcher.warn("No row is held out. Raise --holdout, or try another --seed.")
    if instructions in files:
        out.print(f"To test a trained model, run it with --instructions {_shown(instructions)}")
    for line in describe_left_out(dataset):
        out.print(line)
    for warning in (*_spoiled_sets(dataset, home), *_doubtful_logs(dataset)):
        watcher.warn(warning)


def describe_left_out(dataset: Dataset) -> list[str]:
    return [f"Left out {n:,}: {reason}." for reason, n in dataset.left_out.most_common()]


def _paths(target: Path) -> tuple[Path, Path, Path]:
    """For the training rows, the held-out rows and the held-out instructions."""
    if not is_a_file(target):
        return target / "train.jsonl", target / "test.jsonl", target / "holdout-instructions.jsonl"
    at = target.name.lower().rindex(".jsonl")
    stem, ending = target.name[:at], target.name[at:]
    test, instructions = (f"{stem}.{part}{ending}" for part in ("holdout", "holdout-instructions"))
    return target, target.with_name(test), target.with_name(instructions)


def _spoiled_sets(dataset: Dataset, home: Home) -> Iterator[str]:
    """Any set with results that holds a training instruction, under whichever id."""
    members = [row for row in fetch_rows(dataset.warehouse, SET_MEMBERS) if _is_trained_on(dataset, row)]
    sources, sets = all_sources(), {row["instruction_set"] for row in members}
    public = {
        row["instruction_set"]
        for row in members
        if row["instruction_set"] in NAMED_SETS or any(each.row_id(row["instruction_id"]) for each in sources)
    }
    pinned = sets & {Baseline.read(path).side.instruction_set for path in home.baselines.rglob("*.json")}
    if public:
        yield (
            "The training rows hold instructions of a public benchmark that is used for evaluation: "
            f"{listed(public)}. A model trained on them has no score there that can be compared or published."
        )
    if pinned:
        yield (
            f"The training rows hold instructions of {listed(pinned)}, which a pinned baseline uses for "
            "evaluation. A model trained on them would pass its checks unfairly."
        )
    if others := sets - public - pinned:
        cure = "Test it on the held-out ones." if dataset.holdout.share else "--holdout keeps some apart."
        yield (
            f"The training rows hold instructions of {listed(others)}, which you have used for evaluation. "
            f"A model trained on them will score too high there. {cure}"
        )


def _is_trained_on(dataset: Dataset, member: Row) -> bool:
    instruction = dataset.exporter.instructions(member["task"])[member["instruction_hash"]]
    return content_hash(question_of(instruction)) in dataset.trained_questions


def _doubtful_logs(dataset: Dataset) -> Iterator[str]:
    foreign = (each for each in dataset.conditions if "protocol_id" not in (each["extra_json"] or ""))
    variants = {each["setting"] for each in foreign if each["origin"] == "imported"} - set(SETTINGS)
    if variants:
        yield (
            f"The imported logs of {listed(variants)} are written as logged. If their code changed the "
            "context, a prompt is not what the model saw. --setting chooses others."
        )


def _shown(path: Path) -> str:
    return plain(storable(str(path)))
