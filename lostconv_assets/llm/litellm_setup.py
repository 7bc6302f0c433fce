"""Imports LiteLLM, and has it hand each HTTP request to the carrier of the call that made it."""

import asyncio
import gc
import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from functools import cache
from ssl import SSLContext
from typing import Any
from uuid import uuid4

import httpx
from yarl import URL

from lostconv_assets.llm.http_client import Carrier, HttpRequest
from lostconv_assets.llm.responses_bridge import watch_bridge

# They describe the bytes on one connection, so whoever writes those sets them.
FRAMING_HEADERS = {"accept-encoding", "connection", "content-encoding", "content-length", "transfer-encoding"}
NO_RETRY_HEADER = "x-should-retry"

_carrier: ContextVar[Carrier | None] = ContextVar("carrier", default=None)
_users: set[object] = set()


@cache
def import_litellm() -> Any:
    os.environ["LITELLM_OFFLINE_MODE"] = "true"  # or it downloads prices and tokenizers
    os.environ["LITELLM_MODE"] = "PRODUCTION"  # or it loads any .env file that it finds
    warnings.filterwarnings("ignore", message="Pydantic serializer warnings|Items? .* on TypedDict class")
    warnings.filterwarnings("ignore", message="coroutine '.*acompletion' was never awaited")  # when cancelled
    was_collecting = gc.isenabled()
    gc.disable()  # imported code is never garbage, and scanning it again and again costs seconds
    try:
        import litellm
    finally:
        gc.freeze()
        if was_collecting:
            gc.enable()

    litellm.suppress_debug_info = True
    logging.getLogger("LiteLLM").disabled = True
    watch_bridge(litellm)
    return litellm


def tls_settings() -> SSLContext | bool:
    """By SSL_CERT_FILE, SSL_VERIFY and the other variables that LiteLLM reads."""
    import_litellm()
    from litellm.llms.custom_httpx.http_handler import get_ssl_configuration

    settings = get_ssl_configuration()
    assert not isinstance(settings, str)
    return settings


def quiet_log(model: str, messages: list[dict[str, Any]]) -> Any:
    """LiteLLM's record of one call. This one works out no cost and runs no callback, which we never read."""
    return _quiet_log_class()(
        model=model,
        messages=messages,
        stream=False,
        call_type="acompletion",
        start_time=datetime.now(),  # noqa: DTZ005 (LiteLLM's times have no zone)
        litellm_call_id=str(uuid4()),
        function_id="",
    )


@cache
def _quiet_log_class() -> Any:
    import_litellm()
    from litellm.litellm_core_utils.litellm_logging import Logging

    class QuietLog(Logging):
        def response_cost_calculator(self, *args: Any, **kwargs: Any) -> None:
            return None

        def claim_async_success_log(self) -> bool:
            return False

        def handle_sync_success_callbacks_for_async_calls(self, *args: Any, **kwargs: Any) -> None:
            return None

    return QuietLog


@contextmanager
def carried_by(carrier: Carrier, user: object) -> Iterator[Any]:
    """Gives the handler to pass as `client`. The OpenAI SDK takes ours from `aclient_session`."""
    _users.add(user)
    handler = _handler()
    import_litellm().aclient_session = handler.client
    token = _carrier.set(carrier)
    try:
        yield handler
    finally:
        _carrier.reset(token)


async def release(user: object) -> None:
    """LiteLLM's clients and its worker belong to the process, so only its last user closes them."""
    if user not in _users:
        return
    await asyncio.sleep(0)  # lets the last call hand its logging to the worker
    _users.discard(user)
    if not _users:
        from litellm.litellm_core_utils.logging_worker import GLOBAL_LOGGING_WORKER

        litellm = import_litellm()
        litellm.aclient_session = None
        await GLOBAL_LOGGING_WORKER.stop(discard_pending=True, timeout=1)
        await litellm.close_litellm_async_clients()
        litellm.in_memory_llm_clients_cache.flush_cache()


class _ToCarrier(httpx.AsyncBaseTransport):
    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        carrier = _carrier.get()
        if carrier is None:  # a user's agent calls LiteLLM in this process
            async with httpx.AsyncClient(verify=tls_settings()) as client:
                return await client.send(request)
        headers = {name: value for name, value in request.headers.items() if name not in FRAMING_HEADERS}
        url = URL(str(request.url), encoded=True)  # as it was signed
        response = await carrier(HttpRequest(url, headers, await request.aread(), request.method))
        kept = [
            (name.encode(errors="replace"), value.encode(errors="replace"))
            for name, value in response.headers.items()
            if name.lower() not in FRAMING_HEADERS and name.lower() != NO_RETRY_HEADER
        ]
        # For some hosts LiteLLM leaves the OpenAI SDK's retries on, which the budget would not see.
        kept.append((NO_RETRY_HEADER.encode(), b"false"))
        return httpx.Response(response.status, headers=kept, stream=httpx.ByteStream(response.content))


class _SharedClient(httpx.AsyncClient):
    async def aclose(self) -> None:
        """It holds no connection, and other calls may be using it."""


@cache
def _handler() -> Any:
    import_litellm()
    from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler, get_default_headers

    handler = AsyncHTTPHandler(transport=_ToCarrier(), follow_redirects=False)
    handler.client = _SharedClient(
        transport=_ToCarrier(), headers=get_default_headers(), cookies=handler.client.cookies.jar
    )
    return handler
