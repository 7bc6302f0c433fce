"""Loads and validates instructions of the tasks with a scripted user."""

import json
from pathlib import Path

from lostconv_assets.home import Home
from lostconv_assets.instructions.sets import STARTER_FOLDER, load_set
from lostconv_assets.instructions.validation import validate_set
from lostconv_assets.prompts import Prompts
from lostconv_assets.tasks.sources import Sources


def make(task_class, root="sources"):
    return task_class(Sources(Path(root), may_download=False), Prompts())


def starter_record(task_name):
    return json.loads((STARTER_FOLDER / f"{task_name}.json").read_bytes())[0]


def instruction_of(record):
    Path("one.json").write_text(json.dumps([record]))
    return load_set("one.json", Home.from_environment()).instructions[0]


def validated(task, path):
    home = Home.from_environment()
    return validate_set(load_set(str(path), home), {task.name: task}, task.sources, home)
