"""Reads `lostconv.toml`."""

import os
import tomllib
from pathlib import Path

from pydantic import ValidationError

from lostconv_assets.config.fields import describe
from lostconv_assets.config.models import Model, ModelConfig
from lostconv_assets.config.nightly import Nightly, Watch, WatchName
from lostconv_assets.config.options import Preset, RunOptions
from lostconv_assets.config.personas import Persona, PersonaName
from lostconv_assets.errors import InputError
from lostconv_assets.home import PACKAGE, Place, expand_home
from lostconv_assets.reading import read_text
from lostconv_assets.records import Record


class Config(Record):
    models: dict[str, ModelConfig] = {}
    defaults: Preset = Preset()
    experiments: dict[str, Preset] = {}
    personas: dict[PersonaName, Persona] = {}
    nightly: Nightly = Nightly()
    watch: dict[WatchName, Watch] = {}
    sql: str | None = None
    """The folder of the user's own tables, from this file's folder. Default: `sql`."""
    _path: Path | None = None
    _folder: Path = Path()

    @property
    def path(self) -> Path | None:
        """The file that it was read from."""
        return self._path

    @property
    def folder(self) -> Path:
        """The working folder of the launch."""
        return self._folder

    def model(self, name: str) -> Model:
        configured = self.models.get(name) or ModelConfig(id=name)
        if watch := self.watch_of(name):
            configured = self.watch[watch].model(name.partition(":")[2])
        if configured.id.startswith("local/") and configured.id.lower().endswith(".gguf"):
            file = self.folder / expand_home(configured.id.removeprefix("local/"))
            configured = configured.model_copy(update={"id": f"local/{file}"})
        return Model(name=name, folder=self.path.parent if self.path else None, **configured.model_dump())

    def watch_of(self, name: str) -> str | None:
        """A watched model is named `<watch>:<its id in the list>`."""
        watch, _, model_id = name.partition(":")
        return watch if model_id and watch in self.watch and name not in self.models else None

    def experiment(self, name: str | None) -> Preset:
        name = name or self.defaults.experiment
        if name is None:
            return Preset()
        ours = tomllib.loads((PACKAGE / "experiments.toml").read_text(encoding="utf-8"))
        if name in self.experiments:
            return self.experiments[name]
        if name not in ours:
            known = ", ".join(sorted({*ours, *self.experiments}))
            raise InputError(f"There is no experiment named {name!r}. The experiments are: {known}.")
        return Preset.model_validate(ours[name])

    @property
    def all_personas(self) -> dict[str, Persona]:
        """Ours, and the file's, which replace those of their name."""
        ours = tomllib.loads((PACKAGE / "personas.toml").read_text(encoding="utf-8"))
        return {name: Persona.model_validate(table) for name, table in ours.items()} | self.personas

    def persona(self, name: str) -> Persona:
        if name not in (known := self.all_personas):
            raise InputError(f"There is no persona named {name!r}. The personas are: {', '.join(known)}.")
        return known[name]

    def complete(self, options: RunOptions) -> RunOptions:
        experiment = self.experiment(options.experiment)
        # What the arms vary is not taken from the defaults, which would make them all alike.
        varied = {name: None for arm in experiment.arms for name in arm.model_dump(exclude_none=True)}
        return options.over(experiment.over(self.defaults.model_copy(update=varied)))

    def unbatched(self, options: RunOptions, model: str) -> RunOptions:
        """Complete options, with `live` in place of `batch`, for work that cannot go in waves."""
        asked = {
            "delivery": options.delivery or self.model(model).delivery,
            "helper_delivery": options.helper_delivery,
        }
        return options.model_copy(update={key: "live" for key, way in asked.items() if way == "batch"})


def load_config(path: Place | None = None) -> Config:
    """Where a launch begins: that file, else LOSTCONV_CONFIG, else any in the working folder."""
    named = path or os.environ.get("LOSTCONV_CONFIG")
    found = expand_home(os.fspath(named or "lostconv.toml")).resolve()
    return read_config(found if named or found.exists() else None, Path.cwd())


def read_config(path: Path | None, folder: Path) -> Config:
    config = _parse(path) if path else Config()
    config._path, config._folder = path, folder
    return config


def _parse(path: Path) -> Config:
    try:
        tables = tomllib.loads(read_text(path))
        if isinstance(tables.get("models"), dict):
            for alias, table in tables["models"].items():
                if isinstance(table, dict):
                    table.setdefault("id", alias)
        config = Config.model_validate(tables)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}") from None
    experiments = {name: preset.anchored(path.parent) for name, preset in config.experiments.items()}
    return config.model_copy(
        update={"defaults": config.defaults.anchored(path.parent), "experiments": experiments}
    )
