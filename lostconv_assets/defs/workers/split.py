"""Splits a launch between workers: its models, and its helpers' rates."""

from collections.abc import Collection, Sequence

from lostconv_assets.config.file import Config
from lostconv_assets.config.models import ModelConfig
from lostconv_assets.runner.model_run import ModelRun

RATES = ("requests_per_minute", "tokens_per_minute")


def split(model_runs: Sequence[ModelRun], n_workers: int) -> list[list[str]]:
    """One lane a worker. Aliases of one model share a journal and a lock, so they share a lane."""
    aliases: dict[str, list[str]] = {}
    for run in model_runs:
        aliases.setdefault(run.plan.model_folder, []).append(run.assistant.model.name)
    lanes: list[list[str]] = [[] for _ in range(min(n_workers, len(aliases)))]
    for names in aliases.values():
        min(lanes, key=len).extend(names)
    return lanes


def shared_helpers(model_runs: Sequence[ModelRun]) -> list[str]:
    """The models that every lane calls. With no model of its own, a remedy asks the lane's assistant."""
    own_roles = ["assistant"] if model_runs[0].launch.options.remedy_model else ["assistant", "remedy"]
    speakers = (speaker for run in model_runs for speaker in run.plan.speakers)
    return sorted({speaker.model.name for speaker in speakers if speaker.role not in own_roles})


def with_split_rates(config: Config, helpers: Collection[str], n_lanes: int) -> Config:
    models = dict(config.models)
    for name in helpers:
        table = config.model(name).model_dump(exclude={"name", "folder"})
        if rates := {key: max(1, table[key] // n_lanes) for key in RATES if table[key]}:
            models[name] = ModelConfig(**table | rates)
    return config.model_copy(update={"models": models})
