"""A model's table in `lostconv.toml`."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from lostconv_assets.config.fields import Amount, Count, Endpoint, Name, VariableName
from lostconv_assets.config.services import ServiceConfig

EMBEDDED_MODEL = "local/HuggingFaceTB/SmolLM2-360M-Instruct"
HEADER_FIELDS = ("extra_headers", "headers")
"""The keys of `extra` that hold headers."""
NOT_FOR_AN_AGENT = ("api_base", "api_key_env", "temperature", "max_tokens")

Delivery = Literal["live", "flex", "batch"]
"""How requests reach a provider. It changes the price and the wait, and never the reply."""


class ModelConfig(ServiceConfig):
    """One `[models.<alias>]` table."""

    id: str
    """A LiteLLM id, or `local/<hub repo or .gguf file>`."""
    callable: str | None = None
    """`module:name` of a Python class or function that answers in place of a model."""
    keeps_session: bool = False
    """For a class that cannot take in a history, as when it passes each message on to a service."""
    version: Name | None = None
    """An agent's. Its code is not hashed, so this is what tells one version's results from the next."""
    api_base: Endpoint | None = None
    api_key_env: VariableName | None = None
    base_model: Name | None = None
    """The catalogue's name for the model behind a deployment or a proxy's alias."""
    router: bool | None = None
    """Whether it picks another model for each call. Unset, its name decides."""
    snapshot: str | None = None
    system_prompt: str | None = None
    """This, `temperature` and `delivery` hold only where it is the assistant."""
    delivery: Delivery | None = None
    """Unset is `live`."""
    fold_system_prompt: bool = False
    """For a model with no system role: the system prompt opens the first turn."""
    extra: dict[str, Any] = {}
    """Further request fields, such as `top_p`."""
    temperature: Amount | None = None
    send_temperature: bool = True
    """False for a model that refuses the parameter."""
    max_tokens: Count | None = None
    reasoning: bool | None = None
    """Whether it thinks before it replies. Unset, LiteLLM's catalogue decides."""
    context_tokens: Count | None = None
    concurrency: Count | None = None
    requests_per_minute: Count | None = None
    tokens_per_minute: Count | None = None
    timeout_seconds: Annotated[float, Field(gt=0)] | None = None
    retry_seconds: Amount | None = None
    """The wait before the first retry; later waits are multiples of it."""
    input_usd_per_million: Amount | None = None
    cached_input_usd_per_million: Amount | None = None
    output_usd_per_million: Amount | None = None

    @field_validator("version", mode="before")
    @classmethod
    def _whole_number_as_text(cls, version: object) -> object:
        return str(version) if type(version) is int else version

    @property
    def is_agent(self) -> bool:
        """Whether it is the user's own system, in Python or behind HTTP, and not a model that we call."""
        return bool(self.callable or self.url)

    @property
    def kind(self) -> str:
        """In words, for a message."""
        return "a callable" if self.callable else "an agent behind HTTP" if self.url else "a model"

    @property
    def has_session(self) -> bool:
        """Whether it holds the conversation itself, so that it cannot be given another history."""
        names = self.placeholders
        # One that is sent all that a model is sent has only a label in its session's id.
        return self.keeps_session or ("session" in names and not {"messages", "tools"} <= names)

    @model_validator(mode="after")
    def _agent_is_complete(self) -> Self:
        if self.keeps_session and not self.callable:
            raise ValueError("keeps_session is for a callable; an agent behind HTTP has {{session}}")
        if not self.is_agent:
            if self.version:
                raise ValueError("version is for a callable or a url; a model has a snapshot")
            return self
        if self.callable and self.url:
            raise ValueError("give it a callable or a url, not both")
        if not self.version:
            raise ValueError(f"{self.kind} needs a version, to be changed whenever its behaviour does")
        if unused := [key for key in NOT_FOR_AN_AGENT if getattr(self, key) is not None]:
            raise ValueError(
                f"{self.kind} is not sent {unused[0]}; pass it your own options in {self.own_keys}"
            )
        if self.url and self.extra:
            raise ValueError(f"{self.kind} is not sent extra; pass it your own options in {self.own_keys}")
        if self.callable:
            self._check_callable(self.callable)
        return self

    @property
    def own_keys(self) -> str:
        """Where an agent's own options go."""
        return "body or headers" if self.url else "extra"

    def _check_callable(self, target: str) -> None:
        module, _, name = target.partition(":")
        if not all(part.isidentifier() for part in (*module.split("."), *name.split("."))):
            raise ValueError("callable must be module:name, such as my_agent:Agent")
        if self.fold_system_prompt and not self.keeps_session:
            raise ValueError("fold_system_prompt is for a model; a callable gets the messages as they are")
        try:
            json.dumps(self.extra, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise ValueError(f"extra cannot be stored as JSON: {error}") from None


class Model(ModelConfig):
    """A model as a run uses it."""

    name: str
    """The alias, else the id as typed."""
    folder: Path | None = None
    """That of lostconv.toml, where a callable's module may lie."""

    def delivered(self, delivery: Delivery | None) -> Self:
        return self.model_copy(update={"delivery": None if delivery == "live" else delivery})

    @property
    def unbatched(self) -> Self:
        """For the calls that are not part of a wave."""
        return self.delivered("live") if self.delivery == "batch" else self

    @property
    def sampling_extra(self) -> dict[str, Any]:
        """What else changes a reply. Headers may hold a key, and so are neither hashed nor stored."""
        sent = {name: value for name, value in self.extra.items() if name not in HEADER_FIELDS}
        if self.url:
            sent = self.model_dump(include={"body", "reply_path", "tool_calls_path"}, exclude_none=True)
        return sent | {"fold_system_prompt": True} if self.fold_system_prompt else sent

    @property
    def request_fields(self) -> dict[str, Any]:
        """`extra`, with the fields of its `extra_body` brought to the top."""
        body = self.extra.get("extra_body")
        return self.extra | body if isinstance(body, dict) else self.extra
