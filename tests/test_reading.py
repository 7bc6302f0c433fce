import codecs
import gzip
import json
from pathlib import Path

import pytest

from lostconv_assets import reading
from lostconv_assets.errors import InputError
from lostconv_assets.reading import read_entries, read_records, read_text

RECORDS = [{"id": 1, "text": "München\u2028😀\r\nnext"}, {"id": 2.5, "list": [None, True]}]
LINES = [json.dumps(record, ensure_ascii=False) for record in RECORDS]
LAYOUTS = {
    "array": json.dumps(RECORDS, indent=2),
    "lines": "\n".join(LINES),
    "crlf and blank lines": "\r\n" + "\r\n \r\n".join(LINES) + "\r\n\r\n",
    "cr": "\r".join(LINES),
    "joined files": "\n\ufeff".join(LINES),
    "indented objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
}


def saved(data):
    path = Path("input.json")
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_every_form_reads_alike(layout, encoding):
    data = LAYOUTS[layout].encode(encoding)
    assert read_records(saved(data)) == read_records(saved(gzip.compress(data))) == RECORDS


def test_one_object_is_one_record_and_an_empty_file_has_none():
    assert read_records(saved(b'{\n"a": 1\n}')) == [{"a": 1}]
    assert read_records(saved(b"")) == []


def test_text_loses_its_mark_and_its_carriage_returns():
    assert read_text(saved(codecs.BOM_UTF8 + b"a\r\nb\r\n")) == "a\nb\n"


BAD_FILES = [
    (b'{"a": 1}\n\n{"a": 1, "a": 2}', "line 3: 'a' is a duplicate key"),
    (b'[{}, {"a": [NaN]}]', "record 2: 'a.0' is NaN"),
    (b'{"a": 1e999}', "not a finite number"),
    (b'{"a": ' + b"9" * 5000 + b"}", "more than 1,000 digits"),
    (b'{"a": "\\ud83d"}', "'a' holds a lone surrogate"),
    (b'{"\\ud83d": 1}', "lone surrogate"),
    (b"[{}, 7]", "record 2: a record must be a JSON object"),
    (b"NaN", "line 1: a record must be a JSON object"),
    (b'{}\n{"a": 1\n{}', "line 3, column 1: not valid JSON, in the record that starts on line 2"),
    (b'[{"a": 1}', "the file ends too soon"),
    (b'[{"a": 1},\n]', "trailing comma"),
    (b"// mine\n{}", "no comments"),
    (b"```json\n{}\n```", "code fence"),
    (b"id,text\n1,a", "line 1, column 1: not valid JSON"),
    (b'{}\n{"a": "caf\xe9"}', "line 2: byte 0xe9 is not valid UTF-8"),
    ("{}\n{}".encode("utf-16")[:-1], "line 2: byte 0x7d is not valid UTF-16"),
    (b"\x89PNG\r\n\x1a\n\0\0", "Save the file as text"),
    (b"PK\x03\x04rest", "line 1, column 1: not valid JSON"),
    (gzip.compress(b"{}")[:-5], "damaged gzip"),
    (b'{"a":' + b"[" * 64 + b"]" * 64 + b"}", "limit of 64 levels"),
    (b"[" * 1_000_000, "limit of 64 levels"),
]


@pytest.mark.parametrize(("data", "cause"), BAD_FILES, ids=[cause for _, cause in BAD_FILES])
def test_an_error_names_the_file_the_place_and_the_cause(data, cause):
    with pytest.raises(InputError) as raised:
        read_records(saved(data))
    assert str(raised.value).startswith("input.json")
    assert cause in str(raised.value).encode().decode()


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_records(tmp_path / "absent.json")
    with pytest.raises(InputError, match="is a folder"):
        read_records(tmp_path)


def test_the_size_limit_counts_unpacked_bytes(monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 2**20)
    assert read_records(saved(gzip.compress(b" " * 2**20))) == []
    with pytest.raises(InputError, match="limit of 1 MiB once unpacked"):
        read_records(saved(gzip.compress(b" " * (2**20 + 1))))


def test_entries_keep_the_records_around_a_flawed_one():
    entries = read_entries(saved(b'{"a": 1}\n{"a": NaN}\n{"a": 3}'))
    assert [entry.value for entry in entries if not entry.flaw] == [{"a": 1}, {"a": 3}]


def test_a_torn_line_of_a_log_costs_no_other_line():
    path = saved(b'{"a": [\n{"a": NaN}\nhalf"}\n{"a": "cut\n{"a": 5}')
    entries = read_entries(path, is_log=True)
    assert [entry.value for entry in entries if not entry.flaw] == [{"a": None}, {"a": 5}]
    assert [entry.place for entry in entries if "not valid JSON" in str(entry.flaw)] == [
        f"line {number}" for number in (1, 3, 4)
    ]
