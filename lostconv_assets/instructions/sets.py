"""Instruction sets: the released one, our two small ones, MultiChallenge, and users' own files."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Final, Literal

from lostconv_assets.downloads import Download, fetch
from lostconv_assets.errors import InputError
from lostconv_assets.hashing import content_hash
from lostconv_assets.home import Home, expand_home
from lostconv_assets.instructions.parser import parse_instruction, storable
from lostconv_assets.instructions.tasks_by_keys import tasks_by_keys
from lostconv_assets.reading import read_entries
from lostconv_assets.records import Instruction
from lostconv_assets.tasks.multichallenge.source import MULTICHALLENGE, QUESTIONS, as_instruction_record
from lostconv_assets.tasks.sources import Sources

Origin = Literal["released", "starter", "first-look", "multichallenge", "custom"]

STARTER_FOLDER = Path(__file__).parent / "starter"
FIRST_LOOK: Final = "first-look"
FIRST_LOOK_FOLDER = Path(__file__).parent / "first_look"
ABOUT_FIRST_LOOK = (
    "The set first-look is model-written, and was chosen on SmolLM2-360M-Instruct's FULL results alone. It "
    "is a demonstration, and no benchmark."
)
RELEASED = Download(
    url="https://raw.githubusercontent.com/microsoft/lost_in_conversation/"
    "c865793fe34a929d316119b0451d01bd9183bcfd/data/sharded_instructions_600.json",
    path="released/sharded_instructions_600.json",
    sha256="6667a3ab2b013d51d7808ac913e24b2db843a0288da6a8c5cbddec89d6163f1e",
    size=30_352_135,
)
RELEASED_TRANSLATION = Download(
    url="https://raw.githubusercontent.com/microsoft/lost_in_conversation/"
    "ba6b9a2198b4f64bf2133b8a9d9a28ca0f65b1d7/data/sharded_translation.json",
    path="released/sharded_translation.json",
    sha256="d9bf076e05e697153a22af5b84539267e96d6fc3d11703ff94375c3107ddf1d1",
    size=129_933,
)
FILE_ENDING = re.compile(r"\.(json|jsonl|ndjson)(\.gz)?$", re.IGNORECASE)


@dataclass(frozen=True)
class InstructionSet:
    origin: Origin
    stem: str
    instructions: tuple[Instruction, ...]
    """One a record, in order. An unreadable record has a stand-in with no shards, which is never valid."""
    places: tuple[str, ...]
    """The file and the record or line of each."""
    unreadable: Mapping[int, str]
    """The causes by position, which counts from 1."""
    inferred_tasks: Sequence[str] = ()
    """One for each record that names no task, and was given one by its keys."""

    @cached_property
    def content_id(self) -> str:
        positioned = enumerate(self.instructions, 1)
        # A stand-in's id can be its place, which changes when the file is saved in another form.
        return content_hash(
            [
                [None if position in self.unreadable else each.instruction_id, each.instruction_hash]
                for position, each in positioned
            ]
        )

    @property
    def name(self) -> str:
        return f"{self.stem}@{self.content_id[:8]}" if self.origin == "custom" else self.origin


def load_set(spec: str, home: Home, tasks: Collection[str] = ()) -> InstructionSet:
    """`spec` is a file, a folder, `first-look`, `starter`, `released` or `multichallenge`.

    `tasks` are those that the user named. They choose among the files of `released`, and filter no rows.
    """
    if spec == FIRST_LOOK:
        return _read(FIRST_LOOK, FIRST_LOOK_FOLDER)
    if spec == "starter":
        return _read("starter", STARTER_FOLDER)
    if spec == "released":
        return _read("released", *_released_files(home, tasks))
    if spec == "multichallenge":
        return _read("multichallenge", _pinned(QUESTIONS, home, MULTICHALLENGE.name))
    if not spec.strip():
        raise InputError(
            "The name of the instructions is empty. Give a file, a folder, `starter` or `released`."
        )
    try:
        path = expand_home(spec)
    except RuntimeError:  # a name such as ~draft.json, which is nobody's home folder
        path = Path(spec)
    return _read("custom", path)


def _released_files(home: Home, tasks: Collection[str]) -> Sequence[Path]:
    """Translation is a control, so it comes only when named. It comes last, and so moves no other row."""
    pins = [] if set(tasks) == {"translation"} else [RELEASED]
    if "translation" in tasks:
        pins.append(RELEASED_TRANSLATION)
    return [_pinned(pin, home) for pin in pins]


def _pinned(pin: Download, home: Home, folder: str = "") -> Path:
    given = Sources.of(home).root / folder
    return fetch(pin, given if (given / pin.path).exists() else home.downloads / folder)


def _read(origin: Origin, path: Path, *more_files: Path) -> InstructionSet:
    instructions, places, unreadable = [], [], {}
    inferred: list[str] = []
    for file in (*_files(path), *more_files):
        entries = read_entries(file)
        tasks = tasks_by_keys([entry.value for entry in entries]) if origin == "custom" else {}
        inferred += tasks.values()
        for at, entry in enumerate(entries):
            if at in tasks:
                entry = replace(entry, value=entry.value | {"task": tasks[at]})
            if origin == "multichallenge":  # its checksum has shown it to be well formed
                entry = replace(entry, value=as_instruction_record(entry.value))
            instruction, cause = parse_instruction(entry, storable(f"{file.name}, {entry.place}"))
            instructions.append(instruction)
            places.append(storable(f"{file}, {entry.place}"))
            if cause:
                unreadable[len(instructions)] = cause
    if not instructions:
        raise InputError(f"{path} holds no instructions.")
    stem = path.resolve().name if path.is_dir() else Path(re.sub(r"(?i)\.gz$", "", path.name)).stem
    return InstructionSet(origin, storable(stem), tuple(instructions), tuple(places), unreadable, inferred)


def _files(path: Path) -> list[Path]:
    try:
        if not path.is_dir():
            return [path]
        # By name, since paths sort differently on Windows.
        inside = sorted((file for file in path.iterdir() if not file.is_dir()), key=lambda file: file.name)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    files = [file for file in inside if FILE_ENDING.search(file.name) and not file.name.startswith(".")]
    if not files:
        raise InputError(f"The folder {path} holds no .json or .jsonl file.")
    return files
