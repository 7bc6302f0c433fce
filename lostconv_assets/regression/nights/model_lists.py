"""Reads a provider's list of models, page by page."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from lostconv_assets.config.file import Config
from lostconv_assets.config.models import Model
from lostconv_assets.config.nightly import Watch, is_partition_key
from lostconv_assets.errors import LostconvError
from lostconv_assets.llm.keys import address_of
from lostconv_assets.runner.watcher import Watcher
from lostconv_assets.web import request

MOST_PAGES = 200


@dataclass(frozen=True)
class Api:
    usual_base: str
    base_variables: tuple[str, ...]
    """These and the key's variables are LiteLLM's, so that the list comes from where the calls will go."""
    key_variables: tuple[str, ...]
    cursor: str


OPENAI = Api(
    "https://api.openai.com/v1", ("OPENAI_BASE_URL", "OPENAI_API_BASE"), ("OPENAI_API_KEY",), "after"
)
ANTHROPIC = Api(
    "https://api.anthropic.com",
    ("ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL"),
    ("ANTHROPIC_API_KEY",),
    "after_id",
)
GEMINI = Api(
    "https://generativelanguage.googleapis.com/v1beta",
    ("GEMINI_API_BASE",),
    ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    "pageToken",
)


def watched_models(config: Config, name: str, watcher: Watcher) -> list[str]:
    """The names of a watch's matching models, newest first where the list gives dates."""
    watch = config.watch[name]
    try:
        entries = [entry for page in _pages(name, watch) for entry in page if isinstance(entry, dict)]
    except LostconvError as error:
        raise LostconvError(f"The model list of {name} could not be read ({error}).") from None
    ids = dict.fromkeys(filter(None, map(_model_id, sorted(entries, key=_created, reverse=True))))
    names = [f"{name}:{model_id}" for model_id in ids if watch.matches(model_id)]
    if unfit := [each for each in names if not is_partition_key(each)]:
        watcher.warn(f"These cannot name a partition, so give each an alias in lostconv.toml: {unfit!r}")
    return [each for each in names if each not in unfit]


def _pages(name: str, watch: Watch) -> Iterator[list[Any]]:
    api = {"anthropic": ANTHROPIC, "gemini": GEMINI}.get(watch.provider, OPENAI)
    address = address_of(Model(name=name, **watch.model("*").model_dump()))
    key = address.api_key or _from_environment(api.key_variables)
    if not key:
        raise LostconvError(f"{api.key_variables[-1]} is not set")
    base = urlsplit(address.api_base or _from_environment(api.base_variables) or api.usual_base)
    path = base.path.rstrip("/").removesuffix("/chat/completions")
    headers, query = {"Authorization": f"Bearer {key}"}, dict(parse_qsl(base.query))
    if api is ANTHROPIC:
        path = path.removesuffix("/messages").removesuffix("/v1") + "/v1"
        headers, query["limit"] = {"x-api-key": key, "anthropic-version": "2023-06-01"}, "1000"
    elif api is GEMINI:
        path = path or "/v1beta"
        headers, query["pageSize"] = {"x-goog-api-key": key}, "1000"
    if isinstance(extra := watch.extra.get("extra_headers"), dict):
        headers = {header: str(value) for header, value in extra.items()} | headers

    for _ in range(MOST_PAGES):
        url = base._replace(path=f"{path}/models", query=urlencode(query)).geturl()
        entries, cursor = _read_page(request(url, headers), api)
        yield entries
        if not cursor:
            return
        if cursor == query.get(api.cursor):
            break
        query[api.cursor] = cursor
    raise LostconvError("its pages never end")


def _read_page(content: bytes, api: Api) -> tuple[list[Any], str | None]:
    """Its entries, and the cursor of the next page."""
    with suppress(ValueError, RecursionError, LookupError, TypeError, AttributeError):
        page = json.loads(content)
        if isinstance(page, list):  # as some compatible servers reply
            return page, None
        if api is GEMINI:
            entries, cursor = page["models"] if page else [], page.get("nextPageToken")
        else:
            entries = page["data"]
            cursor = page.get("has_more") and (page.get("last_id") or entries[-1]["id"])
        if isinstance(entries, list):
            return entries, str(cursor) if cursor else None
    raise LostconvError("the reply is not a list of models")


def _model_id(entry: dict[str, Any]) -> str | None:
    if "generateContent" not in (entry.get("supportedGenerationMethods") or ["generateContent"]):
        return None
    model_id = entry.get("id") or str(entry.get("name") or "").removeprefix("models/")
    return model_id if isinstance(model_id, str) else None


def _created(entry: dict[str, Any]) -> float:
    created = entry.get("created") or entry.get("created_at") or 0
    try:
        return datetime.fromisoformat(created).timestamp() if isinstance(created, str) else float(created)
    except (ValueError, TypeError, OverflowError):
        return 0.0


def _from_environment(variables: tuple[str, ...]) -> str | None:
    return next(filter(None, (os.environ.get(name, "").strip() for name in variables)), None)
