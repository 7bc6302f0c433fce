import os

import pytest
from pydantic import BaseModel

from lostconv_assets.store import digests
from lostconv_assets.store.digests import digest_of


class Text(BaseModel):
    text: str


class Reader:
    def __init__(self, home):
        self.home, self.n_reads = home, 0
        self.files = [home.root / "first", home.root / "second"]
        home.root.mkdir(parents=True, exist_ok=True)
        for path in self.files:
            path.write_text("a")

    def ask(self, terms="", meanwhile=lambda: None):
        def read():
            self.n_reads += 1
            meanwhile()
            return Text(text=terms + "".join(path.read_text() for path in self.files if path.exists()))

        return digest_of(self.home, Text, self.files, terms, read).text


@pytest.fixture(params=[0, digests.CLOCK_TICK_NS], ids=["old files", "new files"])
def reader(request, home, monkeypatch):
    monkeypatch.setattr(digests, "CLOCK_TICK_NS", request.param)
    return Reader(home)


def test_it_is_worked_out_once_for_the_same_files_and_terms(reader):
    assert [reader.ask(), reader.ask(), reader.n_reads] == ["aa", "aa", 1]
    assert reader.ask("other ") == "other aa"
    reader.files[1].write_text("longer")
    assert reader.ask("other ") == "other alonger"
    reader.files[1].unlink()
    assert reader.ask("other ") == "other a"


def test_other_bytes_are_noticed_at_the_same_size_and_time(home):
    reader = Reader(home)
    reader.ask()
    stat = reader.files[1].stat()
    reader.files[1].write_text("b")
    os.utime(reader.files[1], ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert reader.ask() == "ab"


def test_a_damaged_digest_is_not_believed(reader, home):
    reader.ask()
    (kept,) = (home.cache / "digests").iterdir()
    kept.write_bytes(kept.read_bytes().replace(b'"aa"', b'"zz"'))
    assert reader.ask() == "aa"


def test_nothing_is_kept_of_a_file_that_changes_while_it_is_read(reader, home):
    assert reader.ask(meanwhile=lambda: reader.files[0].write_text("new")) == "newa"
    assert not home.cache.exists()
