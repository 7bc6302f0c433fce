"""Hosted providers, through LiteLLM."""

import os
from dataclasses import replace
from functools import cache, partial
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

import httpx

from lostconv_assets.config.models import Model
from lostconv_assets.errors import InputError
from lostconv_assets.llm.advice import setting
from lostconv_assets.llm.cache_markers import with_cache_markers
from lostconv_assets.llm.http_client import Carrier, HttpClient, HttpRequest, HttpResponse
from lostconv_assets.llm.ids import CLOUDS, OLLAMA, no_provider, split_id
from lostconv_assets.llm.keys import scrub
from lostconv_assets.llm.litellm_errors import translated
from lostconv_assets.llm.litellm_setup import carried_by, import_litellm, quiet_log, release, tls_settings
from lostconv_assets.llm.native import as_completion, check_finished, native_response, restore
from lostconv_assets.llm.proxies import hosted_proxy_for
from lostconv_assets.llm.responses_bridge import ChatCall, bridging
from lostconv_assets.llm.tool_history import history_for
from lostconv_assets.llm.tool_schemas import with_tools
from lostconv_assets.llm.transport import (
    CONNECT_SECONDS,
    Address,
    Body,
    Heard,
    TemperatureRefused,
    sampling,
)
from lostconv_assets.records import Request

# LiteLLM is given our client, which follows no redirect: by argument for these providers, and as
# `aclient_session` for those on the OpenAI SDK. For any other, httpx drops Authorization at a new host.
TAKE_A_HANDLER = {
    *("anthropic", "azure_ai", "bedrock", "deepseek", "fireworks_ai", "gemini", "groq", "mistral"),
    *(OLLAMA, "openrouter", "together_ai", "vertex_ai", "xai"),
}


