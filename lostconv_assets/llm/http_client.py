"""The HTTP client under every call to a model. It follows no redirect and tries nothing twice."""

import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from ssl import SSLContext

import aiohttp
from yarl import URL

from lostconv_assets.llm.transport import CONNECT_SECONDS, Body, Heard, NoReply

# Under the 5 s after which vLLM and llama.cpp hang up on an idle connection.
KEEPALIVE_SECONDS = 4.0


@dataclass(frozen=True, slots=True, repr=False)
class HttpRequest:
    """Its headers may hold a key."""

    url: URL | str
    headers: Mapping[str, str]
    content: bytes
    method: str = "POST"


@dataclass(frozen=True, slots=True)
class HttpResponse:
    status: int
    headers: Mapping[str, str]
    content: bytes
    """Decompressed."""

    @property
    def text(self) -> str:
        return self.content.decode(errors="replace")


Carrier = Callable[[HttpRequest], Awaitable[HttpResponse]]
"""Answers a request, over the network or not. Raises NoReply."""


class HttpClient:
    def __init__(self, tls: SSLContext | bool = True) -> None:
        self._tls = tls
        self._session: aiohttp.ClientSession | None = None

    async def fetch(self, request: HttpRequest, proxy: str | None, heard: Heard) -> HttpResponse:
        """Raises NoReply."""
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=KEEPALIVE_SECONDS, ssl=self._tls),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(connect=CONNECT_SECONDS),
        )
        try:
            async with self._session.request(
                request.method,
                request.url,
                data=request.content or None,
                headers=request.headers,
                proxy=proxy,
                allow_redirects=False,
            ) as response:
                if response.ok:
                    heard()
                return HttpResponse(response.status, response.headers, await response.read())
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.InvalidURL) as error:
            raise NoReply("unreachable", str(error)) from None
        except (aiohttp.ClientError, OSError) as error:
            raise NoReply("broken", f"the connection broke: {error}") from None

    async def close(self) -> None:
        session, self._session = self._session, None
        if session:
            await session.close()


def read_json(response: HttpResponse) -> Body:
    try:
        body: Body = json.loads(response.text)
    except (ValueError, RecursionError):
        raise NoReply("broken", f"the reply is not JSON: {response.text}") from None
    return body
