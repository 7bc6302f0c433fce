"""Gives each role of a launch its model, temperature and token limit."""

from dataclasses import replace

from lostconv_assets.config.models import NOT_FOR_AN_AGENT, Model
from lostconv_assets.config.options import Arm, RunOptions
from lostconv_assets.conversation.remedies.base import Remedy
from lostconv_assets.conversation.users.forming import FormingUser
from lostconv_assets.conversation.users.model import ModelUser
from lostconv_assets.conversation.users.persona import PersonaUser
from lostconv_assets.errors import InputError
from lostconv_assets.llm.catalogue import is_reasoning
from lostconv_assets.llm.keys import lacks_address
from lostconv_assets.llm.temperatures import fails_every_call, loops_at, refuses
from lostconv_assets.records import Role
from lostconv_assets.runner.launch import Launch
from lostconv_assets.runner.reach import check_remedy_reaches
from lostconv_assets.runner.speakers import AppliedRemedy, AppliedUser, Speaker, Translator

# The paper's values.
TEMPERATURE = 1.0
REPLY_TOKENS = 1_000
REASONING_REPLY_TOKENS = 10_000

TRANSLATION_TOKENS = 4_000
DEMONSTRATION_REPLY_TOKENS = 160
"""The embedded model on our small sets has to finish in minutes on two cores."""
STEADY_ROLES = ("labeller", "judge", "sharder", "remedy", "translator")
"""They are asked at temperature 0."""
NO_ARM = Arm()


def choose_assistant(launch: Launch, name: str, arm: Arm = NO_ARM) -> Speaker:
    options = in_arm(launch, arm)
    endpoint = options.model_dump(include={"api_base", "api_key_env"}, exclude_none=True)
    model = _model(launch, name).model_copy(update=endpoint)
    model = model.delivered(options.delivery or model.delivery)
    if model.is_agent and (unused := [key for key in NOT_FOR_AN_AGENT if getattr(options, key) is not None]):
        raise InputError(
            f"{name} is {model.kind}, so it is not sent {unused[0]}. Pass it options in its {model.own_keys}."
        )
    if options.system_hint:
        hinted = "\n\n".join(filter(None, [model.system_prompt, launch.prompts.render("simulation/hint")]))
        model = model.model_copy(update={"system_prompt": hinted})
    max_tokens = options.max_tokens or model.max_tokens
    if max_tokens is None and launch.is_demonstration(name):
        max_tokens = DEMONSTRATION_REPLY_TOKENS
    if options.temperature is not None and not model.send_temperature:
        raise InputError(f"A temperature is asked for, but {name} has send_temperature = false.")
    temperature = model.temperature if options.temperature is None else options.temperature
    snapshot = options.snapshot or model.snapshot or model.version
    speaker = _speaker("assistant", model, temperature, max_tokens, snapshot)
    return replace(speaker, overrides=_overrides(launch, name, options))


def _overrides(launch: Launch, name: str, options: RunOptions) -> tuple[str, ...]:
    usual = launch.config.complete(RunOptions())
    keys = ("temperature", "max_tokens", "snapshot")
    chosen = {key for key in keys if getattr(options, key) != getattr(usual, key)}
    if options.reasoning != usual.reasoning or launch.is_demonstration(name):
        chosen.add("max_tokens")
    return tuple(sorted(chosen))


def choose_user(launch: Launch, assistant: Speaker, arm: Arm = NO_ARM) -> AppliedUser:
    """`--user` names a user of the registry, or the model that plays ours."""
    name, model, users = launch.options.user, launch.options.helper, launch.users
    if name in users.names and name != "model":
        if name != "scripted" and name in launch.config.models:
            raise InputError(
                f"{name} is both a plugin's user and an alias in lostconv.toml. Rename the alias."
            )
        user = users.get(name)
    else:
        model = name or model
        user = users.built_in["scripted" if model in (None, "scripted") else "model"]
    if not user.calls_a_turn:
        return AppliedUser(user)
    if model is None:
        raise InputError(f"The user {name} asks a model. Name one with --helper.")
    return AppliedUser(user, _helper(launch, "user", model, assistant, in_arm(launch, arm).user_temperature))


