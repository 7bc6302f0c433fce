"""When a launch that names no instructions takes the set `first-look`."""

from collections.abc import Sequence

from lostconv_assets.config.file import Config
from lostconv_assets.config.models import EMBEDDED_MODEL
from lostconv_assets.config.options import RunOptions
from lostconv_assets.instructions.sets import FIRST_LOOK, FIRST_LOOK_FOLDER


def with_default_set(options: RunOptions, config: Config, models: Sequence[str]) -> RunOptions:
    """The set was chosen for the embedded model. Other models, and tasks that it lacks, fall to `starter`."""
    asked = config.complete(options)
    its_tasks = {file.stem for file in FIRST_LOOK_FOLDER.glob("*.jsonl")}
    if asked.instructions is None and {*models} == {EMBEDDED_MODEL} and {*(asked.tasks or ())} <= its_tasks:
        return options.model_copy(update={"instructions": [FIRST_LOOK]})
    return options