class LitellmTransport:
    def __init__(self) -> None:
        self._litellm = import_litellm()
        self._client = HttpClient(tls_settings())
        self._proxy_for = cache(hosted_proxy_for)

    def check(self, model: Model, temperature: float | None, max_tokens: int) -> None:
        provider, name = split_id(model)
        try:
            self._litellm.get_llm_provider(f"{provider}/{name}", api_base=model.api_base)
        except self._litellm.BadRequestError:
            raise no_provider(model) from None
        if provider == "vertex_ai" and not (find_spec("google") and find_spec("google.auth")):
            other = f"For the Gemini API, with GEMINI_API_KEY, name it as gemini/{name}. " * (
                "gemini" in name
            )
            raise InputError(
                f"{model.name} goes to Vertex AI. {other}For Vertex AI, install google-auth, as with "
                "`uv run --with google-auth lostconv ...`."
            )
        self._check_fields(model, _fields(model, temperature, max_tokens), max_tokens)
        if not (model.api_base or model.api_key_env or provider in CLOUDS):
            found = self._litellm.validate_environment(f"{provider}/{name}")
            missing = [each for each in found["missing_keys"] if each.endswith(("_KEY", "_TOKEN"))]
            if missing and not found["keys_in_environment"]:
                raise InputError(
                    f"{model.name} needs a key: set {' or '.join(missing)}, "
                    f"or name another variable with --api-key-env (api_key_env in lostconv.toml)."
                )

    async def send(
        self, model: Model, address: Address, request: Request, timeout_seconds: float, heard: Heard
    ) -> Body:
        return await self.complete(model, address, request, timeout_seconds, partial(self.fetch, heard=heard))

    async def fetch(self, request: HttpRequest, heard: Heard) -> HttpResponse:
        return await self._client.fetch(request, self._proxy_for(str(request.url)), heard)

    async def complete(
        self, model: Model, address: Address, request: Request, timeout_seconds: float, carrier: Carrier
    ) -> Body:
        """LiteLLM writes the request and reads the response. `carrier` does what lies between."""
        provider, name = split_id(model)
        messages = sent_messages(model, request)
        received: list[object] = []
        fields = _fields(model, request.temperature, request.max_tokens)
        if request.tools:
            fields = with_tools(model, fields, request.tools)
        try:
            with (
                carried_by(
                    lambda sent: carrier(_without_ambient_credentials(sent, address)), self
                ) as handler,
                bridging(ChatCall(model, bool(request.tools), handler, received)),
            ):
                response = await self._litellm.acompletion(
                    model=f"{provider}/{name}",
                    messages=messages,
                    litellm_logging_obj=quiet_log(name, messages),
                    api_base=address.api_base,
                    api_key=address.api_key,
                    # The pool's own timeout comes first.
                    timeout=httpx.Timeout(timeout_seconds + CONNECT_SECONDS, connect=CONNECT_SECONDS),
                    max_retries=0,
                    drop_params=False,
                    client=handler if _takes_a_handler(provider, name, address.api_base) else None,
                    logger_fn=lambda call: received.append(call.get("original_response")),
                    **fields,
                )
        except Exception as error:
            # LiteLLM fails on some completions that we can read, such as one whose content is a list.
            if completion := as_completion(native_response(received)):
                return completion
            raise translated(error) from None
        body: Body = response.model_dump(warnings=False)
        if provider == OLLAMA:
            check_finished(native_response(received))
        for choice in body["choices"]:
            message = choice["message"]
            if (request.tools and message.get("tool_calls")) or not (message.get("content") or "").strip():
                restore(choice, native_response(received))
        return body

    async def close(self) -> None:
        await self._client.close()
        await release(self)

    def _check_fields(self, model: Model, fields: dict[str, Any], max_tokens: int) -> None:
        def without(field: str) -> dict[str, Any] | str:
            return self._as_sent(model, {key: fields[key] for key in fields if key != field})

        sent, others = self._as_sent(model, fields), setting(model, "`extra` or max_tokens")
        if isinstance(sent, str):
            # The culprit is the field without which the rest is accepted.
            if "temperature" in fields and not isinstance(without("temperature"), str):
                raise TemperatureRefused(sent)
            for field in model.extra:
                if not isinstance(without(field), str):
                    raise InputError(f"{model.name} refuses `{field}`: {sent}\nChange {others}.")
            raise InputError(f"{model.name} refuses its settings: {sent}\nChange {others}.")
        if fields.get("temperature", 1) != 1 and sent == without("temperature"):
            raise TemperatureRefused("LiteLLM would leave it out.")
        thinking = sent.get("thinking")
        budget = thinking.get("budget_tokens") if isinstance(thinking, dict) else None
        if isinstance(budget, int) and budget >= max_tokens:
            raise InputError(
                f"{model.name} may think for {budget:,} tokens, which leaves none of its {max_tokens:,} for "
                f"the reply. Raise --max-tokens, or {setting(model, 'max_tokens')}."
            )

    def _as_sent(self, model: Model, fields: dict[str, Any]) -> dict[str, Any] | str:
        """The fields as LiteLLM would send them, or why it would not."""
        provider, name = split_id(model)
        try:
            sent: dict[str, Any] = self._litellm.get_optional_params(
                model=name, custom_llm_provider=provider, drop_params=False, **fields
            )
        except (self._litellm.BadRequestError, ValueError, TypeError) as error:
            # Its advice to drop parameters would change the experiment without saying so.
            return scrub(str(error).partition("To drop")[0].split("Error: ", 1)[-1])
        return sent


def sent_messages(model: Model, request: Request) -> list[dict[str, Any]]:
    """As LiteLLM is given them."""
    return with_cache_markers(model, history_for(model, request), request.tools)


def _fields(model: Model, temperature: float | None, max_tokens: int) -> dict[str, Any]:
    fields = sampling(model, temperature, max_tokens)
    return fields | {"base_model": model.base_model} if model.base_model else fields


@cache
def _takes_a_handler(provider: str, name: str, api_base: str | None) -> bool:
    """Goes by the provider that LiteLLM picks, which for azure_ai/gpt-4o is azure."""
    return import_litellm().get_llm_provider(f"{provider}/{name}", api_base=api_base)[1] in TAKE_A_HANDLER


def _without_ambient_credentials(request: HttpRequest, address: Address) -> HttpRequest:
    """The SDKs add tokens and account ids from the environment, whatever the address."""
    if not address.api_base or urlsplit(address.api_base).hostname == "api.openai.com":
        return request
    lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
    ambient = {"openai-organization", "openai-project"} | {
        line.partition(":")[0].strip().lower() for line in lines
    }
    headers = {name: value for name, value in request.headers.items() if name not in ambient}
    if "authorization" in request.headers:
        headers["authorization"] = f"Bearer {address.api_key}"
    return replace(request, headers=headers)
