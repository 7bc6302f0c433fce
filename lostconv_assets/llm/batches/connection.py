"""How a provider's SDK reaches its batch service: with which key and headers, and how it fails."""

import json
import os
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import httpx2

from lostconv_assets.config.models import Model
from lostconv_assets.errors import InputError
from lostconv_assets.llm.batches.service import Json
from lostconv_assets.llm.keys import PLACEHOLDER, address_of
from lostconv_assets.llm.transport import CONNECT_SECONDS, HttpError, NoReply

TIMEOUT = httpx2.Timeout(120.0, connect=CONNECT_SECONDS)
"""For each read or write, so a large file may take as long as it keeps moving."""
SUBMIT_TIMEOUT = httpx2.Timeout(900.0, connect=CONNECT_SECONDS)
"""The provider checks up to 256 MB before it answers."""
PAGE_SIZE = 100
NOTHING_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.UnsupportedProtocol)


class Connection:
    def __init__(
        self,
        model: Model,
        headers: Mapping[str, str],
        key_variables: Sequence[str],
        sdk_error: type[Exception],
    ) -> None:
        """`key_variables` are the provider's usual ones. `sdk_error` is the base of its SDK's errors."""
        key = address_of(model).api_key or first_set(*key_variables)
        if not key:
            raise InputError(
                f"{model.name} needs a key: set {key_variables[0]}, "
                "or name another variable with --api-key-env (api_key_env in lostconv.toml)."
            )
        if not (key.isascii() and key.isprintable()):
            raise InputError(
                f"The key of {model.name} holds a line break or another character that no key has."
            )
        self.key = key
        self._headers = {**model.extra.get("headers", {}), **model.extra.get("extra_headers", {}), **headers}
        self._sdk_error = sdk_error

    def client_options(self, ambient: Mapping[str, str]) -> dict[str, Any]:
        """For the SDK's HTTP client. `ambient` are headers from the environment, which are not to be sent."""

        async def set_headers(request: httpx2.Request) -> None:
            for name, value in ambient.items():
                if request.headers.get(name) == value:
                    del request.headers[name]
            request.headers.setdefault("authorization", f"Bearer {self.key}")
            request.headers.update(self._headers)

        return {
            "follow_redirects": False,
            "event_hooks": {"request": [set_headers]},
            # On a kept connection that the server has closed, nobody could tell whether a batch was made.
            "limits": httpx2.Limits(max_keepalive_connections=0),
        }

    @contextmanager
    def translating(self) -> Iterator[None]:
        """Raises HttpError or NoReply in place of what the SDK does."""
        try:
            yield
        except (self._sdk_error, httpx2.HTTPError) as error:
            raise self._translated(error) from None
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            detail = f"the answer is not that of a batch service ({type(error).__name__}: {error})"
            raise NoReply("broken", self._without_key(detail)) from None

    def _translated(self, error: Exception) -> HttpError | NoReply:
        response = getattr(error, "response", None)
        if response is not None and not response.is_success:
            return HttpError(response.status_code, self._without_key(response.text), response.headers)
        cause = error.__cause__ if isinstance(error.__cause__, httpx2.HTTPError) else error
        detail = self._without_key(str(cause) or type(cause).__name__)
        if isinstance(cause, NOTHING_SENT):
            return NoReply("unreachable", detail)
        return NoReply("timeout" if isinstance(cause, httpx2.TimeoutException) else "broken", detail)

    def _without_key(self, text: str) -> str:
        return text if self.key == PLACEHOLDER else text.replace(self.key, "[key]")


def first_set(*variables: str) -> str | None:
    return next(filter(None, (os.environ.get(name, "").strip() for name in variables)), None)


def headers_in(variable: str) -> dict[str, str]:
    """Those that a variable holds, one a line."""
    pairs = (line.partition(":") for line in os.environ.get(variable, "").split("\n"))
    return {name.strip(): value.strip() for name, colon, value in pairs if colon}


def json_line(row: Json) -> bytes:
    return json.dumps(row, separators=(",", ":")).encode() + b"\n"


async def json_rows(chunks: AsyncIterator[bytes]) -> AsyncIterator[Json]:
    """The clients' own readers of lines also split at U+2028, which a reply may hold."""
    rest = b""
    async for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        for line in filter(bytes.strip, lines):
            yield json.loads(line.decode(errors="replace"))
    if rest.strip():
        yield json.loads(rest.decode(errors="replace"))


@contextmanager
def unless_gone() -> Iterator[None]:
    """Ends quietly at a 404."""
    try:
        yield
    except HttpError as error:
        if error.status != 404:
            raise


def required(field: str | None) -> str:
    """The SDKs do not check an answer, and give None for what it lacks."""
    if not field:
        raise ValueError("it lacks an id or a status")
    return field
