"""Which key goes to which address, and keeping keys out of messages."""

import os
import re

from lostconv_assets.config.models import Model
from lostconv_assets.errors import InputError
from lostconv_assets.llm.ids import OLLAMA, split_id
from lostconv_assets.llm.transport import Address

PLACEHOLDER = "no-key-given"
OLLAMA_ADDRESS = "http://localhost:11434"
ADDRESS_VARIABLES = {
    "hosted_vllm": ("HOSTED_VLLM_API_BASE",),
    OLLAMA: ("OLLAMA_API_BASE",),
    "azure": ("AZURE_API_BASE", "AZURE_OPENAI_ENDPOINT"),
    "azure_ai": ("AZURE_AI_API_BASE",),
}
"""For the providers that are at each user's own address."""
SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
# Providers also quote a key with its middle starred out.
KEY_SHAPE = re.compile(r"\b(sk-|AIza|gsk_|xai-|hf_)[\w*.-]{8,}|(?<=key=)[\w-]{8,}")
SHORTEST_SECRET = 8
LONGEST_QUOTE = 400


def address_of(model: Model) -> Address:
    """An address that the user gave gets the key named for it, never one that is lying around."""
    key = _read_key(model, model.api_key_env) if model.api_key_env else None
    if model.api_base:
        return Address(model.api_base, key or PLACEHOLDER)
    provider, _ = split_id(model)
    api_base = _usual_address(provider)
    if provider == OLLAMA:
        return Address(api_base or OLLAMA_ADDRESS, key or os.environ.get("OLLAMA_API_KEY"))
    if provider in ("hosted_vllm", "azure") and not api_base:
        raise InputError(
            f"{model.name} needs its server's address: set {ADDRESS_VARIABLES[provider][0]}, or "
            "api_base in lostconv.toml. "
            "For the model under test, --api-base does too."
        )
    if provider != "hosted_vllm":
        return Address(None, key)
    if key is None and os.environ.get("HOSTED_VLLM_API_KEY"):
        key = _read_key(model, "HOSTED_VLLM_API_KEY")
    return Address(api_base, key or PLACEHOLDER)


def lacks_address(model: Model) -> bool:
    """Whether it runs at an address of the user's, and neither its config nor the environment gives one."""
    provider, _ = split_id(model)
    return provider in ADDRESS_VARIABLES and not (model.api_base or _usual_address(provider))


def scrub(text: str, key: str | None = None) -> str:
    """A provider's words as one short line, without any key."""
    secrets = {
        value.strip()
        for name, value in os.environ.items()
        if SECRET_NAME.search(name) and len(value.strip()) >= SHORTEST_SECRET
    }
    if key and key != PLACEHOLDER:
        secrets.add(key)
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "[key]")
    line = " ".join(KEY_SHAPE.sub("[key]", text).split()).encode(errors="replace").decode()
    return line if len(line) <= LONGEST_QUOTE else f"{line[:LONGEST_QUOTE]}..."


def _usual_address(provider: str) -> str | None:
    return next(filter(None, map(os.environ.get, ADDRESS_VARIABLES.get(provider, ()))), None)


def _read_key(model: Model, variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not key:
        # A key pasted in place of its variable's name is not repeated.
        raise InputError(
            f"The key of {model.name} is read from the variable {scrub(variable)}, which is not set."
        )
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds a line break or another character that no key has.")
    return key
