from pathlib import Path
from unittest.mock import Mock

import pytest
from aiohttp import web

from lostconv_assets.config.file import load_config
from lostconv_assets.errors import InputError, LostconvError
from lostconv_assets.regression.nights.model_lists import watched_models
from tests.support.nights import ListingProvider, endpoint


def watch(provider, lines='patterns = "*"', watcher=None):
    Path("lostconv.toml").write_text(f"[watch.lab]\n{endpoint(provider)}{lines}")
    return watched_models(load_config(), "lab", watcher or Mock())


def test_compatible_pages_are_matched_newest_first_and_get_no_stray_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-lying-around")
    watcher = Mock()
    with ListingProvider(models=["m-1", "embed", "m-audio", "m|2", "m-org/3:8b"]) as provider:
        names = watch(provider, 'patterns = ["m*"]\nexclude = "*audio"\nsystem_prompt = "Hi."', watcher)
    assert names == ["lab:m-org/3:8b", "lab:m-1"]
    assert "lab:m|2" in watcher.warn.call_args[0][0]
    assert [each.path for each in provider.listings] == ["/v1/models"] * 3
    assert "lying" not in str(provider.listings[0].headers)
    model = load_config().model(names[0])
    assert (model.id, model.api_base, model.system_prompt) == ("openai/m-org/3:8b", provider.url, "Hi.")


ANTHROPIC_PAGES = {
    None: {"data": [{"id": "old", "created_at": "2025-01-01T00:00:00Z"}], "has_more": True, "last_id": "old"},
    "old": {
        "data": [{"id": "new", "created_at": "2026-01-01T00:00:00Z"}],
        "has_more": False,
        "last_id": "new",
    },
}
GEMINI_PAGES = {
    None: {
        "models": [{"name": "models/new", "supportedGenerationMethods": ["generateContent"]}],
        "nextPageToken": "a+b=",
    },
    "a+b=": {
        "models": [
            {"name": "models/embedder", "supportedGenerationMethods": ["embedContent"]},
            {"name": "models/old", "supportedGenerationMethods": ["generateContent"]},
        ]
    },
}


@pytest.mark.parametrize(
    ("name", "pages", "cursor", "header"),
    [
        ("anthropic", ANTHROPIC_PAGES, "after_id", "x-api-key"),
        ("gemini", GEMINI_PAGES, "pageToken", "x-goog-api-key"),
    ],
)
def test_each_vendors_pages_and_key(monkeypatch, name, pages, cursor, header):
    monkeypatch.setenv("LAB_KEY", "its-own-key")
    with ListingProvider(page=lambda query: pages[query.get(cursor)]) as provider:
        lines = f'provider = "{name}"\napi_key_env = "LAB_KEY"\npatterns = "*"'
        assert watch(provider, lines) == ["lab:new", "lab:old"]
    assert [(each.path, each.headers[header]) for each in provider.listings] == [
        ("/v1/models", "its-own-key")
    ] * 2


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (lambda query: web.Response(status=401), "HTTP 401"),
        (lambda query: web.Response(status=302, headers={"Location": "/elsewhere"}), "HTTP 302"),
        (lambda query: web.Response(text="<html>"), "not a list of models"),
        (lambda query: {"data": None}, "not a list of models"),
        (lambda query: {"data": [{"id": "m"}], "has_more": True}, "pages never end"),
    ],
)
def test_a_list_that_cannot_be_read_names_the_cause(page, cause):
    with ListingProvider(page=page) as provider, pytest.raises(LostconvError, match=cause):
        watch(provider)
    assert {each.path for each in provider.listings} == {"/v1/models"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[nightly]\ntimezone = "Mars/Olympus"', "nightly.timezone: must be a time zone"),
        ('[nightly]\nwebhook_env = "https://hooks.example/SECRET"', "name of an environment variable"),
        ("[watch.lab]", "watch.lab.patterns"),
        ('[watch.lab]\npatterns = "*"\nid = "m"', "choose ids with `patterns`"),
        ('[watch.lab]\npatterns = "*"\ncallable = "a:b"\nversion = 1', "cannot be watched"),
        ('[watch.lab]\npatterns = "*"\nprovider = "groq"', "needs api_base"),
    ],
)
def test_bad_settings_are_named(text, cause):
    Path("lostconv.toml").write_text(text)
    with pytest.raises(InputError, match=cause) as raised:
        load_config()
    assert "SECRET" not in str(raised.value)
