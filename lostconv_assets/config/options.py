"""The options of a run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, field_validator

from lostconv_assets.config.fields import Amount, Count, Endpoint, Names, VariableName, describe
from lostconv_assets.config.models import Delivery
from lostconv_assets.errors import InputError
from lostconv_assets.home import expand_home
from lostconv_assets.records import Record

DEFAULT_BUDGET_USD = 5.0
PRESET_ONLY = {"models", "arms"}
NAMED_SETS = ("first-look", "starter", "released", "multichallenge")


class RunOptions(Record):
    """What a launch asks for. An unset option falls to the experiment, then `[defaults]`, then ours."""

    instructions: Names | None = Field(
        None, description="Files, folders, `first-look`, `starter`, `released` or `multichallenge`."
    )
    tasks: Names | None = Field(None, description="Default: every task in the instructions.")
    settings: Names | None = Field(None, description="Default: full, concat and sharded.")
    remedies: Names | None = Field(None, description="Each is run beside the plain multi-turn settings.")
    personas: Names | None = Field(None, description="Kinds of user. Each is run beside the plain user.")
    remedy_model: str | None = Field(None, description="The model that remedies ask. Default: the assistant.")
    runs: Count | None = Field(None, description="Conversations an instruction and setting.")
    limit: Count | None = Field(None, description="Instructions a task; the same ones each time.")
    temperature: Amount | None = Field(None, description="The assistant's temperature.")
    max_tokens: Count | None = Field(None, description="The longest reply of the assistant.")
    reasoning: Names | None = Field(None, description="Models that think, and so get the larger token limit.")
    retry_unreadable: bool | None = Field(None, description="Pay again for replies that could not be read.")
    snapshot: str | None = Field(None, description="Keeps a new version of a model apart from the last.")
    api_base: Endpoint | None = Field(None, description="The assistant's endpoint.")
    api_key_env: VariableName | None = Field(None, description="The variable with the assistant's key.")
    helper: str | None = Field(None, description="The model that plays the user, labels and judges.")
    user: str | None = Field(
        None, description="The model that plays the user, `scripted`, or a plugin's user."
    )
    labeller: str | None = Field(None, description="The model that labels replies, or `rules`.")
    judge: str | None = Field(None, description="The model that judges answers, where a task has one.")
    labels: Literal["all", "deciding"] | None = Field(
        None, description="`deciding` has a model label only the replies that can decide a score."
    )
    user_temperature: Amount | None = Field(None, description="The temperature of a model user.")
    system_hint: bool | None = Field(None, description="Warn the assistant that details may come late.")
    play_on: bool | None = Field(None, description="Go on to the last shard after a right answer.")
    native_tools: bool | None = Field(None, description="Send the functions of `actions` as tools, not text.")
    n_shards: Count | None = Field(None, description="Only the instructions with this many shards.")
    prompts: str | None = Field(None, description="A folder of prompt files to use in place of ours.")
    concurrency: Count | None = Field(None, description="Requests in flight to a model.")
    delivery: Delivery | None = Field(
        None, description="The assistant's: `live`, or at about half price and slower, `flex` or `batch`."
    )
    helper_delivery: Delivery | None = Field(None, description="The same for all other roles. Default: live.")
    no_wait: bool | None = Field(
        None, description="Leave a batch running; the next run or the sensor goes on."
    )
    budget: Amount | None = Field(None, description="The most that this launch may spend, in USD.")
    experiment: str | None = Field(None, description="A named experiment: ours, or from lostconv.toml.")

    def over(self, fallback: "RunOptions") -> "RunOptions":
        own = self.model_dump(exclude_none=True, exclude=PRESET_ONLY)
        # A helper named here also replaces the roles that the fallback filled one by one.
        cleared = dict.fromkeys(["user", "labeller", "judge"]) if self.helper else {}
        return RunOptions(**{**fallback.model_dump(exclude=PRESET_ONLY), **cleared, **own})

    def anchored(self, folder: Path) -> Self:
        """With its paths taken from `folder`, so that they mean the same wherever the run starts."""
        paths: dict[str, object] = {}
        if self.instructions:
            paths["instructions"] = [
                spec if spec in NAMED_SETS else str(folder / expand_home(spec)) for spec in self.instructions
            ]
        if self.prompts:
            paths["prompts"] = str(folder / expand_home(self.prompts))
        return self.model_copy(update=paths)


class Arm(Record):
    """One of the variations that an experiment runs side by side. An option that the launch sets wins."""

    temperature: Amount | None = None
    user_temperature: Amount | None = None
    system_hint: bool | None = None


class Preset(RunOptions):
    """`[defaults]`, or one `[experiments.<name>]` table."""

    models: Names | None = None
    arms: list[Arm] = []

    @field_validator("api_base", "api_key_env")
    @classmethod
    def _belongs_to_one_model(cls, value: object) -> None:
        # Here it would reach every model, and take one provider's key to another.
        raise ValueError("belongs in the table of one model, [models.<alias>]")


def parse_options(values: Mapping[str, Any]) -> RunOptions:
    try:
        return RunOptions.model_validate(values)
    except ValidationError as error:
        raise InputError(describe(error)) from None
