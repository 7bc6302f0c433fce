"""Holds stored evaluations against what their models' names mean in lostconv.toml now."""

import json
from contextlib import suppress
from copy import copy
from functools import cached_property

from lostconv_assets.config.file import Config
from lostconv_assets.config.options import Arm, RunOptions
from lostconv_assets.errors import LostconvError
from lostconv_assets.home import Home
from lostconv_assets.regression.contrasts import contrasts
from lostconv_assets.regression.listing import StoredEvaluation
from lostconv_assets.runner.launch import Launch
from lostconv_assets.runner.roles import choose_assistant
from lostconv_assets.runner.speakers import Speaker
from lostconv_assets.runner.specification import RunSpec
from lostconv_assets.runner.watcher import Watcher

OVERRIDABLE = ("temperature", "max_tokens", "snapshot")


class Aliases:
    def __init__(self, home: Home, config: Config, watcher: Watcher) -> None:
        self._home, self._config, self._watcher = home, config, watcher
        self._assistants: dict[tuple[str, bool], Speaker | None] = {}

    def assistant(self, name: str, is_hinted: bool = False) -> Speaker | None:
        """What `run --model NAME` would call. None if it could not be run, as when its weights are gone."""
        if (name, is_hinted) not in self._assistants:
            self._assistants[name, is_hinted] = self._choose(name, Arm(system_hint=is_hinted or None))
        return self._assistants[name, is_hinted]

    def doubt(self, stored: StoredEvaluation) -> str | None:
        """Why it may have earlier settings of its alias, though no edit is known."""
        if stored.is_imported or stored.model not in self._config.models or self.edits(stored):
            return None
        found = self._differences(stored, {"snapshot"})
        if found is None:
            return f"{stored.model} cannot be run as it is, so its results may have earlier settings."
        if found and stored.overrides is None:
            return f"{stored.label} was run with other settings, then against now: {'; '.join(found)}."
        return None

    def is_plain(self, stored: StoredEvaluation) -> bool:
        """Whether it has just the settings that its model's name gives, at whichever snapshot."""
        return not stored.is_imported and self._differences(stored, {"snapshot"}) == []

    def edits(self, stored: StoredEvaluation) -> list[str]:
        """How its alias and persona have changed since, as then against now. What a flag chose is no edit."""
        now = self._config.all_personas.get(stored.persona) if stored.persona else None
        then = json.loads(stored.persona_json or "{}")
        of_persona = contrasts(then, now.model_dump(exclude_none=True), "persona") if now else []
        return self._edits_of_alias(stored) + of_persona

    def _edits_of_alias(self, stored: StoredEvaluation) -> list[str]:
        alias = self._config.models.get(stored.model)
        if stored.is_imported or alias is None:
            return []
        # Where it is not recorded, all that the alias leaves open may have come from a flag.
        unset = [key for key in OVERRIDABLE if getattr(alias, key) is None]
        excused = set(unset if stored.overrides is None else stored.overrides)
        hinted = self.assistant(stored.model, is_hinted=True)
        if hinted and hinted.model.system_prompt == stored.system_prompt:
            excused.add("system_prompt")
        if stored.model_id == f"openai/{alias.id}":  # with --api-base
            excused.add("model_id")
        return self._differences(stored, excused) or []

    def _differences(self, stored: StoredEvaluation, excused: set[str]) -> list[str] | None:
        if (now := self.assistant(stored.model)) is None:
            return None
        then = stored.model_dump(include={"model_id", "system_prompt", *OVERRIDABLE})
        then["extra"] = json.loads(stored.extra_json or "{}")
        excused = excused | ({"max_tokens"} if now.model.is_agent else set())
        if stored.temperature is None and now.temperature is None:
            excused.add("temperature")
        keys = then.keys() - excused
        return contrasts({key: then[key] for key in keys}, {key: now.settings[key] for key in keys})

    def _choose(self, name: str, arm: Arm) -> Speaker | None:
        launch = copy(self._launch)
        # An id with no provider is run with --api-base. The address is never called, and never hashed.
        for address in (None, "http://localhost"):
            launch.options = launch.options.model_copy(update={"api_base": address})
            with suppress(LostconvError, OSError):
                if (speaker := choose_assistant(launch, name, arm)).model_id:
                    return speaker
        return None

    @cached_property
    def _launch(self) -> Launch:
        # Any but our small sets, on which the embedded model has a shorter token limit.
        options = RunOptions(instructions=["released"])
        return Launch(RunSpec(options=options, config=self._config, home=self._home), self._watcher)
