import logging
import socket

import pytest
from aiohttp.web import Response

from lostconv_assets import web
from lostconv_assets.downloads import Download, fetch
from lostconv_assets.web import RequestFailed, request
from tests.support.file_server import serving
from tests.support.nights import ListingProvider
from tests.support.provider import Provider, Status


@pytest.fixture
def closed_port():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{not_listening.getsockname()[1]}"


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.mark.parametrize(("status", "may_pass"), [(307, False), (404, False), (429, True), (503, True)])
def test_a_secret_address_is_in_no_log_or_error_and_is_never_left(caplog, status, may_pass):
    caplog.set_level(logging.DEBUG)
    with (
        Provider(lambda sent: Status(status, headers={"Location": "/elsewhere"})) as server,
        pytest.raises(RequestFailed, match=f"^HTTP {status}$") as raised,
    ):
        request(f"{server.url}/SECRET", {}, {"text": "hello"})
    assert raised.value.may_pass == may_pass
    assert [sent.body for sent in server.requests] == [{"text": "hello"}]
    assert "SECRET" not in caplog.text


def test_no_reply_is_named_without_the_address(closed_port):
    with pytest.raises(RequestFailed, match=r"^no reply: ConnectionRefusedError$"):
        request(f"http://{closed_port}/SECRET", {})


@pytest.mark.parametrize("url", ["SECRET", "file:///SECRET", "http:///SECRET", "http://127.0.0.1:SECRET/"])
def test_a_malformed_address_is_not_repeated(url):
    with pytest.raises(RequestFailed, match=r"^not an http:// or https:// address$"):
        request(url, {})


def test_a_reply_is_cut_at_the_cap(monkeypatch):
    monkeypatch.setattr(web, "MOST_BYTES", 5)
    with serving(b"0123456789") as server:
        assert request(server.url, {}) == b"01234"


def test_only_a_remote_address_goes_through_the_proxy(monkeypatch, closed_port):
    with Provider(lambda sent: Status(200)) as proxy, serving(b"direct") as server:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("all_proxy", f"socks5://{closed_port}")
        assert request(server.url, {}) == b"direct"
        # Spelled so, the closed port is not taken for loopback.
        request(f"http://{closed_port.replace('127.0.0.1', '127.1')}/hook", {}, {})
    assert [sent.path for sent in proxy.requests] == ["/hook"]


def test_a_download_follows_a_redirect(tmp_path):
    with (
        serving(b"moved") as server,
        ListingProvider(page=lambda query: Response(status=302, headers={"Location": server.url})) as first,
    ):
        assert fetch(Download(first.url, "data.bin"), tmp_path).read_bytes() == b"moved"
