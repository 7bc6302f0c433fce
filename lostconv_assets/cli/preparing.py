"""From the flags of `run` or `doctor` to a launch and its models."""

from pathlib import Path
from typing import Any

from lostconv_assets.cli.progress import TerminalWatcher
from lostconv_assets.config.file import load_config
from lostconv_assets.config.models import EMBEDDED_MODEL
from lostconv_assets.config.options import RunOptions, parse_options
from lostconv_assets.errors import InputError
from lostconv_assets.llm.ids import split_id
from lostconv_assets.runner.launch import Launch
from lostconv_assets.runner.model_run import ModelRun
from lostconv_assets.runner.speakers import Speaker

MOST_NAMED = 10


def prepare(models: list[str] | None, flags: dict[str, Any]) -> tuple[Launch, list[ModelRun]]:
    config, given = load_config(), parse_options(flags).anchored(Path.cwd())
    if (given.api_base or given.api_key_env) and not models:
        raise InputError("--api-base and --api-key-env are for --model, so name one.")
    options = config.complete(given)
    if options.tasks == ["multichallenge"]:
        options = options.over(RunOptions(instructions=["multichallenge"]))
    if models:
        options = options.over(RunOptions(instructions=["released"]))
    names = (
        models or config.experiment(options.experiment).models or config.defaults.models or [EMBEDDED_MODEL]
    )
    launch = Launch(options, config, TerminalWatcher())
    model_runs = [ModelRun(launch, name) for name in dict.fromkeys(names)]
    _check_together([each.assistant for each in model_runs], shares_key=bool(given.api_key_env))
    return launch, model_runs


def _check_together(assistants: list[Speaker], shares_key: bool) -> None:
    if shares_key and len({each.model.api_base or split_id(each.model)[0] for each in assistants}) > 1:
        raise InputError(
            "--api-key-env would send one key to several providers. Give each model its own api_key_env in "
            "lostconv.toml."
        )
    first_names: dict[str, str] = {}
    for each in assistants:
        if (first := first_names.setdefault(each.speaker_id, each.model.name)) != each.model.name:
            raise InputError(
                f"{first} and {each.model.name} have the same id and settings, so they would share their "
                "results. If they are different models, give each a snapshot in lostconv.toml."
            )


def validation_warnings(launch: Launch) -> list[str]:
    warnings = []
    for instruction_set, validation in launch.validations:
        warnings += validation.warnings
        if set_aside := [row for row in validation.rows if not row.is_valid]:
            lines = [
                f"{len(set_aside):,} of {len(validation.rows):,} of {instruction_set.name} are set aside:"
            ]
            for row in set_aside[:MOST_NAMED]:
                lines.append(f"  {row.instruction.instruction_id}: {'; '.join(row.problems.values())}")
            if len(set_aside) > MOST_NAMED:
                lines.append("  `lostconv validate` names the rest.")
            warnings.append("\n".join(lines))
    return warnings
