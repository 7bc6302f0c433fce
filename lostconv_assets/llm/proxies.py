"""Which proxy a request goes through."""

import os
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass


def proxy_for(url: str) -> str | None:
    """aiohttp's own look-up costs a thread a call, and would also read ~/.netrc."""
    parts = urlsplit(url)
    is_near = parts.hostname in ("localhost", "127.0.0.1", "::1") or proxy_bypass(parts.netloc)
    return None if is_near else getproxies().get(parts.scheme)


def hosted_proxy_for(url: str) -> str | None:
    """By LiteLLM's rules, which also read ALL_PROXY and make no exception for this machine."""
    parts, proxies = urlsplit(url), getproxies()
    is_off = os.environ.get("DISABLE_AIOHTTP_TRUST_ENV", "").strip().lower() == "true"
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if is_off or not proxy or proxy_bypass(parts.hostname or ""):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
