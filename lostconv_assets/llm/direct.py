"""A thin client for self-hosted OpenAI-compatible servers, which LiteLLM is too slow to keep busy."""

import json
from functools import cache, partial
from typing import Any
from urllib.parse import urlsplit

from lostconv_assets.config.models import Model
from lostconv_assets.llm.dropped_tools import DROPPED, drops_tools
from lostconv_assets.llm.http_client import HttpClient, HttpRequest, read_json
from lostconv_assets.llm.ids import split_id
from lostconv_assets.llm.proxies import proxy_for
from lostconv_assets.llm.tool_history import history_for
from lostconv_assets.llm.tool_schemas import tools_for
from lostconv_assets.llm.transport import (
    Address,
    Body,
    Heard,
    HttpError,
    NoReply,
    sampling,
)
from lostconv_assets.records import Request


class DirectTransport:
    def __init__(self) -> None:
        self._client = HttpClient()
        self._shown_tools: set[tuple[str, str]] = set()
        """The models, by URL and name, that were not found to lose their tools."""

    def check(self, model: Model, temperature: float | None, max_tokens: int) -> None:
        """Only the server knows which fields it takes."""

    async def send(
        self, model: Model, address: Address, request: Request, timeout_seconds: float, heard: Heard
    ) -> Body:
        assert address.api_base
        fields = sampling(model, request.temperature, request.max_tokens)
        fields |= fields.pop("extra_body", {})
        headers = {
            "Content-Type": "application/json",
            **fields.pop("extra_headers", {}),
            "Authorization": f"Bearer {address.api_key}",
        }
        url, proxy = _route(address.api_base)
        sent = {**fields, "model": split_id(model)[1], "messages": history_for(model, request)}
        if request.tools:
            sent["tools"] = tools_for(model, request.tools)
        post = partial(self._post, headers=headers, proxy=proxy, heard=heard)
        body = await post(url, sent)
        if request.tools and (url, sent["model"]) not in self._shown_tools:
            root = url.partition("/chat/completions")[0].removesuffix("/v1")
            is_dropped = await drops_tools(sent, body, lambda path, asked: post(f"{root}/{path}", asked))
            if is_dropped:
                raise NoReply("setup", DROPPED)
            if is_dropped is not None:
                self._shown_tools.add((url, sent["model"]))
        return body

    async def _post(
        self, url: str, sent: dict[str, Any], headers: dict[str, str], proxy: str | None, heard: Heard
    ) -> Body:
        response = await self._client.fetch(
            HttpRequest(url, headers, json.dumps(sent).encode()), proxy, heard
        )
        if response.status >= 300:
            raise HttpError(response.status, response.text, response.headers)
        return read_json(response)

    async def close(self) -> None:
        await self._client.close()


@cache
def _route(api_base: str) -> tuple[str, str | None]:
    """The URL and its proxy."""
    parts = urlsplit(api_base)
    path = parts.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    return parts._replace(path=path).geturl(), proxy_for(api_base)
