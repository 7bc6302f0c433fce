"""Splits a launch between workers: its models, its budget, and its helpers' rates."""

from collections.abc import Collection, Sequence

from lostconv_assets.config.file import Config
from lostconv_assets.config.models import ModelConfig
from lostconv_assets.home import Home
from lostconv_assets.records import Record
from lostconv_assets.runner.model_run import ModelRun
from lostconv_assets.store.journal import read_journal

RATES = ("requests_per_minute", "tokens_per_minute")


class Share(Record):
    model: str
    folder: str
    ceiling_usd: float
    """What its journal may add up to. So a second try, after a worker is lost, gets only what is left."""

    def left_usd(self, home: Home) -> float:
        return max(0.0, self.ceiling_usd - journalled_usd(home, self.folder))


def split(model_runs: Sequence[ModelRun], n_workers: int) -> list[list[Share]]:
    """One lane a worker. Aliases of one model share a journal and a lock, so they share a lane."""
    launch = model_runs[0].launch
    each_usd = launch.budget.limit_usd / len(model_runs)
    aliases: dict[str, list[str]] = {}
    for run in model_runs:
        aliases.setdefault(run.plan.model_folder, []).append(run.assistant.model.name)
    lanes: list[list[Share]] = [[] for _ in range(min(n_workers, len(aliases)))]
    for folder, names in aliases.items():
        before = journalled_usd(launch.home, folder)
        min(lanes, key=len).extend(
            Share(model=name, folder=folder, ceiling_usd=before + each_usd * number)
            for number, name in enumerate(names, 1)
        )
    return lanes


def shared_helpers(model_runs: Sequence[ModelRun]) -> list[str]:
    """The models that every lane calls. With no model of its own, a remedy asks the lane's assistant."""
    own_roles = ["assistant"] if model_runs[0].launch.options.remedy_model else ["assistant", "remedy"]
    speakers = (speaker for run in model_runs for speaker in run.plan.speakers)
    return sorted({speaker.model.name for speaker in speakers if speaker.role not in own_roles})


def with_split_rates(config: Config, helpers: Collection[str], n_lanes: int) -> Config:
    models = dict(config.models)
    for name in helpers:
        table = config.model(name).model_dump(exclude={"name"})
        if rates := {key: max(1, table[key] // n_lanes) for key in RATES if table[key]}:
            models[name] = ModelConfig(**table | rates)
    return config.model_copy(update={"models": models})


def journalled_usd(home: Home, folder: str) -> float:
    paths = (home.journal / folder).rglob("*.jsonl")
    return sum(entry.reply.cost_usd or 0.0 for path in paths for entry in read_journal(path))
