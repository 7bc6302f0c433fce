"""One HTTP request, whose address may be a secret and so is in no message."""

import json
from collections.abc import Mapping
from http.client import HTTPException
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from lostconv_assets.errors import LostconvError

TIMEOUT_SECONDS = 15
MOST_BYTES = 2**25


class RequestFailed(LostconvError):
    def __init__(self, cause: str, may_pass: bool = False) -> None:
        super().__init__(cause)
        self.may_pass = may_pass


class _NoRedirects(HTTPRedirectHandler):
    """A redirect would take the key, or the message, somewhere that the user did not name."""

    def redirect_request(self, *arguments: object, **options: object) -> None:
        return None


def request(
    url: str, headers: Mapping[str, str], body: object = None, seconds: float = TIMEOUT_SECONDS
) -> bytes:
    """A POST if there is a body, else a GET."""
    data = None if body is None else json.dumps(body).encode()
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError
        is_near = parts.hostname in ("localhost", "127.0.0.1", "::1")
        opener = build_opener(_NoRedirects, ProxyHandler({} if is_near else None))
        sent = Request(url, data, {"User-Agent": "lostconv", **headers})
        with opener.open(sent, timeout=seconds) as response:
            return bytes(response.read(MOST_BYTES))
    except HTTPError as error:
        error.close()
        raise RequestFailed(f"HTTP {error.code}", may_pass=error.code == 429 or error.code >= 500) from None
    except ValueError:
        raise RequestFailed("not an http:// or https:// address") from None
    except (OSError, HTTPException) as error:
        cause = error.reason if isinstance(error, URLError) else error
        raise RequestFailed(f"no reply: {type(cause).__name__}", may_pass=True) from None
