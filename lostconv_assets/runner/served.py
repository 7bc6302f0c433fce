"""Keeps two versions of the assistant from being stored under one snapshot."""

import asyncio
import json
import time
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from lostconv_assets.errors import LostconvError
from lostconv_assets.hashing import content_hash
from lostconv_assets.home import replacing
from lostconv_assets.llm.advice import setting
from lostconv_assets.llm.catalogue import is_router
from lostconv_assets.llm.model_list import served_checkpoint
from lostconv_assets.runner.speakers import Speaker

LOOK_EVERY_SECONDS = 5.0
NEW_SNAPSHOT = "Run it with a new --snapshot, so that the two are not averaged together."
_VALUE = TypeAdapter(str)


class _FirstSeen:
    """A file that holds the first value that it was given."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._value: str | None = None

    @property
    def value(self) -> str | None:
        # Another run may write it while this one waits for the model's lock.
        if self._value is None and self.path.exists():
            try:
                self._value = _VALUE.validate_json(self.path.read_bytes())
            except ValidationError:
                raise LostconvError(
                    f"{self.path} is damaged. It names the version that gave the model's stored replies. "
                    "Restore it, or delete it if the model has not changed since."
                ) from None
        return self._value

    def keep(self, value: str | None) -> None:
        if value and self.value is None:
            with replacing(self.path) as draft:
                draft.write_text(json.dumps(value))


class ServedVersion:
    """What the endpoint first said of the assistant's snapshot: in its replies, and in its list of models."""

    def __init__(self, folder: Path, assistant: Speaker) -> None:
        self._model, snapshot = assistant.model, content_hash(assistant.snapshot)
        self._version = _FirstSeen(folder / f"served-{snapshot}.json")
        self._checkpoint = _FirstSeen(folder / f"checkpoint-{snapshot}.json")
        self._is_router = is_router(self._model)
        self._listed: str | None = None
        self._looked_at = 0.0
        self._looking = asyncio.Lock()

    def look(self) -> str | None:
        """Read the server's list. Gives the objection to the checkpoint that it shows, if there is one."""
        if self._listed or not self._looked_at:
            self._listed, self._looked_at = served_checkpoint(self._model) or self._listed, time.monotonic()
        if self._version.value:  # it has replied before, but no list was kept then
            self._checkpoint.keep(self._listed)
        return self.checkpoint_objection()

    async def look_if_due(self) -> None:
        """A long run can outlast a restart of the server."""
        if self._listed:
            async with self._looking:
                if time.monotonic() - self._looked_at > LOOK_EVERY_SECONDS:
                    self._checkpoint.keep(self._listed)
                    await asyncio.to_thread(self.look)

    def objection(self, served: str | None) -> str | None:
        """Why a reply that names this version may not be used."""
        if self._is_router:
            return None
        self._checkpoint.keep(self._listed)
        self._version.keep(served)
        if served and served != self._version.value:
            return (
                f"{self._model.name} is now served by {served!r}, but its stored conversations came from "
                f"{self._version.value!r}. If it is a router, which picks a model for each call, set "
                f"{setting(self._model, 'router = true')}. Otherwise it has changed. {NEW_SNAPSHOT}"
            )
        return self.checkpoint_objection()

    def checkpoint_objection(self) -> str | None:
        first = self._checkpoint.value
        if self._is_router or not (self._listed and first) or self._listed == first:
            return None
        return (
            f"{self._model.name} now serves the checkpoint {self._listed!r}, but its stored conversations "
            f"came from {first!r}. {NEW_SNAPSHOT} If the same weights have only moved, delete "
            f"{self._checkpoint.path}."
        )
