import hashlib
import socket
import subprocess
import sys
from dataclasses import replace

import pytest

from lostconv_assets.downloads import Download, DownloadFailed, fetch
from tests.support.file_server import serving

BODY = bytes(range(256)) * 4000


@pytest.fixture
def server():
    with serving(BODY) as server:
        yield server


@pytest.fixture
def download(server):
    return Download(server.url, "inner/data.bin", hashlib.sha256(BODY).hexdigest(), len(BODY))


def test_a_file_is_downloaded_once(server, download, tmp_path):
    assert fetch(download, tmp_path) == fetch(download, tmp_path) == tmp_path / "inner/data.bin"
    assert (tmp_path / download.path).read_bytes() == BODY
    assert server.ranges == [None]


@pytest.mark.parametrize("resumes", [True, False])
def test_a_later_call_goes_on_from_a_broken_transfer(server, download, tmp_path, resumes):
    server.cuts = [1000, 0]
    with pytest.raises(DownloadFailed, match="closed connection"):
        fetch(download, tmp_path)
    assert not (tmp_path / download.path).exists()
    server.resumes = resumes
    assert fetch(download, tmp_path).read_bytes() == BODY
    assert server.ranges == [None, "bytes=1000-", "bytes=1000-"]


def test_without_a_checksum_a_broken_transfer_starts_again(server, tmp_path):
    server.cuts = [1000]
    assert fetch(Download(server.url, "data.bin"), tmp_path).read_bytes() == BODY
    assert server.ranges == [None, None]


@pytest.mark.parametrize("leftover", [b"junk", BODY, BODY + b"junk"], ids=["wrong", "whole", "too long"])
def test_any_leftover_piece_ends_in_the_right_file(download, tmp_path, leftover):
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/.data.bin.part").write_bytes(leftover)
    assert fetch(download, tmp_path).read_bytes() == BODY


@pytest.mark.parametrize(("change", "cause"), [({"sha256": "0" * 64}, "checksum"), ({"size": 9}, "not 9")])
def test_a_wrong_download_is_not_kept(download, tmp_path, change, cause):
    with pytest.raises(DownloadFailed, match=cause):
        fetch(replace(download, **change), tmp_path)
    assert [path.name for path in (tmp_path / "inner").iterdir() if path.suffix != ".lock"] == []


def test_a_file_put_there_by_hand_is_checked_and_left_alone(server, download, tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / download.path).write_bytes(BODY[::-1])
    with pytest.raises(DownloadFailed, match="checksum"):
        fetch(download, tmp_path)
    assert (tmp_path / download.path).read_bytes() == BODY[::-1]
    assert server.ranges == []


def test_an_http_error_is_named_and_not_tried_again(server, tmp_path):
    with pytest.raises(DownloadFailed, match="404"):
        fetch(Download(server.url + "-gone", "data.bin"), tmp_path)
    assert len(server.ranges) == 1


def test_offline_the_error_says_what_to_fetch_and_where_to_put_it(tmp_path):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{not_listening.getsockname()[1]}/file"
        with pytest.raises(DownloadFailed) as raised:
            fetch(Download(url, "data.bin"), tmp_path)
    assert f"Fetch {url} and save it as {tmp_path / 'data.bin'}" in str(raised.value)


def test_processes_share_one_download(server, download, tmp_path):
    code = f"from lostconv_assets.downloads import Download, Path, fetch; fetch({download!r}, Path())"
    processes = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert (tmp_path / download.path).read_bytes() == BODY
    assert server.ranges == [None]