def in_persona(launch: Launch, user: AppliedUser, name: str) -> AppliedUser:
    persona = launch.config.persona(name)
    if not (user.speaker and isinstance(user.simulator, ModelUser)):
        kind = "scripted" if user.simulator.name == "scripted" else f"the plugin's {user.simulator.name}"
        raise InputError(
            f"The persona {name} is played by a model, and the user is {kind}. Name a model with --user."
        )
    translator = None
    if persona.language:
        # A whole request can be longer than a reply, and takes more tokens in most languages.
        model = user.speaker.model.unbatched
        room = min(TRANSLATION_TOKENS, (model.context_tokens or 2 * TRANSLATION_TOKENS) // 2)
        speaker = _speaker("translator", model, None, model.max_tokens or max(room, user.speaker.max_tokens))
        translator = Translator(speaker, persona.language, launch.prompts)
    simulator = (PersonaUser if persona.uncertainty is None else FormingUser)(launch.prompts, persona)
    return AppliedUser(simulator, user.speaker, name, persona, translator, user.user_id)


def choose_labeller(launch: Launch, assistant: Speaker) -> Speaker | None:
    name = launch.options.labeller or launch.options.helper
    return None if name is None or name == "rules" else _helper(launch, "labeller", name, assistant)


def choose_judge(launch: Launch, assistant: Speaker) -> Speaker | None:
    name = launch.options.judge or launch.options.helper
    return None if name is None or name == "rules" else _helper(launch, "judge", name, assistant)


def choose_remedy(launch: Launch, remedy: Remedy, assistant: Speaker) -> AppliedRemedy:
    check_remedy_reaches(remedy, assistant.model)
    if not remedy.calls_a_turn:
        return AppliedRemedy(remedy, None)
    if name := launch.options.remedy_model:
        return AppliedRemedy(remedy, _helper(launch, "remedy", name, assistant))
    if assistant.model.is_agent:
        raise InputError(
            f"The remedy {remedy.name} asks a model, and {assistant.model.name} is {assistant.model.kind}. "
            "Name a model with --remedy-model."
        )
    # With the assistant's own sampling, since some models take no other temperature.
    model = assistant.model.model_copy(update={"system_prompt": None}).delivered(
        launch.options.helper_delivery
    )
    return AppliedRemedy(remedy, replace(assistant, role="remedy", model=model))


def choose_sharder(launch: Launch, name: str) -> Speaker:
    endpoint = launch.options.model_dump(include={"api_base", "api_key_env"}, exclude_none=True)
    model = _model(launch, name).model_copy(update={**endpoint, "system_prompt": None})
    return _speaker("sharder", model.delivered(launch.options.helper_delivery).unbatched)


def choose_helpers(launch: Launch, assistant: Speaker) -> list[Speaker]:
    user, judge = choose_user(launch, assistant), choose_judge(launch, assistant)
    helpers = [user.speaker, choose_labeller(launch, assistant), judge]
    if launch.options.remedies and (name := launch.options.remedy_model):
        helpers.append(_helper(launch, "remedy", name, assistant))
    return [helper for helper in helpers if helper]


def check_room(speaker: Speaker) -> None:
    context = speaker.model.context_tokens
    if context and speaker.max_tokens >= context and not speaker.model.is_agent:
        raise InputError(
            f"A reply of {speaker.max_tokens:,} tokens leaves no room for a prompt in the {context:,}-token "
            f"context of {speaker.model.name}. Lower --max-tokens, or its max_tokens."
        )


def in_arm(launch: Launch, arm: Arm) -> RunOptions:
    return launch.options.over(RunOptions(**arm.model_dump()))


def _model(launch: Launch, name: str) -> Model:
    model = launch.config.model(name)
    return model.model_copy(
        update={
            "concurrency": launch.options.concurrency or model.concurrency,
            "reasoning": name in (launch.options.reasoning or []) or model.reasoning,
        }
    )


def _helper(
    launch: Launch, role: Role, name: str, assistant: Speaker, temperature: float | None = None
) -> Speaker:
    # An alias's persona is for when it is the one under test.
    model = _model(launch, name).model_copy(update={"system_prompt": None})
    if name == assistant.model.name and lacks_address(model):
        model = model.model_copy(update=assistant.model.model_dump(include={"api_base", "api_key_env"}))
    return _speaker(role, model.delivered(launch.options.helper_delivery), temperature)


def _speaker(
    role: Role,
    model: Model,
    temperature: float | None = None,
    max_tokens: int | None = None,
    snapshot: str | None = None,
) -> Speaker:
    """`temperature` is one that the user chose."""
    max_tokens = (
        max_tokens or model.max_tokens or (REASONING_REPLY_TOKENS if is_reasoning(model) else REPLY_TOKENS)
    )
    speaker = Speaker(role, model, None, max_tokens, snapshot)
    if model.has_session and role != "assistant":
        raise InputError(f"{model.name} keeps a session of its own, so it cannot be the {role}.")
    if model.is_agent or not model.send_temperature:
        return speaker
    if temperature is not None:
        return replace(speaker, temperature=temperature)
    ours = 0.0 if role in STEADY_ROLES else TEMPERATURE
    if fails_every_call(model, ours):
        return speaker
    if refuses(model, ours) or loops_at(model, ours):
        return replace(speaker, unsent_temperature=ours)
    return replace(speaker, temperature=ours, is_temperature_optional=role in STEADY_ROLES)
