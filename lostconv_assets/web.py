"""The HTTP client of downloads, model lists and webhooks."""

import logging
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING
from urllib.request import getproxies, proxy_bypass

from lostconv_assets.errors import LostconvError

if TYPE_CHECKING:
    import httpx

TIMEOUT_SECONDS = 15
MOST_BYTES = 2**25
HEADERS = {"user-agent": "lostconv", "accept-encoding": "identity"}

# httpx logs the address of every request.
_is_secret = ContextVar("is_secret", default=False)
logging.getLogger("httpx").addFilter(lambda record: not _is_secret.get())


class RequestFailed(LostconvError):
    """No reply came, or its `status` is not a success."""

    def __init__(self, cause: str, may_pass: bool = False, status: int | None = None) -> None:
        super().__init__(cause)
        self.may_pass, self.status = may_pass, status


def request(
    url: str, headers: Mapping[str, str], body: object = None, seconds: float = TIMEOUT_SECONDS
) -> bytes:
    """The reply from a secret address, cut at `MOST_BYTES`."""
    content = bytearray()
    with stream(url, headers, body, seconds) as response:
        for chunk in response.iter_raw():
            content += chunk
            if len(content) >= MOST_BYTES:
                break
    return bytes(content[:MOST_BYTES])


@contextmanager
def stream(
    url: str,
    headers: Mapping[str, str],
    body: object = None,
    seconds: float = TIMEOUT_SECONDS,
    is_secret: bool = True,
) -> Iterator["httpx.Response"]:
    """The unread response to a POST of `body` as JSON, or to a GET if there is none.

    A secret address is in no message or log. Its redirects are not followed, since they would take the key
    or the body somewhere that the user did not name.
    """
    import httpx  # most commands send nothing, and the import takes a tenth of a second

    sent = HEADERS | {name.lower(): str(value) for name, value in headers.items()}
    token = _is_secret.set(is_secret)
    try:
        if " " in url or not httpx.URL(url).host:  # httpx would escape the space, and send
            raise ValueError
        with httpx.stream(
            "GET" if body is None else "POST",
            url,
            headers=sent,
            json=body,
            timeout=seconds,
            follow_redirects=not is_secret,
            proxy=_proxy(httpx.URL(url)),
            trust_env=False,
            verify=ssl.create_default_context(),  # the system's authorities, a company's own among them
        ) as response:
            if not response.is_success:
                status = response.status_code
                raise RequestFailed(f"HTTP {status}", status == 429 or status >= 500, status)
            yield response
    except (ValueError, httpx.InvalidURL, httpx.UnsupportedProtocol):
        raise RequestFailed("not an http:// or https:// address") from None
    except httpx.RequestError as error:
        cause = f"no reply: {type(_origin(error)).__name__}" if is_secret else str(error)
        raise RequestFailed(cause, may_pass=True) from None
    finally:
        _is_secret.reset(token)


def _proxy(url: "httpx.URL") -> str | None:
    # Left to choose, httpx fails on a SOCKS address in ALL_PROXY even where it would not use it.
    proxy = getproxies().get(url.scheme)
    if not proxy or url.host in ("localhost", "127.0.0.1", "::1") or proxy_bypass(url.netloc.decode()):
        return None
    if proxy.startswith("socks"):
        raise RequestFailed(f"{url.scheme.upper()}_PROXY must name an HTTP proxy")
    return proxy if "://" in proxy else f"http://{proxy}"


def _origin(error: BaseException) -> BaseException:
    """The system's error behind httpx's, which tells a refusal from a bad name or certificate."""
    inner = error.__cause__ or error.__context__
    return error if inner is None or isinstance(error, OSError) else _origin(inner)
