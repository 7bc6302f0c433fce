"""Instructions, and the tasks that can score them."""

import os
import warnings
from functools import lru_cache

from lostconv_assets.api.arguments import as_text
from lostconv_assets.errors import InputError, LostconvError
from lostconv_assets.home import Home, Place
from lostconv_assets.prompts import Prompts
from lostconv_assets.records import Instruction
from lostconv_assets.tasks.base import Task
from lostconv_assets.tasks.registry import load_tasks, task_classes
from lostconv_assets.tasks.sources import Sources


def load_instructions(source: Place, *, home: Place | None = None) -> list[Instruction]:
    """The valid instructions of a set. A warning names those that are set aside.

    Args:
        source: A file, a folder, `first-look`, `starter`, `released` or `multichallenge`.
        home: Where downloads are kept. Default: `LOSTCONV_HOME`, else `./lostconv_data`.

    Raises:
        InputError: The set cannot be read, or has no valid instruction.

    Example:
        >>> sums = [each for each in load_instructions("starter") if each.task == "math"]
    """
    from lostconv_assets.instructions.sets import load_set
    from lostconv_assets.instructions.validation import fetch_and_validate

    found = Home.from_environment(home)
    name = as_text("source", os.fspath(source) if isinstance(source, os.PathLike) else source)
    [validation] = fetch_and_validate([load_set(name, found)], found, warnings.warn)
    for warning in validation.warnings:
        warnings.warn(warning, stacklevel=2)
    valid = [row.instruction for row in validation.rows if row.is_valid]
    if len(valid) < len(validation.rows):
        if not valid:
            raise InputError(str(validation.set_aside))
        warnings.warn(str(validation.set_aside), stacklevel=2)
    return valid


def task_of(instruction: Instruction, home: Place | None, native_tools: bool = False) -> Task:
    """Raises `InputError` unless answers to it can be scored here. It downloads and writes nothing."""
    if not isinstance(instruction, Instruction):
        raise InputError(f"Give an Instruction from load_instructions, not a {type(instruction).__name__}.")
    tasks = _tasks(Home.from_environment(home), native_tools, *task_classes().values())
    named = instruction.instruction_id
    if not (task := tasks.get(instruction.task)):
        raise InputError(
            f"{named} has the unknown task {instruction.task!r}. The tasks are: {', '.join(tasks)}."
        )
    if problems := task.field_problems(instruction):
        raise InputError(f"{named} is malformed: {'; '.join(problems)}")
    task.check_scorer()
    if task.sources_needed(instruction):
        try:
            task.reference_answer(instruction)
        except LostconvError as error:
            raise InputError(f"{named} cannot be scored here. {error}") from None
    return task


@lru_cache(maxsize=8)
def _tasks(home: Home, native_tools: bool, *installed: type[Task]) -> dict[str, Task]:
    return load_tasks(Sources.of(home), Prompts(), native_tools)
